package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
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
	known := len(checker.Violations())
	checker.Observe(spec.Event{Kind: spec.EventEnd}, checker.Counts().Events+1)
	violations := checker.Violations()[known:]
	if len(violations) == 0 {
		return ""
	}
	return fmt.Sprintf(`no "end" closes the history, and one would break %s: %s (if the run had settled, pass --ended)`,
		violations[0].Rule, violations[0].Message)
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
