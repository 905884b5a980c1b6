package tlc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lockstep/lockstep/model/value"
)

// definitions names values, so that a module spells out each of them once. TLC's
// parser is slow, and the states of a run have most of their parts in common.
type definitions struct {
	// text has a line "v1 == ..." for each value, after those of its parts.
	text  strings.Builder
	names map[xxh3.Uint128]value.Value
	// symbols are the model values that the values contain.
	symbols map[string]bool
}

func newDefinitions() *definitions {
	return &definitions{names: map[xxh3.Uint128]value.Value{}, symbols: map[string]bool{}}
}

// scalar matches a string, a word and its arrow if it names a field, or another word.
var scalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\w+ \|->|([A-Za-z]\w*)`)

// define returns the name of a set, a tuple, a record or a function.
func (d *definitions) define(v value.Value) value.Value {
	key := xxh3.HashString128(string(v))
	if name, known := d.names[key]; known {
		return name
	}
	var body strings.Builder
	text, copied := string(v), 0
	for start, end := range compoundParts(text) {
		d.copyScalars(&body, text[copied:start])
		body.WriteString(string(d.define(value.Value(text[start:end]))))
		copied = end
	}
	d.copyScalars(&body, text[copied:])
	name := value.Value("v" + strconv.Itoa(len(d.names)+1))
	d.names[key] = name
	fmt.Fprintf(&d.text, "%s == %s\n", name, body.String())
	return name
}

func (d *definitions) copyScalars(body *strings.Builder, text string) {
	body.WriteString(text)
	for _, match := range scalar.FindAllStringSubmatch(text, -1) {
		if word := match[1]; word != "" && word != "TRUE" && word != "FALSE" {
			d.symbols[word] = true
		}
	}
}

// nextToken measures the first token of a canonical value's text, as far as nesting
// needs, and says whether it opens (1) or closes (-1) a bracket.
func nextToken(text string) (length, nesting int) {
	switch text[0] {
	case '{', '[', '(':
		return 1, 1
	case '}', ']', ')':
		return 1, -1
	case '<':
		return len("<<"), 1
	case '>':
		if strings.HasPrefix(text, ">>") {
			return len(">>"), -1
		}
	case '"':
		if literal, err := strconv.QuotedPrefix(text); err == nil {
			return len(literal), 0
		}
	}
	return 1, 0
}

// compoundParts yields the span of each bracketed value directly inside another.
func compoundParts(text string) func(yield func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		for at, depth, start := 0, 0, 0; at < len(text); {
			length, nesting := nextToken(text[at:])
			depth += nesting
			if nesting > 0 && depth == 2 {
				start = at
			} else if nesting < 0 && depth == 1 && !yield(start, at+length) {
				return
			}
			at += length
		}
	}
}

// elements returns those of a canonical set, which are sorted.
func elements(set value.Value) (all []value.Value) {
	text, start := string(set[1:len(set)-1]), 0
	for at, depth := 0, 0; at < len(text); {
		length, nesting := nextToken(text[at:])
		if depth += nesting; depth == 0 && text[at] == ',' {
			all, start = append(all, value.Value(text[start:at])), at+len(", ")
		}
		at += length
	}
	if text != "" {
		all = append(all, value.Value(text[start:]))
	}
	return all
}
