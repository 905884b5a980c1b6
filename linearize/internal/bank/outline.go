package bank

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// An outline orders the reads, and puts each Required transfer into the gap between two of
// them. A read shows the whole state, so each gap stands alone: its transfers must add up to the
// difference between its two reads. What they miss by is the gap's residual, which Indeterminate
// transfers will have to make up. A beam search finds the outline with the least residuals.

// outline is a partial one, up to and including a read.
type outline struct {
	parent    *outline
	read      int32
	transfers []int32 // of the gap before the read
	// point is the earliest time at which the read can take effect.
	point int64
	// waiting has the operations called by then and not yet placed; next is the first one called later.
	waiting []int32
	next    int32
	score   int64
	hash    uint64 // of the set of placed operations
}

// An outline's score is the sum of these. Counting transfers favours the outline that has
// passed over no read, since that one has got least far for its number of reads.
const (
	transferScore        = 2
	unsettledScore       = 6 // for each account with a residual
	typicalResidualScore = 3 // for each typical amount of the residuals
	// scoreMargin is how far behind the best an outline may be and stay in the beam.
	scoreMargin = 40
)

type choiceStatus uint8

const (
	undecided choiceStatus = iota
	included
	excluded
)

// outliner is the beam search.
type outliner struct {
	*history
	// effort multiplies the width of the beam, the steps for each gap, and how far it backs up.
	effort int
	steps  int

	// These describe the level that is being built.
	beam          []*outline
	width         int
	allowResidual bool

	// These describe the gap that is being filled.
	from      *outline
	goal      int32
	accounts  []account
	forced    []int32
	choices   []int32
	status    []choiceStatus
	trail     []int // the choices that are included
	stepsLeft int
	visible   []int32
}

// best returns the last step of the best outline, or nil if the guard stops it.
func (o *outliner) best() *outline {
	const narrow, wide, backUp = 6, 24, 6
	// Gaps are first tried without residuals, which is far cheaper. At a dead end, the last few are tried again with them.
	lookBack := backUp*o.effort + o.concurrentReads
	levels, residualsUntil := make([][]*outline, 1, o.reads+1), 0
	levels[0] = []*outline{{read: -1, point: math.MinInt64}}
	for len(levels) <= o.reads {
		if o.guard.Err() != nil {
			return nil
		}
		level := len(levels)
		o.beam, o.width, o.allowResidual = nil, narrow*o.effort, level <= residualsUntil
		if o.allowResidual {
			o.width = wide * o.effort
		}
		for _, from := range levels[level-1] {
			o.expand(from)
		}
		if len(o.beam) == 0 {
			levels, residualsUntil = levels[:max(level-lookBack, residualsUntil+1)], level
			continue
		}
		for _, child := range o.beam {
			o.listWaiting(child)
		}
		levels = append(levels, o.beam)
		if old := level - lookBack - 1; old >= 0 {
			for _, ancestor := range levels[old] {
				ancestor.waiting = nil
			}
			levels[old] = nil
		}
	}
	return levels[o.reads][0]
}

// expand offers the beam each way to go on from an outline to one more read.
func (o *outliner) expand(from *outline) {
	// The next read takes effect before any read returns, so nothing called later matters.
	deadline, firstReturn := int64(search.Never), int64(search.Never)
	o.visible = o.visible[:0]
	see := func(i int32) {
		o.visible, firstReturn = append(o.visible, i), min(firstReturn, o.ops[i].Return)
		if o.ops[i].Value.Read {
			deadline = min(deadline, o.ops[i].Return)
		}
	}
	for _, i := range from.waiting {
		see(i)
	}
	for i := from.next; int(i) < len(o.ops) && o.ops[i].Call <= deadline; i++ {
		if o.ops[i].Need == search.Required {
			see(i)
		}
	}
	o.from = from
	balances := o.balancesAt(from.read)
	var goals []goal
	for _, i := range o.visible {
		read := &o.ops[i]
		if !read.Value.Read {
			continue
		}
		if read.Value.Seen == balances && read.Call <= firstReturn {
			goals = append(goals[:0], goal{read: i}) // placing it at once loses nothing
			break
		}
		goals = append(goals, goal{i, distance(balances, read.Value.Seen)})
	}
	slices.SortFunc(goals, nearestFirst)
	for _, g := range goals {
		o.fillGap(balances, g.read)
	}
}

func (o *outliner) fillGap(balances Balances, goal int32) {
	const stepsForGap = 200
	read := &o.ops[goal]
	o.goal, o.stepsLeft = goal, stepsForGap*o.effort
	o.accounts, o.forced, o.choices, o.status = o.accounts[:0], o.forced[:0], o.choices[:0], o.status[:0]
	for i := range balances.Len() {
		o.accounts = append(o.accounts, account{lacks: read.Value.Seen.At(i) - balances.At(i)})
	}
	if balances == "" {
		o.branch(read.Call, search.Never) // free opening balances lead to any first read
		return
	}
	for _, i := range o.visible {
		switch t := &o.ops[i]; {
		case t.Value.Read:
		case t.Return < read.Call && !o.mayPrecedeReads(t):
			o.forced = append(o.forced, i)
			o.apply(&t.Value, 1)
		default:
			o.choices, o.status = append(o.choices, i), append(o.status, undecided)
			o.offer(&t.Value, 1)
		}
	}
	o.branch(max(o.from.point, read.Call), search.Never)
}

func (o *outliner) apply(t *Op, times int64) {
	o.accounts[t.From].lacks += times * t.Amount
	o.accounts[t.To].lacks -= times * t.Amount
}

func (o *outliner) offer(t *Op, times int64) {
	if t.From != t.To {
		o.accounts[t.From].out += times * t.Amount
		o.accounts[t.To].in += times * t.Amount
	}
}

