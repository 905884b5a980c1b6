package bank

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// A read that needs many Indeterminate transfers on both sides is held in place by them: every small
// move of it costs too much. Yet whether they can explain it may depend on just where it is.

// relocateOutlier takes such a read to a random place nearby, whatever that costs. It reports whether there is one.
func (a *annealer) relocateOutlier() bool {
	g := a.outlier()
	if g < 0 {
		return false
	}
	for near := g - nearGaps; near <= g+nearGaps; near++ {
		a.shiftPoint(near)
	}
	if a.random.IntN(2) == 0 {
		g = a.passNextRead(g)
	} else {
		g = a.passPreviousRead(g)
	}
	a.shiftPoint(g - 1)
	a.shiftPoint(g + 1)
	a.forcePoint(g)
	return true
}

// outlier returns the gap that ends with the read that has the most Indeterminate transfers on both sides, or -1.
// It looks only near the gaps with a residual.
func (a *annealer) outlier() int32 {
	outlier, most := int32(-1), 1
	for _, unsettled := range a.unsettled {
		for g := max(1, unsettled-1); g <= unsettled && int(g)+1 < a.reads; g++ {
			if count := min(len(a.members(g, search.Indeterminate)), len(a.members(g+1, search.Indeterminate))); count > most {
				outlier, most = g, count
			}
		}
	}
	return outlier
}

func (a *annealer) members(g int32, need search.Need) []int32 {
	return slices.DeleteFunc(slices.Clone(a.gaps[g].transfers), func(i int32) bool { return a.ops[i].Need != need })
}

// passNextRead moves the read that ends gap g to just after the next one, if real time allows.
// It takes its Indeterminate transfers along, and returns the gap that it then ends.
func (a *annealer) passNextRead(g int32) int32 {
	if int(g)+2 >= a.reads || a.ops[a.gaps[g].read].Return < a.gaps[g+1].point {
		return g
	}
	a.gaps[g].point = a.gaps[g+1].point
	a.swapReads(g)
	a.moveAll(a.members(g+1, search.Required), g)
	a.moveAll(a.members(g+1, search.Indeterminate), g+2)
	a.moveAll(a.members(g, search.Indeterminate), g+1)
	return g + 1
}

// passPreviousRead is passNextRead in the other direction.
func (a *annealer) passPreviousRead(g int32) int32 {
	if g < 2 || a.ops[a.gaps[g].read].Call > a.gaps[g-1].point {
		return g
	}
	a.gaps[g].point = a.gaps[g-1].point
	a.swapReads(g - 1)
	a.moveAll(a.members(g, search.Required), g+1)
	a.moveAll(a.members(g, search.Indeterminate), g-1)
	a.moveAll(a.members(g+1, search.Indeterminate), g)
	return g - 1
}

// moveAll leaves unused the Indeterminate transfers that are called too late for the gap.
func (a *annealer) moveAll(transfers []int32, to int32) {
	for _, i := range transfers {
		if a.ops[i].Call <= a.gaps[to].point {
			a.move(i, to)
		} else {
			a.move(i, unused)
		}
	}
}

// forcePoint gives the read that ends gap g any time between its neighbours, and moves the transfers that it passes.
func (a *annealer) forcePoint(g int32) {
	read := &a.ops[a.gaps[g].read]
	earliest, latest := max(read.Call, a.gaps[g-1].point), min(read.Return, a.gaps[g+1].point)
	span := uint64(latest - earliest)
	if span >= math.MaxInt64 {
		return
	}
	point := earliest + a.random.Int64N(int64(span)+1)
	a.gaps[g].point = point
	for _, i := range slices.Concat(a.gaps[g].transfers, a.gaps[g+1].transfers) {
		if a.gapOf[i] == g && a.ops[i].Call > point {
			a.move(i, g+1)
		} else if a.gapOf[i] == g+1 && a.ops[i].Return < point {
			a.move(i, g)
		}
	}
}
