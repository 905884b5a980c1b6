package logmap

import (
	"bytes"

	"github.com/lockstep/lockstep/internal/format/loglines"
)

// maxSplitTries bounds the places tried for the start of an entry inside a line.
const maxSplitTries = 32

var objectStart = []byte(`{"`)

// eachEntry passes on the entries in a line that are torn, or that a rule may
// match. A line has two if a crash tore one and the restarted program wrote on.
func (m *Map) eachEntry(line []byte, cut bool, visit func(*entry) error) error {
	var first, second []byte
	var firstTorn bool
	switch m.format {
	case jsonFormat:
		first, second, firstTorn = m.splitJSON(bytes.TrimSpace(line), cut)
		cut = false // A valid object is whole.
	case logfmtFormat:
		first, second = splitLogfmt(line)
		firstTorn = true
	default:
		second = line
	}
	if first != nil {
		if err := m.offer(first, firstTorn, visit); err != nil {
			return err
		}
	}
	if second == nil {
		return nil
	}
	return m.offer(second, cut, visit)
}

func (m *Map) offer(text []byte, torn bool, visit func(*entry) error) error {
	escaped := m.format != textFormat && bytes.Contains(text, []byte(`\u00`))
	if !torn && !escaped && !m.hasNeedleIn(text) {
		return nil
	}
	return visit(&entry{format: m.format, raw: text, torn: torn, escaped: escaped})
}

func (m *Map) hasNeedleIn(text []byte) bool {
	for _, r := range m.rules {
		if r.hasNeedleIn(text) {
			return true
		}
	}
	return false
}

// splitJSON returns the object that ends the line, and any that comes before it.
// Other text before them, such as a collector's time, is dropped.
func (m *Map) splitJSON(line []byte, cut bool) (first, last []byte, firstTorn bool) {
	if len(line) > 0 && line[0] == '{' && loglines.IsJSON(line) {
		return nil, line, false
	}
	start := bytes.Index(line, objectStart)
	if start < 0 {
		if cut && (len(line) == 0 || line[0] == '{') {
			return []byte("{"), nil, true
		}
		return nil, nil, false
	}
	first = line[start:]
	for at, tries := 0, 0; tries < maxSplitTries; tries++ {
		if loglines.IsJSON(first[at:]) {
			first, last = first[:at], first[at:]
			break
		}
		next := bytes.Index(first[at+1:], objectStart)
		if next < 0 {
			break
		}
		at += 1 + next
	}
	// Other output often quotes a piece of JSON, which is no torn entry.
	if len(first) == 0 || start > 0 && !cut && !m.hasNeedleIn(first) {
		return nil, last, false
	}
	return first, last, !loglines.IsJSON(first)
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
