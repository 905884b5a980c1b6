// Package eventlog reads and writes protocol histories: JSON Lines of events.
package eventlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/lockstep/lockstep/spec"
)

// maxLine is the length in bytes that a line of a history must stay under.
const maxLine = 16 << 20

// searchedForTimes is how many events with no time are searched for one under another name.
const searchedForTimes = 100

// ParseError is a line that is not an event.
type ParseError struct {
	Line int
	Err  error
}

func (e *ParseError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *ParseError) Unwrap() error { return e.Err }

// Reader reads a protocol history from text, such as textfile.Decode returns.
type Reader struct {
	// StrictTimes makes a time that can't be read an error. Otherwise it counts as none.
	StrictTimes bool
	// IgnoredTimeField, with StrictTimes, names a field that holds a date in an event with no time.
	IgnoredTimeField string

	lines   *bufio.Scanner
	line    int
	untimed int
	parser  parser
}

// NewReader reads text, holding one line at a time.
func NewReader(text io.Reader) *Reader {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 32<<10), maxLine)
	return &Reader{lines: lines, parser: parser{recent: make([]string, recentNames)}}
}

// Next reads the next event into record, or returns io.EOF after the last. It
// skips only blank lines, and leaves the record's File as it is.
func (r *Reader) Next(record *Record) error {
	for r.lines.Scan() {
		r.line++
		// Files joined end to end keep their byte-order marks.
		line := bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff"))
		if len(line) == 0 || line[0] != '{' && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		record.Line = r.line
		err := r.parse(line, record)
		if err == nil {
			return nil
		}
		if r.lines.Err() != nil {
			// The line is broken only because reading failed.
			return r.lines.Err()
		}
		return &ParseError{r.line, err}
	}
	switch err := r.lines.Err(); {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return &ParseError{r.line + 1, fmt.Errorf("the line is longer than %d MiB", maxLine>>20)}
	default:
		return err
	}
}

func (r *Reader) parse(line []byte, record *Record) error {
	if err := r.parser.parse(line, &record.Event); err != nil {
		return err
	}
	record.Time, record.Timed = 0, false
	if f := r.parser.timeField(); f != ignoredField {
		if record.Time, record.Timed = r.parser.time(f); !record.Timed && r.StrictTimes {
			return r.parser.badTime(f)
		}
	} else if r.StrictTimes && r.untimed < searchedForTimes && r.IgnoredTimeField == "" {
		r.untimed++
		r.IgnoredTimeField = r.parser.ignoredTimeField(line)
	}
	return nil
}

// SkipTo passes over lines, unchecked, so that Next starts at the one given.
func (r *Reader) SkipTo(line int) {
	for r.line+1 < line && r.lines.Scan() {
		r.line++
	}
}

// Each passes every remaining event to visit, up to the first error of either.
// The record is reused for the next event.
func (r *Reader) Each(visit func(*Record) error) error {
	var record Record
	for {
		err := r.Next(&record)
		if err == nil {
			err = visit(&record)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// ObserveAll gives every event of a history's text to the checker. After an
// error the violations found still stand, but a verdict of valid means nothing.
func ObserveAll(checker *spec.Checker, text io.Reader) error {
	return NewReader(text).Each(func(record *Record) error {
		checker.Observe(record.Event, record.Line)
		return nil
	})
}

var (
	protocolField = regexp.MustCompile(`(?i)" *(event|txn) *"\s*:`)
	clientField   = regexp.MustCompile(`(?i)" *f *"\s*:|:f\s|:invoke`)
)

// IsProtocol tells from the start of a file's text whether it is meant as a
// protocol history, even a broken one, rather than as a history of clients.
func IsProtocol(head []byte) bool {
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if _, err := ParseEvent(firstLine); err == nil {
		return true
	}
	return !clientField.Match(head) && protocolField.Match(head)
}
