package bank

import (
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// The cost of a state is the sum of its residuals, in typical amounts, and of these.
const (
	unsettledCost = 0.3  // for each account with a residual
	useCost       = 0.15 // for each Indeterminate transfer that takes effect
)

// The temperature falls from hottest to coldest over each period of steps.
const hottest, coldest, period = 0.45, 0.2, 1 << 18

// gap is the stretch of an order between two reads.
type gap struct {
	// read ends the gap, and takes effect at point. The last gap has none, which is -1.
	read      int32
	point     int64
	transfers []int32
	// residual is what each account lacks. It is nil if the gap's start or end is not known.
	residual  []int64
	unsettled int32 // the accounts that have a residual
	listed    bool  // in the annealer's list
	// arranged says that transfers is in an order that the model allows.
	arranged bool
	visits   int32
}

// unused is the gap of an Indeterminate transfer that does not take effect.
const unused = -1

// annealer moves transfers from gap to gap until no residual is left. It is simulated annealing
// that only looks at gaps with a residual. Since it may take an Indeterminate transfer from a gap long
// before, which then looks for another, no early choice is final.
type annealer struct {
	*history
	gaps  []gap
	gapOf []int32
	// touching lists, by account, the Indeterminate transfers into it and out of it, in order of call.
	touching    [][2][]int32
	unsettled   []int32
	temperature float64
	steps       int
}

func newAnnealer(h *history, last *outline) *annealer {
	a := &annealer{history: h, gaps: make([]gap, h.reads+1), gapOf: make([]int32, len(h.ops)), touching: make([][2][]int32, h.Accounts)}
	a.gaps[h.reads] = gap{read: -1, point: search.Never}
	for i := range h.ops {
		a.gapOf[i] = unused
	}
	for g, o := h.reads-1, last; g >= 0; g, o = g-1, o.parent {
		a.gaps[g] = gap{read: o.read, point: o.point}
		if before := h.balancesAt(o.parent.read); before != "" {
			a.gaps[g].residual = make([]int64, h.Accounts)
			for account := range h.Accounts {
				a.change(int32(g), int16(account), h.balancesAt(o.read).At(account)-before.At(account))
			}
		}
		for _, i := range o.transfers {
			a.move(i, int32(g))
		}
	}
	for i := range h.ops {
		switch t := &h.ops[i]; {
		case t.Value.Read || a.gapOf[i] != unused:
		case t.Need == search.Required && h.mayPrecedeReads(t):
			a.moveBeforeReads(int32(i))
		case t.Need == search.Required:
			a.move(int32(i), int32(h.reads))
		default:
			a.touching[t.Value.To][0] = append(a.touching[t.Value.To][0], int32(i))
			a.touching[t.Value.From][1] = append(a.touching[t.Value.From][1], int32(i))
		}
	}
	return a
}

// moveBeforeReads puts a transfer into the first gap, with whatever real time then puts there too.
func (a *annealer) moveBeforeReads(i int32) {
	a.move(i, 0)
	call := a.ops[i].Call
	for g := 0; a.gaps[g].point < call; g++ {
		a.gaps[g].point = call
		for _, other := range slices.Clone(a.gaps[g+1].transfers) {
			if a.ops[other].Return < call {
				a.move(other, 0)
			}
		}
	}
}

func (a *annealer) run(steps int) search.Guess {
	for end := a.steps + steps; a.steps < end && !a.guard.Stopped(); a.steps++ {
		a.temperature = hottest - (hottest-coldest)*float64(a.steps%period)/period
		if len(a.unsettled) == 0 {
			if order := a.order(); order != nil {
				return search.Guess{Order: order}
			}
			a.steps += len(a.gaps) / 16
			continue
		}
		k := a.random.IntN(len(a.unsettled))
		g := a.unsettled[k]
		if a.gaps[g].unsettled == 0 {
			a.gaps[g].listed = false
			a.unsettled[k] = a.unsettled[len(a.unsettled)-1]
			a.unsettled = a.unsettled[:len(a.unsettled)-1]
			continue
		}
		a.gaps[g].visits++
		a.tryChange(g)
	}
	hardest := slices.MaxFunc(a.gaps, func(x, y gap) int { return int(x.visits - y.visits) })
	if hardest.visits == 0 || hardest.read < 0 {
		return search.Guess{}
	}
	return search.Guess{Suspects: []int32{hardest.read}}
}

// tryChange tries one change in or near a gap.
func (a *annealer) tryChange(g int32) {
	// The two reads on either side of the gap may move.
	nearRead := g - 2 + a.random.Int32N(4)
	switch a.random.IntN(16) {
	case 0:
		a.shiftPoint(nearRead)
	case 1:
		a.trySwapReads(nearRead)
	case 2, 3:
		a.tryMove(a.memberOf(a.near(g)), g)
	case 4, 5:
		a.tryMove(a.memberOf(g), a.near(g))
	case 6, 7:
		a.tryMove(a.memberOf(g), unused)
	case 8, 9, 10, 11:
		a.tryMove(a.indeterminateFor(g, a.random.IntN(a.Accounts), a.random.IntN(2)), g)
	default:
		a.tryExchange(g)
	}
}

func (a *annealer) tryMove(i, to int32) {
	if a.canMove(i, to) && a.accepts(a.costOfMove(i, to)) {
		a.move(i, to)
	}
}

// tryExchange replaces an Indeterminate transfer by another that shares an account with it.
func (a *annealer) tryExchange(g int32) {
	out := a.memberOf(g)
	if out < 0 || a.ops[out].Need == search.Required {
		return
	}
	in := a.indeterminateFor(g, int(a.ops[out].Value.To), 0)
	if a.random.IntN(2) == 0 {
		in = a.indeterminateFor(g, int(a.ops[out].Value.From), 1)
	}
	if !a.canMove(in, g) || !a.canMove(out, a.gapOf[in]) {
		return
	}
	other := a.gapOf[in]
	cost := a.costOfMove(out, other)
	a.shift(out, g, other)
	cost += a.costOfMove(in, g)
	a.shift(out, other, g)
	if a.accepts(cost) {
		a.move(out, other)
		a.move(in, g)
	}
}

// trySwapReads exchanges the reads that end gap g and the next.
func (a *annealer) trySwapReads(g int32) {
	if g < 0 || int(g)+1 >= a.reads || a.gaps[g].residual == nil {
		return
	}
	first, second := &a.gaps[g], &a.gaps[g+1]
	if a.ops[first.read].Return < second.point || a.ops[second.read].Call > first.point {
		return
	}
	x, y := a.balancesAt(first.read), a.balancesAt(second.read)
	var cost float64
	for account := range a.Accounts {
		d := y.At(account) - x.At(account)
		cost += a.costOfChange(g, int16(account), d) + a.costOfChange(g+1, int16(account), -2*d) + a.costOfChange(g+2, int16(account), d)
	}
	if !a.accepts(cost) {
		return
	}
	for account := range a.Accounts {
		d := y.At(account) - x.At(account)
		a.change(g, int16(account), d)
		a.change(g+1, int16(account), -2*d)
		a.change(g+2, int16(account), d)
	}
	first.read, second.read = second.read, first.read
	first.arranged, second.arranged, a.gaps[g+2].arranged = false, false, false
}

func (a *annealer) accepts(cost float64) bool {
	return cost <= 0 || cost < a.temperature*a.random.ExpFloat64()
}

// near returns a gap that is more likely the closer it is to g. It may not exist.
func (a *annealer) near(g int32) int32 {
	distance := 1 + a.random.Int32N(1+a.random.Int32N(int32(2*a.concurrentReads+1)))
	if a.random.IntN(2) == 0 {
		return g + distance
	}
	return max(0, g-distance)
}

// memberOf returns one of a gap's transfers, or -1.
func (a *annealer) memberOf(g int32) int32 {
	if int(g) >= len(a.gaps) || len(a.gaps[g].transfers) == 0 {
		return -1
	}
	return a.gaps[g].transfers[a.random.IntN(len(a.gaps[g].transfers))]
}

// indeterminateFor returns a transfer into an account (side 0) or out of it (side 1) that was called
// in time for gap g, or -1. Half the time it is one of the latest, since most take effect soon or never.
func (a *annealer) indeterminateFor(g int32, account, side int) int32 {
	const latest = 8
	list := a.touching[account][side]
	list = list[:sort.Search(len(list), func(k int) bool { return a.ops[list[k]].Call > a.gaps[g].point })]
	if len(list) == 0 {
		return -1
	}
	if len(list) > latest && a.random.IntN(2) == 0 {
		list = list[len(list)-latest:]
	}
	return list[a.random.IntN(len(list))]
}

func (a *annealer) canMove(i, to int32) bool {
	switch {
	case i < 0 || int(to) >= len(a.gaps) || a.gapOf[i] == to:
		return false
	case to == unused:
		return a.ops[i].Need != search.Required
	default:
		return a.ops[i].Call <= a.gaps[to].point && (to == 0 || a.ops[i].Return >= a.gaps[to-1].point)
	}
}

// shiftPoint gives the read that ends gap g another time, which changes what can move past it.
func (a *annealer) shiftPoint(g int32) {
	if g < 0 || int(g) >= a.reads {
		return
	}
	read := &a.ops[a.gaps[g].read]
	earliest, latest := read.Call, min(read.Return, a.gaps[g+1].point)
	if g > 0 {
		earliest = max(earliest, a.gaps[g-1].point)
	}
	for _, i := range a.gaps[g].transfers {
		earliest = max(earliest, a.ops[i].Call)
	}
	for _, i := range a.gaps[g+1].transfers {
		latest = min(latest, a.ops[i].Return)
	}
	if span := uint64(latest - earliest); span < math.MaxInt64 {
		a.gaps[g].point = earliest + a.random.Int64N(int64(span)+1)
	}
}

func (a *annealer) costOfMove(i, to int32) (cost float64) {
	t, from := &a.ops[i].Value, a.gapOf[i]
	switch {
	case from == unused:
		cost = useCost
	case to == unused:
		cost = -useCost
	}
	if t.From == t.To {
		return cost
	}
	return cost + a.costOfChange(from, t.From, -t.Amount) + a.costOfChange(from, t.To, t.Amount) +
		a.costOfChange(to, t.From, t.Amount) + a.costOfChange(to, t.To, -t.Amount)
}

func (a *annealer) costOfChange(g int32, account int16, by int64) float64 {
	if g == unused || a.gaps[g].residual == nil || by == 0 {
		return 0
	}
	before := a.gaps[g].residual[account]
	cost := float64(abs(before+by)-abs(before)) / a.typicalAmount
	switch {
	case before == 0:
		cost += unsettledCost
	case before+by == 0:
		cost -= unsettledCost
	}
	return cost
}

func (a *annealer) move(i, to int32) {
	from := a.gapOf[i]
	if from != unused {
		g := &a.gaps[from]
		k := slices.Index(g.transfers, i)
		g.transfers, g.arranged = slices.Delete(g.transfers, k, k+1), false
	}
	if to != unused {
		a.gaps[to].transfers, a.gaps[to].arranged = append(a.gaps[to].transfers, i), false
	}
	a.gapOf[i] = to
	a.shift(i, from, to)
}

// shift updates the residuals for a move.
func (a *annealer) shift(i, from, to int32) {
	t := &a.ops[i].Value
	a.change(from, t.From, -t.Amount)
	a.change(from, t.To, t.Amount)
	a.change(to, t.From, t.Amount)
	a.change(to, t.To, -t.Amount)
}

func (a *annealer) change(id int32, account int16, by int64) {
	if id == unused || a.gaps[id].residual == nil || by == 0 {
		return
	}
	g := &a.gaps[id]
	if g.residual[account] == 0 {
		g.unsettled++
	}
	if g.residual[account] += by; g.residual[account] == 0 {
		g.unsettled--
	}
	if !g.listed {
		g.listed, a.unsettled = true, append(a.unsettled, id)
	}
}

// order returns the whole order, once no gap has a residual. If the transfers of some gaps
// overdraw in every order, it disturbs those gaps and returns nil.
func (a *annealer) order() []int32 {
	state, complete := a.Model().Init, true
	for id := range a.gaps {
		g := &a.gaps[id]
		if g.arranged = g.arranged || a.arrange(state, g.transfers, g.read); !g.arranged {
			a.disturb(int32(id))
			complete = false
		}
		state = State{a.balancesAt(g.read), Exact}
	}
	if !complete {
		return nil
	}
	order := make([]int32, 0, len(a.ops))
	for _, g := range a.gaps {
		if order = append(order, g.transfers...); g.read >= 0 {
			order = append(order, g.read)
		}
	}
	return order
}

// disturb takes a few steps at a temperature that accepts anything.
func (a *annealer) disturb(g int32) {
	const steps = 8
	a.temperature = math.Inf(1)
	a.gaps[g].visits += steps
	for range steps {
		a.tryChange(g)
	}
}
