// Package excerpt shows the bytes of a message or a write on one line of a story.
package excerpt

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"
)

const (
	maxRunes = 120
	// minWord is the shortest run of printable bytes that is shown from binary data.
	minWord = 4
)

// Of returns the start of text. Of binary data it returns the size and the readable words.
func Of(data []byte) string {
	if utf8.Valid(data) && !bytes.ContainsFunc(data, isBinary) {
		return shorten(bytes.Fields(data))
	}
	words := [][]byte{fmt.Appendf(nil, "(%d bytes)", len(data))}
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r <= ' ' || r > '~' }) {
		if len(word) >= minWord {
			words = append(words, word)
		}
	}
	return shorten(words)
}

func isBinary(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }

func shorten(words [][]byte) string {
	line := bytes.Join(words, []byte(" "))
	if utf8.RuneCount(line) > maxRunes {
		return fmt.Sprintf("%.*s...", maxRunes, line)
	}
	return string(line)
}
