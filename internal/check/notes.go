package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/terminal"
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

// lacks reports whether all of a history's events can be read again, and none is the node's.
func (in *input) lacks(ctx context.Context, node spec.Node, events int) bool {
	text, stop := in.open(ctx)
	defer stop()
	reader := spec.NewReader(text)
	for range events {
		if entry, err := reader.Next(); err != nil || entry.Node == node {
			return false
		}
	}
	return true
}

// soleNode returns the node of every event in the head of a history, if they have the same.
func soleNode(head []byte) (node spec.Node) {
	reader := spec.NewReader(bytes.NewReader(head[:bytes.LastIndexByte(head, '\n')+1]))
	for {
		entry, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return node
		case err != nil, node != "" && entry.Node != "" && entry.Node != node:
			return ""
		case entry.Node != "":
			node = entry.Node
		}
	}
}

func (r *Run) noteMerged(result *Result, logs []spec.Log, merged spec.Merged) {
	for i, log := range logs {
		if len(log) == 0 {
			result.note(result.Files[i] + " has no events")
		}
	}
	result.note(untimedNote(logs))
	has := func(is func(spec.Source) bool) bool { return slices.ContainsFunc(merged.Order, is) }
	switch node := unheard(merged.Violations); {
	case merged.Verdict == spec.Valid && merged.Order[len(merged.Order)-1].Kind != spec.EventEnd:
		checker := spec.Checker{StartsLate: r.StartsLate}
		for i, source := range merged.Order {
			checker.Observe(source.Event, i+1)
		}
		result.note(unendedNote(&checker))
	case node != "" && !has(func(s spec.Source) bool { return s.Node == node }):
		result.note(silentNote(node))
	case merged.Verdict == spec.Invalid && r.Skew == 0 && len(logs) > 1 && has(func(s spec.Source) bool { return s.Timed }):
		result.note("the files' clocks were taken to agree exactly: if they may differ, say by how much with --skew")
	}
}

func untimedNote(logs []spec.Log) string {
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
