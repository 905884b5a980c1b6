package logmap

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/spec"
)

// eventFields are the templates of an event's fields, in a rule or as the map's defaults.
type eventFields struct {
	Event, Node, Txn, Time, Vote, Outcome, Lock, Mode, Participants, Prepared string
}

// key is one of the eventFields.
type key uint8

const (
	eventKey key = iota
	nodeKey
	txnKey
	timeKey
	voteKey
	outcomeKey
	lockKey
	modeKey
	participantsKey
	preparedKey
	keyCount
)

var keyNames = [keyCount]string{"event", "node", "txn", "time", "vote", "outcome", "lock", "mode", "participants", "prepared"}

func (f eventFields) byKey() [keyCount]string {
	return [keyCount]string{f.Event, f.Node, f.Txn, f.Time, f.Vote, f.Outcome, f.Lock, f.Mode, f.Participants, f.Prepared}
}

// keysOf lists the fields that a kind of event must have, and those that it may
// have, besides its node and time.
func keysOf(kind spec.Kind) (required, optional []key) {
	switch kind {
	case spec.EventBegin:
		return []key{txnKey, participantsKey}, nil
	case spec.EventVote:
		return []key{txnKey, voteKey}, nil
	case spec.EventDecide, spec.EventFinish, spec.EventReply:
		return []key{txnKey, outcomeKey}, nil
	case spec.EventWait, spec.EventGrant:
		return []key{txnKey, lockKey, modeKey}, nil
	case spec.EventCancel:
		return []key{txnKey, lockKey}, nil
	case spec.EventRelease:
		return []key{txnKey}, []key{lockKey}
	case spec.EventRecover:
		return nil, []key{preparedKey}
	case spec.EventCrash, spec.EventEnd:
		return nil, nil
	default:
		return []key{txnKey}, nil
	}
}

// choices holds the words of each field that has a fixed set. A word's value is its index plus one.
var choices = [keyCount][]string{
	eventKey: wordsUpTo(spec.EventEnd), voteKey: wordsUpTo(spec.ReadOnly), outcomeKey: wordsUpTo(spec.Unknown), modeKey: wordsUpTo(spec.Insert),
}

func wordsUpTo[Value interface {
	~uint8
	fmt.Stringer
}](last Value) (words []string) {
	for value := Value(1); value <= last; value++ {
		words = append(words, value.String())
	}
	return words
}

func choose(k key, word string) (uint8, error) {
	i := slices.IndexFunc(choices[k], func(choice string) bool { return strings.EqualFold(choice, word) })
	if i < 0 {
		return 0, fmt.Errorf("%.60q is no %s: want one of %s, or a translation under [words.%[2]s]", word, keyNames[k], strings.Join(choices[k], ", "))
	}
	return uint8(i + 1), nil
}

// vocabulary translates the log's words into lockstep's, for each field.
type vocabulary map[string]map[string]string

func (v vocabulary) validate() error {
	for name, words := range v {
		k := slices.Index(keyNames[:], name)
		if k < 0 || choices[k] == nil && key(k) != nodeKey {
			return fmt.Errorf("[words.%s]: only event, vote, outcome, mode and node have words", name)
		}
		for _, word := range words {
			if _, err := choose(key(k), word); err != nil && key(k) != nodeKey {
				return fmt.Errorf("[words.%s]: %w", name, err)
			}
		}
	}
	return nil
}

func (v vocabulary) translate(k key, word string) string { return cmp.Or(v[keyNames[k]][word], word) }

// template is a text in which {name} stands for a field of the line.
type template struct {
	text string
	// literals has the text before each field, and after the last.
	literals, fields []string
}

var placeholder = regexp.MustCompile(`\{([^{}]+)\}`)

func parseTemplate(text string) (template, error) {
	t := template{text: text, literals: placeholder.Split(text, -1)}
	for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
		t.fields = append(t.fields, strings.TrimSpace(m[1]))
	}
	if strings.ContainsAny(strings.Join(t.literals, ""), "{}$") {
		return t, fmt.Errorf("%q is no template: write a field as {name}", text)
	}
	return t, nil
}

// errTorn says that a torn line may have had more of a field.
var errTorn = errors.New("the line is torn")

// fill also returns errTorn, or an error for a field that the line lacks.
func (t template) fill(e *entry, mayBeEmpty bool) (string, error) {
	var text strings.Builder
	text.WriteString(t.literals[0])
	for i, name := range t.fields {
		switch f := e.field(name); {
		case f.open:
			return "", errTorn
		case f.text == "" && (!f.present || !mayBeEmpty):
			return "", fmt.Errorf("the line has no %q", name)
		default:
			text.WriteString(f.text)
			text.WriteString(t.literals[i+1])
		}
	}
	return strings.TrimSpace(text.String()), nil
}

