package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/report/layout"
)

// Text has one entry for each shape, the commonest first. It is safe to print.
func (g *Groups) Text() string {
	var text layout.Text
	for _, entry := range g.commonestFirst() {
		d := entry.example
		text.Line(entry.title(), ", ", entry.period())
		text.Line("  Example  ", entry.source())
		text.Cycle(d.compactSteps())
		text.Paragraph("Cause", d.Cause)
		text.Paragraph("Cure", d.Cure)
		for _, note := range d.Notes {
			text.Paragraph("Note", note)
		}
		text.Line()
	}
	text.Line(g.Counts(), ". That is ", layout.Plural(len(g.groups), "shape"), "; --all prints each deadlock.")
	return text.String()
}

// Counts gives the number of deadlocks of each pattern.
func (g *Groups) Counts() string {
	patterns := map[Pattern]int{}
	for _, entry := range g.groups {
		if !entry.example.Avoided {
			patterns[entry.example.Pattern] += entry.count
		}
	}
	var counts []string
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		counts = append(counts, terminal.Count(patterns[pattern])+" "+string(pattern))
	}
	return strings.TrimSuffix(layout.Plural(g.total, "deadlock")+": "+strings.Join(counts, ", "), ": ")
}

func (g *group) title() string {
	noun := "deadlock"
	if g.example.Avoided {
		noun = "avoided deadlock"
	}
	return fmt.Sprintf("%s of shape %s: %s", layout.Plural(g.count, noun), g.example.Shape, g.example.patternName())
}

func (g *group) period() string {
	switch {
	case len(g.times) == 0:
		return "time unknown"
	case g.count == 1:
		return "at " + g.first.text
	default:
		return "first " + g.first.text + ", last " + g.last.text
	}
}

func (g *group) source() string {
	d := g.example
	source := fmt.Sprintf("%s:%d, %s", g.file, d.Line, d.Engine)
	if d.Victim != nil {
		source += ", victim " + d.label(d.Victim)
	}
	if d.VictimInferred {
		source += " (inferred)"
	}
	return source
}

// compactSteps has each transaction's statement and locks within the drawing of the cycle.
func (d *Deadlock) compactSteps() (steps []layout.Step) {
	for i, t := range d.Transactions {
		details := []string{"wants " + t.Wants.words()}
		switch blocker := d.blockerOf(i); {
		case blocker == nil || blocker.Holds == nil:
			details = append(details, "and the report does not show for whom it waits")
		case d.Engine == InnoDB: // PostgreSQL says no more about the lock that is held.
			details = append(details, d.label(blocker)+" holds "+blocker.Holds.words())
		}
		steps = append(steps, layout.Step{Title: d.label(t) + " runs " + layout.Shorten(cmp.Or(t.Statement, unknown)), Details: details})
	}
	return steps
}
