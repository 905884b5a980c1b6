package search

import (
	"slices"
	"sort"
)

// Proof is a window that has no order.
type Proof[S, T any] struct {
	Window[T]
	// Culprit is the place in Ops of the Required operation that returns last.
	Culprit int
	// States are all that the object can be in while the culprit is open. They are
	// nil if there are too many to find.
	States []S
}

// shrinker weakens a proof for as long as it stays one.
type shrinker[S, T comparable] struct {
	*Decision[S, T]
	patience, budget int
}

// Proof returns the evidence, once Continue has returned Invalid. Shrinking it takes a
// bounded multiple of what the verdict cost, and leaves a proof wherever it stops.
func (d *Decision[S, T]) Proof(shrink bool) Proof[S, T] {
	if !shrink {
		return Proof[S, T]{Window: d.proof, Culprit: d.proof.culprit()}
	}
	// A weaker window may be somewhat harder to refute than the proof was, and there is time for several.
	const minPatience, tries = 1 << 12, 8
	patience := 2 * (d.proofCost + minPatience)
	s := shrinker[S, T]{d, patience, tries * (patience + 2*minPatience)}
	s.endEarly()
	s.startLate()
	before := len(s.proof.required())
	if s.makeOptional(); len(s.proof.required()) < before {
		s.startLate()
	}
	proof := Proof[S, T]{Window: d.proof, Culprit: d.proof.culprit()}
	if !d.partial {
		proof.States = s.states(proof.Culprit)
	}
	return proof
}

func (s *shrinker[S, T]) refutes(w Window[T]) bool {
	if s.budget <= 0 {
		return false
	}
	search, result := s.try(s.model, w, min(s.patience, s.budget))
	const opsSetUpPerStep = 4
	s.budget -= search.effort() + len(w.Ops)/opsSetUpPerStep
	return result == exhausted
}

// adoptFirst takes as the proof the first window that has no order, if any. Each of the n windows
// is stronger than the one before, so it searches by doubling and then by halving.
func (s *shrinker[S, T]) adoptFirst(n int, window func(int) Window[T]) {
	best := s.proof
	holds := func(i int) bool {
		w := window(i)
		refuted := s.refutes(w)
		if refuted {
			best = w
		}
		return refuted
	}
	low, high := 0, 0
	for high < n && s.budget > 0 && !holds(high) {
		low, high = high+1, 2*high+1
	}
	if high >= n {
		if high = n - 1; high < low || !holds(high) {
			return
		}
	}
	sort.Search(high-low, func(i int) bool { return s.budget > 0 && holds(low+i) })
	s.proof = best
}

func (s *shrinker[S, T]) endEarly() {
	var ends []int64
	for _, i := range s.proof.required() {
		if end := s.proof.Ops[i].Return; end >= s.failsAt {
			ends = append(ends, end)
		}
	}
	slices.Sort(ends)
	s.adoptFirst(len(ends), func(i int) Window[T] { return s.proof.between(beginning, ends[i]) })
}

func (s *shrinker[S, T]) startLate() {
	if s.model.Wildcard == nil {
		return
	}
	culprit := s.proof.culprit()
	starts := slices.DeleteFunc(s.proof.required(), func(i int) bool { return i > culprit })
	slices.Reverse(starts)
	s.adoptFirst(len(starts), func(i int) Window[T] {
		return s.proof.between(s.proof.Ops[starts[i]].Call, s.proof.Ops[culprit].Return)
	})
}

// A proof of more than readable operations is not shrunk further once it has been split into
// at least minRuns runs, of which none could be dropped.
const readable, minRuns = 48, 4

// makeOptional makes Optional whatever the proof can do without, in ever smaller runs.
func (s *shrinker[S, T]) makeOptional() {
	for run := len(s.proof.required()) / 2; run > 0; run /= 2 {
		before := len(s.proof.required())
		for kept := 0; s.budget > 0; {
			culprit := s.proof.culprit()
			others := slices.DeleteFunc(s.proof.required(), func(i int) bool { return i == culprit })
			if kept >= len(others) {
				break
			}
			first, last := others[kept], others[min(kept+run, len(others))-1]
			weaker := Window[T]{FromStart: s.proof.FromStart, Ops: make([]Op[T], 0, len(s.proof.Ops))}
			for i := range s.proof.Ops {
				weaker.add(&s.proof.Ops[i], first <= i && i <= last && i != culprit)
			}
			if s.refutes(weaker) {
				s.proof = weaker
			} else {
				kept += run
			}
		}
		if len(s.proof.required()) == before && before > readable && before/run >= minRuns {
			return
		}
	}
}

// states searches the proof with the plain model, which merges and skips no state.
func (s *shrinker[S, T]) states(culprit int) []S {
	plain := Model[S, T]{Init: s.model.Init, Step: s.model.Step, Wildcard: s.model.Wildcard}
	// try would let an Indeterminate operation be used again and again, and so reach states that can't be.
	search := newSearcher(&plain, s.proof.Ops, s.guard, s.finder.workspace)
	search.patience = 1 << 12
	if start, _ := search.start(plain.Start(s.proof)); search.run(start, search.end()) != exhausted {
		return nil
	}
	var states []S
	seen := map[S]bool{}
	span := search.spans[culprit]
	for i, n := range search.nodes {
		if _, owed := search.sets(int32(i)); n.at > span.Call && n.at <= span.Return && !owed.has(span.slot) {
			return nil // the culprit alone is possible, so the states are not the reason
		}
		if n.at > span.Call && !seen[n.state] {
			seen[n.state], states = true, append(states, n.state)
		}
	}
	return states
}

func (w Window[T]) required() []int {
	var places []int
	for i := range w.Ops {
		if w.Ops[i].Need == Required {
			places = append(places, i)
		}
	}
	return places
}

func (w Window[T]) culprit() int {
	last := -1
	for i := range w.Ops {
		if w.Ops[i].Need == Required && (last < 0 || w.Ops[i].Return >= w.Ops[last].Return) {
			last = i
		}
	}
	return last
}
