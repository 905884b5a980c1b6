package isolation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
	"github.com/lockstep/lockstep/isolation/internal/history"
	"github.com/lockstep/lockstep/isolation/internal/infer"
	"github.com/lockstep/lockstep/isolation/internal/solve"
	"github.com/lockstep/lockstep/spec"
)

// explainCycles returns the shortest cycles of the graph that a level forbids.
// It changes nothing, so it may run beside the rest of the check.
func (c *checker) explainCycles(level Level) []infer.Finding {
	definition := level.definition()
	if c.Untimed {
		definition.Precedence = min(definition.Precedence, history.Session)
	}
	switch {
	case level != ReadUncommitted:
		return c.Explain(c.graph().Cycles(c.ctx, depend.Mildest(definition)), c.Dependencies)
	case c.Retried():
		return nil
	default:
		return c.Explain(c.dirtyGraph().Cycles(c.ctx, depend.Mildest(definition)), c.DirtyDependencies())
	}
}

// explain returns the anomalies that make a level invalid, the worst first. It takes those of explainCycles.
func (c *checker) explain(level Level, cycles []infer.Finding) []infer.Finding {
	definition := level.definition()
	findings := c.forbiddenFindings(definition)
	// A search that a weaker level needed may have found something worse than any cycle of the graph.
	for _, weaker := range slices.Backward(Levels()) {
		if a := &c.attempts[weaker]; level.Implies(weaker) && a.verdict == spec.Invalid && a.solver != nil {
			cases := c.ExplainCases(a.solver.Refutation())
			if !slices.ContainsFunc(cycles, func(f infer.Finding) bool { return f.Rule == cases.Rule }) {
				cycles = append(cycles, cases)
				slices.SortStableFunc(cycles, func(a, b infer.Finding) int {
					return cmp.Or(cmp.Compare(a.Anomaly.Precedence, b.Anomaly.Precedence), cmp.Compare(a.Anomaly.Class, b.Anomaly.Class))
				})
			}
			break
		}
	}
	if definition.Visibility >= history.Atomic && c.attempts[ReadAtomic].verdict == spec.Invalid {
		if _, fracture := c.atomicity(); fracture != nil {
			cycles = withFracture(cycles, *fracture, definition.Visibility)
		}
	}
	slices.SortStableFunc(findings, func(a, b infer.Finding) int { return int(a.Rule.Weakest) - int(b.Rule.Weakest) })
	return append(findings, cycles...)
}

// withFracture puts a transaction that was seen in part first. A wr and an rw edge
// make the plainest G-single that there is, so it takes that name where G-single is forbidden.
func withFracture(cycles []infer.Finding, fracture infer.Finding, visibility history.Visibility) []infer.Finding {
	if visibility > history.Atomic && fracture.Cycles[0][1].Kind == depend.RW {
		fracture.Rule.Name = depend.Anomaly{Class: depend.GSingle}.String()
		cycles = slices.DeleteFunc(cycles, func(f infer.Finding) bool { return f.Rule.Name == fracture.Rule.Name })
	}
	return slices.Insert(cycles, 0, fracture)
}

// progress says what an unfinished search has established, and where it is stuck.
func (c *checker) progress(solver *solve.Solver) string {
	if solver == nil {
		return ""
	}
	text := "; the dependencies that the reads reveal have no forbidden cycle"
	if conflicts, writes, found := solver.Stuck(); found {
		text += fmt.Sprintf(", and after %d dead ends the search was ordering the %ss to %s by %s and %s",
			conflicts, c.WriteNoun(), c.KeyOf(writes[0].Op), c.Place(writes[0].Txn), c.Place(writes[1].Txn))
	}
	return text
}
