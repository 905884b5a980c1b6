package bank

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Relaxation tries to prove that a history has no order even if each transfer could be split into
// fractions. That finds the cases in which no one group of accounts has a Shortfall, but several
// compete for the same Indeterminate transfers.
//
// A chain of reads, each called after the one before returned, cuts time into segments. The transfers
// in a segment must add up to the difference between its two reads, which is a linear program. The relaxation
// minimizes the squares of the residuals. If they can't reach zero, they are prices on each account in each segment
// at which the differences are worth more than all the transfers can be (Farkas's lemma). That is checked exactly.
type Relaxation struct {
	*history
	chain []int32
	// Segment s ends at chain[s]. The first and the last are open, and have no residuals.
	residuals [][]float64
	// differences is what each segment needs from the transfers that could also be in another.
	differences [][]int64
	movable     []movable
}

// movable is a transfer that can be in any segment from first to last.
type movable struct {
	*Op
	first, last int
	shares      []share
}

type share struct {
	segment  int
	fraction float64
}

// NewRelaxation returns nil if there is nothing to prove.
func (r Rules) NewRelaxation(ops []search.Op[Op], guard *search.Guard) *Relaxation {
	if !r.readsAreWhole(ops) {
		return nil
	}
	x := &Relaxation{history: newHistory(r, ops, guard)}
	last := (&outliner{history: x.history, effort: 1}).best()
	if last == nil {
		return nil
	}
	if x.chain = x.chooseChain(newAnnealer(x.history, last).gaps); len(x.chain) < 2 {
		return nil
	}
	end := len(x.chain)
	for s := range end + 1 {
		x.differences, x.residuals = append(x.differences, make([]int64, r.Accounts)), append(x.residuals, make([]float64, r.Accounts))
		for account := 0; s > 0 && s < end && account < r.Accounts; account++ {
			x.differences[s][account] = x.balancesAt(x.chain[s]).At(account) - x.balancesAt(x.chain[s-1]).At(account)
		}
	}
	for i := range ops {
		t := &ops[i]
		if t.Value.Read || t.Value.From == t.Value.To || t.Value.Amount == 0 {
			continue
		}
		first := sort.Search(end, func(s int) bool { return ops[x.chain[s]].Return >= t.Call })
		last := sort.Search(end, func(s int) bool { return ops[x.chain[s]].Call > t.Return })
		if first < last {
			x.movable = append(x.movable, movable{&t.Value, first, last, []share{{last, 1}}})
			x.take(&t.Value, last, 1)
		} else {
			x.differences[first][t.Value.From] += t.Value.Amount
			x.differences[first][t.Value.To] -= t.Value.Amount
		}
	}
	for s := 1; s < end; s++ {
		for account, difference := range x.differences[s] {
			x.residuals[s][account] += float64(difference)
		}
	}
	return x
}

