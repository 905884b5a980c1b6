package bank

import (
	"math"
	"math/big"
	"slices"
)

// relaxation tries to prove that the segments can't get what they need even if each transfer could be split
// into fractions, which is a linear program. It minimizes the squares of the residuals. If they can't reach
// zero, they are prices on each account in each segment at which the differences are worth more than all the
// transfers can be (Farkas's lemma). That is checked exactly.
type relaxation struct {
	segments
	// residuals is what each account lacks in each segment. It stays zero in the open ones.
	residuals [][]float64
	transfers []splitTransfer
}

// splitTransfer has shares that add up to 1.
type splitTransfer struct {
	movable
	shares []share
}

type share struct {
	segment  int
	fraction float64
}

func newRelaxation(cut segments) *relaxation {
	x := &relaxation{segments: cut}
	for s, differences := range x.differences {
		x.residuals = append(x.residuals, make([]float64, x.Accounts))
		for account := 0; !x.isOpen(s) && account < x.Accounts; account++ {
			x.residuals[s][account] = float64(differences[account])
		}
	}
	for _, t := range x.movable {
		x.transfers = append(x.transfers, splitTransfer{t, []share{{t.last, 1}}})
		x.take(t.Op, t.last, 1)
	}
	return x
}

// take counts a fraction of a transfer towards a segment.
func (x *relaxation) take(t *Op, segment int, fraction float64) {
	if !x.isOpen(segment) {
		x.residuals[segment][t.From] += fraction * float64(t.Amount)
		x.residuals[segment][t.To] -= fraction * float64(t.Amount)
	}
}

// price is what moving one unit the way of t is worth in a segment.
func (x *relaxation) price(t *Op, segment int) float64 {
	return x.residuals[segment][t.To] - x.residuals[segment][t.From]
}

// refute goes on for about the given number of steps. If it then has a proof, it returns
// the place in ops of the read that lies furthest out of reach.
func (x *relaxation) refute(steps int) (culprit int32, proved bool) {
	const pricesPerStep = 256
	for left := steps * pricesPerStep; left > 0 && x.guard.Err() == nil; {
		var worth float64 // of the transfers, each where its price is highest
		for k := range x.transfers {
			t := &x.transfers[k]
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
func (x *relaxation) improve(t *splitTransfer) (worth float64) {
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

func (x *relaxation) worthOfDifferences() (worth float64) {
	for s, differences := range x.differences {
		for account, difference := range differences {
			worth += x.residuals[s][account] * float64(difference)
		}
	}
	return worth
}

// certify rounds the residuals to whole prices, and checks the proof without rounding errors. In any
// order, the differences are worth what the transfers are worth in the segments where they take effect.
func (x *relaxation) certify() bool {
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
func (x *relaxation) furthestRead() int32 {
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
