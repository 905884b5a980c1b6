package logmap

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logfmt/logfmt"
	"github.com/tidwall/gjson"
)

// entry is what a program logged in one call. It is parsed only if a rule may match it.
type entry struct {
	format format
	raw    []byte
	// objectAt is where the JSON starts in raw.
	objectAt int
	// torn says that the end may be missing.
	torn bool
	// escaped says that a needle may be hidden by a \u escape.
	escaped bool

	copied string
	// pairs holds the fields of logfmt, and groups those that expressions have captured.
	pairs, groups []namedField
	parsed        bool
	// sharedGroups is how many of the groups come from the map's own pattern.
	sharedGroups int
}

// field is the value of a field. Null and a missing field have no text.
type field struct {
	text    string
	present bool
	// open says that the text may have gone on, had the line not been torn.
	open bool
}

type namedField struct {
	name string
	field
}

func (e *entry) text() string {
	if e.copied == "" {
		e.copied = string(e.raw)
	}
	return e.copied
}

// reset drops the groups of the rule tried before.
func (e *entry) reset(shared *regexp.Regexp) {
	if !e.parsed {
		e.parsed = true
		if e.format == logfmtFormat {
			e.parsePairs()
		}
		if shared != nil {
			e.capture(shared, field{text: e.text(), open: e.torn})
		}
		e.sharedGroups = len(e.groups)
	}
	e.groups = e.groups[:e.sharedGroups]
}

// capture adds the named groups of the expression, if it is found in the field.
func (e *entry) capture(expression *regexp.Regexp, in field) (found bool) {
	at := expression.FindStringSubmatchIndex(in.text)
	if at == nil {
		return false
	}
	for i, name := range expression.SubexpNames() {
		if start, end := at[2*i], at[2*i+1]; name != "" && start >= 0 {
			value := field{text: strings.TrimSpace(in.text[start:end]), present: true, open: in.open && end == len(in.text)}
			e.groups = append(e.groups, namedField{name, value})
		}
	}
	return true
}

// field prefers a group to a field of the line, and the later of two with one name.
func (e *entry) field(name string) field {
	for _, fields := range [...][]namedField{e.groups, e.pairs} {
		for _, f := range slices.Backward(fields) {
			if f.name == name {
				return f.field
			}
		}
	}
	if e.format == jsonFormat {
		return e.jsonField(name)
	}
	return field{open: e.torn}
}

func (e *entry) jsonField(path string) field {
	text := e.text()[e.objectAt:]
	if e.torn {
		// The quote closes a string that was cut, so that its start can be read.
		text = strings.TrimSuffix(text, `\`) + `"`
	}
	value := lookUp(gjson.Parse(text), path)
	if !value.Exists() {
		return field{open: e.torn}
	}
	end := value.Index + len(value.Raw)
	if value.Type != gjson.String {
		end++ // It would not take in the added quote.
	}
	if e.torn && end >= len(text) {
		return field{text: value.Str, present: true, open: true}
	}
	// Go's loggers write a nil list as null, so that is a field with no text.
	return field{text: strings.TrimSpace(textOf(value)), present: true}
}

// lookUp follows a dotted path. A key may have dots of its own, as "log.level" has.
func lookUp(object gjson.Result, path string) gjson.Result {
	for end := range len(path) + 1 {
		if end < len(path) && path[end] != '.' {
			continue
		}
		value := object.Get(gjson.Escape(path[:end]))
		if end < len(path) && value.Type == gjson.JSON {
			value = lookUp(value, path[end+1:])
		} else if end < len(path) {
			continue
		}
		if value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// textOf takes a number by its digits, so that no large id is rounded.
func textOf(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	default:
		return value.Raw
	}
}

// parsePairs takes a line that stops being logfmt as torn at that point.
func (e *entry) parsePairs() {
	var whole bool
	if e.pairs, whole = decodePairs(e.raw); whole {
		if last := len(e.pairs) - 1; e.torn && last >= 0 && !bytes.HasSuffix(e.raw, []byte(`"`)) {
			e.pairs[last].open = true
		}
		return
	}
	e.torn = true
	if closed, whole := decodePairs([]byte(e.text() + `"`)); whole && len(closed) > 0 {
		e.pairs = closed
		e.pairs[len(closed)-1].open = true
	}
}

func decodePairs(line []byte) (pairs []namedField, whole bool) {
	decoder := logfmt.NewDecoderSize(bytes.NewReader(line), len(line)+1)
	for decoder.ScanRecord() {
		for decoder.ScanKeyval() {
			value := field{text: string(bytes.TrimSpace(decoder.Value())), present: true}
			pairs = append(pairs, namedField{string(decoder.Key()), value})
		}
	}
	return pairs, decoder.Err() == nil
}