// chooseChain picks reads near the gaps of an outline that have residuals. Of two that overlap, it prefers
// the one that lies further off the way between its neighbours, and else the shorter. Any chain is sound.
func (x *Relaxation) chooseChain(gaps []gap) (chain []int32) {
	reach := 2 * x.concurrentReads
	var candidates []int
	for g := range gaps {
		for near := max(0, g-reach); gaps[g].unsettled > 0 && near < min(g+reach, x.reads); near++ {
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
	duration := func(g int) int64 { return x.ops[gaps[g].read].Return - x.ops[gaps[g].read].Call }
	slices.SortStableFunc(candidates, func(a, b int) int {
		return cmp.Or(cmp.Compare(detour(b), detour(a)), cmp.Compare(duration(a), duration(b)))
	})
	for _, g := range candidates {
		read := &x.ops[gaps[g].read]
		place := sort.Search(len(chain), func(s int) bool { return x.ops[chain[s]].Return >= read.Call })
		if place == len(chain) || x.ops[chain[place]].Call > read.Return {
			chain = slices.Insert(chain, place, gaps[g].read)
		}
	}
	return chain
}

func (x *Relaxation) isOpen(segment int) bool { return segment == 0 || segment == len(x.chain) }

// take counts a fraction of a transfer towards a segment.
func (x *Relaxation) take(t *Op, segment int, fraction float64) {
	if !x.isOpen(segment) {
		x.residuals[segment][t.From] += fraction * float64(t.Amount)
		x.residuals[segment][t.To] -= fraction * float64(t.Amount)
	}
}

// price is what moving one unit the way of t is worth in a segment.
func (x *Relaxation) price(t *Op, segment int) float64 {
	return x.residuals[segment][t.To] - x.residuals[segment][t.From]
}

// Refute goes on for about the given number of steps. If it then has a proof, it returns
// the place in ops of the read that lies furthest out of reach.
func (x *Relaxation) Refute(steps int) (culprit int32, proved bool) {
	const pricesPerStep = 256
	for left := steps * pricesPerStep; left > 0 && x.guard.Err() == nil; {
		var worth float64 // of the transfers, each where its price is highest
		for k := range x.movable {
			t := &x.movable[k]
			x.guard.Stopped()
			worth += x.improve(t)
			left -= t.last - t.first + 16
		}
		left -= len(x.chain) * x.Accounts
		if x.worthOfDifferences() > worth && x.certify() {
			return x.furthestRead(), true
		}
	}
	return 0, false
}

// improve moves shares of t to the segment where its price is highest, and returns its worth there.
func (x *Relaxation) improve(t *movable) (worth float64) {
	// Going past the minimum along each line speeds up the descent (successive over-relaxation).
	const overshoot = 1.5
	best, highest := t.first, math.Inf(-1)
	for segment := t.first; segment <= t.last; segment++ {
		if price := x.price(t.Op, segment); price > highest {
			best, highest = segment, price
		}
	}
	var moved float64
	for k := range t.shares {
		s := &t.shares[k]
		curvature := 4.0 // two accounts in each of two segments
		if x.isOpen(best) || x.isOpen(s.segment) {
			curvature = 2
		}
		if gain := x.price(t.Op, best) - x.price(t.Op, s.segment); gain > 0 {
			fraction := min(s.fraction, overshoot*gain/curvature/float64(t.Amount))
			x.take(t.Op, s.segment, -fraction)
			x.take(t.Op, best, fraction)
			s.fraction, moved = s.fraction-fraction, moved+fraction
		}
	}
	t.shares = slices.DeleteFunc(t.shares, func(s share) bool { return s.fraction == 0 })
	if k := slices.IndexFunc(t.shares, func(s share) bool { return s.segment == best }); k >= 0 {
		t.shares[k].fraction += moved
	} else if moved > 0 {
		t.shares = append(t.shares, share{best, moved})
	}
	return highest * float64(t.Amount)
}

func (x *Relaxation) worthOfDifferences() (worth float64) {
	for s, differences := range x.differences {
		for account, difference := range differences {
			worth += x.residuals[s][account] * float64(difference)
		}
	}
	return worth
}

// certify rounds the residuals to whole prices, and checks the proof without rounding errors. In any
// order, the differences are worth what the transfers are worth in the segments where they take effect.
func (x *Relaxation) certify() bool {
	const highestPrice = 1 << 30
	var largest float64
	for _, residuals := range x.residuals {
		largest = max(largest, slices.Max(residuals), -slices.Min(residuals))
	}
	if largest == 0 {
		return false
	}
	var excess, term big.Int
	add := func(price, amount int64) { excess.Add(&excess, term.Mul(big.NewInt(price), big.NewInt(amount))) }
	prices := make([][]int64, len(x.residuals))
	for s := range prices {
		prices[s] = make([]int64, x.Accounts)
		for account := 0; account < x.Accounts && !x.isOpen(s); account++ {
			prices[s][account] = int64(x.residuals[s][account] / largest * highestPrice)
			add(prices[s][account], x.differences[s][account])
		}
	}
	for _, t := range x.movable {
		highest := int64(math.MinInt64)
		for _, price := range prices[t.first : t.last+1] {
			highest = max(highest, price[t.To]-price[t.From])
		}
		add(highest, -t.Amount)
	}
	return excess.Sign() > 0
}

// furthestRead returns the read of the chain with the most opposite differences on its two sides.
func (x *Relaxation) furthestRead() int32 {
	furthest, most := 0, math.Inf(-1)
	for s := range x.chain {
		var turn float64
		for account := range x.Accounts {
			turn += (x.residuals[s][account] - x.residuals[s+1][account]) * float64(x.differences[s][account]-x.differences[s+1][account])
		}
		if turn > most {
			furthest, most = s, turn
		}
	}
	return x.chain[furthest]
}
