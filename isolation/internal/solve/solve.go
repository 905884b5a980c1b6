// Package solve searches for an order of the writes that the reads leave unordered.
//
// It is a conflict-driven clause-learning solver. Each variable says which of two
// chains of versions of a key comes first, and each value adds edges to the
// dependency graph, which must stay acyclic. PolySI and Cobra hand all such pairs
// to a solver. Here a topological order of the graph is kept at all times, and a
// pair becomes a variable only when that order interleaves its two chains. The
// first order follows the clock, so most pairs are never looked at.
package solve

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
)

// Access is an operation and its transaction.
type Access struct{ Txn, Op int32 }

// Chain is versions of a key that are known to follow one another directly.
type Chain struct {
	Key         int32
	First, Last Access
	Readers     []Access // of the last version
}

// Outcome is how far a search has come.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota
	Ordered
	Refuted
)

// Solver is a search, which can be resumed.
type Solver struct {
	order
	chains
	clauses
	focus
	// slack holds how many instants before its call each writer may commit.
	slack map[int32]int32
	// refutation is set once every order of the writes is known to close a cycle.
	refutation *proof
	conflicts  int
	// firstOrder is kept until pruning has been tried.
	firstOrder []int32
}

// New starts a search from a topological order of the view's events, which it takes over.
func New(view *depend.View, events []int32, all []Chain) *Solver {
	s := newUnguided(view, events, all)
	s.firstOrder = slices.Clone(events)
	s.focus = focus{patience: firstPatience, fewestSuspects: len(all)}
	s.startGuide()
	return s
}

func newUnguided(view *depend.View, events []int32, all []Chain) *Solver {
	s := &Solver{order: newOrder(view, events)}
	s.chains = newChains(&s.order, all)
	s.forget()
	return s
}

// Run searches until it has an answer, ctx ends, or its work in all passes budget.
func (s *Solver) Run(ctx context.Context, budget int) Outcome {
	for turn := 0; s.refutation == nil; turn++ {
		if s.work > budget || turn%64 == 0 && ctx.Err() != nil {
			return Unfinished
		}
		if s.firstOrder != nil && s.work > pruneAfter*len(s.all)+firstPatience {
			s.prune(ctx)
			continue
		}
		earlier, later, found := s.interleaved()
		if !found && len(s.postponed) == 0 {
			return Ordered
		}
		if s.changeFocus(found) {
			continue
		}
		// The order that moves events the least is the likelier one.
		if s.overlap(later, earlier) < s.overlap(earlier, later) {
			earlier, later = later, earlier
		}
		s.try(s.literal(earlier, later))
	}
	return Refuted
}

// try assumes a literal, and learns from each conflict that follows.
func (s *Solver) try(l literal) {
	s.decide(l)
	for conflict := s.propagate(); conflict != nil; conflict = s.propagate() {
		s.conflicts++
		if len(s.decisions) == 0 {
			if refutation := s.withFacts(conflict, noVariable); !s.relax(refutation) {
				s.refutation = refutation
			}
			return
		}
		s.learn(conflict)
	}
}

// Events returns the order that was found.
func (s *Solver) Events() []int32 { return s.events }

// Refutation returns cycles, one of which is closed by any order of the writes.
func (s *Solver) Refutation() []depend.Cycle {
	var cycles []depend.Cycle
	for _, walk := range s.refutation.walks() {
		cycles = append(cycles, s.view.Cycle(s.steps(walk)))
	}
	return cycles
}

// Stuck returns the number of dead ends so far, and two writes that the search is trying to order.
func (s *Solver) Stuck() (conflicts int, writes [2]Access, found bool) {
	earlier, later, found := s.interleaved()
	if !found {
		return s.conflicts, writes, false
	}
	return s.conflicts, [2]Access{s.all[earlier].Last, s.all[later].First}, true
}

// assume adds the edges of a literal to the graph. If they close a cycle, it
// returns a clause that forbids the cycle.
func (s *Solver) assume(l literal) *clause {
	first, second := s.pair(l)
	earlier, later := &s.all[first], &s.all[second]
	if conflict := s.addEdges(l, depend.WW, append(s.sources[:0], s.view.Commit(earlier.Last.Txn)), s.view.Start(later.First.Txn)); conflict != nil {
		return conflict
	}
	return s.addEdges(l, depend.RW, s.readsOf(earlier), s.view.Commit(later.First.Txn))
}

// readsOf returns the events at which a chain's last version is read. The next call overwrites them.
func (s *Solver) readsOf(chain *Chain) []int32 {
	s.sources = s.sources[:0]
	for _, reader := range chain.Readers {
		s.sources = append(s.sources, s.view.Start(reader.Txn))
	}
	return s.sources
}

func (s *Solver) addEdges(l literal, kind depend.Kind, sources []int32, target int32) *clause {
	moved, acyclic := s.moveBefore(sources, target)
	if acyclic {
		s.rerank(moved)
		for _, from := range sources {
			s.link(arc{from, target, kind, l})
		}
		return nil
	}
	walk := s.cheapestPath(target, sources)
	walk = append(walk, arc{walk[len(walk)-1].to, target, kind, l})
	conflict := &clause{proof: &proof{walk: walk}}
	for _, a := range walk {
		if a.literal != noLiteral {
			conflict.literals = append(conflict.literals, a.literal.not())
		}
	}
	return conflict
}

// steps gives each assumed edge of a walk its operations.
func (s *Solver) steps(walk []arc) []depend.Step {
	steps := make([]depend.Step, len(walk))
	for i, a := range walk {
		step := &steps[i]
		step.From, step.To, step.Kind = a.from, a.to, a.kind
		if a.literal == noLiteral {
			continue
		}
		first, second := s.pair(a.literal)
		step.Assumed, step.EarlierOp = true, s.all[first].Last.Op
		step.FromOp, step.ToOp = step.EarlierOp, s.all[second].First.Op
		for _, reader := range s.all[first].Readers {
			if a.kind == depend.RW && s.view.Start(reader.Txn) == a.from {
				step.FromOp = reader.Op
			}
		}
	}
	return steps
}
