package jepsen

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

type form uint8

const (
	unknownForm form = iota
	mapForm          // EDN or JSON, in which everything must be an operation
	logForm          // lines of text, among which are operations
	jsonLogForm      // JSON records, whose messages are those lines
)

type reader struct {
	scanner
	history *History
	source  io.Reader
	atEOF   bool

	form     form
	closer   byte // of the list that holds the maps
	listLine int
	itemLine int
	maps     int64 // how many have been read
	log      logState
}

// Parse reads a history from UTF-8 text. Between pieces of the text it calls
// proceed with the number of operations so far, and gives up if that fails.
func Parse(source io.Reader, proceed func(ops int) error) (*History, error) {
	store := newStore()
	r := &reader{
		Store: store, line: 1,
		history: &History{Store: store, open: map[Token]pending{}, names: map[Token]int32{}},
		source:  source,
	}
	for {
		pos, line, tokens := r.pos, r.line, len(r.tokens)
		r.itemLine = 0
		err := r.item()
		switch {
		case err == nil:
			if err := proceed(len(r.history.Ops)); err != nil {
				return nil, err
			}
		case !errors.Is(err, errShort):
			return nil, r.located(err)
		case r.atEOF:
			return r.history, r.finish()
		default:
			r.pos, r.line, r.tokens = pos, line, r.tokens[:tokens]
			if err := r.fill(); err != nil {
				return nil, err
			}
		}
	}
}

// located puts a line on err: that of the scanner, which for a log is still on the item's.
func (r *reader) located(err error) error {
	if _, has := errors.AsType[*Error](err); has {
		return err
	}
	if r.line != r.itemLine {
		return Errorf(r.itemLine, "%v (on line %d)", err, r.line)
	}
	return Errorf(r.line, "%v", err)
}

// fill at least doubles the unread text, so that starting an item again costs little.
func (r *reader) fill() error {
	const chunk = 64 << 10
	unread := r.text[r.pos:]
	if len(unread) > MaxEntry {
		return Errorf(max(r.line, r.itemLine), "the line or map is longer than the limit of %d MiB", MaxEntry>>20)
	}
	more := min(max(len(unread), chunk), MaxEntry+1-len(unread))
	text := slices.Grow(append(r.text[:0], unread...), more)
	for end := len(text) + more; len(text) < end && !r.atEOF; {
		n, err := r.source.Read(text[len(text):end])
		text, r.atEOF = text[:len(text)+n], errors.Is(err, io.EOF)
		if err != nil && !r.atEOF {
			return fmt.Errorf("after line %d: %w", r.line+bytes.Count(text, []byte("\n"))-1, err)
		}
	}
	r.text, r.pos = text, 0
	return nil
}

func (r *reader) finish() error {
	switch {
	case r.itemLine != 0:
		return Errorf(r.itemLine, "the file ends in the middle of this operation: it was cut short, or a bracket or quote is missing")
	case r.closer != 0:
		return Errorf(r.log.lastLine, "the file ends before the %q that closes the list opened on line %d: it was cut short", r.closer, r.listLine)
	case r.log.firstMap != 0 && r.history.entries == 0 && !r.log.byJepsen:
		return Errorf(r.log.firstLine, "this line is no operation, but line %d holds one as a map: remove what is not a map, or start it with ;", r.log.firstMap)
	case r.history.bareRead != 0 && !r.history.valuedRead:
		// A logger may leave out a nil. But if the result has another name, every read is of nil.
		return Errorf(r.history.bareRead, "this read has no :value, nor has any other: put what it saw there, even nil")
	}
	return nil
}

// item reads one map, bracket or line. It changes nothing but the scanner and the
// store before it fails with errShort.
func (r *reader) item() error {
	b, err := r.peek()
	if err != nil {
		return err
	}
	r.itemLine, r.json = r.line, false
	if r.form == logForm {
		return r.logLine()
	}
	start := r.pos
	if b == '#' || b == '/' {
		if b, err = r.skipTag(); err != nil || b == 0 {
			return err
		}
	}
	switch {
	case b == '{':
		return r.mapEntry()
	case b == r.closer && b != 0:
		r.pos, r.closer = r.pos+1, 0
		return nil
	case r.closer == 0 && (b == '[' || b == '('):
		if opened, err := r.openList(b); opened || err != nil {
			return err
		}
	}
	r.pos, r.line = start, r.itemLine
	line, ended := r.restOfLine()
	switch {
	case !ended && !r.atEOF:
		return errShort
	case r.form != unknownForm:
		return fmt.Errorf("want an operation in {...}, found: %s", Brief(string(line)))
	}
	r.pos, r.form, r.log.firstLine = start, logForm, r.line
	return nil
}

