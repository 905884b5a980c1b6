package logmap

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/format/loglines"
)

// maxSplitTries bounds the places tried for the start of an entry inside a line.
const maxSplitTries = 32

// eachEntry passes on the entries in a line that are torn, or that a rule may
// match. A line has two if a crash tore one and the restarted program wrote on.
func (m *Map) eachEntry(line []byte, cut bool, visit func(*entry) error) error {
	var torn, last []byte
	switch m.format {
	case jsonFormat:
		return m.eachJSONEntry(bytes.TrimSpace(line), cut, visit)
	case logfmtFormat:
		torn, last = splitLogfmt(line)
	default:
		torn, last = m.splitText(line)
	}
	if torn != nil {
		if err := m.offer(torn, 0, true, visit); err != nil {
			return err
		}
	}
	return m.offer(last, 0, cut, visit)
}

func (m *Map) offer(text []byte, objectAt int, torn bool, visit func(*entry) error) error {
	escaped := m.format != textFormat && bytes.Contains(text, []byte(`\u00`))
	if !torn && !escaped && !m.hasNeedleIn(text) {
		return nil
	}
	return visit(&entry{format: m.format, raw: text, objectAt: objectAt, torn: torn, escaped: escaped})
}

func (m *Map) hasNeedleIn(text []byte) bool {
	for _, r := range m.rules {
		if r.hasNeedleIn(text) {
			return true
		}
	}
	return false
}

// eachJSONEntry takes the object that ends the line, and any that comes before it.
// Text before them, such as a time and a message, is there only for patterns to search.
func (m *Map) eachJSONEntry(line []byte, cut bool, visit func(*entry) error) error {
	if len(line) > 0 && line[0] == '{' && loglines.IsJSON(line) {
		return m.offer(line, 0, false, visit) // A valid object is whole, with or without a line break.
	}
	first := nextObject(line, 0)
	last := closingObject(line, first)
	// Other output often quotes a piece of JSON, which is no torn entry.
	switch earlier := line[first:last]; {
	case len(earlier) > 0 && (first == 0 || cut || m.hasNeedleIn(earlier)):
		if err := m.offer(line[:last], first, !loglines.IsJSON(earlier), visit); err != nil || last == len(line) {
			return err
		}
		return m.offer(line[last:], 0, false, visit)
	case last < len(line):
		return m.offer(line, last, false, visit)
	case cut && (len(line) == 0 || line[0] == '{'):
		return m.offer([]byte("{"), 0, true, visit)
	case m.hasPatterns:
		return m.offer(line, len(line), cut, visit)
	default:
		return nil
	}
}

// nextObject returns where an object with a member next starts, or else the line's length.
func nextObject(line []byte, from int) int {
	for {
		brace := bytes.IndexByte(line[from:], '{')
		if brace < 0 {
			return len(line)
		}
		if from += brace + 1; bytes.HasPrefix(bytes.TrimLeft(line[from:], " "), []byte(`"`)) {
			return from - 1
		}
	}
}

// closingObject returns where the object that ends the line starts, or else the line's length.
func closingObject(line []byte, first int) int {
	for at, tries := first, 0; at < len(line) && tries < maxSplitTries; at, tries = nextObject(line, at+1), tries+1 {
		if loglines.IsJSON(line[at:]) {
			return at
		}
	}
	return len(line)
}

const dateAndTime = `^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d`

var (
	startsWithTime         = regexp.MustCompile(dateAndTime)
	startsWithTimeAndLevel = regexp.MustCompile(dateAndTime + `\S* +(\[|TRACE|DEBUG|INFO|WARN|ERROR|FATAL)`)
)

// splitText finds an entry that starts inside another, if both start with the year.
func (m *Map) splitText(line []byte) (torn, last []byte) {
	year := len("2026-")
	if bytes.HasPrefix(line, []byte("[")) {
		year++
	}
	if len(line) < year || line[year-1] != '-' && line[year-1] != '/' {
		return nil, line
	}
	for at, tries := 0, 0; tries < maxSplitTries; tries++ {
		next := bytes.Index(line[at+1:], line[:year])
		if next < 0 {
			break
		}
		if at += 1 + next; m.startsEntry(line[:at], line[at:]) {
			return line[:at], line[at:]
		}
	}
	return nil, line
}

// startsEntry tells the time that starts an entry from one that a message or a collector gives.
func (m *Map) startsEntry(before, rest []byte) bool {
	previous, _ := utf8.DecodeLastRune(before)
	insideWord := unicode.IsLetter(previous) || unicode.IsDigit(previous)
	insideTime := previous != ' ' && len(before) <= len("2026-01-02 03:04:05.")
	if insideWord || insideTime {
		return startsWithTime.Match(rest)
	}
	// A collector's time is that of the entry, and comes before anything that a rule looks for.
	return startsWithTimeAndLevel.Match(rest) && !bytes.HasPrefix(before, startsWithTime.Find(rest)) &&
		slices.ContainsFunc(m.rules, func(r *rule) bool { return len(r.needles) > 0 && r.hasNeedleIn(before) })
}

// splitLogfmt finds an entry that starts inside another, by its first key.
func splitLogfmt(line []byte) (torn, last []byte) {
	keyEnd := bytes.IndexByte(line, '=') + 1
	// The first value is nearly always a time or a level, and two entries start alike.
	start := line[:min(keyEnd+1, len(line))]
	at := bytes.Index(line[len(start):], start) + len(start)
	if keyEnd == 0 || at < len(start) {
		return nil, line
	}
	all, whole := decodePairs(line)
	rest, restWhole := decodePairs(line[at:])
	if restWhole && len(rest) > 1 && (len(all) > 1 && all[1].name == rest[1].name || !whole && len(all) <= 1) {
		return line[:at], line[at:]
	}
	return nil, line
}
