package bank

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/assign"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Refuter tries to prove that the transfers can't be shared out so as to explain the reads. That finds the cases
// in which no one group of accounts has a Shortfall, but several compete for the same Indeterminate transfers.
//
// It has two methods. One keeps the transfers whole, and needs quiet reads to keep its problem small.
// The other lets them split into fractions, and copes with any number of clients.
type Refuter struct {
	*history
	quiet      []int32
	whole      []wholeProof
	fractional *relaxation // or nil
}

// wholeProof is a search on the quiet reads, and perhaps a suspect.
type wholeProof struct {
	// cases must all be impossible. There is one, or one for each order of two reads that overlap.
	cases []*assign.Solver
	// culprit returns the read to blame, given the last case.
	culprit func(*assign.Solver) int32
	// refine, if set, adds stronger proofs once this one has failed.
	refine func()
}

// NewRefuter prepares both methods.
func (r Rules) NewRefuter(ops []search.Op[Op], guard *search.Guard) *Refuter {
	const mostSuspects = 4
	if !r.readsAreWhole(ops) {
		return &Refuter{}
	}
	h := newHistory(r, ops, guard)
	last := (&outliner{history: h, effort: 1}).best()
	if last == nil {
		return &Refuter{}
	}
	x, suspects := &Refuter{history: h, quiet: h.quietReads()}, h.suspects(newAnnealer(h, last).gaps)
	if chain := h.chainOf(suspects); len(chain) >= 2 {
		x.fractional = newRelaxation(h.cutAt(chain))
	}
	// The quiet reads are first tried alone, so that a suspect is blamed only if the proof needs it.
	quiet := h.chainOf(x.quiet)
	x.add(wholeProof{culprit: func(s *assign.Solver) int32 { return quiet[s.Hardest()+1] }}, quiet)
	for rank, suspect := range suspects[:min(len(suspects), mostSuspects)] {
		proof := blaming(suspect)
		if rank == 0 {
			proof.refine = func() { x.addProofsByCases(suspect) }
		}
		x.add(proof, h.chainOf(append([]int32{suspect}, x.quiet...)))
	}
	return x
}

func blaming(suspect int32) wholeProof {
	return wholeProof{culprit: func(*assign.Solver) int32 { return suspect }}
}

// add gives a proof a case for each chain, unless one of them is too short or too large.
func (x *Refuter) add(proof wholeProof, chains ...[]int32) {
	for _, chain := range chains {
		if len(chain) < 2 || x.guard.Err() != nil {
			return
		}
		cut := x.cutAt(chain)
		solver := assign.NewSolver(cut.problem(), x.guard)
		if solver == nil {
			return
		}
		proof.cases = append(proof.cases, solver)
	}
	x.whole = append(x.whole, proof)
}

// addProofsByCases pairs a suspect with each of a few reads that overlap it. Such
// a read shows the order of some transfers that the quiet reads leave open.
func (x *Refuter) addProofsByCases(suspect int32) {
	const mostPartners = 6
	overlap := func(a, b int32) bool { return x.ops[a].Call <= x.ops[b].Return && x.ops[b].Call <= x.ops[a].Return }
	partners := 0
	for other := int32(0); int(other) < len(x.ops) && partners < mostPartners; other++ {
		if !x.ops[other].Value.Read || other == suspect || !overlap(other, suspect) {
			continue
		}
		partners++
		apart := slices.DeleteFunc(slices.Clone(x.quiet), func(read int32) bool { return overlap(read, other) })
		chain := x.chainOf(append([]int32{suspect}, apart...))
		place := slices.Index(chain, suspect)
		x.add(blaming(suspect), slices.Insert(slices.Clone(chain), place, other), slices.Insert(chain, place+1, other))
	}
}

// Refute goes on for about the given number of steps. If it then has a proof, it returns
// the place in ops of the read that is hardest to explain.
func (x *Refuter) Refute(steps int) (culprit int32, proved bool) {
	const workPerSearchStep = 128
	var unfinished []wholeProof
	for len(x.whole) > 0 {
		proof := x.whole[0]
		x.whole = x.whole[1:]
		switch proof.run(steps * workPerSearchStep) {
		case assign.Impossible:
			return proof.culprit(proof.cases[0]), true
		case assign.Unfinished:
			unfinished = append(unfinished, proof)
		case assign.Solved:
			if proof.refine != nil {
				proof.refine()
			}
		}
	}
	if x.whole = unfinished; x.fractional == nil {
		return 0, false
	}
	return x.fractional.refute(steps)
}

// run drops each case but the last that turns out to be impossible.
func (p *wholeProof) run(work int) assign.Outcome {
	outcome := p.cases[0].Run(work)
	for outcome == assign.Impossible && len(p.cases) > 1 {
		p.cases = p.cases[1:]
		outcome = p.cases[0].Run(work)
	}
	return outcome
}

// suspects returns the reads near the gaps of an outline that have residuals. Those that lie
// furthest off the way between their neighbours come first, and then the shortest.
func (h *history) suspects(gaps []gap) (reads []int32) {
	reach := 2 * h.concurrentReads
	var candidates []int
	for g := range gaps {
		for near := max(0, g-reach); gaps[g].unsettled > 0 && near < min(g+reach, h.reads); near++ {
			if len(candidates) == 0 || near > candidates[len(candidates)-1] {
				candidates = append(candidates, near)
			}
		}
	}
	detour := func(g int) (extra int64) {
		for account := range min(len(gaps[g].residual), len(gaps[g+1].residual)) {
			before, after := gaps[g].residual[account], gaps[g+1].residual[account]
			extra += abs(before) + abs(after) - abs(before+after)
		}
		return extra
	}
	duration := func(g int) int64 { return h.ops[gaps[g].read].Return - h.ops[gaps[g].read].Call }
	slices.SortStableFunc(candidates, func(a, b int) int {
		return cmp.Or(cmp.Compare(detour(b), detour(a)), cmp.Compare(duration(a), duration(b)))
	})
	for _, g := range candidates {
		reads = append(reads, gaps[g].read)
	}
	return reads
}