// skipTag passes a record's tag and returns the byte after it, or passes a comment
// in another language's style or a discarded value and returns 0.
func (r *reader) skipTag() (byte, error) {
	rest := r.text[r.pos:]
	switch {
	case len(rest) < 2 && !r.atEOF:
		return 0, errShort
	case bytes.HasPrefix(rest, []byte("#_")):
		r.pos += 2
		return 0, r.value(false, 1)
	case bytes.HasPrefix(rest, []byte("//")), rest[0] == '#' && len(rest) > 1 && (rest[1] == '#' || byteClass[rest[1]] == spaceByte || byteClass[rest[1]] == breakByte):
		if _, ended := r.restOfLine(); !ended && !r.atEOF {
			return 0, errShort
		}
		return 0, nil
	}
	r.word()
	return r.peek()
}

// openList tells a list of maps from a log line that starts with a bracket.
func (r *reader) openList(opener byte) (bool, error) {
	closer := map[byte]byte{'[': ']', '(': ')'}[opener]
	r.pos++
	b, err := r.peek()
	if err != nil || b != '{' && b != '#' && b != closer {
		return false, err
	}
	r.form, r.closer, r.listLine, r.log.lastLine = mapForm, closer, r.itemLine, r.itemLine
	return true, nil
}

func (r *reader) mapEntry() error {
	start := r.pos
	e := entry{line: r.line, start: len(r.tokens), index: r.maps}
	message, err := r.fields(&e)
	if err != nil {
		if errors.Is(err, errShort) && !r.atEOF {
			return err
		}
		length := nemesisMapLength(r.text[start:])
		if length == 0 {
			return err
		}
		r.pos, r.tokens = start+length, r.tokens[:e.start]
		r.line = e.line + bytes.Count(r.text[start:r.pos], []byte("\n"))
		r.form, r.log.lastLine = mapForm, r.line
		r.maps++
		return nil
	}
	r.log.lastLine = r.line
	r.maps++
	if message != nil && e.at[fieldProcess] == 0 && (r.form == jsonLogForm || r.history.entries == 0) {
		r.form, r.tokens = jsonLogForm, r.tokens[:e.start]
		err = r.logRecord(message)
	} else {
		r.form = mapForm
		err = r.history.add(&e)
	}
	if err != nil {
		if r.history.onOneLine() {
			err = fmt.Errorf("at index %d: %w", e.index, err)
		}
		return Errorf(e.line, "%v", err)
	}
	return nil
}

// fields reads a map into e. It returns the inside of the string under "message", if there is one.
func (r *reader) fields(e *entry) (message []byte, err error) {
	r.pos++
	for first := true; ; first = false {
		b, err := r.next(1)
		if err != nil {
			return nil, err
		}
		if b == '}' {
			r.pos++
			return message, nil
		}
		f, err := r.fieldName(b, first)
		if err != nil {
			return nil, err
		}
		if f < keptFields {
			if e.at[f] != 0 {
				return nil, fmt.Errorf("the operation has :%s twice", fieldNames[f])
			}
			e.at[f] = uint32(len(r.tokens))
		}
		if _, err := r.peek(); err != nil {
			return nil, err
		}
		start := r.pos
		if err := r.value(f < keptFields, 1); err != nil {
			return nil, err
		}
		switch text := r.text[start:r.pos]; {
		case f == fieldTime:
			e.stamp = stampOf(text, int32(e.line))
		case f == fieldIndex && len(r.history.indexes) == int(r.history.entries):
			if index, ok := smallInteger(text); ok {
				e.index = index
			}
		case f == fieldMessage && text[0] == '"':
			message = text[1 : len(text)-1]
		}
	}
}

// fieldName reads a key, which starts with b.
func (r *reader) fieldName(b byte, first bool) (field, error) {
	var name []byte
	var err error
	switch {
	case b == '"':
		if name, err = r.quoted(); err == nil && first {
			b, err = r.peek()
			r.json = b == ':'
		}
		if err == nil && r.json {
			err = r.colon()
		}
	case b == ':' && !r.json:
		name = r.word()[1:]
		if r.pos == len(r.text) {
			err = errShort
		}
	case byteClass[b] == markByte:
		return 0, fmt.Errorf("found %q where a key or } should be", b)
	default:
		if name = r.word(); r.pos == len(r.text) {
			return 0, errShort
		}
		return 0, fmt.Errorf(`found %s where a key such as :type or "type" should be`, Brief(string(name)))
	}
	switch string(name) {
	case "process":
		return fieldProcess, err
	case "type":
		return fieldType, err
	case "f":
		return fieldF, err
	case "value":
		return fieldValue, err
	case "time":
		return fieldTime, err
	case "index":
		return fieldIndex, err
	}
	name = bytes.TrimSpace(name)
	if f := lookUp(fieldNames, name); f >= 0 {
		return field(f), err
	}
	if f := lookUp(unkeptNames, name); f >= 0 {
		return fieldTime + field(f), err
	}
	return fieldIgnored, err
}

// unkeptNames are those of fieldTime and the fields after it.
var unkeptNames = []string{"time", "index", "message"}

// lookUp finds a word, whatever its case and with or without a colon before it.
func lookUp(names []string, word []byte) int {
	word = bytes.TrimPrefix(word, []byte(":"))
	return slices.IndexFunc(names, func(name string) bool {
		return len(name) == len(word) && bytes.EqualFold(word, []byte(name))
	})
}
