package logmap

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/internal/format/logtime"
	"github.com/lockstep/lockstep/spec"
)

// maxNamedTears is how many torn lines of a log are named one by one.
const maxNamedTears = 10

// Log is one node's log, read through a Map.
type Log struct {
	// Zones holds the logtime.Time.Zone of its times, without repeats.
	Zones []string

	mapping *Map
	node    spec.Node
	files   []string
	// matches counts the events of each rule.
	matches []int
	skipped int
	// resolutions holds each node's finest so far. Many loggers drop a time's trailing zeros.
	resolutions map[spec.Node]time.Duration
	// spans holds the times of each file's events.
	spans map[string]span
	tears int
	notes []string
	// gaps holds what torn lines may have hidden, and firstGap names the first such line.
	gaps     gaps
	firstGap string
}

// span is the times of a file's first event and of its latest.
type span struct{ first, last int64 }

// Read passes the events in the lines of the files to visit. The node is theirs
// unless the map or the line's container names one. The Log is never nil.
func (m *Map) Read(lines *loglines.Reader, files []string, node spec.Node, visit func(*eventlog.Record) error) (*Log, error) {
	log := &Log{
		mapping: m, node: node, files: files, matches: make([]int, len(m.rules)),
		resolutions: map[spec.Node]time.Duration{}, spans: map[string]span{}, gaps: gaps{},
	}
	var line *loglines.Line
	var events int
	readEntry := func(e *entry) error {
		file, number := lines.Locate(line.Number)
		record := eventlog.Record{File: files[file], Line: number}
		return log.readEntry(e, line, record, func(record *eventlog.Record) error {
			events++
			return visit(record)
		})
	}
	for {
		var err error
		if line, err = lines.Next(); errors.Is(err, io.EOF) {
			return log, nil
		} else if err != nil {
			return log, err
		}
		events = 0
		if err := m.eachEntry(line.Text, line.Cut, readEntry); err != nil {
			return log, err
		}
		if events == 0 && len(line.Text) > 0 {
			log.skipped++
		}
	}
}

func (l *Log) readEntry(e *entry, line *loglines.Line, record eventlog.Record, visit func(*eventlog.Record) error) error {
	m, knownTorn, hidesEvent := l.mapping, e.torn, false
	for i, r := range m.rules {
		result := m.match(r, e)
		if result == differs {
			continue
		}
		err := errTorn
		if result == matches {
			err = l.fillRecord(&record, r, e, line)
		}
		switch {
		case errors.Is(err, errTorn):
			txn, _ := r.values[txnKey].fill(e, false)
			l.gaps.add(spec.Txn(txn), r.kinds)
			hidesEvent = true
		case err != nil:
			return fmt.Errorf("%s: %w", l.where(&record), m.blame(r, err))
		default:
			l.matches[i]++
			if err := visit(&record); err != nil {
				return err
			}
		}
	}
	if knownTorn || hidesEvent {
		l.noteTear(&record, line, hidesEvent)
	}
	return nil
}

// where leaves out the name of a log's only file, which the caller puts before any error.
func (l *Log) where(record *eventlog.Record) string {
	if len(l.files) == 1 {
		return fmt.Sprintf("line %d", record.Line)
	}
	return fmt.Sprintf("%s:%d", record.File, record.Line)
}

func (l *Log) fillRecord(record *eventlog.Record, r *rule, e *entry, line *loglines.Line) (err error) {
	record.Text, record.Timed = e.text(), false
	if record.Event, err = l.mapping.event(r, e, cmp.Or(spec.Node(line.Container), l.node)); err != nil {
		return err
	}
	text, format := string(line.Time), logtime.Format{}
	if template := r.values[timeKey]; template.text != "" {
		if text, err = template.fill(e, false); err != nil {
			return err
		}
		format = l.mapping.timeFormat
	}
	if text == "" {
		return nil
	}
	t, err := format.Parse(text)
	if err != nil {
		return fmt.Errorf("%w: see time_layout and time_unit", err)
	}
	if !slices.Contains(l.Zones, t.Zone) {
		l.Zones = append(l.Zones, t.Zone)
	}
	resolution, known := l.resolutions[record.Node]
	if !known || t.Resolution < resolution {
		resolution, l.resolutions[spec.Node(strings.Clone(string(record.Node)))] = t.Resolution, t.Resolution
	}
	record.Time, record.Timed, record.Resolution = t.Nanos, true, resolution-1
	if len(l.files) > 1 {
		s, started := l.spans[record.File]
		if !started {
			s = span{t.Nanos, t.Nanos}
		}
		l.spans[record.File] = span{s.first, max(s.last, t.Nanos)}
	}
	return nil
}

