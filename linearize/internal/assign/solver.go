package assign

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Outcome is how far a search has come.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota
	Solved
	Impossible
)

// domain is the set of places that a transfer may still take. Bit n stands for the nth open segment.
type domain uint64

const (
	maxOpenSegments        = 63
	nowhere         domain = 1 << maxOpenSegments
	maxTransfers           = 2000
	// The search restarts after firstRestart branches, and then after twice as many each time.
	firstRestart = 50
)

func (d domain) isDecided() bool { return d&(d-1) == 0 }

// Solver is a search that can be resumed.
type Solver struct {
	Problem
	guard *search.Guard
	// open lists the segments that the presolve left, and placed holds each transfer's segment.
	open, placed []int
	// domains holds what is known of each transfer before any branch.
	domains []domain
	// constraints has one for each account of each open segment.
	constraints []constraint
	accounts    int
	pending     []*constraint

	restartAfter, branchesLeft int
	work, workLimit            int

	// These are scratch space for propagation.
	undecided []term
	lacking   []residues
}

// NewSolver returns nil if the problem is too large.
func NewSolver(p Problem, guard *search.Guard) *Solver {
	if len(p.Needs) == 0 || len(p.Transfers) > maxTransfers {
		return nil
	}
	s := &Solver{Problem: p, guard: guard, accounts: len(p.Needs[0]), restartAfter: firstRestart}
	if s.open, s.placed = p.presolve(); len(s.open) > maxOpenSegments {
		return nil
	}
	for n, segment := range s.open {
		for _, need := range p.Needs[segment] {
			s.constraints = append(s.constraints, constraint{segment: 1 << n, need: need})
		}
	}
	s.domains, s.lacking = make([]domain, len(p.Transfers)), make([]residues, len(p.Transfers)+1)
	for i, t := range p.Transfers {
		if t.Optional {
			s.domains[i] = nowhere
		}
		for n, segment := range s.open {
			if s.placed[i] == Unused && t.First <= segment && segment <= t.Last {
				s.domains[i] |= 1 << n
				from, to := s.constraint(n, t.From), s.constraint(n, t.To)
				from.terms, to.terms = append(from.terms, term{i, -t.Amount}), append(to.terms, term{i, t.Amount})
			}
		}
	}
	for c := range s.constraints {
		s.schedule(&s.constraints[c])
	}
	return s
}

func (s *Solver) constraint(openSegment, account int) *constraint {
	return &s.constraints[openSegment*s.accounts+account]
}

// Run goes on for about the given amount of work, which is counted in terms of constraints.
// It must not be called again once it has an answer.
func (s *Solver) Run(work int) Outcome {
	for s.workLimit = s.work + work; s.work < s.workLimit && s.guard.Err() == nil; {
		s.branchesLeft = s.restartAfter
		if outcome := s.search(s.domains); outcome != Unfinished {
			return outcome
		}
		if s.branchesLeft == 0 {
			s.restartAfter *= 2
		}
	}
	return Unfinished
}

// Work returns the work done so far.
func (s *Solver) Work() int { return s.work }

// SegmentOf returns a transfer's segment, or Unused, once the problem is solved.
func (s *Solver) SegmentOf(transfer int) int { return s.placed[transfer] }

// Hardest returns the segment with the constraint that has failed most often, once the problem is impossible.
func (s *Solver) Hardest() int {
	hardest := slices.MaxFunc(s.constraints, func(a, b constraint) int { return a.failures - b.failures })
	return s.open[bits.TrailingZeros64(uint64(hardest.segment))]
}

// search narrows domains by whatever it rules out.
func (s *Solver) search(domains []domain) Outcome {
	for s.propagate(domains) {
		c := s.mostPressing(domains)
		if c == nil {
			s.record(domains)
			return Solved
		}
		if s.branchesLeft == 0 || s.work > s.workLimit || s.guard.Stopped() {
			return Unfinished
		}
		s.branchesLeft--
		transfer, likelier := s.chooseBranch(c, domains)
		assumed := slices.Clone(domains)
		s.narrow(assumed, transfer, likelier)
		if outcome := s.search(assumed); outcome != Impossible {
			return outcome
		}
		s.narrow(domains, transfer, domains[transfer]&^likelier)
	}
	return Impossible
}

func (s *Solver) record(domains []domain) {
	for transfer, d := range domains {
		if d != nowhere {
			s.placed[transfer] = s.open[bits.TrailingZeros64(uint64(d))]
		}
	}
}
