// Package terminal holds what every command needs to print safely: inert text,
// colour, and a progress line.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out control and other unprintable characters, so that text from a
// file can't move the cursor, recolour the screen or forge a line.
func Text[S ~string](text S) string {
	var safe strings.Builder
	for _, r := range string(text) {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// Lines is Text for a message whose line breaks are our own.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}