// whyNotRotated names two of the log's files that were written at the same time, if
// there are any. Threads may write a little out of order as the file changes.
func (l *Log) whyNotRotated() string {
	older := ""
	for _, file := range l.files {
		next, timed := l.spans[file]
		if !timed {
			continue
		}
		if s := l.spans[older]; older != "" && s.last-next.first > min(int64(time.Second), (s.last-s.first)/2) {
			return fmt.Sprintf("%s and %s are named like rotated files, but their times overlap: rename them if they are two nodes' logs", older, file)
		}
		older = file
	}
	return ""
}

func (l *Log) noteTear(record *eventlog.Record, line *loglines.Line, hidesEvent bool) {
	tear := fmt.Sprintf("%s:%d is cut short or malformed", record.File, record.Line)
	if line.Cut && l.mapping.format != jsonFormat {
		tear = fmt.Sprintf("%s:%d has no line break, so it may be cut short", record.File, record.Line)
	}
	if hidesEvent && l.firstGap == "" {
		l.firstGap = tear + ", and could hold an event that can't be read"
	}
	if l.tears++; l.tears <= maxNamedTears {
		l.notes = append(l.notes, tear)
	}
}

// Caveats says what the logs of one run, all read through the map, leave open.
func (m *Map) Caveats(logs []*Log) eventlog.Caveats {
	var caveats eventlog.Caveats
	for i, r := range m.rules {
		switch {
		case slices.ContainsFunc(logs, func(l *Log) bool { return l.matches[i] > 0 }):
		case r.optional:
			caveats.Notes = append(caveats.Notes, m.describe(r)+" is optional, and matched no line")
		default:
			missing := gaps{}
			missing.add(anyTxn, r.kinds)
			caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{Reason: m.unmatched(r), Explains: missing.explain})
			caveats.Notes = append(caveats.Notes, m.describe(r)+" matched no line")
		}
	}
	for _, l := range logs {
		caveats.Skipped += l.skipped
		caveats.Notes = append(caveats.Notes, l.notes...)
		if l.tears > maxNamedTears {
			caveats.Notes = append(caveats.Notes, fmt.Sprintf("%s has %d more such lines", l.files[0], l.tears-maxNamedTears))
		}
		if l.firstGap != "" {
			caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{Reason: l.firstGap, Explains: l.gaps.explain})
		}
		if reason := l.whyNotRotated(); reason != "" {
			caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{Reason: reason, Explains: gaps{anyTxn: orderDependent}.explain})
		}
		if len(logs) > 1 && slices.Max(l.matches) == 0 {
			unheard := gaps{anyTxn: orderDependent}
			caveats.Doubts = append(caveats.Doubts, eventlog.Doubt{
				Reason:   fmt.Sprintf("no rule matched a line of %s: correct the map, or leave the file out", l.files[len(l.files)-1]),
				Explains: unheard.explain,
			})
		}
	}
	commits := slices.ContainsFunc(m.rules, func(r *rule) bool {
		return slices.Contains(r.kinds, spec.EventDecide) || slices.Contains(r.kinds, spec.EventFinish) || slices.Contains(r.kinds, spec.EventReply)
	})
	if commits && !m.HasBegins() {
		caveats.Unchecked = []string{"a participant that logged nothing, since the map has no begin to list it"}
	}
	return caveats
}
