package bank

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// history is what the outliner and the annealer both know.
type history struct {
	Rules
	ops    []search.Op[Op]
	guard  *search.Guard
	random *rand.Rand

	reads           int
	concurrentReads int // the most that are open at once
	typicalAmount   float64
	hashes          []uint64
	firstReadReturn int64
}

func newHistory(r Rules, ops []search.Op[Op], guard *search.Guard) *history {
	random := rand.New(rand.NewPCG(1, 1))
	h := &history{Rules: r, ops: ops, guard: guard, random: random, firstReadReturn: search.Never, hashes: make([]uint64, len(ops))}
	var open []int64
	var moved, transfers float64
	for i := range ops {
		op := &ops[i]
		h.hashes[i] = random.Uint64()
		if op.Value.Read {
			open = append(slices.DeleteFunc(open, func(end int64) bool { return end < op.Call }), op.Return)
			h.firstReadReturn = min(h.firstReadReturn, op.Return)
			h.reads, h.concurrentReads = h.reads+1, max(h.concurrentReads, len(open))
		} else {
			moved, transfers = moved+float64(op.Value.Amount), transfers+1
		}
	}
	h.typicalAmount = max(1, moved/max(1, transfers))
	return h
}

// heuristic first outlines the history without its Indeterminate transfers, and then shares
// those out among the gaps that need them. If that takes long, it starts again from a better outline.
func (r Rules) heuristic(ops []search.Op[Op], guard *search.Guard) search.Heuristic {
	if !r.readsAreWhole(ops) {
		return nil
	}
	h := newHistory(r, ops, guard)
	// An annealing step is far cheaper than one of the search or of an outline.
	const stepsPerSearchStep, stepsPerOutlineStep, maxEffort = 32, 8, 64
	var a *annealer
	effort, allowed := 1, 0 // the steps that the annealer gets for one outline
	return func(steps int) (guess search.Guess) {
		for steps *= stepsPerSearchStep; steps > 0 && guess.Order == nil; {
			if a == nil || a.steps >= allowed {
				o := outliner{history: h, effort: effort}
				last := o.best()
				if last == nil || guard.Err() != nil {
					break
				}
				a, effort, allowed = newAnnealer(h, last), min(2*effort, maxEffort), max(2*allowed, stepsPerOutlineStep*o.steps, period)
			}
			turn := min(steps, allowed-a.steps)
			guess, steps = a.run(turn), steps-turn
		}
		return guess
	}
}

// balancesAt returns what a read saw, or the opening balances for -1.
func (h *history) balancesAt(read int32) Balances {
	if read < 0 {
		return h.Opening
	}
	return h.ops[read].Value.Seen
}

// mayPrecedeReads reports whether a transfer can have gone unseen, because it came before every read
// and the opening balances are free. An outline leaves out such a transfer unless a later gap needs it.
func (h *history) mayPrecedeReads(t *search.Op[Op]) bool {
	return h.Opening == "" && t.Call <= h.firstReadReturn
}

// overdraws reports whether the transfers of a gap have no order in which each is covered.
func (h *history) overdraws(start Balances, transfers []int32) bool {
	var total int64
	for _, i := range transfers {
		total += h.ops[i].Value.Amount
	}
	risky := func(i int32) bool { return start.At(int(h.ops[i].Value.From)) < total }
	return start != "" && !h.AllowNegative && slices.ContainsFunc(transfers, risky) && !h.arrange(State{start, Exact}, transfers, -1)
}

// arrange puts the transfers of a gap into an order that real time and the model allow, and that
// leads to the read, unless that is -1. It may give up on one that is hard to find.
func (h *history) arrange(start State, transfers []int32, read int32) bool {
	const backtracks = 200
	slices.SortFunc(transfers, func(a, b int32) int { return cmp.Or(cmp.Compare(h.ops[a].Call, h.ops[b].Call), cmp.Compare(a, b)) })
	stepsLeft := len(transfers) + backtracks
	var place func(state State, rest []int32) bool
	place = func(state State, rest []int32) bool {
		if len(rest) == 0 {
			if read < 0 {
				return true
			}
			_, allowed := h.step(state, h.ops[read].Value)
			return allowed
		}
		firstReturn := int64(search.Never)
		for k := 0; k < len(rest) && h.ops[rest[k]].Call <= firstReturn && stepsLeft > 0; k++ {
			i := rest[k]
			firstReturn = min(firstReturn, h.ops[i].Return)
			next, allowed := h.step(state, h.ops[i].Value)
			if !allowed {
				continue
			}
			stepsLeft--
			copy(rest[1:], rest[:k])
			if rest[0] = i; place(next, rest[1:]) {
				return true
			}
			copy(rest, rest[1:k+1])
			rest[k] = i
		}
		return false
	}
	return place(start, transfers)
}
