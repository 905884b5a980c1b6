// Package value writes TLA+ values in one canonical spelling, so that two
// values are equal exactly when their texts are. Models show their states in
// it, and TLC's states are respelled in it to be compared with them.
package value

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Value is a TLA+ expression in canonical form.
type Value string

// State gives the value of each of a spec's variables.
type State map[string]Value

// String writes the state as TLC does, one variable a line, in order of name.
func (s State) String() string {
	lines := make([]Value, 0, len(s))
	for _, name := range slices.Sorted(maps.Keys(s)) {
		lines = append(lines, Value(`/\ `+name+" = ")+s[name])
	}
	return string(join("", lines, "\n", ""))
}

// Bool is TRUE or FALSE.
func Bool(b bool) Value {
	if b {
		return "TRUE"
	}
	return "FALSE"
}

// Int is an integer.
func Int[I ~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](i I) Value {
	return Value(strconv.FormatInt(int64(i), 10))
}

// String is a string.
func String[S ~string](s S) Value { return Value(strconv.Quote(string(s))) }

// Symbol is a model value: a constant that equals only itself.
func Symbol[S ~string](name S) Value { return Value(name) }

// Set is the set of the elements, whatever their order and repeats.
func Set(elements ...Value) Value {
	return join("{", slices.Compact(slices.Sorted(slices.Values(elements))), ", ", "}")
}

// Tuple is a sequence.
func Tuple(elements ...Value) Value { return join("<<", elements, ", ", ">>") }

// Record is a function from field names.
func Record(fields map[string]Value) Value {
	if len(fields) == 0 {
		return Tuple()
	}
	pairs := make([]Value, 0, len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, Value(name+" |-> ")+fields[name])
	}
	return join("[", pairs, ", ", "]")
}

// Function is a function with a finite domain. As in TLA+, one on 1..n is a
// tuple and one on strings is a record.
func Function(mapping map[Value]Value) Value {
	var elements, pairs []Value
	fields := map[string]Value{}
	for i, key := range slices.Sorted(maps.Keys(mapping)) {
		if element, ok := mapping[Int(i+1)]; ok {
			elements = append(elements, element)
		}
		if name, err := strconv.Unquote(string(key)); err == nil {
			fields[name] = mapping[key]
		}
		pairs = append(pairs, key+" :> "+mapping[key])
	}
	switch len(mapping) {
	case len(elements):
		return Tuple(elements...)
	case len(fields):
		return Record(fields)
	}
	return join("(", pairs, " @@ ", ")")
}

func join(open string, parts []Value, separator, closing string) Value {
	var text strings.Builder
	text.WriteString(open)
	for i, part := range parts {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(string(part))
	}
	text.WriteString(closing)
	return Value(text.String())
}

// Each shows every item, for use with [Set] or [Tuple].
func Each[T any](items []T, show func(T) Value) []Value {
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = show(item)
	}
	return values
}
