package logmap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// ruleEntry is a rule as it is written. TOML reads a dotted key as a nested
// table, so the values of When and Match may be tables too.
type ruleEntry struct {
	When, Match map[string]any
	Pattern     string
	Absent      []string
	Optional    bool
	eventFields
}

// rule says which lines are an event, and how to build it.
type rule struct {
	name     string
	optional bool
	equals   []equality
	searches []search
	absent   []string
	// needles lets most lines be dismissed unparsed: one that matches contains one
	// of them. If there are none, any line may match.
	needles [][]byte
	values  [keyCount]template
	// kinds holds the kinds of event that the rule can give.
	kinds []spec.Kind
}

// equality holds if the field has one of the values.
type equality struct {
	field  string
	values []string
}

// search holds if the expression is found in the field, or in the line if field is empty.
type search struct {
	field      string
	expression *regexp.Regexp
	// start is what the text must start with.
	start string
}

func (m *Map) compileRule(entry ruleEntry, defaults eventFields) (*rule, error) {
	r := &rule{optional: entry.Optional, absent: entry.Absent}
	when, match := flatten(entry.When), flatten(entry.Match)
	for _, field := range slices.Sorted(maps.Keys(when)) {
		if len(when[field]) == 0 {
			return nil, fmt.Errorf("when.%s is an empty list", field)
		}
		r.equals = append(r.equals, equality{field, when[field]})
	}
	if entry.Pattern != "" {
		match[""] = []string{entry.Pattern}
	}
	for _, field := range slices.Sorted(maps.Keys(match)) {
		if len(match[field]) != 1 {
			return nil, fmt.Errorf("match.%s is a list: join its expressions with |", field)
		}
		expression, err := regexp.Compile(match[field][0])
		if err != nil {
			return nil, err
		}
		r.searches = append(r.searches, search{field, expression, anchoredStart(expression)})
	}
	if len(r.equals)+len(r.searches) == 0 {
		return nil, errors.New("it needs when, match or pattern, to say which lines it is for")
	}
	r.needles = m.needlesOf(r)
	if err := m.compileValues(r, entry.eventFields, defaults); err != nil {
		return nil, err
	}
	return r, m.checkGroups(r)
}

// flatten gives each value of a nested table by its dotted path, as a list of texts.
func flatten(table map[string]any) map[string][]string {
	flat := map[string][]string{}
	for key, value := range table {
		switch value := value.(type) {
		case map[string]any:
			for inner, texts := range flatten(value) {
				flat[key+"."+inner] = texts
			}
		case []any:
			flat[key] = nil
			for _, item := range value {
				flat[key] = append(flat[key], fmt.Sprint(item))
			}
		default:
			flat[key] = []string{fmt.Sprint(value)}
		}
	}
	return flat
}

// checkGroups refuses a rule for text that uses a field which no expression gives.
func (m *Map) checkGroups(r *rule) error {
	if m.format != textFormat {
		return nil
	}
	used := slices.Clone(r.absent)
	for _, e := range r.equals {
		used = append(used, e.field)
	}
	for _, s := range r.searches {
		used = append(used, s.field)
	}
	for _, kind := range r.kinds {
		required, optional := keysOf(kind)
		for _, k := range slices.Concat([]key{eventKey, nodeKey, timeKey}, required, optional) {
			used = append(used, r.values[k].fields...)
		}
	}
	for _, field := range used {
		given := field == "" || m.pattern != nil && m.pattern.SubexpIndex(field) >= 0 ||
			slices.ContainsFunc(r.searches, func(s search) bool { return s.expression.SubexpIndex(field) >= 0 })
		if !given {
			return fmt.Errorf("it uses the field %q, but no pattern has a group (?P<%s>...)", field, field)
		}
	}
	return nil
}

// matchResult is how a line stands to a rule. Only a torn line leaves it open.
type matchResult uint8

const (
	differs matchResult = iota
	mayMatch
	matches
)

func (r *rule) hasNeedleIn(text []byte) bool {
	for _, needle := range r.needles {
		if bytes.Contains(text, needle) {
			return true
		}
	}
	return len(r.needles) == 0
}

// match also gives the entry the groups that the rule's expressions capture.
func (m *Map) match(r *rule, e *entry) matchResult {
	if !e.torn && !e.escaped && !r.hasNeedleIn(e.raw) {
		return differs
	}
	e.reset(m.pattern)
	result := matches
	for _, s := range r.searches {
		if result = min(result, s.match(e)); result == differs {
			return differs
		}
	}
	for _, equal := range r.equals {
		result = min(result, equal.match(e.field(equal.field)))
	}
	for _, name := range r.absent {
		switch f := e.field(name); {
		case f.text != "":
			return differs
		case f.open:
			result = min(result, mayMatch)
		}
	}
	return result
}

func (e equality) match(f field) matchResult {
	switch {
	case !f.open && slices.Contains(e.values, f.text):
		return matches
	case f.open && slices.ContainsFunc(e.values, func(value string) bool { return strings.HasPrefix(value, f.text) }):
		return mayMatch
	default:
		return differs
	}
}

func (s search) match(e *entry) matchResult {
	f := field{text: e.text(), open: e.torn}
	if s.field != "" {
		f = e.field(s.field)
	}
	found := f.text != "" && e.capture(s.expression, f)
	shared := min(len(f.text), len(s.start))
	switch {
	case found:
		return matches
	case f.open && f.text[:shared] == s.start[:shared]:
		return mayMatch
	default:
		return differs
	}
}

// needlesOf picks the condition whose shortest needle is longest, as the likeliest to be rare.
func (m *Map) needlesOf(r *rule) [][]byte {
	var best []string
	for _, e := range r.equals {
		var needles []string
		for _, value := range e.values {
			needles = append(needles, unescapedRun(value))
		}
		best = rarer(best, needles)
	}
	for _, s := range r.searches {
		best = rarer(best, requiredTexts(s.expression))
	}
	var needles [][]byte
	for _, needle := range best {
		needles = append(needles, []byte(needle))
	}
	return needles
}

func rarer(a, b []string) []string {
	if shortest(b) > shortest(a) {
		return b
	}
	return a
}

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, byLength))
}

func byLength(a, b string) int { return cmp.Compare(len(a), len(b)) }
