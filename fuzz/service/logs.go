package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/format/logmap"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// logMaps has the maps that the runs of one target have loaded, so that each is read once.
type logMaps struct {
	mutex  sync.Mutex
	byPath map[string]*logmap.Map
	// searchedRuns counts the runs that have used a map, other than replays.
	searchedRuns atomic.Int64
}

func (l *logMaps) load(path string) (*logmap.Map, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if loaded := l.byPath[path]; loaded != nil {
		return loaded, nil
	}
	loaded, err := logmap.Load(path)
	if err == nil {
		l.byPath[path] = loaded
	}
	return loaded, err
}

// unmatched keeps a map that has fallen behind the code from passing with fewer checks.
func (l *logMaps) unmatched() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, path := range slices.Sorted(maps.Keys(l.byPath)) {
		if err := l.byPath[path].Unmatched(); err != nil {
			return fmt.Errorf("after %d runs: %w", l.searchedRuns.Load(), err)
		}
	}
	return nil
}

// runsToMatchEveryRule is how long a search may take to meet a line for each rule of its map.
const runsToMatchEveryRule = 200

// MapLogs turns the nodes' log lines into events for the protocol rules, by the
// same file as `lockstep check --map`. See [Node.Logger] and [Node.LogWriter].
func (c *Cluster) MapLogs(path string) {
	rules, err := c.logMaps.load(path)
	if err != nil {
		c.Abandon(err)
	}
	c.world.logMap = rules
	c.Checker().NoBegins = !rules.HasBegins()
	c.AtEnd(func() {
		if !c.world.mappedALine && !c.world.failed {
			c.Abandon(fmt.Errorf("no rule of %s matches anything that a whole run has logged", path))
		}
		if c.world.sim.Searching() && c.logMaps.searchedRuns.Add(1) == runsToMatchEveryRule {
			if err := c.logMaps.unmatched(); err != nil {
				c.Abandon(err)
			}
		}
	})
}

// Logger returns a logger that writes JSON lines of every level to [Node.LogWriter].
func (n *Node) Logger() *slog.Logger {
	if !n.world.readsLogs() {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewJSONHandler(n.LogWriter(), &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// LogWriter takes the place of standard error. Its lines are events if [Cluster.MapLogs]
// says so, and otherwise appear in the story of a failure.
func (n *Node) LogWriter() io.Writer { return logWriter{n} }

type logWriter struct{ node *Node }

// Write records no activity, so a run takes the same steps whether or not it is told.
func (l logWriter) Write(p []byte) (int, error) {
	n := l.node
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !n.dead && n.world.readsLogs() {
		text := bytes.Clone(p)
		n.effects = append(n.effects, effect{call: func() { n.readLog(text) }})
	}
	return len(p), nil
}

func (w *world) readsLogs() bool { return w.logMap != nil || w.recordsStory }

func (n *Node) readLog(text []byte) {
	if len(n.partialLine) > 0 {
		text = slices.Concat(n.partialLine, text)
	}
	whole := bytes.LastIndexByte(text, '\n') + 1
	n.partialLine = text[whole:]
	for line := range bytes.Lines(text[:whole]) {
		n.world.readLine(n.machine, line)
	}
}

func (w *world) readLine(m *machine, line []byte) {
	var events []spec.Event
	if w.logMap != nil {
		var err error
		if events, err = w.logMap.Events(m.name, line); err != nil {
			w.cluster.Abandon(fmt.Errorf("%s logs %s: %w", m.name, bytes.TrimSpace(line), err))
		}
	}
	for _, event := range events {
		w.mappedALine = true
		w.emit(m, event)
	}
	if len(events) == 0 && w.recordsStory {
		w.sim.Tell(story.Line{Node: m.name, Text: "logs " + readable(line)})
	}
}

// readable shortens a JSON record to its message and attributes.
func readable(line []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(line))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(line) {
		return string(bytes.TrimSpace(line))
	}
	var words []string
	for decoder.More() {
		key, _ := decoder.Token() // The line is valid.
		var value json.RawMessage
		_ = decoder.Decode(&value)
		switch key {
		case slog.TimeKey, slog.LevelKey:
		case slog.MessageKey:
			words = append(words, string(value))
		default:
			words = append(words, fmt.Sprintf("%s=%s", key, value))
		}
	}
	return strings.Join(words, " ")
}
