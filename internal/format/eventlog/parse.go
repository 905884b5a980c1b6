package eventlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

type field uint8

const (
	ignoredField field = iota
	nodeField
	eventField
	txnField
	lockField
	modeField
	voteField
	outcomeField
	presumeField
	timeField
	// These stand in for a missing "time".
	tsField
	timestampField
	atTimestampField
	participantsField
	preparedField
)

var fieldNames = []string{
	"", "node", "event", "txn", "lock", "mode", "vote", "outcome", "presume",
	"time", "ts", "timestamp", "@timestamp", "participants", "prepared",
}

func (f field) isTime() bool { return f >= timeField && f <= atTimestampField }

// These list the spelling of each value, at its own index.
var (
	kindNames    = namesUpTo(spec.EventEnd)
	voteNames    = namesUpTo(spec.ReadOnly)
	outcomeNames = namesUpTo(spec.Unknown)
	modeNames    = namesUpTo(spec.Insert)
)

func namesUpTo[Value interface {
	~uint8
	fmt.Stringer
}](last Value) (names []string) {
	for value := range last + 1 {
		names = append(names, value.String())
	}
	return names
}

var hashSeed = maphash.MakeSeed()

// parser turns lines into events. It reads a field only for the kinds of event
// that have it, since a logger may use the same name for something else.
type parser struct {
	// fields holds the JSON of each field of the latest line.
	fields [preparedField + 1][]byte
	// escaped says that some string on the line has an escape.
	escaped bool
	err     error
	// recent spares allocating a name for every event. It may be empty.
	recent []string
}

// ParseEvent reads one line of a history.
func ParseEvent(line []byte) (spec.Event, error) {
	var e spec.Event
	err := new(parser).parse(line, &e)
	return e, err
}

func (p *parser) parse(line []byte, e *spec.Event) error {
	if p.split(line); p.err != nil {
		return p.err
	}
	*e = spec.Event{Kind: spec.Kind(p.choice(eventField, kindNames))}
	if e.Kind != spec.EventEnd {
		e.Node = spec.Node(p.required(nodeField))
	}
	if e.Kind != spec.EventEnd && e.Kind != spec.EventCrash && e.Kind != spec.EventRecover {
		e.Txn = spec.Txn(p.required(txnField))
	}
	switch e.Kind {
	case spec.EventBegin:
		if e.Participants = listOf[spec.Node](p, participantsField); e.Participants == nil {
			p.missing(participantsField)
		}
		if p.fields[presumeField] != nil {
			e.Presume = spec.Outcome(p.choice(presumeField, outcomeNames[:spec.Unknown]))
		}
	case spec.EventVote:
		e.Vote = spec.Vote(p.choice(voteField, voteNames))
	case spec.EventDecide, spec.EventFinish:
		e.Outcome = spec.Outcome(p.choice(outcomeField, outcomeNames[:spec.Unknown]))
	case spec.EventReply:
		e.Outcome = spec.Outcome(p.choice(outcomeField, outcomeNames))
	case spec.EventRecover:
		e.Prepared = listOf[spec.Txn](p, preparedField)
	case spec.EventWait, spec.EventGrant:
		e.Lock, e.Mode = spec.Lock(p.required(lockField)), spec.Mode(p.choice(modeField, modeNames))
	case spec.EventCancel:
		e.Lock = spec.Lock(p.required(lockField))
	case spec.EventRelease:
		e.Lock = spec.Lock(p.name(lockField, p.fields[lockField]))
	}
	return p.err
}

// split finds the fields of a line. A null is as good as none.
func (p *parser) split(line []byte) {
	clear(p.fields[:])
	s := scanner{text: line}
	switch p.err = nil; s.peek() {
	case '{':
	case '[':
		p.fail("this is a JSON array, but a protocol history has one object on each line (jq -c '.[]' converts it)")
		return
	default:
		p.fail("found %.20q where an event should be: a history has one JSON object on each line, and nothing else", line[s.at:])
		return
	}
	for more := s.open('}'); more; more = s.more('}') {
		key, value := s.plainMember()
		if key == nil {
			if key, value = s.member(1); s.err != nil {
				break
			}
		}
		p.escaped = s.escaped
		f := p.fieldOf(key)
		if f == ignoredField || value[0] == 'n' {
			continue
		}
		if p.fields[f] != nil && !f.isTime() && !bytes.Equal(p.fields[f], value) {
			s.fail(fmt.Errorf("%q is given twice", fieldNames[f]))
		}
		p.fields[f] = value
	}
	if s.peek(); s.at < len(line) {
		s.unexpected("a line break (LF or CRLF)")
	}
	p.err = s.err
}

