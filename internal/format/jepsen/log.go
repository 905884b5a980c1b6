package jepsen

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode"
)

// logState is what the reader remembers of the lines before.
type logState struct {
	firstLine, lastLine int
	firstMap            int    // the first line that holds an operation as a map
	lead                []byte // the latest operation's line, up to the end of its type
	bare                bool   // that type has no colon
}

var (
	errCutShort  = errors.New("the last line is cut short")
	mapOperation = regexp.MustCompile(`(?i)type"?[\s:]+"?:?(invoke|ok|fail|info)\b`)
	wholeMap     = regexp.MustCompile(`^(#[\w.]+ ?)?\{[^{]*` + mapOperation.String())
)

// logLine reads a line of history.txt or jepsen.log, where an operation is a
// process, a type, a function and a value, after any prefix and before any error.
func (r *reader) logLine() error {
	indented := r.pos > 0 && byteClass[r.text[r.pos-1]] != breakByte
	line, ended := r.restOfLine()
	if !ended && !r.atEOF {
		return errShort
	}
	start, lead, found := r.log.findOperation(line)
	if !found {
		if !ended && r.log.resembles(line) {
			return errCutShort
		}
		if r.log.firstMap == 0 && r.history.entries == 0 && mapOperation.Match(line) {
			r.log.firstMap = r.line
		}
		// A log quotes operations as maps too, but only inside other maps.
		if r.history.entries > 0 && !indented && wholeMap.Match(line) {
			return errors.New("this operation is a map, but those before it are columns of text: a file must keep to one form")
		}
		return nil
	}
	r.log.lead = append(r.log.lead[:0], line[:lead]...)

	e := entry{line: r.line, start: len(r.tokens)}
	columns := scanner{Store: r.Store, text: line, pos: start}
	for _, f := range []field{fieldProcess, fieldType, fieldF, fieldValue} {
		_, err := columns.peek()
		if err != nil && f == fieldValue && ended && mayLackValue(Value{r.Store, e.at[fieldType]}, Value{r.Store, e.at[fieldF]}) {
			break
		}
		e.at[f] = uint32(len(r.tokens))
		switch err := columns.value(true, 1); {
		case errors.Is(err, errShort) && !ended:
			return errCutShort
		case errors.Is(err, errShort):
			return fmt.Errorf("the operation's :%s is missing or unfinished", fieldNames[f])
		case err != nil:
			return err
		}
	}
	r.log.bare = Value{r.Store, e.at[fieldType]}.Kind() != Keyword
	if err := r.checkLineEnd(Value{r.Store, e.at[fieldValue]}, line[columns.pos:], ended); err != nil {
		return err
	}
	return r.history.add(&e)
}

func mayLackValue(typ, f Value) bool {
	return typ.Word() != "ok" || f.Word() != "read" && f.Word() != "get"
}

func (r *reader) checkLineEnd(value Value, rest []byte, ended bool) error {
	if _, _, another := r.log.findOperation(rest); another {
		return errors.New("two operations are on one line")
	}
	if !ended && len(rest) == 0 {
		switch value.Kind() {
		case Symbol:
			return errCutShort
		case Integer, Keyword, Literal:
			r.history.Unended = r.line
		default:
		}
	}
	return nil
}

// findOperation returns where an operation's process starts and its type ends. It
// also finds damaged operations, so that they are refused and not skipped.
func (l *logState) findOperation(line []byte) (start, lead int, found bool) {
	var process, typ []byte
	depth := 0 // of the brackets before process: a log also prints maps that hold operations
	for f, pos := nextColumn(line, 0); ; f, pos = nextColumn(line, pos) {
		if depth <= 0 && looksLikeOperation(process, typ, f) || start == 0 && l.startsBareOperation(process, typ, f) {
			return start, lead, true
		}
		if f == nil {
			return 0, 0, false
		}
		for _, b := range process {
			depth += nesting[b]
		}
		process, start = typ, lead-len(typ)
		typ, lead = f, pos
	}
}

var nesting = [256]int{'{': 1, '}': -1}

func nextColumn(line []byte, pos int) (column []byte, end int) {
	start := pos
	for pos < len(line) {
		size := 0
		if b := line[pos]; b == ' ' || b == '\t' || b == ',' {
			size = 1
		} else if byteClass[b] == wideByte {
			size = wideSpace(line[pos:])
		}
		switch {
		case size == 0:
			pos++
		case pos > start:
			return line[start:pos], pos
		default:
			pos += size
			start = pos
		}
	}
	if pos == start {
		return nil, pos
	}
	return line[start:], pos
}

// looksLikeOperation allows one of three columns to be damaged, if colons show that
// the others are not prose.
func looksLikeOperation(process, typ, f []byte) bool {
	if process == nil {
		return isKeyword(typ) && isKeyword(f) && lookUp(typeNames, typ) >= 0 && lookUp(funcNames, f) >= 0
	}
	_, numbered := smallInteger(process)
	if !numbered && !isKeyword(typ) {
		return false
	}
	typed, named := lookUp(typeNames, typ) >= 0, lookUp(funcNames, f) >= 0
	switch {
	case !numbered:
		unknown := isInvoke(typ) && isKeyword(f) && !isKeyword(process)
		return (typed && named || unknown) && !bytes.HasSuffix(process, []byte(":type"))
	case !isKeyword(typ):
		return typed && named
	case typed:
		return f == nil || isKeyword(f) || unicode.IsLetter(rune(f[0]))
	default:
		return isKeyword(f) && named && !bytes.Equal(typ, []byte(":f"))
	}
}

// startsBareOperation judges the first columns of a line that has no colons to go by. Its
// type must be invoke, which prose seldom says, unless the operation before had no colons either.
func (l *logState) startsBareOperation(process, typ, f []byte) bool {
	if process == nil || f == nil || isKeyword(typ) || !isInvoke(typ) && (!l.bare || lookUp(typeNames, typ) < 0) {
		return false
	}
	_, numbered := smallInteger(process)
	return numbered && isInvoke(typ) || lookUp(funcNames, f) >= 0
}

func isInvoke(typ []byte) bool { return lookUp(typeNames, typ) == int(Invoke) }

func isKeyword(column []byte) bool { return len(column) > 0 && column[0] == ':' }

var variable = regexp.MustCompile(`[\d\s]+`)

// resembles reports whether line could be the start of another operation like the latest.
func (l *logState) resembles(line []byte) bool {
	typeStart := bytes.LastIndexAny(l.lead, " \t,:") + 1
	shape, prefix := variable.ReplaceAll(line, nil), variable.ReplaceAll(l.lead[:typeStart], nil)
	for _, name := range typeNames {
		if l.lead != nil && bytes.HasPrefix(append(slices.Clip(prefix), name...), shape) {
			return true
		}
	}
	return false
}
