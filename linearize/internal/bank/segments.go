package bank

import (
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/linearize/internal/assign"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// segments cuts time at a chain of reads. In any order of the history that has those reads in
// that order, the transfers that take effect in a segment add up to the difference between its two reads.
// If no two of the reads overlap, that is every order, so the choice of a chain can't make a proof wrong.
type segments struct {
	*history
	// Segment s ends at chain[s]. The first and the last are open: they lack a read, and so need nothing.
	chain []int32
	// differences is what each segment needs from the transfers that could also be in another.
	differences [][]int64
	movable     []movable
}

// movable is a transfer that can be in any segment from first to last. One that never takes effect counts as in the last open one.
type movable struct {
	*Op
	first, last int
}

func (h *history) cutAt(chain []int32) segments {
	x, end := segments{history: h, chain: chain}, len(chain)
	for s := range end + 1 {
		x.differences = append(x.differences, make([]int64, h.Accounts))
		for account := 0; !x.isOpen(s) && account < h.Accounts; account++ {
			x.differences[s][account] = h.balancesAt(chain[s]).At(account) - h.balancesAt(chain[s-1]).At(account)
		}
	}
	// A read takes effect after the calls of those before it, and before the returns of those after it.
	earliest, latest := make([]int64, end), make([]int64, end)
	for s, call := 0, int64(math.MinInt64); s < end; s++ {
		call = max(call, h.ops[chain[s]].Call)
		earliest[s] = call
	}
	for s, ret := end-1, int64(search.Never); s >= 0; s-- {
		ret = min(ret, h.ops[chain[s]].Return)
		latest[s] = ret
	}
	for i := range h.ops {
		t := &h.ops[i]
		if !t.Value.movesMoney() {
			continue
		}
		first := sort.Search(end, func(s int) bool { return latest[s] >= t.Call })
		last := sort.Search(end, func(s int) bool { return earliest[s] > t.Return })
		if first < last {
			x.movable = append(x.movable, movable{&t.Value, first, last})
		} else {
			x.differences[first][t.Value.From] += t.Value.Amount
			x.differences[first][t.Value.To] -= t.Value.Amount
		}
	}
	return x
}

func (x *segments) isOpen(segment int) bool { return segment == 0 || segment == len(x.chain) }

// problem leaves out the two open segments, so its segment s lies between chain[s] and chain[s+1].
func (x *segments) problem() assign.Problem {
	end := len(x.chain)
	p := assign.Problem{Needs: x.differences[1:end]}
	for _, t := range x.movable {
		if first, last := max(t.first, 1), min(t.last, end-1); first <= last {
			p.Transfers = append(p.Transfers, t.toAssign(first-1, last-1, x.isOpen(t.first) || x.isOpen(t.last)))
		}
	}
	return p
}

func (op *Op) toAssign(first, last int, optional bool) assign.Transfer {
	return assign.Transfer{From: int(op.From), To: int(op.To), Amount: op.Amount, First: first, Last: last, Optional: optional}
}

// chainOf takes each of the reads in turn, unless it overlaps one that has been taken.
func (h *history) chainOf(reads []int32) (chain []int32) {
	for _, i := range reads {
		place := sort.Search(len(chain), func(s int) bool { return h.ops[chain[s]].Return >= h.ops[i].Call })
		if place == len(chain) || h.ops[chain[place]].Call > h.ops[i].Return {
			chain = slices.Insert(chain, place, i)
		}
	}
	return chain
}

// quietReads returns the reads that overlap no Required transfer. It is certain which of those such a read follows.
func (h *history) quietReads() (reads []int32) {
	var candidates []int32             // called since the latest Required transfer was
	lastReturn := int64(math.MinInt64) // of the Required transfers called so far
	for i := range h.ops {
		switch op := &h.ops[i]; {
		case op.Value.Read && op.Call > lastReturn:
			candidates = append(candidates, int32(i))
		case !op.Value.Read && op.Need == search.Required:
			overlaps := func(read int32) bool { return h.ops[read].Return >= op.Call }
			reads = append(reads, slices.DeleteFunc(candidates, overlaps)...)
			candidates, lastReturn = candidates[:0], max(lastReturn, op.Return)
		}
	}
	return append(reads, candidates...)
}
