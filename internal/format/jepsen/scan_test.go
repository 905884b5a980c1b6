package jepsen

import "testing"

// FuzzValue wants a value to read back, from the text that names it, as the same value.
func FuzzValue(f *testing.F) {
	for _, text := range []string{`{:b #{2 1}, :a [nil "x"]}`, `{"a": [1.50, -2e3, null]}`, `#tag (1/3 #_4 5N)`, `-9223372036854775808`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		store := newStore()
		value, err := store.ParseValue(text)
		if err != nil || !plain(value) {
			return
		}
		again, err := store.ParseValue(value.String())
		if err != nil || again.ID() != value.ID() {
			t.Fatalf("%q is written as %s, which reads as %v", text, value, err)
		}
	})
}

// plain leaves out bare words and text outside ASCII, which String writes for people only.
func plain(v Value) bool {
	for item := range v.Items() {
		if !plain(item) {
			return false
		}
	}
	for _, r := range v.Name() {
		if !v.isCollection() && (r < '+' || r > 'z' || r == ',' || r == ';' || r >= '[' && r <= ']') {
			return false
		}
	}
	return v.Kind() != Symbol
}
