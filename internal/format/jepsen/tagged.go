package jepsen

import (
	"strconv"
	"strings"
)

// This file keeps apart the EDN values that differ only in a prefix: a tag, a map's
// namespace or a character's backslash.

// applyTag rewrites v, the last value in the store, so that it equals only values with the
// same tag. A record stays a map, with its type as one more entry, so that its fields can
// be read. A list or a set stays as it is: Clojure compares those by their items alone.
func (s *Store) applyTag(tag string, v Value) {
	switch namespace, namespaced := strings.CutPrefix(tag, "#:"); {
	case v.Kind() == Map && namespaced:
		for key := range v.Entries() {
			if kind := key.Kind(); kind == Keyword || kind == Symbol {
				s.tokens[key.at] = s.intern(kind, []byte(qualify(namespace, key.Name())), 0)
			}
		}
	case v.Kind() == Map && strings.Contains(tag, "."):
		s.push(s.intern(Literal, []byte("#type"), 0))
		s.push(s.intern(Literal, []byte(tag[1:]), 0))
		s.tokens[v.at] += 2 << tagBits
	case !v.isCollection():
		s.tokens[v.at] = s.intern(Literal, []byte(tag+" "+v.String()), 0)
	}
}

// qualify returns the full name of a key in #:namespace{...}.
func qualify(namespace, name string) string {
	if bare, optsOut := strings.CutPrefix(name, "_/"); optsOut {
		return bare
	}
	if strings.Contains(name, "/") {
		return name
	}
	return namespace + "/" + name
}

var characterNames = map[rune]string{'\n': "newline", ' ': "space", '\t': "tab", '\r': "return", '\f': "formfeed", '\b': "backspace"}

// character reads one such as \a, \}, \space or \u0061.
func (s *scanner) character(keep bool) error {
	if s.pos++; s.pos == len(s.text) {
		return errShort
	}
	name := string(s.word())
	if digits, isCode := strings.CutPrefix(name, "u"); isCode {
		if code, err := strconv.ParseUint(digits, 16, 16); err == nil && (code < 0xd800 || code > 0xdfff) {
			if name = characterNames[rune(code)]; name == "" {
				name = string(rune(code))
			}
		}
	}
	if keep {
		s.push(s.intern(Literal, []byte(`\`+name), 0))
	}
	return nil
}
