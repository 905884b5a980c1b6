package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/report/layout"
	"github.com/lockstep/lockstep/spec"
)

// maxListed is how many sessions a finding lists. The JSON has them all.
const maxListed = 10

// finding is a deadlock, a prepared branch or a chain, in the words that the text and the page share.
type finding struct {
	Title     string
	IsProblem bool
	Cycle     []layout.Step
	// Lines are shown as they are, and Notes as paragraphs.
	Lines []string
	Notes []note
}

type note struct {
	Label, Text string
	// Statements are there to be copied, so they are never wrapped.
	Statements []string
}

func (r *Report) findings() (findings []finding) {
	for _, d := range r.Deadlocks {
		findings = append(findings, d.describe())
	}
	if r.Possible != nil {
		findings = append(findings, r.Possible.describeAsPossible())
	}
	for _, b := range r.Prepared {
		findings = append(findings, b.describe())
	}
	for _, c := range r.Chains {
		findings = append(findings, c.describe())
	}
	return findings
}

func (s *Session) title() string {
	if s.Transaction == "" || s.Prepared {
		return s.Server + " " + s.Label
	}
	return s.Server + " " + s.Label + " (" + s.Transaction + ")"
}

func (s *Session) transactionTitle() string { return cmp.Or(s.Transaction, s.title()) }

// activity says what a session is doing, and with which statement.
func (s *Session) activity() string {
	state := cmp.Or(s.State, "active")
	if s.Age != UnknownAge {
		state += ", " + s.ageWords() + " old"
	}
	switch {
	case s.Statement == "" || s.Prepared:
		return state
	case s.Idle:
		return state + ", last ran: " + layout.Shorten(s.Statement)
	default:
		return state + ", runs: " + layout.Shorten(s.Statement)
	}
}

func (s *Session) ageWords() string {
	if s.AgeIsMinimum {
		return "at least " + s.Age.String()
	}
	return s.Age.String()
}

func (w *Wait) words() string {
	if w.Queued {
		return fmt.Sprintf("has waited %v in the queue for %s", w.Age, w.Lock)
	}
	return fmt.Sprintf("has waited %v for %s", w.Age, w.Lock)
}

func (w *Wait) line() string {
	return w.Waiter.title() + " " + w.words() + ": " + layout.Shorten(cmp.Or(w.Waiter.Statement, "(statement unknown)"))
}

func (d *Deadlock) steps() (steps []layout.Step) {
	holder := d.Cycle[len(d.Cycle)-1].Blocker
	for _, w := range d.Cycle {
		step := layout.Step{Title: w.Waiter.transactionTitle()}
		if !holder.hasTransactionOf(w.Waiter) {
			step.Title = holder.title() + " and " + w.Waiter.title() + ", if they have one client"
		} else if age := max(w.Waiter.Age, holder.Age); age != UnknownAge {
			step.Title += ", " + age.String() + " old"
		}
		if holder != w.Waiter {
			step.Details = append(step.Details, holder.Server+" "+holder.Label+" is "+holder.activity())
		}
		step.Details = append(step.Details,
			w.Waiter.Server+" "+w.Waiter.Label+" runs: "+layout.Shorten(cmp.Or(w.Waiter.Statement, "(statement unknown)")), "and "+w.words())
		steps, holder = append(steps, step), w.Blocker
	}
	return steps
}

func (d *Deadlock) servers() string {
	var servers []string
	for _, w := range d.Cycle {
		servers = append(servers, w.Waiter.Server)
	}
	return listDistinct(servers)
}

func (d *Deadlock) victimNote(text string) note {
	victim := note{Label: "Victim", Text: text}
	for _, command := range d.Cure {
		victim.Statements = append(victim.Statements, command.Statement+" -- on "+command.Server)
	}
	return victim
}

func (d *Deadlock) describe() finding {
	f := finding{Title: "Deadlock on " + d.servers() + ", confirmed by a second reading", IsProblem: true, Cycle: d.steps()}
	f.Notes = append(f.Notes, d.victimNote(d.Victim+" is the youngest. These statements would end it. They have not been run."))
	if d.Behind > 0 {
		f.Notes = append(f.Notes, note{Label: "Blocks", Text: layout.Plural(d.Behind, "other session")})
	}
	if sources := d.joinedBy(); len(sources) > 0 {
		f.Notes = append(f.Notes, note{Label: "Joined", Text: "by " + listDistinct(sources)})
	} else {
		f.Notes = append(f.Notes, note{Label: "Note", Text: "The cycle is within one server, which may yet break it by itself."})
	}
	return f
}

