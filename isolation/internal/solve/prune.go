package solve

import (
	"context"
	"slices"
)

const (
	// pruneAfter is the work for each chain after which the search is no longer an easy one.
	pruneAfter = 100
	// Pruning looks at chains that are few ranks apart, first up to leastReach and at last up
	// to mostReach. It does at most pruneWork for each chain.
	leastReach, mostReach = 3, 24
	pruneWork             = 4000
)

// prune looks for a refutation that takes no guessing, as PolySI and Cobra do: if one
// order of two chains closes a cycle, the other holds, and its edges may settle more pairs.
// The search can be slow to find such a refutation, since it first tries to repair each
// earlier near miss. Pruning has a solver of its own, which replaces s if it succeeds.
func (s *Solver) prune(ctx context.Context) {
	p := newUnguided(s.view, s.firstOrder, s.all)
	s.firstOrder = nil
	// One pass in order of time finds most of what there is, since edges point forward.
	byTime := slices.Clone(p.suspects)
	slices.Reverse(byTime)
	for reach := int32(leastReach); reach <= mostReach; {
		settled := len(p.trail)
		for _, later := range byTime {
			if p.work > pruneWork*len(p.all) || ctx.Err() != nil {
				return
			}
			if p.settleNeighbours(later, reach); p.refutation != nil {
				*s = *p
				return
			}
		}
		if settled == len(p.trail) {
			reach *= 2
		}
	}
}

func (s *Solver) settleNeighbours(later, reach int32) {
	for distance := int32(1); distance <= reach && s.refutation == nil; distance++ {
		earlier := s.neighbour(later, -distance)
		if earlier < 0 {
			return
		}
		if v, known := s.variableOf[[2]int32{min(earlier, later), max(earlier, later)}]; known && s.variables[v].value != noLiteral {
			continue
		}
		// Trying what closes a cycle makes the solver learn the opposite, with its proof.
		if s.closesCycle(later, earlier) {
			s.try(s.literal(later, earlier))
		} else if s.closesCycle(earlier, later) {
			s.try(s.literal(earlier, later))
		}
	}
}

// closesCycle reports whether one chain certainly can't come before another. It changes no order.
func (s *Solver) closesCycle(earlier, later int32) bool {
	first := s.all[later].First.Txn
	return s.precedesAny(s.view.Start(first), append(s.sources[:0], s.view.Commit(s.all[earlier].Last.Txn))) ||
		s.precedesAny(s.view.Commit(first), s.readsOf(&s.all[earlier]))
}
