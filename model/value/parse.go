package value

import (
	"fmt"
	"strconv"
	"strings"
)

// Far above what TLC prints for any state that it can store.
const (
	maxNesting  = 200
	maxInterval = 1 << 16
)

// ParseState reads a state as TLC prints it, and respells its values.
func ParseState(text string) (State, error) {
	p := parser{rest: text}
	state := State{}
	// TLC leaves out the bullet if a spec has one variable.
	for p.take(`/\`); p.err == nil; p.expect(`/\`) {
		name := p.word()
		p.expect("=")
		state[name] = p.value()
		if p.skipSpace(); p.rest == "" {
			break
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return state, nil
}

// parser keeps its first error, and has nothing left to read after one.
type parser struct {
	rest  string
	depth int
	err   error
}

func (p *parser) fail(want string) {
	if p.err == nil {
		p.err = fmt.Errorf("expected %s at %.30q", want, p.rest)
	}
	p.rest = ""
}

func (p *parser) skipSpace() {
	for p.rest != "" && p.rest[0] <= ' ' {
		p.rest = p.rest[1:]
	}
}

func (p *parser) take(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.fail(token)
	}
}

// word reads a name or an integer.
func (p *parser) word() string {
	p.skipSpace()
	end := 0
	for end < len(p.rest) && (isWordByte(p.rest[end]) || end == 0 && p.rest[0] == '-') {
		end++
	}
	if end == 0 {
		p.fail("a name or a value")
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_'
}

func (p *parser) value() Value {
	if p.depth++; p.depth > maxNesting {
		p.fail(fmt.Sprint("at most ", maxNesting, " levels of nesting"))
	}
	defer func() { p.depth-- }()
	switch {
	case p.take("{"):
		return Set(p.elements("}")...)
	case p.take("<<"):
		return Tuple(p.elements(">>")...)
	case p.take("["):
		return Record(pairs(p, p.word, "|->", ",", "]"))
	case p.take("("):
		return Function(pairs(p, p.value, ":>", "@@", ")"))
	case strings.HasPrefix(p.rest, `"`):
		return p.quoted()
	}
	word := p.word()
	if p.take("..") {
		return p.interval(word, p.word())
	}
	return Value(word)
}

// list calls item for each one up to the closing token.
func (p *parser) list(separator, closing string, item func()) {
	for first := true; p.err == nil && !p.take(closing); first = false {
		if !first {
			p.expect(separator)
		}
		item()
	}
}

func (p *parser) elements(closing string) (elements []Value) {
	p.list(",", closing, func() { elements = append(elements, p.value()) })
	return elements
}

func pairs[K comparable](p *parser, key func() K, arrow, separator, closing string) map[K]Value {
	mapping := map[K]Value{}
	p.list(separator, closing, func() {
		k := key()
		p.expect(arrow)
		mapping[k] = p.value()
	})
	return mapping
}

// quoted reads a string. TLC's escapes are among Go's.
func (p *parser) quoted() Value {
	literal, err := strconv.QuotedPrefix(p.rest)
	if err != nil {
		p.fail("a string")
	}
	p.rest = p.rest[len(literal):]
	text, _ := strconv.Unquote(literal)
	return String(text)
}

func (p *parser) interval(from, to string) Value {
	low, lowErr := strconv.ParseInt(from, 10, 32)
	high, highErr := strconv.ParseInt(to, 10, 32)
	if lowErr != nil || highErr != nil || high-low >= maxInterval {
		p.fail(fmt.Sprint("an interval of at most ", maxInterval, " integers"))
		return ""
	}
	var elements []Value
	for i := low; i <= high; i++ {
		elements = append(elements, Int(i))
	}
	return Set(elements...)
}
