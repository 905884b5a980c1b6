package eventlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// maxDepth is how deeply the values on a line may nest.
const maxDepth = 1000

var errCutShort = errors.New("the line is cut short: a history has one whole JSON object on each line")

// scanner checks the JSON of one line and finds where its values lie, without
// building them. After an error it stays at the end of the line.
type scanner struct {
	text []byte
	at   int
	err  error
	// escaped says that some string so far has an escape.
	escaped bool
}

// peek returns the next byte that is not a space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.at = len(s.text)
}

func (s *scanner) unexpected(want string) {
	if s.at >= len(s.text) {
		s.fail(errCutShort)
		return
	}
	s.fail(fmt.Errorf("bad JSON at column %d: found %.12q where %s should be", s.at+1, s.text[s.at:], want))
}

// open enters an object or an array, and reports whether it has a first member.
func (s *scanner) open(closing byte) bool {
	s.at++
	if s.peek() == closing {
		s.at++
		return false
	}
	return true
}

// more reports whether another member follows.
func (s *scanner) more(closing byte) bool {
	c := s.peek()
	if c != ',' && c != closing {
		s.unexpected("a comma or " + string(closing))
		return false
	}
	s.at++
	return c == ','
}

// member returns the JSON of an object's next key and value.
func (s *scanner) member(depth int) (key, value []byte) {
	if s.peek() != '"' {
		s.unexpected("a field name in double quotes")
		return nil, nil
	}
	start := s.at
	s.string()
	key = s.text[start:s.at]
	if s.peek() != ':' {
		s.unexpected("a colon")
		return nil, nil
	}
	s.at++
	return key, s.value(depth)
}

// value returns the JSON of the next value, which depth others enclose.
func (s *scanner) value(depth int) []byte {
	c := s.peek()
	start := s.at
	switch {
	case c == '"':
		s.string()
	case (c == '{' || c == '[') && depth >= maxDepth:
		s.fail(fmt.Errorf("values nest more than %d deep", maxDepth))
	case c == '{':
		for more := s.open('}'); more; more = s.more('}') {
			s.member(depth + 1)
		}
	case c == '[':
		for more := s.open(']'); more; more = s.more(']') {
			s.value(depth + 1)
		}
	case c == 't':
		s.word("true")
	case c == 'f':
		s.word("false")
	case c == 'n':
		s.word("null")
	default:
		s.number()
	}
	return s.text[start:s.at]
}

func (s *scanner) word(word string) {
	for i := range len(word) {
		if !s.accept(word[i : i+1]) {
			s.unexpected("the rest of " + word)
		}
	}
}

// plainEnd returns the place of the next quote, backslash or control character,
// or the end of the text. It looks at eight bytes at a time.
func plainEnd(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		// A subtraction sets the high bit of the first byte that was too small for it.
		if found := ((word - ' '*ones) | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

func (s *scanner) string() {
	for s.at++; s.err == nil; s.escape() {
		if s.at = plainEnd(s.text, s.at); s.at < len(s.text) && s.text[s.at] == '"' {
			s.at++
			return
		}
	}
}

// plainMember is a quick way through "key":"value", which most members are.
// It returns nil, having moved nowhere, for anything else.
func (s *scanner) plainMember() (key, value []byte) {
	text, start := s.text, s.at
	if start >= len(text) || text[start] != '"' {
		return nil, nil
	}
	colon := plainEnd(text, start+1) + 1
	if colon+2 > len(text) || string(text[colon-1:colon+2]) != `":"` {
		return nil, nil
	}
	end := plainEnd(text, colon+2)
	if end == len(text) || text[end] != '"' {
		return nil, nil
	}
	s.at = end + 1
	return text[start:colon], text[colon+1 : end+1]
}

func (s *scanner) escape() {
	s.escaped = true
	switch {
	case !s.accept(`\`):
		s.unexpected("the end of the string")
	case s.accept("u"):
		for range 4 {
			if !s.accept("0123456789abcdefABCDEF") {
				s.unexpected("a hexadecimal digit")
			}
		}
	case !s.accept(`"\/bfnrt`):
		s.unexpected("an escape")
	}
}

func (s *scanner) number() {
	s.accept("-")
	if !s.accept("0") {
		s.digits("a value")
	}
	if s.accept(".") {
		s.digits("a digit")
	}
	if s.accept("eE") {
		s.accept("+-")
		s.digits("a digit")
	}
}

func (s *scanner) digits(want string) {
	start := s.at
	for s.at < len(s.text) && s.text[s.at]-'0' <= 9 {
		s.at++
	}
	if s.at == start {
		s.unexpected(want)
	}
}

// accept takes the next byte if it is one of set.
func (s *scanner) accept(set string) bool {
	if s.at == len(s.text) || strings.IndexByte(set, s.text[s.at]) < 0 {
		return false
	}
	s.at++
	return true
}
