package merge

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// before reports whether every allowed order has a before b.
func (m *merger) before(a, b eventID) bool {
	first, second := m.at(a), m.at(b)
	if first.log == second.log {
		return a < b
	}
	return addTime(first.latest, m.skew) < second.earliest
}

// frontier holds the rest of each log that has events left, by the earliest time of the next.
type frontier [][]eventID

func (m *merger) frontierOf(logs [][]eventID) (heads frontier) {
	for _, log := range logs {
		heads = m.insert(heads, log)
	}
	return heads
}

func (m *merger) insert(heads frontier, rest []eventID) frontier {
	if len(rest) == 0 {
		return heads
	}
	at, _ := slices.BinarySearchFunc(heads, rest, func(a, b []eventID) int {
		return cmp.Or(cmp.Compare(m.at(a[0]).earliest, m.at(b[0]).earliest), cmp.Compare(a[0], b[0]))
	})
	return slices.Insert(heads, at, rest)
}

func (m *merger) advance(heads frontier, taken int) frontier {
	rest := heads[taken][1:]
	return m.insert(slices.Delete(heads, taken, taken+1), rest)
}

// choices yields the places of the logs whose event may come next. An end comes
// only when nothing else can.
func (m *merger) choices(heads frontier) iter.Seq[int] {
	return func(yield func(int) bool) {
		deadline, onlyEnds := int64(math.MaxInt64), true
		for i, log := range heads {
			e := m.at(log[0])
			if e.earliest > deadline {
				break
			}
			deadline = min(deadline, addTime(e.latest, m.skew))
			if e.kind != spec.EventEnd {
				if onlyEnds = false; !yield(i) {
					return
				}
			}
		}
		if onlyEnds {
			yield(0)
		}
	}
}

// ordering is one allowed order, and the constraints that changes to it must keep.
type ordering struct {
	order []eventID
	// position is each event's place in order, from 1, or 0 until it has one.
	position []int32
	// constraints is a stack. Those on one late event are chained, from latestConstraint.
	constraints      []constraint
	latestConstraint []int32
	// work counts the steps of searches and moves, for their budgets.
	work int

	// These are scratch space for postpone.
	firstMoved []eventID
	moved      []eventID
}

// constraint puts one event before another. Links count from 1, and 0 ends the chain.
type constraint struct {
	early, late eventID
	previous    int32
	weak        bool
}

func (o *ordering) addConstraint(early, late eventID) {
	o.constraints = append(o.constraints, constraint{early, late, o.latestConstraint[late], false})
	o.latestConstraint[late] = int32(len(o.constraints))
}

// dropConstraints keeps the first count. The order satisfies what is left.
func (o *ordering) dropConstraints(count int) {
	for _, c := range slices.Backward(o.constraints[count:]) {
		o.latestConstraint[c.late] = c.previous
	}
	o.constraints = o.constraints[:count]
}

// anyPredecessor reports whether an event that is constrained to come before late matches.
func (o *ordering) anyPredecessor(late eventID, match func(eventID) bool) bool {
	for link := o.latestConstraint[late]; link != 0; link = o.constraints[link-1].previous {
		if match(o.constraints[link-1].early) {
			return true
		}
	}
	return false
}

// hold says how firmly the events that have no place yet keep one back.
type hold uint8

const (
	ready hold = iota
	weaklyBlocked
	blocked
)

func (o *ordering) holdOn(late eventID) hold {
	hold := ready
	for link := o.latestConstraint[late]; link != 0; link = o.constraints[link-1].previous {
		switch c := o.constraints[link-1]; {
		case o.position[c.early] != 0:
		case c.weak:
			hold = weaklyBlocked
		default:
			return blocked
		}
	}
	return hold
}

// schedule picks the allowed order that follows the times, except that an event
// waits for its predecessors as long as it can.
func (m *merger) schedule(ctx context.Context) {
	for heads := m.frontierOf(m.logs); len(heads) > 0 && (len(m.order)%eventsPerPoll != 0 || ctx.Err() == nil); {
		next, least := -1, blocked+1
		for i := range m.choices(heads) {
			hold := m.holdOn(heads[i][0])
			if hold < least || hold == least && m.ahead != nil && m.timeOf(heads[i][0]) < m.timeOf(heads[next][0]) {
				next, least = i, hold
			}
			// Uncorrected times rise along the frontier.
			if least == ready && m.ahead == nil {
				break
			}
		}
		m.order = append(m.order, heads[next][0])
		m.position[heads[next][0]] = int32(len(m.order))
		heads = m.advance(heads, next)
	}
}

// require puts early before late, and keeps it so. It reports false, and changes
// nothing, if the logs or the constraints so far forbid that.
func (m *merger) require(early, late eventID) bool {
	switch {
	case m.before(early, late):
		return true
	case early == late, m.before(late, early):
		return false
	case m.position[early] > m.position[late] && !m.postpone(late, early):
		return false
	}
	m.addConstraint(early, late)
	return true
}

// postpone moves an event, and all that must follow it, to just after a later one.
// It is the step that keeps a topological order when an edge is added.
func (m *merger) postpone(id, after eventID) bool {
	region := m.order[m.position[id]-1 : m.position[after]]
	m.moved = m.moved[:0]
	defer func() {
		for _, moved := range m.moved {
			m.firstMoved[m.at(moved).log] = math.MaxInt32
		}
	}()
	isMoved := func(other eventID) bool { return other >= m.firstMoved[m.at(other).log] }
	deadline := int64(math.MaxInt64)
	for _, next := range region {
		m.work++
		e := m.at(next)
		if next == id || isMoved(next) || e.earliest > deadline || m.anyPredecessor(next, func(early eventID) bool {
			return isMoved(early) && m.position[early] < m.position[next]
		}) {
			m.moved = append(m.moved, next)
			m.firstMoved[e.log] = min(m.firstMoved[e.log], next)
			deadline = min(deadline, addTime(e.latest, m.skew))
		}
		// An end already comes as late as it can, so nothing moves across one.
		if isMoved(after) || e.kind == spec.EventEnd {
			return false
		}
	}
	first := m.position[id]
	copy(region[len(slices.DeleteFunc(region, isMoved)):], m.moved)
	for i, next := range region {
		m.position[next] = first + int32(i)
	}
	return true
}

// tryOrders calls visit with every allowed order of some logs, until it returns
// false or the budget of events is spent. It reports whether it tried them all.
func (m *merger) tryOrders(ctx context.Context, logs [][]eventID, budget int, visit func(order []eventID) bool) bool {
	size := 0
	for _, log := range logs {
		size += len(log)
	}
	var try func(heads frontier, order []eventID) bool
	try = func(heads frontier, order []eventID) bool {
		if len(heads) == 0 {
			budget -= size
			m.work += size
			return budget >= 0 && ctx.Err() == nil && visit(order)
		}
		for i := range m.choices(heads) {
			if !try(m.advance(slices.Clone(heads), i), append(order, heads[i][0])) {
				return false
			}
		}
		return true
	}
	return size <= maxTrialSize && size <= budget && try(m.frontierOf(logs), make([]eventID, 0, size))
}

// skewNeeded returns the least skew that allows an order.
func (m *merger) skewNeeded(order []eventID) (skew int64) {
	// Bounds never fall along a log, so the event that sets highest is of another log if it matters.
	highest := int64(math.MinInt64)
	for _, id := range order {
		e := m.at(id)
		if highest > e.latest {
			skew = max(skew, int64(min(uint64(highest-e.latest), math.MaxInt64)))
		}
		highest = max(highest, e.earliest)
	}
	return skew
}
