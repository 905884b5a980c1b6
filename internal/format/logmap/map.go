// Package logmap turns the lines of an application's log into protocol events,
// by the rules of a map file. docs/log-maps.md describes the file.
package logmap

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/format/logtime"
	"github.com/lockstep/lockstep/spec"
)

// maxMapSize refuses a log that was given in a map's place.
const maxMapSize = 1 << 20

//go:embed maps/*.toml
var shipped embed.FS

// format is how a line holds its fields.
type format string

const (
	jsonFormat   format = "json"
	logfmtFormat format = "logfmt"
	textFormat   format = "text"
)

// Map is a set of rules. It is safe for concurrent use.
type Map struct {
	path   string
	format format
	// pattern gives fields to every rule. It may be nil.
	pattern *regexp.Regexp
	// hasPatterns says that the map or a rule searches whole lines.
	hasPatterns bool
	timeFormat  logtime.Format
	words       vocabulary
	rules       []*rule
	// matched says for each rule whether Events has met a line for it.
	matched []atomic.Bool
}

// mapFile is a map as it is written.
type mapFile struct {
	Format     format
	Pattern    string
	TimeLayout string `toml:"time_layout"`
	TimeUnit   string `toml:"time_unit"`
	TimeZone   string `toml:"time_zone"`
	eventFields
	Words vocabulary
	Rules []ruleEntry `toml:"rule"`
}

// Load reads the shipped map of that name or, if there is none, the map in that file.
// A program's folder often holds a file named after it, which is no map.
func Load(path string) (*Map, error) {
	file, err := shipped.Open("maps/" + path + ".toml")
	if err != nil {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	defer file.Close()
	m, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m.path = path
	return m, nil
}

func read(file io.Reader) (*Map, error) {
	decoded, err := textfile.Decode(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(decoded, maxMapSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxMapSize {
		return nil, fmt.Errorf("a map is at most %d MiB", maxMapSize>>20)
	}
	var written mapFile
	if err := toml.NewDecoder(strings.NewReader(string(text))).DisallowUnknownFields().Decode(&written); err != nil {
		return nil, withLine(err)
	}
	return written.compile(ruleLines(string(text)))
}

func withLine(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: a map has no key %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

var ruleHeader = regexp.MustCompile(`(?i)^\s*\[\[\s*rule\s*\]\]`)

// ruleLines finds where the rules start, which the decoder does not say.
func ruleLines(text string) (lines []int) {
	for i, line := range strings.Split(text, "\n") {
		if ruleHeader.MatchString(line) {
			lines = append(lines, i+1)
		}
	}
	return lines
}

func (f *mapFile) compile(ruleLines []int) (m *Map, err error) {
	m = &Map{format: format(strings.ToLower(string(f.Format))), words: f.Words, matched: make([]atomic.Bool, len(f.Rules))}
	if !slices.Contains([]format{jsonFormat, logfmtFormat, textFormat}, m.format) {
		return nil, fmt.Errorf(`format is %q: want "json", "logfmt" or "text"`, f.Format)
	}
	if len(f.Rules) == 0 {
		return nil, errors.New("the map has no [[rule]]")
	}
	if f.Pattern != "" {
		if m.pattern, err = regexp.Compile(f.Pattern); err != nil {
			return nil, fmt.Errorf("pattern: %w", err)
		}
	}
	if m.timeFormat, err = f.timeFormat(); err != nil {
		return nil, err
	}
	if err := f.Words.validate(); err != nil {
		return nil, err
	}
	for i, entry := range f.Rules {
		name := fmt.Sprintf("rule %d", i+1)
		if len(ruleLines) == len(f.Rules) {
			name = fmt.Sprintf("the rule on line %d", ruleLines[i])
		}
		r, err := m.compileRule(entry, f.eventFields)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		r.name = name
		m.hasPatterns = m.hasPatterns || f.Pattern != "" || entry.Pattern != ""
		m.rules = append(m.rules, r)
	}
	return m, nil
}

func (f *mapFile) timeFormat() (format logtime.Format, err error) {
	format.Layout = f.TimeLayout
	if f.TimeUnit != "" {
		if format.Unit, err = time.ParseDuration("1" + f.TimeUnit); err != nil || format.Unit > time.Second {
			return format, fmt.Errorf(`time_unit is %q: want "s", "ms", "us" or "ns"`, f.TimeUnit)
		}
	}
	if offset, err := time.Parse("-07:00", f.TimeZone); err == nil {
		_, seconds := offset.Zone()
		format.Location = time.FixedZone(f.TimeZone, seconds)
	} else if f.TimeZone != "" {
		if format.Location, err = time.LoadLocation(f.TimeZone); err != nil {
			return format, fmt.Errorf(`time_zone is %q: want a name such as "Europe/Paris", or an offset such as "+01:00"`, f.TimeZone)
		}
	}
	return format, nil
}

// Events returns the events in one whole line, or none if no rule matches it. The
// node is theirs unless the map says otherwise.
func (m *Map) Events(node spec.Node, line []byte) (events []spec.Event, err error) {
	err = m.eachEntry([]byte(strings.TrimRight(string(line), "\r\n")), false, func(e *entry) error {
		for i, r := range m.rules {
			if m.match(r, e) != matches {
				continue
			}
			m.matched[i].Store(true)
			event, err := m.event(r, e, node)
			if err != nil {
				return m.blame(r, err)
			}
			events = append(events, event)
		}
		return nil
	})
	return events, err
}

// Unmatched names the rules, other than optional ones, for which Events has met no line.
func (m *Map) Unmatched() error {
	var errs []error
	for i, r := range m.rules {
		if !r.optional && !m.matched[i].Load() {
			errs = append(errs, errors.New(m.unmatched(r)))
		}
	}
	return errors.Join(errs...)
}

// HasBegins reports whether a rule can give a begin. If not, nothing lists the participants.
func (m *Map) HasBegins() bool {
	return slices.ContainsFunc(m.rules, func(r *rule) bool { return slices.Contains(r.kinds, spec.EventBegin) })
}

func (m *Map) unmatched(r *rule) string {
	return fmt.Sprintf("%s matched no line: correct it, or set optional = true if a run need not have such a line", m.describe(r))
}

func (m *Map) describe(r *rule) string {
	return fmt.Sprintf("%s of %s (%s)", r.name, cmp.Or(m.path, "the map"), r.values[eventKey].text)
}

func (m *Map) blame(r *rule, err error) error {
	return fmt.Errorf("%s matches, but %w", m.describe(r), err)
}
