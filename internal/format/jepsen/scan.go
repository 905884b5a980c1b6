package jepsen

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// errShort says that the text ended inside a value.
var errShort = errors.New("cut short")

// scanner reads EDN and JSON values, which differ only in what a colon means.
type scanner struct {
	*Store
	text []byte
	pos  int
	line int
	json bool
}

const (
	wordByte = iota
	spaceByte
	breakByte
	markByte
	colonByte
	wideByte // may start a space of several bytes
)

var byteClass = func() (classes [256]uint8) {
	for class, members := range []string{spaceByte: " \t,\f\v", breakByte: "\n\r", markByte: `{}[]()";`, colonByte: ":", wideByte: "\x1b\xc2\xe2\xe3\xef"} {
		for _, b := range []byte(members) {
			classes[b] = uint8(class)
		}
	}
	return classes
}()

// colourCode is the pattern of a terminal's control sequences, as ECMA-48 defines them.
const colourCode = `\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)`

var leadingColourCode = regexp.MustCompile("^" + colourCode)

// wideSpace returns the length of the space, byte-order mark or colour code that starts text, or 0.
func wideSpace(text []byte) int {
	if text[0] == '\x1b' {
		return len(leadingColourCode.Find(text))
	}
	if r, size := utf8.DecodeRune(text); unicode.IsSpace(r) || r == '\ufeff' {
		return size
	}
	return 0
}

// peek skips spaces and comments, and returns the next byte.
func (s *scanner) peek() (byte, error) {
	for s.pos < len(s.text) {
		switch b := s.text[s.pos]; {
		case byteClass[b] == spaceByte:
			s.pos++
		case byteClass[b] == wordByte:
			return b, nil
		case byteClass[b] == breakByte:
			if s.pos++; b == '\n' || s.pos < len(s.text) && s.text[s.pos] != '\n' {
				s.line++
			}
		case b == ';':
			s.restOfLine()
		case byteClass[b] == wideByte && wideSpace(s.text[s.pos:]) > 0:
			s.pos += wideSpace(s.text[s.pos:])
		default:
			return b, nil
		}
	}
	return 0, errShort
}

// restOfLine reads up to a line break, and reports whether there is one.
func (s *scanner) restOfLine() (line []byte, ended bool) {
	start := s.pos
	for s.pos < len(s.text) && byteClass[s.text[s.pos]] != breakByte {
		s.pos++
	}
	return s.text[start:s.pos], s.pos < len(s.text)
}

// word reads at least one byte, and on to a space or a mark.
func (s *scanner) word() []byte {
	text, end := s.text, s.pos+1
	for ; end < len(text); end++ {
		class := byteClass[text[end]]
		if class != wordByte && (class != colonByte || s.json) && (class != wideByte || wideSpace(text[end:]) > 0) {
			break
		}
	}
	word := text[s.pos:end]
	s.pos = end
	return word
}

// quoted reads a string, and returns it with its escapes still in place.
func (s *scanner) quoted() ([]byte, error) {
	for end := s.pos + 1; end < len(s.text); end++ {
		switch s.text[end] {
		case '\\':
			end++
		case '\n':
			s.line++
		case '"':
			inside := s.text[s.pos+1 : end]
			s.pos = end + 1
			return inside, nil
		}
	}
	return nil, errShort
}

// EDN allows inside a string the breaks and tabs that JSON must escape.
var escapeControls = strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func unescape(inside []byte) ([]byte, error) {
	if bytes.IndexByte(inside, '\\') < 0 {
		return inside, nil
	}
	var text string
	if json.Unmarshal([]byte(`"`+escapeControls.Replace(string(inside))+`"`), &text) != nil {
		return nil, fmt.Errorf(`bad escape in the string "%s"`, Brief(string(inside)))
	}
	// The decoder turns whatever is not Unicode into one character, which would make unequal values equal.
	const replacement = string(utf8.RuneError)
	if n := strings.Count(text, replacement); n > 0 && n > bytes.Count(inside, []byte(replacement))+bytes.Count(bytes.ToLower(inside), []byte(`\ufffd`)) {
		return nil, fmt.Errorf(`the string "%s" is not valid Unicode`, Brief(string(inside)))
	}
	return []byte(text), nil
}

// value reads one value and, if asked to keep it, appends its tokens to the store.
func (s *scanner) value(keep bool, depth int) error {
	b, err := s.peek()
	if err != nil {
		return err
	}
	if depth > MaxDepth {
		return fmt.Errorf("values are nested more than %d deep", MaxDepth)
	}
	switch b {
	case '[':
		if keep && depth+plainDepth <= MaxDepth && s.plainList() {
			return nil
		}
		return s.collection(List, ']', keep, depth)
	case '(':
		return s.collection(List, ')', keep, depth)
	case '{':
		return s.collection(Map, '}', keep, depth)
	case ']', ')', '}':
		return fmt.Errorf("found %q where a value should be", b)
	case '#':
		return s.dispatch(keep, depth)
	case '"':
		text, err := s.quoted()
		if err == nil && keep {
			text, err = unescape(text)
			s.push(s.intern(String, text, 0))
		}
		return err
	case '\\':
		return s.character(keep)
	}
	if word := s.word(); keep {
		s.push(s.scalar(word))
	}
	return nil
}

func (s *Store) push(token Token) {
	if len(s.tokens) == cap(s.tokens) {
		s.tokens = enlarged(s.tokens)
	}
	s.tokens = append(s.tokens, token)
}

