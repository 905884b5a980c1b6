package check

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/merge"
	"github.com/lockstep/lockstep/spec"
)

// Notes are for a verdict that is true of the files, but may mislead about the run.

func (r *Result) note(text string) {
	if r.Note != "" && text != "" {
		r.Note += "; "
	}
	r.Note += text
}

// unendedNote says what a valid history leaves open. It uses the checker up.
func unendedNote(checker *spec.Checker) string {
	checker.Observe(spec.Event{Kind: spec.EventEnd}, math.MaxInt32)
	violations := checker.Violations()
	if len(violations) == 0 {
		return ""
	}
	return fmt.Sprintf(`no "end" closes the history, and one would break %s: %s`, violations[0].Rule, violations[0].Message)
}

// unheard returns a participant whose consent is missing, if there is one.
func unheard(violations []spec.Violation) spec.Node {
	if i := slices.IndexFunc(violations, func(v spec.Violation) bool { return v.Rule == spec.Validity }); i >= 0 {
		return violations[i].Node
	}
	return ""
}

func silentNote(node spec.Node) string {
	return fmt.Sprintf("the participant %s has no event at all: if it has a log of its own, give that too, with --merge", node)
}

// lacksNode reports whether all of a source's events can be read again, and none is the node's.
func lacksNode(ctx context.Context, source Source, node spec.Node, events int) bool {
	found := false
	whole := reread(ctx, source, events, func(record *eventlog.Record, _ int) { found = found || record.Node == node })
	return whole && !found
}

// soleNode has a name as long as all the events of a log are of one node.
type soleNode struct {
	name    spec.Node
	several bool
}

func (s *soleNode) add(node spec.Node) {
	switch {
	case s.several || node == "" || node == s.name:
	case s.name == "":
		s.name = node
	default:
		*s = soleNode{several: true}
	}
}

func (r *Run) noteMerged(result *Result, sources []Source, logs []merge.Log, merged merge.Merged) {
	for i, log := range logs {
		if len(log) == 0 {
			result.note(sources[i].Name() + " has no events")
		}
	}
	result.note(untimedNote(logs))
	has := func(is func(merge.Source) bool) bool { return slices.ContainsFunc(merged.Order, is) }
	switch node := unheard(merged.Violations); {
	case merged.Verdict == spec.Valid && merged.Order[len(merged.Order)-1].Kind != spec.EventEnd:
		checker := spec.Checker{StartsLate: r.StartsLate}
		for i, source := range merged.Order {
			checker.Observe(source.Event, i+1)
		}
		result.note(unendedNote(&checker))
	case node != "" && !has(func(s merge.Source) bool { return s.Node == node }):
		result.note(silentNote(node))
	case merged.Verdict == spec.Invalid && r.Skew == 0 && len(logs) > 1 && has(func(s merge.Source) bool { return s.Timed }):
		result.note("the files' clocks were taken to agree exactly: if they may differ, say by how much with --skew")
	}
}

func untimedNote(logs []merge.Log) string {
	untimed := 0
	for _, log := range logs {
		for _, record := range log {
			if !record.Timed && record.Kind != spec.EventEnd {
				untimed++
			}
		}
	}
	if untimed == 0 || len(logs) == 1 {
		return ""
	}
	return fmt.Sprintf(`no "time" on %s of the events, so only their own file orders them`, terminal.Count(untimed))
}
