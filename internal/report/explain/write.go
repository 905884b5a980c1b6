package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

const (
	textWidth      = 100
	statementWidth = 400
)

// Text explains the deadlock in plain words. It is safe to print.
func (d *Deadlock) Text() string {
	var page strings.Builder
	say := func(format string, args ...any) { page.WriteString(terminal.Text(fmt.Sprintf(format, args...)) + "\n") }
	paragraph := func(label, text string) {
		for _, line := range wrap(text, textWidth-11) {
			say("  %-8s %s", label, line)
			label = ""
		}
	}
	what := "deadlock"
	if d.Avoided {
		what = "avoided a deadlock"
	}
	say("%s %s, time %s", d.Engine, what, cmp.Or(d.Time, unknown))
	for _, t := range d.Transactions {
		say("")
		say("  %s: %s", d.label(t), d.identify(t))
		say("    runs   %s", cmp.Or(runewidth.Truncate(strings.Join(strings.Fields(t.Statement), " "), statementWidth, "..."), unknown))
		say("    holds  %s", t.Holds.words())
		say("    wants  %s", t.Wants.words())
	}
	say("")
	if d.Closed {
		for _, line := range d.drawing() {
			say("  %s", line)
		}
		say("")
	}
	paragraph("Victim", d.victimWords())
	paragraph("Pattern", d.patternWords())
	paragraph("Cause", d.Cause)
	paragraph("Cure", d.Cure)
	for _, note := range d.Notes {
		paragraph("Note", note)
	}
	return page.String()
}

func (d *Deadlock) label(t *Transaction) string {
	return fmt.Sprint("T", slices.Index(d.Transactions, t)+1)
}

func (d *Deadlock) identify(t *Transaction) string {
	if d.Engine == Postgres {
		return "process " + t.ID
	}
	return "transaction " + t.ID + ", connection " + cmp.Or(t.Connection, unknown)
}

func (d *Deadlock) drawing() []string {
	var lines []string
	margin := "┌─> "
	for i, t := range d.Transactions {
		blocker, reason := d.blockerOf(i), ""
		if held := blocker.Holds; held != nil {
			reason = ", over " + t.Wants.place()
			if held.Queued {
				reason = ", in the queue for " + t.Wants.place()
			}
			if held.Inferred && d.Engine == InnoDB {
				reason += " (inferred)"
			}
		}
		lines = append(lines, margin+d.label(t), "│   │ waits for "+d.label(blocker)+reason, "│   v")
		margin = "│   "
	}
	lines[len(lines)-1] = "└───┘"
	return lines
}

func (d *Deadlock) victimWords() string {
	switch {
	case d.Avoided:
		return "none"
	case d.Victim == nil:
		return "unknown: the report does not say"
	}
	victim := d.label(d.Victim) + " (" + d.identify(d.Victim) + ")"
	if d.VictimInferred {
		return victim + ", inferred: the report does not say, but InnoDB rolls back the lightest, and of equals the last to wait."
	}
	return victim + " was rolled back. Retry it from its start."
}

func (d *Deadlock) patternWords() string {
	switch d.Pattern {
	case Unknown:
		return unknown
	case Other:
		return "none of the five"
	default:
		return string(d.Pattern) + " (inferred from the locks and statements)"
	}
}

var modeWords = map[string]string{
	"": "a lock", "S": "a shared lock", "X": "an exclusive lock",
	"IS": "an intention-shared lock", "IX": "an intention-exclusive lock", "AUTO-INC": "the AUTO-INC lock",
}

func (l *Lock) words() string {
	if l == nil {
		return unknown
	}
	words := cmp.Or(modeWords[l.Mode], l.Mode) + " on " + l.place()
	switch {
	case l.Kind == InsertIntention:
		words = "to insert into " + l.place()
	case l.Queued:
		words = "a place in the queue, for " + words
	}
	if l.Inferred {
		words += " (inferred)"
	}
	return words
}

func (l *Lock) place() string {
	row, of := "a row", ""
	if l.Key != "" {
		row = "row (" + l.Key + ")"
	}
	if strings.HasPrefix(l.Key, "tuple") {
		row = "the row at " + l.Key
	}
	if l.Table != "" {
		of = " of " + l.Table
	}
	if l.Index != "" && l.Index != "PRIMARY" {
		of = " in index " + l.Index + of
	}
	switch {
	case l.Kind == Object:
		return l.Key
	case l.Kind == Table:
		return "table " + strings.TrimPrefix(l.Table, "relation ")
	case l.Key == supremum:
		return "the gap after the last row of a page" + of
	case l.Kind == Gap, l.Kind == InsertIntention:
		return "the gap before " + row + of
	case l.Kind == NextKey:
		return row + of + ", and the gap before it"
	default:
		return row + of
	}
}

func wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Summary is a deadlock as a line of JSON has it.
type Summary struct {
	File         string         `json:"file"`
	Line         int            `json:"line"`
	Engine       Engine         `json:"engine"`
	Time         string         `json:"time"`
	Transactions []*Transaction `json:"transactions"`
	// Victim is the ID of one of Transactions, or "unknown".
	Victim         string   `json:"victim"`
	VictimInferred bool     `json:"victim_inferred"`
	Pattern        Pattern  `json:"pattern"`
	Cause          string   `json:"cause"`
	Cure           string   `json:"cure"`
	Notes          []string `json:"notes,omitzero"`
}

// Summary describes the deadlock, which was found in file.
func (d *Deadlock) Summary(file string) Summary {
	victim := unknown
	if d.Victim != nil {
		victim = d.Victim.ID
	}
	return Summary{
		File: file, Line: d.Line, Engine: d.Engine, Time: cmp.Or(d.Time, unknown), Transactions: d.Transactions,
		Victim: victim, VictimInferred: d.VictimInferred, Pattern: d.Pattern, Cause: d.Cause, Cure: d.Cure, Notes: d.Notes,
	}
}
