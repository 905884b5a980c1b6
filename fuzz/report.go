package fuzz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// A run that never settles has a story of many thousand lines, of which the
// first and the last few are enough.
const (
	storyHead = 400
	storyTail = 20
)

// Report is everything that is known about one run.
type Report struct {
	Verdict spec.Verdict
	// Reason says why the verdict is Undecided.
	Reason string
	// Violations cite the lines of History, counting from 1.
	Violations []spec.Violation
	Schedule   Schedule
	// Steps counts the steps of both phases.
	Steps   int
	History []spec.Event
	Nodes   []spec.Node
	Story   []story.Line
	// Stack is that of the handler that never returned, if the rule Hang is broken.
	// For a service, it also has the goroutines that have leaked or are stuck.
	Stack string
	// Replays is filled in for a failure that a search has found, and for a run that is not deterministic.
	Replays Replays
}

func (r *Run) report(verdict spec.Verdict) Report {
	report := Report{
		Verdict: verdict, Violations: r.violations, Schedule: r.schedule(), Steps: r.steps,
		History: slices.Clone(r.history), Story: r.story, Stack: r.stacks,
	}
	if verdict == spec.Undecided {
		report.Reason = "the history has nothing to judge"
	}
	for _, node := range r.nodes {
		if !node.hidden {
			report.Nodes = append(report.Nodes, node.name)
		}
	}
	return report
}

// Broke reports whether the run broke a rule.
func (r Report) Broke(rule spec.Rule) bool { return breaks(r.Violations, rule) }

func breaks(violations []spec.Violation, rule spec.Rule) bool {
	return slices.ContainsFunc(violations, func(v spec.Violation) bool { return v.Rule == rule })
}

// String draws the story, then gives the verdict, and each violation with the
// events that prove it.
func (r Report) String() string {
	lines := r.Story
	if extra := len(lines) - storyHead - storyTail; extra > 0 && (r.Broke(Settling) || r.Broke("progress")) {
		gap := story.Line{Text: fmt.Sprintf("%s lines are left out", terminal.Count(extra))}
		lines = slices.Concat(lines[:storyHead], []story.Line{gap}, lines[storyHead+extra:])
	}
	var page strings.Builder
	_ = story.Draw(&page, lines, r.Nodes...) // A builder takes every write.
	fmt.Fprintf(&page, "\nverdict: %s\n", terminal.Verdict(r.Verdict))
	if r.Reason != "" {
		fmt.Fprintf(&page, "  %s\n", terminal.Text(r.Reason))
	}
	for _, v := range r.Violations {
		fmt.Fprintf(&page, "  %s: %s\n", terminal.Text(v.Rule), terminal.Text(v.Message))
		for _, line := range v.Lines {
			fmt.Fprintf(&page, "    %4d  %s\n", line, terminal.Text(r.History[line-1].String()))
		}
		for _, edge := range v.Graph.Lines() {
			fmt.Fprintf(&page, "    %s\n", terminal.Text(edge))
		}
	}
	for line := range strings.Lines(r.Stack) {
		fmt.Fprintf(&page, "    %s\n", terminal.Text(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
	}
	if r.Replays.FirstDifference != "" {
		fmt.Fprintf(&page, "\n%s\n", r.Replays)
		for line := range strings.SplitSeq(r.Replays.FirstDifference, "\n") {
			fmt.Fprintf(&page, "  %s\n", terminal.Text(line))
		}
	}
	return page.String()
}
