package bank

import (
	"slices"
	"sort"

	"github.com/lockstep/lockstep/linearize/internal/assign"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Annealing gets the residuals close to zero quickly, but hitting zero exactly is luck when a gap needs
// a dozen transfers. So once only a few gaps have a residual, a constraint solver tries to settle them all.

const (
	// fewUnsettled is the most gaps with a residual for which the solver is tried.
	fewUnsettled = 4
	// The Required transfers within nearGaps of such a gap may move.
	nearGaps = 2
	// The solver is offered the Indeterminate transfers of at most mostTradingGaps other gaps, and mostSpare unused ones.
	mostTradingGaps, mostSpare = 100, 200
	// settleWork is the solver's work in one try. An annealing step takes as long as workPerStep of it.
	settleWork, workPerStep = 1 << 22, 8
)

// trySettle gives the solver a turn, and then lets the annealing go on for as long as that took.
func (a *annealer) trySettle() {
	before := a.steps
	if !a.settle() && a.relocateOutlier() {
		a.settle()
	}
	a.nextSettle = a.steps + (a.steps - before)
}

// settle shares out again the transfers of some gaps, if that leaves no residual. It reports whether it did.
func (a *annealer) settle() bool {
	gaps := a.gapsToSettle()
	problem, ops := a.problemFor(gaps)
	a.steps += len(a.gaps) + len(ops)*len(gaps)
	solver := assign.NewSolver(problem, a.guard)
	if solver == nil {
		return false
	}
	outcome := solver.Run(settleWork)
	if a.steps += solver.Work() / workPerStep; outcome != assign.Solved {
		return false
	}
	for k, i := range ops {
		if segment := solver.SegmentOf(k); segment == assign.Unused {
			a.move(i, unused)
		} else {
			a.move(i, gaps[segment])
		}
	}
	return true
}

func (a *annealer) isNearUnsettled(g int32) bool {
	return slices.ContainsFunc(a.unsettled, func(other int32) bool { return a.gaps[other].unsettled > 0 && max(g-other, other-g) <= nearGaps })
}

// gapsToSettle returns, in order, the gaps near a residual and some that have Indeterminate transfers to trade.
func (a *annealer) gapsToSettle() (gaps []int32) {
	for _, k := range a.random.Perm(len(a.indeterminate)) {
		if g := a.gapOf[a.indeterminate[k]]; g != unused && len(gaps) < mostTradingGaps {
			gaps = append(gaps, g)
		}
	}
	for g := range int32(len(a.gaps)) {
		if a.isNearUnsettled(g) {
			gaps = append(gaps, g)
		}
	}
	slices.Sort(gaps)
	return slices.DeleteFunc(slices.Compact(gaps), func(g int32) bool { return a.gaps[g].residual == nil })
}

// problemFor has a segment for each of the gaps. It also returns the place in ops of each of the problem's transfers.
func (a *annealer) problemFor(gaps []int32) (problem assign.Problem, ops []int32) {
	// offer adds a transfer to the problem, unless it has no choice.
	offer := func(i int32) bool {
		t := &a.ops[i]
		first := sort.Search(len(gaps), func(s int) bool { return a.gaps[gaps[s]].point >= t.Call })
		last := sort.Search(len(gaps), func(s int) bool { return gaps[s] > 0 && a.gaps[gaps[s]-1].point > t.Return }) - 1
		optional := t.Need != search.Required
		if !t.Value.movesMoney() || first > last || first == last && !optional {
			return false
		}
		problem.Transfers, ops = append(problem.Transfers, t.Value.toAssign(first, last, optional)), append(ops, i)
		return true
	}
	for _, g := range gaps {
		need, near := slices.Clone(a.gaps[g].residual), a.isNearUnsettled(g)
		for _, i := range a.gaps[g].transfers {
			if t := &a.ops[i]; (near || t.Need != search.Required) && offer(i) {
				need[t.Value.From] -= t.Value.Amount
				need[t.Value.To] += t.Value.Amount
			}
		}
		problem.Needs = append(problem.Needs, need)
	}
	spare := 0
	for _, k := range a.random.Perm(len(a.indeterminate)) {
		if i := a.indeterminate[k]; a.gapOf[i] == unused && spare < mostSpare && offer(i) {
			spare++
		}
	}
	return problem, ops
}
