package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

type exploreReport struct {
	model.Result
	instance catalog.Instance
	options  model.Options
	// saved is the path of the counterexample's schedule, if it was saved.
	saved string
}

// exploredViolation is a violation as --json prints it.
type exploredViolation struct {
	Property string     `json:"property"`
	Kind     model.Kind `json:"kind"`
	model.Schedule
}

func newExploredViolation(v *model.Violation) *exploredViolation {
	if v == nil {
		return nil
	}
	return &exploredViolation{v.Property, v.Kind, v.Trace.Schedule()}
}

func (r exploreReport) printJSON(w io.Writer) error {
	return terminal.NewJSONEncoder(w).Encode(struct {
		Model       string                  `json:"model"`
		Verdict     spec.Verdict            `json:"verdict"`
		States      int64                   `json:"states"`
		Transitions int64                   `json:"transitions"`
		Depth       int                     `json:"depth"`
		Complete    bool                    `json:"complete"`
		Reason      string                  `json:"reason,omitempty"`
		Settings    catalog.Settings        `json:"settings"`
		Symmetry    bool                    `json:"symmetry"`
		Properties  []model.PropertyVerdict `json:"properties"`
		Actions     []model.ActionCount     `json:"actions"`
		NeverTaken  []string                `json:"never_taken,omitempty"`
		Violation   *exploredViolation      `json:"violation,omitempty"`
		Schedule    string                  `json:"schedule,omitempty"`
	}{
		r.instance.Name, r.Verdict, r.States, r.Transitions, r.Depth, r.Complete, r.Reason, r.instance.Settings, r.options.Symmetry,
		r.Properties, r.Actions, r.NeverTaken(), newExploredViolation(r.Violation), r.saved,
	})
}

func (r exploreReport) print(w io.Writer) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, p := range r.Properties {
		fmt.Fprintf(table, "%s\t%s\t%s\n", p.Kind, p.Name, r.propertyText(p))
	}
	fmt.Fprintln(table)
	width := len(terminal.Count(r.Transitions))
	for _, action := range r.Actions {
		fmt.Fprintf(table, "%s\t%*s\n", action.Name, width, terminal.Count(action.Steps))
	}
	table.Flush()
	if idle := r.NeverTaken(); len(idle) > 0 {
		fmt.Fprintln(&text, "warning: never taken:", strings.Join(idle, ", "))
	}
	if r.Violation != nil {
		fmt.Fprint(&text, "\n", traceText(r.Violation.Trace))
	}
	fmt.Fprintf(&text, "\n%s: %s%s\n", r.title(), terminal.Verdict(r.Verdict), r.qualification())
	if !r.Complete {
		fmt.Fprint(&text, "stopped after ")
	}
	fmt.Fprintln(&text, countsText(r.Counts))
	if r.saved != "" {
		fmt.Fprintln(&text, "to play it again: lockstep replay", terminal.Text(r.saved))
	}
	_, err := text.WriteTo(w)
	return err
}

func (r exploreReport) title() string {
	title := r.instance.Title
	if r.options.Symmetry {
		title += " --symmetry"
	}
	if r.options.SafetyOnly {
		title += " --safety-only"
	}
	return title
}

func (r exploreReport) propertyText(p model.PropertyVerdict) string {
	switch {
	case p.Verdict == spec.Invalid:
		return terminal.Paint(p.Verdict, "broken")
	case p.Verdict == spec.Valid && p.Kind == model.Sometimes:
		return "met"
	case p.Verdict == spec.Valid:
		return "holds"
	case p.Kind == model.Sometimes && r.Complete:
		return terminal.Paint(p.Verdict, "never met")
	case p.Kind == model.Liveness && r.options.SafetyOnly:
		return "not checked"
	default:
		return "undecided"
	}
}

func (r exploreReport) qualification() string {
	switch {
	case r.Violation != nil:
		return ": " + violationText(r.Violation)
	case r.Reason != "":
		return ": " + r.Reason
	default:
		return ""
	}
}

func violationText(v *model.Violation) string {
	switch steps := len(v.Trace.Moves); {
	case v.Trace.Loop != nil:
		return v.Property + " is broken by a fair behaviour"
	case steps == 0:
		return v.Property + " is broken in a first state"
	default:
		return fmt.Sprint(v.Property, " is broken at step ", steps)
	}
}

func countsText(c model.Counts) string {
	return fmt.Sprintf("%s states, %s transitions, depth %d", terminal.Count(c.States), terminal.Count(c.Transitions), c.Depth)
}