// fieldOf spares the commonest keys a search.
func (p *parser) fieldOf(key []byte) field {
	switch string(key) {
	case `"node"`:
		return nodeField
	case `"event"`:
		return eventField
	case `"txn"`:
		return txnField
	case `"time"`:
		return timeField
	case `"outcome"`:
		return outcomeField
	case `"vote"`:
		return voteField
	case `"lock"`:
		return lockField
	case `"mode"`:
		return modeField
	case `"level"`, `"msg"`:
		return ignoredField
	default:
		return field(p.lookUp(key, fieldNames))
	}
}

// lookUp finds a JSON string among names, whatever its case, or returns 0.
func (p *parser) lookUp(quoted []byte, names []string) int {
	text := p.unquote(quoted)
	for i := 1; i < len(names); i++ {
		const lower = 'a' - 'A'
		if name := names[i]; len(name) == len(text) && name[0]|lower == text[0]|lower &&
			(name == string(text) || strings.EqualFold(name, string(text))) {
			return i
		}
	}
	return 0
}

// unquote returns the text of a valid JSON string, without spaces around it.
func (p *parser) unquote(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if p.escaped && slices.Contains(text, '\\') {
		var unescaped string
		_ = json.Unmarshal(quoted, &unescaped) // The scanner has checked it.
		text = []byte(unescaped)
	}
	if len(text) > 0 && isVisible(text[0]) && isVisible(text[len(text)-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}

func isVisible(c byte) bool { return ' ' < c && c <= '~' }

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parser) missing(f field) {
	if f == eventField {
		p.fail(`the line has no "event"`)
	} else {
		p.fail("the %.40s event has no %q", p.fields[eventField], fieldNames[f])
	}
}

func (p *parser) choice(f field, names []string) int {
	value := p.fields[f]
	if value == nil {
		p.missing(f)
		return 0
	}
	if value[0] == '"' {
		if i := p.lookUp(value, names); i != 0 {
			return i
		}
	}
	p.fail("unknown %s %.40s: want one of %s", fieldNames[f], value, strings.Join(names[1:], ", "))
	return 0
}

func (p *parser) required(f field) string {
	name := p.name(f, p.fields[f])
	if name == "" {
		p.missing(f)
	}
	return name
}

// name takes a number by its digits, so that 7 is "7" and no large id is rounded.
func (p *parser) name(f field, value []byte) string {
	switch {
	case len(value) == 0:
		return ""
	case value[0] == '"':
		return p.intern(p.unquote(value))
	case value[0] == '-' || value[0]-'0' <= 9:
		return p.intern(value)
	default:
		p.fail("%q has %.40s where a string or a number should be", fieldNames[f], value)
		return ""
	}
}

// recentNames is the size of a parser's cache, and maxRecentName the longest name kept there.
const (
	recentNames   = 1024
	maxRecentName = 128
)

func (p *parser) intern(name []byte) string {
	if p.recent == nil || len(name) > maxRecentName {
		return string(name)
	}
	cached := &p.recent[maphash.Bytes(hashSeed, name)%recentNames]
	if *cached != string(name) {
		*cached = string(name)
	}
	return *cached
}

// listOf returns nil only if the field is absent or wrong.
func listOf[Name ~string](p *parser, f field) []Name {
	s := scanner{text: p.fields[f]}
	if s.text == nil {
		return nil
	}
	if s.peek() != '[' {
		p.fail("%q has %.40s where a list should be", fieldNames[f], s.text)
		return nil
	}
	names := make([]Name, 0, bytes.Count(s.text, []byte{','})+1)
	for more := s.open(']'); more; more = s.more(']') {
		name := p.name(f, s.value(0))
		if name == "" {
			p.fail("%q has an empty name", fieldNames[f])
		}
		names = append(names, Name(name))
	}
	return names
}
