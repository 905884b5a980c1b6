package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/report/layout"
)

// Text explains the deadlock in plain words. It is safe to print.
func (d *Deadlock) Text() string {
	var text layout.Text
	what := " deadlock"
	if d.Avoided {
		what = " avoided a deadlock"
	}
	text.Line(string(d.Engine), what, ", time ", cmp.Or(d.Time, unknown))
	for _, t := range d.Transactions {
		text.Line()
		text.Line("  ", d.label(t), ": ", d.identify(t))
		text.Line("    runs   ", layout.Shorten(cmp.Or(t.Statement, unknown)))
		text.Line("    holds  ", t.Holds.words())
		text.Line("    wants  ", t.Wants.words())
	}
	text.Line()
	if d.Closed {
		text.Cycle(d.steps())
		text.Line()
	}
	text.Paragraph("Victim", d.victimWords())
	text.Paragraph("Pattern", d.patternWords())
	text.Paragraph("Cause", d.Cause)
	text.Paragraph("Cure", d.Cure)
	for _, note := range d.Notes {
		text.Paragraph("Note", note)
	}
	return text.String()
}

func (d *Deadlock) label(t *Transaction) string {
	return "T" + strconv.Itoa(slices.Index(d.Transactions, t)+1)
}

func (d *Deadlock) identify(t *Transaction) string {
	if d.Engine == Postgres {
		return "process " + t.ID
	}
	return "transaction " + t.ID + ", connection " + cmp.Or(t.Connection, unknown)
}

func (d *Deadlock) steps() (steps []layout.Step) {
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
		steps = append(steps, layout.Step{Title: d.label(t), Details: []string{"waits for " + d.label(blocker) + reason}})
	}
	return steps
}

func (d *Deadlock) victimWords() string {
	switch {
	case d.Avoided:
		return "none"
	case d.Victim == nil:
		return "unknown: the report does not say"
	}
	victim := d.label(d.Victim) + " (" + d.identify(d.Victim) + ")"
	switch {
	case d.VictimInferred:
		return victim + ", inferred: the report does not say, but InnoDB rolls back the lightest, and of equals the last to wait."
	case d.Victim.Holds.isAdvisory() && d.Diagnosis != advisoryOrder:
		return victim + " got the error, but keeps its session's advisory locks. It must release them before a retry."
	default:
		return victim + " was rolled back. Retry it from its start."
	}
}

// patternName gives the diagnosis too, where that says more than the pattern.
func (d *Deadlock) patternName() string {
	switch {
	case d.Pattern == Other:
		return d.Name
	case d.Pattern == Unknown || d.Name == string(d.Pattern):
		return string(d.Pattern)
	default:
		return string(d.Pattern) + ", " + d.Name
	}
}

func (d *Deadlock) patternWords() string {
	if d.Pattern == Unknown || d.Avoided || d.gaveUp {
		return d.patternName()
	}
	return d.patternName() + " (inferred from the locks and statements)"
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
	case l.Kind == InsertIntention || l.insertsIntoRegion:
		words = "to insert into " + l.place()
	case l.Kind == Predicate:
		words = "a predicate lock on " + l.place()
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
	case l.Kind == Table && strings.HasPrefix(l.Table, "relation "): // PostgreSQL gives only its number.
		return "table or index " + strings.TrimPrefix(l.Table, "relation ")
	case l.Kind == Table:
		return "table " + l.Table
	case l.Kind == Predicate:
		return "a region" + strings.Replace(of, " in index ", " of spatial index ", 1)
	case l.Kind == UniqueKey:
		return "a unique key" + of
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
	Diagnosis      string   `json:"diagnosis"`
	Shape          string   `json:"shape"`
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
		Victim: victim, VictimInferred: d.VictimInferred, Pattern: d.Pattern, Diagnosis: d.Name, Shape: d.Shape,
		Cause: d.Cause, Cure: d.Cure, Notes: d.Notes,
	}
}
