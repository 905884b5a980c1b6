package merge

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/spec"
)

// A request is one wait or one held lock, and goes by the event that made it.
// These stand in merger.requestEnd for an event that ended it.
const (
	noRequest  eventID = -1
	neverEnded eventID = -2
)

// checkWithTrace checks the current order, and notes how long each request lasts.
func (m *merger) checkWithTrace(ctx context.Context) {
	if m.requestEnd == nil {
		m.requestEnd = make([]eventID, m.size)
	}
	for id := range m.requestEnd {
		m.requestEnd[id] = noRequest
	}
	m.checker.Trace = func(r spec.Request) { m.requestEnd[m.order[r.From-1]] = m.order[r.To-1] }
	m.check(ctx, &m.checker, m.order)
	for r := range m.checker.Requests() {
		m.requestEnd[m.order[r.From-1]] = neverEnded
	}
}

// requestIndex finds the requests that overlap on a lock.
type requestIndex struct {
	*merger
	// rank is merger.position as it was when the requests were traced.
	rank []int32
	// byLock is sorted by node, lock and rank. reach holds, for each of them, the
	// latest end of it and those before it on its lock.
	byLock []eventID
	reach  []int32
	// waitsAndKills caches waitsAndKillsOf.
	waitsAndKills map[nameID][]eventID
}

func (m *merger) newRequestIndex() *requestIndex {
	x := &requestIndex{merger: m, rank: slices.Clone(m.position), waitsAndKills: map[nameID][]eventID{}}
	for _, id := range m.order {
		if m.requestEnd[id] != noRequest {
			x.byLock = append(x.byLock, id)
		}
	}
	slices.SortFunc(x.byLock, func(a, b eventID) int {
		if order := x.compareLocks(a, b); order != 0 {
			return order
		}
		return x.compareRanks(a, b)
	})
	x.reach = make([]int32, len(x.byLock))
	for i, id := range x.byLock {
		if x.reach[i] = x.endRank(id); i > 0 && x.compareLocks(x.byLock[i-1], id) == 0 {
			x.reach[i] = max(x.reach[i], x.reach[i-1])
		}
	}
	return x
}

func (x *requestIndex) compareRanks(a, b eventID) int { return cmp.Compare(x.rank[a], x.rank[b]) }

// waitsAndKillsOf returns the events that start a transaction's edges or end them all, by rank.
func (x *requestIndex) waitsAndKillsOf(txn nameID) []eventID {
	events, cached := x.waitsAndKills[txn]
	if !cached {
		events = x.where(x.eventsOf(txn), func(e *event) bool { return e.kind == spec.EventWait || e.kills() })
		slices.SortFunc(events, x.compareRanks)
		x.waitsAndKills[txn] = events
	}
	return events
}

func (x *requestIndex) compareLocks(a, b eventID) int {
	first, second := x.at(a), x.at(b)
	return cmp.Or(cmp.Compare(first.node, second.node), cmp.Compare(first.detail, second.detail))
}

func (x *requestIndex) endRank(request eventID) int32 {
	if end := x.requestEnd[request]; end != neverEnded {
		return x.rank[end]
	}
	return math.MaxInt32
}

// overlapping yields the other requests on a request's lock that were alive at some time during it, the latest first.
func (x *requestIndex) overlapping(request eventID) iter.Seq[eventID] {
	return func(yield func(eventID) bool) {
		from, to := x.rank[request], x.endRank(request)
		i := sort.Search(len(x.byLock), func(i int) bool {
			return cmp.Or(x.compareLocks(x.byLock[i], request), cmp.Compare(x.rank[x.byLock[i]], to)) >= 0
		})
		for i--; i >= 0 && x.reach[i] > from && x.compareLocks(x.byLock[i], request) == 0; i-- {
			x.work++
			if other := x.byLock[i]; other != request && x.endRank(other) > from && !yield(other) {
				return
			}
		}
	}
}

// blocks reports whether a wait has an edge to a request that overlaps it.
func (x *requestIndex) blocks(blocker, wait eventID) bool {
	b, w := x.at(blocker), x.at(wait)
	return b.txn != w.txn && w.mode.Conflicts(b.mode) && (b.kind == spec.EventGrant || x.rank[blocker] < x.rank[wait])
}

func (x *requestIndex) isWait(id eventID) bool {
	return x.at(id).kind == spec.EventWait && x.requestEnd[id] != noRequest
}
