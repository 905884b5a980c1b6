package jepsen

import (
	"bytes"
	"cmp"
	"encoding/json"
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
	prefixed            bool   // that line has a logger's prefix
	byJepsen            bool   // some line comes from jepsen.core
	// openBraces counts those of a value that is being printed over several lines.
	openBraces int
	// analysisLine is where the run ended and its analysis began, or 0.
	analysisLine int
	// inReport is set within the report in which old versions print operations again.
	inReport bool
}

var (
	errCutShort = errors.New("the last line is cut short")
	typeField   = regexp.MustCompile(`(?i)type"?[\s:]+"?:?(invoke|ok|fail|info)\b`)
	wholeMap    = regexp.MustCompile(`^(#[\w.]+ ?)?\{[^{]*` + typeField.String())
	// Strings are matched too, so that what is inside them stays.
	stringOrColourCode = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|` + colourCode)
	analysisStart      = regexp.MustCompile(`(^|jepsen\.core\W+)Analyzing(\.\.\.)?$`)
)

// logLine reads a line of history.txt or jepsen.log.
func (r *reader) logLine() error {
	indented := r.pos > 0 && (r.text[r.pos-1] == ' ' || r.text[r.pos-1] == '\t')
	line, ended := r.restOfLine()
	if !ended && !r.atEOF {
		return errShort
	}
	return r.logText(line, indented, ended)
}

// logRecord reads the message of a record that Jepsen wrote under --logging-json.
func (r *reader) logRecord(escaped []byte) error {
	var message string
	if err := json.Unmarshal(slices.Concat([]byte(`"`), escaped, []byte(`"`)), &message); err != nil {
		return fmt.Errorf("the log record's message: %w", err)
	}
	r.log.byJepsen, r.log.openBraces = true, 0
	for line := range bytes.Lines([]byte(message)) {
		indented := line[0] == ' '
		if err := r.logText(bytes.TrimSpace(line), indented, true); err != nil {
			return err
		}
	}
	return nil
}

// logText takes the operation from a line, if it has one: a process, a type, a function
// and a value, after any prefix and before any error.
func (r *reader) logText(line []byte, indented, ended bool) error {
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = stringOrColourCode.ReplaceAll(line, []byte("$1"))
	}
	if !indented {
		r.log.openBraces = 0
	}
	start, lead, found := r.log.findOperation(line)
	switch {
	case !found:
		return r.otherLine(line, indented, ended)
	case isNemesisLine(line, start):
		return nil
	case r.log.analysisLine != 0 && start == 0 && (r.log.prefixed || r.log.inReport):
		return nil // the analysis quotes it
	case r.log.analysisLine != 0:
		return fmt.Errorf("this operation follows the analysis that began on line %d, so the log holds a second run: give each run a file of its own", r.log.analysisLine)
	}
	r.log.lead, r.log.prefixed, r.log.openBraces = append(r.log.lead[:0], line[:lead]...), start > 0, 0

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

// otherLine takes note of a line that is no operation, and refuses one that should have been.
func (r *reader) otherLine(line []byte, indented, ended bool) error {
	l := &r.log
	line = bytes.TrimSpace(line)
	switch {
	case l.analysisLine == 0 && !ended && l.resembles(line):
		return errCutShort
	case bytes.HasPrefix(line, []byte("Not linearizable. Linearizable prefix was:")):
		l.analysisLine, l.inReport = cmp.Or(l.analysisLine, r.line), true
	case bytes.HasPrefix(line, []byte("Inconsistent state transitions:")):
		l.inReport = false
	case bytes.Contains(line, []byte("Analyzing")) && analysisStart.Match(line):
		l.analysisLine = cmp.Or(l.analysisLine, r.line)
	case l.analysisLine != 0 || l.openBraces > 0 || bytes.IndexByte(line, '{') < 0:
	// A generator's operations have no process yet, and a log quotes others only inside maps.
	case r.history.entries > 0 && !indented && wholeMap.Match(line) && processField.Match(line):
		return errors.New("this operation is a map, but those before it are columns of text: a file must keep to one form")
	case r.history.entries == 0 && l.firstMap == 0 && typeField.Match(line) && processField.Match(line):
		l.firstMap = r.line
	}
	l.byJepsen = l.byJepsen || bytes.Contains(line, []byte("jepsen.core"))
	l.openBraces = max(0, l.openBraces+bytes.Count(line, []byte("{"))-bytes.Count(line, []byte("}")))
	return nil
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
		switch {
		case l.openBraces > 0:
			// Any run of keywords may turn up in a printed test or generator.
			found = depth <= 0 && isIntactOperation(process, typ, f)
		default:
			found = depth <= 0 && looksLikeOperation(process, typ, f) || start == 0 && l.startsBareOperation(process, typ, f)
		}
		if found {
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

func isIntactOperation(process, typ, f []byte) bool {
	_, numbered := smallInteger(process)
	return numbered && lookUp(typeNames, typ) >= 0 && lookUp(funcNames, f) >= 0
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