func (d *Deadlock) describeAsPossible() finding {
	f := finding{Title: "Possible deadlock on " + d.servers(), Cycle: d.steps()}
	if d.Victim != "" {
		f.Notes = append(f.Notes, d.victimNote("If it is a deadlock, end "+d.Victim+", the youngest that holds a lock on it. This has not been run."))
	}
	var shared []string
	for holder, waiter := range d.joins {
		if name := holder.application(); name != "" && name == waiter.application() && !holder.hasTransactionOf(waiter) {
			shared = append(shared, name)
		}
	}
	if len(shared) > 0 {
		f.Notes = append(f.Notes, note{
			Label: "Names", Text: "Its sessions call themselves " + listDistinct(shared) + ". If each such name stands for one transaction, add:",
			Statements: []string{"--txn '^(?:application|program)_name=(.+)'"},
		})
	}
	return f
}

func listDistinct[Word ~string](all []Word) string {
	var words []string
	for _, word := range slices.Compact(slices.Sorted(slices.Values(all))) {
		words = append(words, string(word))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return words[0]
}

func (b *Branch) describe() finding {
	f := finding{Title: "Prepared for " + b.ageWords() + ": " + b.title(), IsProblem: b.Old}
	if b.ID != "" && b.XID != "" {
		f.Title += ", branch " + b.XID
	}
	if b.Database != "" {
		f.Title += ", of " + b.User + " in database " + b.Database
	}
	f.Lines = append(listed(b.Blocks, func(w *Wait) string { return "blocks   " + w.line() }),
		listed(b.Siblings, func(s *Session) string { return "sibling  " + s.title() + " is " + s.activity() })...)
	switch {
	case b.XID == "":
		f.Notes = append(f.Notes, note{Label: "XID", Text: "It is one of this server's prepared branches, but the server does not say which."})
	case b.Old:
		outcome := "Only its coordinator knows whether it must commit or roll back: restart that, or look in its log."
		if len(b.Siblings) == 0 {
			outcome += " No sibling was found. Any others may have committed, rolled back, or be on a server that was not read."
		}
		f.Notes = append(f.Notes, note{Label: "Outcome", Text: outcome})
	}
	return f
}

func (c *Chain) describe() finding {
	f := finding{Title: "Blocking " + layout.Plural(len(c.Waits), "session") + ": a holder that the server does not show"}
	if c.Head != nil {
		f.Title = "Blocking " + layout.Plural(len(c.Waits), "session") + ": " + c.Head.title()
		if c.Head.User != "" {
			f.Title += ", of " + c.Head.User
		}
		f.Lines = []string{c.Head.activity()}
	}
	f.Lines = append(f.Lines, listed(c.Waits, func(link Link) string { return strings.Repeat("   ", link.Depth-1) + "└─ " + link.line() })...)
	return f
}

func listed[T any](items []T, describe func(T) string) (lines []string) {
	for _, item := range items[:min(len(items), maxListed)] {
		lines = append(lines, describe(item))
	}
	if len(items) > maxListed {
		lines = append(lines, "and "+terminal.Count(len(items)-maxListed)+" more")
	}
	return lines
}

// Status is the state of a server in a few words.
func (s *Server) Status() string {
	switch {
	case s.Error != "":
		return "can't be read"
	case s.SameAs != "":
		return "the same server as " + s.SameAs
	default:
		return fmt.Sprintf("%s %s: %s, %d waiting, %d prepared", s.Product, s.Version, layout.Plural(s.Sessions, "open session"), s.Waiting, s.Prepared)
	}
}

// notes say what is missing from the report.
func (r *Report) notes() (notes []note) {
	if r.Sessions > 0 {
		notes = append(notes, note{Label: "Unplaced", Text: fmt.Sprintf("%s of %s could not be placed in a global transaction.",
			terminal.Count(r.Unplaced), layout.Plural(r.Sessions, "open session"))})
	}
	for _, s := range r.Servers {
		for _, hint := range s.Hints {
			notes = append(notes, note{Text: s.Name + ": " + hint + "."})
		}
	}
	for _, gap := range r.Gaps {
		notes = append(notes, note{Label: "Unknown", Text: gap})
	}
	return notes
}

// headline is the verdict in a word, and conclusion what it rests on.
func (r *Report) headline() string {
	return map[spec.Verdict]string{spec.Valid: "clean", spec.Invalid: "stuck", spec.Undecided: "undecided"}[r.Verdict]
}

func (r *Report) conclusion() string {
	// An XID of unknown age and its InnoDB transaction are both listed, but are one branch.
	old := 0
	for _, b := range r.Prepared {
		if b.Old && !b.AgeIsMinimum {
			old++
		}
	}
	conclusion := fmt.Sprintf("%s, %s older than %v", layout.Plural(len(r.Deadlocks), "deadlock"), layout.Plural(old, "prepared transaction"), r.olderThan)
	if len(r.Gaps) > 0 {
		conclusion += ", in what could be seen"
	}
	return conclusion
}