// branch decides the remaining choices. The read takes effect at point or later, and no later
// than horizon, when the first excluded transfer returns.
func (o *outliner) branch(point, horizon int64) {
	o.steps++
	picked, residualScore := o.pickAccount()
	score := o.from.score + residualScore + transferScore*int64(len(o.forced)+len(o.trail))
	if o.guard.Stopped() || residualScore > 0 && !o.allowResidual || score > o.worstUsefulScore() {
		return
	}
	if picked < 0 {
		o.admit(point, score, residualScore == 0)
		return
	}
	// A level that allows residuals must not end empty.
	if o.stepsLeft--; o.stepsLeft < 0 && (len(o.beam) > 0 || !o.allowResidual) {
		return
	}
	choice := o.pickChoice(picked)
	t := &o.ops[o.choices[choice]]
	if t.Call <= horizon {
		before := len(o.trail)
		for c, i := range o.choices {
			if other := &o.ops[i]; o.status[c] == undecided && (c == choice || other.Return < t.Call && !o.mayPrecedeReads(other)) {
				o.status[c], o.trail = included, append(o.trail, c)
				o.offer(&other.Value, -1)
				o.apply(&other.Value, 1)
			}
		}
		o.branch(max(point, t.Call), horizon)
		for _, c := range o.trail[before:] {
			o.status[c] = undecided
			o.offer(&o.ops[o.choices[c]].Value, 1)
			o.apply(&o.ops[o.choices[c]].Value, -1)
		}
		o.trail = o.trail[:before]
	}
	o.status[choice] = excluded
	o.offer(&t.Value, -1)
	if !o.mayPrecedeReads(t) {
		horizon = min(horizon, t.Return)
	}
	o.branch(point, horizon)
	o.offer(&t.Value, 1)
	o.status[choice] = undecided
}

// pickAccount returns the unsettled account that has the fewest choices to spare, or -1 if no choice
// helps any. It also scores the residuals that remain whatever is chosen.
func (o *outliner) pickAccount() (picked int, residualScore int64) {
	picked = -1
	least := int64(math.MaxInt64)
	for i, a := range o.accounts {
		if a.lacks == 0 {
			continue
		}
		available := a.in
		if a.lacks < 0 {
			available = a.out
		}
		room := available - abs(a.lacks)
		if room < 0 {
			residualScore += unsettledScore + int64(min(typicalResidualScore*float64(-room)/o.typicalAmount, 1<<20))
		}
		if available > 0 && room < least {
			picked, least = i, room
		}
	}
	return picked, residualScore
}

// pickChoice returns the undecided transfer that goes the right way for an account and settles
// the most. Of equal ones, it takes the first to return.
func (o *outliner) pickChoice(account int) int {
	best, bestChange := -1, int64(0)
	for c, i := range o.choices {
		t := &o.ops[i].Value
		end := t.From
		if o.accounts[account].lacks > 0 {
			end = t.To
		}
		if o.status[c] != undecided || int(end) != account || t.From == t.To {
			continue
		}
		change := changeOfDistance(o.accounts[t.From], o.accounts[t.To], t.Amount)
		if best < 0 || change < bestChange || change == bestChange && o.ops[i].Return < o.ops[o.choices[best]].Return {
			best, bestChange = c, change
		}
	}
	return best
}

func (o *outliner) worstUsefulScore() int64 {
	switch len(o.beam) {
	case 0:
		return math.MaxInt64
	case o.width:
		return o.beam[o.width-1].score - 1
	default:
		return o.beam[0].score + scoreMargin
	}
}

// admit puts the gap as it stands into the beam, which is sorted by score.
func (o *outliner) admit(point, score int64, exact bool) {
	child := &outline{parent: o.from, read: o.goal, point: point, score: score, hash: o.from.hash ^ o.hashes[o.goal]}
	child.transfers = append(make([]int32, 0, len(o.forced)+len(o.trail)), o.forced...)
	for _, c := range o.trail {
		child.transfers = append(child.transfers, o.choices[c])
	}
	for _, i := range child.transfers {
		child.hash ^= o.hashes[i]
	}
	if exact && o.overdraws(o.balancesAt(o.from.read), child.transfers) {
		// It stays in the beam, since an Indeterminate transfer may have covered it.
		child.score += 2 * unsettledScore
	}
	same := slices.IndexFunc(o.beam, func(other *outline) bool {
		return other.hash == child.hash && o.balancesAt(other.read) == o.balancesAt(child.read)
	})
	if same >= 0 {
		if o.beam[same].score <= child.score {
			return
		}
		o.beam = slices.Delete(o.beam, same, same+1)
	}
	place, _ := slices.BinarySearchFunc(o.beam, child.score+1, func(other *outline, score int64) int { return cmp.Compare(other.score, score) })
	o.beam = slices.Insert(o.beam, place, child)
	o.beam = o.beam[:min(len(o.beam), o.width)]
}

func (o *outliner) listWaiting(child *outline) {
	keep := func(i int32) {
		if i != child.read && o.ops[i].Need == search.Required && o.ops[i].Return >= child.point && !slices.Contains(child.transfers, i) {
			child.waiting = append(child.waiting, i)
		}
	}
	for _, i := range child.parent.waiting {
		keep(i)
	}
	for child.next = child.parent.next; int(child.next) < len(o.ops) && o.ops[child.next].Call <= child.point; child.next++ {
		keep(child.next)
	}
}

func distance(a, b Balances) (sum int64) {
	for account := range min(a.Len(), b.Len()) {
		sum += abs(a.At(account) - b.At(account))
	}
	return sum
}
