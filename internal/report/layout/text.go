// Package layout holds what the reports of "explain" and "db inspect" share: wrapped
// text and drawn cycles for a terminal, and the frame of a page.
package layout

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

const (
	textWidth      = 100
	labelWidth     = 8
	statementWidth = 400
)

// Text builds a report for a terminal. Whatever it is given is made safe to print.
type Text struct{ builder strings.Builder }

func (t *Text) String() string { return t.builder.String() }

// Line adds the parts as one line.
func (t *Text) Line(parts ...string) {
	for _, part := range parts {
		if strings.ContainsFunc(part, func(r rune) bool { return r < ' ' || r > '~' }) {
			part = terminal.Text(part)
		}
		t.builder.WriteString(part)
	}
	t.builder.WriteByte('\n')
}

// Paragraph adds indented text, wrapped beside its label.
func (t *Text) Paragraph(label, text string) {
	margin := fmt.Sprintf("  %-*s ", labelWidth, label)
	for _, line := range wrap(text, textWidth-len(margin)) {
		t.Line(margin, line)
		margin = strings.Repeat(" ", len(margin))
	}
}

func wrap(text string, width int) (lines []string) {
	for len(text) > width {
		end := strings.LastIndexByte(text[:width+1], ' ')
		if end < 0 {
			end = strings.IndexByte(text, ' ')
		}
		if end < 0 {
			break
		}
		lines, text = append(lines, text[:end]), text[end+1:]
	}
	return append(lines, text)
}

// Step is one transaction of a cycle, with what is written along its arrow to the next.
type Step struct {
	Title   string
	Details []string
}

// Cycle draws steps of which each leads to the next, and the last to the first.
func (t *Text) Cycle(steps []Step) {
	for i, step := range steps {
		if i == 0 {
			t.Line("  ┌─> ", step.Title)
		} else {
			t.Line("  │   v")
			t.Line("  │   ", step.Title)
		}
		for _, detail := range step.Details {
			t.Line("  │   │ ", detail)
		}
	}
	t.Line("  └───┘")
}

// Shorten cuts a statement down to a few lines of a terminal.
func Shorten(statement string) string {
	if len(statement) <= statementWidth {
		return statement
	}
	return runewidth.Truncate(statement, statementWidth, "...")
}

// Plural counts a noun that takes an s, as in "1 session" and "1,200 sessions".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return terminal.Count(n) + " " + noun + "s"
}