func (m *Map) compileValues(r *rule, own, defaults eventFields) (err error) {
	for k, text := range own.byKey() {
		if r.values[k], err = parseTemplate(strings.TrimSpace(cmp.Or(text, defaults.byKey()[k]))); err != nil {
			return fmt.Errorf("%s: %w", keyNames[k], err)
		}
		t := r.values[k]
		if t.text == "" || t.fields != nil {
			continue
		}
		if key(k) == txnKey || key(k) == timeKey {
			return fmt.Errorf("%s is %q for every line: write a field as {%[2]s}", keyNames[k], t.text)
		}
		if _, err := choose(key(k), m.words.translate(key(k), t.text)); err != nil && choices[k] != nil {
			return err
		}
	}
	switch event := r.values[eventKey]; {
	case event.text == "":
		return errors.New("it has no event")
	case event.fields != nil:
		for kind := spec.EventBegin; kind <= spec.EventEnd; kind++ {
			if r.lacks(kind) == nil {
				r.kinds = append(r.kinds, kind)
			}
		}
		return nil
	default:
		kind, _ := choose(eventKey, m.words.translate(eventKey, event.text))
		r.kinds = []spec.Kind{spec.Kind(kind)}
		return r.lacks(spec.Kind(kind))
	}
}

func (r *rule) lacks(kind spec.Kind) error {
	required, _ := keysOf(kind)
	for _, k := range required {
		if r.values[k].text == "" {
			return fmt.Errorf("a %s event needs %s, which the rule does not give", kind, keyNames[k])
		}
	}
	return nil
}

// event builds the event of an entry that the rule has just matched.
func (m *Map) event(r *rule, e *entry, node spec.Node) (spec.Event, error) {
	event := spec.Event{Node: node}
	if err := m.set(&event, eventKey, r, e); err != nil {
		return event, err
	}
	if event.Kind == spec.EventEnd {
		return spec.Event{Kind: spec.EventEnd}, nil
	}
	if err := r.lacks(event.Kind); err != nil {
		return event, err
	}
	required, optional := keysOf(event.Kind)
	for _, k := range slices.Concat([]key{nodeKey}, required, optional) {
		if r.values[k].text == "" {
			continue
		}
		if err := m.set(&event, k, r, e); err != nil {
			return event, err
		}
	}
	if event.Outcome == spec.Unknown && event.Kind != spec.EventReply {
		return event, errors.New("only a reply may have the outcome unknown")
	}
	return event, nil
}

func (m *Map) set(event *spec.Event, k key, r *rule, e *entry) error {
	text, err := r.values[k].fill(e, k == preparedKey)
	if err != nil {
		return err
	}
	var choice uint8
	if text = m.words.translate(k, text); choices[k] != nil {
		choice, err = choose(k, text)
	}
	switch k {
	case eventKey:
		event.Kind = spec.Kind(choice)
	case voteKey:
		event.Vote = spec.Vote(choice)
	case outcomeKey:
		event.Outcome = spec.Outcome(choice)
	case modeKey:
		event.Mode = spec.Mode(choice)
	case nodeKey:
		event.Node = spec.Node(text)
	case txnKey:
		event.Txn = spec.Txn(text)
	case lockKey:
		event.Lock = spec.Lock(text)
	case participantsKey:
		event.Participants, err = parseList[spec.Node](text)
		for i, node := range event.Participants {
			event.Participants[i] = spec.Node(m.words.translate(nodeKey, string(node)))
		}
	case preparedKey:
		event.Prepared, err = parseList[spec.Txn](text)
	}
	return err
}

// parseList reads a JSON array, or names between commas or spaces such as "[a b]". It never returns nil.
func parseList[Name ~string](text string) ([]Name, error) {
	names := []Name{}
	if strings.HasPrefix(text, "{") {
		return nil, fmt.Errorf("%.60s is no list of names", text)
	}
	if strings.HasPrefix(text, "[") && loglines.IsJSON([]byte(text)) {
		for _, item := range gjson.Parse(text).Array() {
			if item.Type != gjson.String && item.Type != gjson.Number {
				return nil, fmt.Errorf("%.60s is no list of names", text)
			}
			names = append(names, Name(strings.TrimSpace(textOf(item))))
		}
		return names, nil
	}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,[]'"`, r) }) {
		names = append(names, Name(name))
	}
	return names, nil
}