// enlarged returns a copy of a full slice with room to spare. Unlike append, make leaves
// the new pages untouched, so the room costs nothing until it is used.
func enlarged[T Token | Op](full []T) []T {
	const small = 4 << 20 // bytes; beyond it, unused room would count too much toward a memory limit
	factor := 2
	if len(full)*int(reflect.TypeFor[T]().Size()) <= small {
		factor = 16
	}
	return append(make([]T, 0, factor*max(1, len(full))), full...)
}

// dispatch reads a value that starts with #.
func (s *scanner) dispatch(keep bool, depth int) error {
	if s.pos+1 == len(s.text) {
		return errShort
	}
	switch s.text[s.pos+1] {
	case '{':
		s.pos++
		return s.collection(Set, '}', keep, depth)
	case '#', '\'': // ##Inf, #'a-var
		if word := s.word(); keep {
			s.push(s.intern(Literal, word, 0))
		}
		return nil
	case '"': // a regular expression, whose backslashes are its own
		start := s.pos
		s.pos++
		_, err := s.quoted()
		if err == nil && keep {
			s.push(s.intern(Literal, s.text[start:s.pos], 0))
		}
		return err
	case '<': // how old Clojure printed a Java object
		start := s.pos
		line, _ := s.restOfLine()
		length := bytes.IndexByte(line, '>') + 1
		if length == 0 {
			return errShort
		}
		if s.pos = start + length; keep {
			s.push(s.intern(Symbol, line[:length], 0))
		}
		return nil
	case '_':
		if _, err := s.next(depth); err != nil {
			return err
		}
		return s.value(keep, depth+1)
	}
	tag, start := s.word(), uint32(len(s.tokens))
	if err := s.value(keep, depth+1); err != nil || !keep {
		return err
	}
	s.applyTag(string(tag), Value{s.Store, start})
	return nil
}

// next is peek that also skips the values that #_ discards.
func (s *scanner) next(depth int) (byte, error) {
	for {
		b, err := s.peek()
		if b != '#' || !bytes.HasPrefix(s.text[s.pos:], []byte("#_")) {
			return b, err
		}
		s.pos += 2
		if err := s.value(false, depth+1); err != nil {
			return 0, err
		}
	}
}

func (s *scanner) collection(kind Kind, closer byte, keep bool, depth int) error {
	head := len(s.tokens)
	if s.pos++; keep {
		s.push(Token(kind))
	}
	for count := 0; ; count++ {
		b, err := s.next(depth)
		atValue := kind == Map && count%2 == 1
		switch {
		case err != nil:
			return err
		case b == closer && !atValue:
			if s.pos++; keep {
				s.tokens[head] |= Token(len(s.tokens)-head-1) << tagBits
			}
			return nil
		case atValue && s.json:
			if err := s.colon(); err != nil {
				return err
			}
		}
		if err := s.value(keep, depth+1); err != nil {
			return err
		}
	}
}

func (s *scanner) colon() error {
	b, err := s.peek()
	if err == nil && b != ':' {
		return fmt.Errorf("found %q where a colon should follow a key", b)
	}
	s.pos++
	return err
}

func (s *Store) scalar(word []byte) Token {
	if n, ok := smallInteger(word); ok {
		return s.integer(n)
	}
	switch {
	case word[0] == ':':
		return s.keyword(word)
	case bytes.EqualFold(word, []byte("nil")), bytes.EqualFold(word, []byte("null")):
		return Token(Nil)
	case bytes.EqualFold(word, []byte("true")), bytes.EqualFold(word, []byte("false")):
		return s.intern(Literal, bytes.ToLower(word), 0)
	}
	if number := exactNumber(string(word)); number != nil {
		if number.IsInt() && number.Num().IsInt64() {
			return s.integer(number.Num().Int64())
		}
		digits, _ := number.FloatPrec()
		if bytes.ContainsRune(word, '/') {
			return s.intern(Literal, []byte(number.RatString()), 0)
		}
		return s.intern(Literal, []byte(number.FloatString(digits)), 0)
	}
	return s.intern(Symbol, word, 0)
}

func smallInteger(word []byte) (n int64, ok bool) {
	const safeDigits = 18 // and one more unless the first is 9, as for nanoseconds since 1970
	if len(word) == 0 || len(word) > safeDigits && (len(word) > safeDigits+1 || word[0] == '9') {
		return 0, false
	}
	for _, b := range word {
		if b -= '0'; b > 9 {
			return 0, false
		}
		n = n*10 + int64(b)
	}
	return n, true
}

// exactNumber reads any other number, so that 3, 3.0 and 3N are one value. It
// refuses those that would take long to expand.
func exactNumber(word string) *big.Rat {
	word = strings.TrimRight(word, "NM")
	_, exponent, _ := strings.Cut(strings.ToLower(word), "e")
	if len(word) > 400 || len(exponent) > 4 || strings.Trim(word, "0123456789+-./eE") != "" {
		return nil
	}
	number, _ := new(big.Rat).SetString(word)
	return number
}

// ParseValue reads one EDN or JSON value into the store.
func (s *Store) ParseValue(text string) (Value, error) {
	v := Value{s, uint32(len(s.tokens))}
	scan := scanner{Store: s, text: []byte(text), json: json.Valid([]byte(text))}
	if err := scan.value(true, 0); err != nil {
		return v, err
	}
	if _, err := scan.peek(); err == nil {
		return v, errors.New("more than one value")
	}
	return v, nil
}
