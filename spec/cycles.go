package spec

// cycleSearch keeps track of which waits have been on a cycle.
//
// A cycle lasts until an edge goes, so new requests are only noted, and searched
// together just before one does. Each is searched in several ways, with a growing
// budget, and costs about as much as the cheapest of them:
//
//   - find its transaction's strongly connected component, along the edges or
//     against them (components.go);
//   - show that the request's own edges close no cycle;
//   - ask of each transaction with a wait that has seen no cycle yet whether it is on
//     one now. This is cheap where a large component has been marked before.
type cycleSearch struct {
	// pending lists the requests whose edges have not been searched.
	pending []*request
	// epoch numbers the searches, and visits the vertices entered in all of them.
	epoch, visits mark
	deadlocks     int

	// unmarked lists the live transactions with a wait that has seen no cycle,
	// and marked counts those with one that has.
	unmarked []*txn
	marked   int

	// These are scratch space.
	path               []step
	open               []vertex
	bounds             []mark
	queue              []step
	members, undecided []*txn
}

// cycleState is what the search knows about one transaction.
type cycleState struct {
	mark mark
	// cycleEpoch is the latest search that found it on a cycle, within component.
	cycleEpoch, component mark
	// unmarkedWaits counts its open waits that have seen no cycle.
	unmarkedWaits int
	// isUnmarked and isMarked say how cycleSearch counts it, and unmarkedSlot where it is listed.
	isUnmarked, isMarked bool
	unmarkedSlot         int
}

// sawCycle reports whether the waiter has been on a cycle during this wait.
func (r *request) sawCycle() bool { return r.txn.cycleEpoch > r.epoch }

func (t *txn) openWaitSawCycle() bool { return len(t.waits) > t.unmarkedWaits }

// hasEdges reports whether t waits, and has not been aborted.
func (t *txn) hasEdges() bool { return len(t.waits) > 0 && t.killed == 0 }

func (s *cycleSearch) added(r *request) {
	if r.waiting {
		r.epoch = s.epoch
		r.txn.unmarkedWaits++
		s.recount(r.txn)
	}
	s.searchLater(r)
}

func (s *cycleSearch) searchLater(r *request) {
	if r.txn.hasEdges() {
		s.pending = append(s.pending, r)
	}
}

func (s *cycleSearch) removedWait(r *request) {
	if !r.sawCycle() {
		r.txn.unmarkedWaits--
	}
	s.recount(r.txn)
}

// recount updates unmarked and marked after a change to t.
func (s *cycleSearch) recount(t *txn) {
	unmarked, marked := t.killed == 0 && t.unmarkedWaits > 0, t.killed == 0 && t.openWaitSawCycle()
	switch {
	case unmarked && !t.isUnmarked:
		t.unmarkedSlot, s.unmarked = len(s.unmarked), append(s.unmarked, t)
	case !unmarked && t.isUnmarked:
		removeAt(&s.unmarked, t.unmarkedSlot).unmarkedSlot = t.unmarkedSlot
	}
	switch {
	case marked && !t.isMarked:
		s.marked++
	case !marked && t.isMarked:
		s.marked--
	}
	t.isUnmarked, t.isMarked = unmarked, marked
}

// markOnCycle marks the open waits of transactions that are on a cycle. That
// counts as a deadlock if one of them is new to it.
func (s *cycleSearch) markOnCycle(members []*txn, component mark) {
	isNew := false
	for _, t := range members {
		isNew = isNew || !t.openWaitSawCycle()
		t.cycleEpoch, t.component, t.unmarkedWaits = s.epoch, component, 0
		s.recount(t)
	}
	if isNew {
		s.deadlocks++
	}
}

// firstBudget is how many edges a search may follow before the others get their turn.
const firstBudget = 24

// catchUp searches the pending requests.
func (s *cycleSearch) catchUp() {
	if len(s.pending) == 0 {
		return
	}
	s.epoch++
	for _, r := range s.pending {
		for budget := firstBudget; len(s.unmarked) > 0 && !s.findComponent(r.txn, budget); budget *= 2 {
			if s.changesNothing(r, budget) {
				break
			}
			if s.markEveryWait(budget) {
				s.pending = s.pending[:0]
				return
			}
		}
	}
	s.pending = s.pending[:0]
}

// changesNothing reports whether it can show, within the budget, that a request calls for no marks.
func (s *cycleSearch) changesNothing(r *request, budget int) bool {
	if !r.waiting {
		return s.findCycle(r.txn, r.walk(toWaiters, r.mode), toWaiters, &budget) == noCycle
	}
	// A new wait is marked even if its transaction is on an older cycle through another wait.
	mayBeOnOlderCycle := r.txn.isMarked && s.marked > 1
	return !mayBeOnOlderCycle && s.findCycle(r.txn, r.walk(toBlockers, r.mode), toBlockers, &budget) == noCycle
}

// markEveryWait reports whether the budget was enough to decide every unmarked transaction.
func (s *cycleSearch) markEveryWait(budget int) bool {
	if len(s.unmarked) > budget {
		return false
	}
	// Finding a component may mark its members, which changes s.unmarked.
	s.undecided = append(s.undecided[:0], s.unmarked...)
	onCycles, lastVisit := s.undecided[:0], s.visits+mark(4*budget)
	for _, t := range s.undecided {
		if s.isFinished(t) {
			continue
		}
		result := s.findCycleEitherWay(t, budget/len(s.undecided))
		// Those that queue behind each other share the cost of finding their components.
		if result == outOfBudget && (s.visits > lastVisit || !s.findComponent(t, budget)) {
			return false
		}
		if result == cycleFound {
			onCycles = append(onCycles, t)
		}
	}
	s.markOnCycle(onCycles, 0)
	return true
}

// isOnCycle reports whether t is on a cycle now.
func (s *cycleSearch) isOnCycle(t *txn) bool {
	if s.catchUp(); !t.isMarked {
		return false
	}
	s.epoch++
	for budget := firstBudget; ; budget *= 2 {
		if result := s.findCycleEitherWay(t, budget); result != outOfBudget {
			return result == cycleFound
		}
	}
}

type searchResult uint8

const (
	outOfBudget searchResult = iota
	noCycle
	cycleFound
)

func (s *cycleSearch) findCycleEitherWay(t *txn, budget int) searchResult {
	left := budget
	if result := s.findCycle(t, vertex{txn: t}, toBlockers, &left); result != outOfBudget {
		return result
	}
	return s.findCycle(t, vertex{txn: t}, toWaiters, &budget)
}

// findCycle searches breadth first from a vertex of t, and stops at the first
// transaction that has an edge back to t. It asks the lock tables for that edge,
// since the way there along a queue may be long.
func (s *cycleSearch) findCycle(t *txn, start vertex, dir direction, budget *int) searchResult {
	if start.isNowhere() {
		return noCycle
	}
	earlier := s.visits
	s.queue = append(s.queue[:0], step{vertex: start})
	for next := 0; next < len(s.queue); next++ {
		if *budget--; *budget < 0 {
			return outOfBudget
		}
		// A step follows one edge and then queues again, so that none holds up the rest.
		current := s.queue[next]
		to, ok := current.follow(dir)
		if !ok {
			continue
		}
		s.queue = append(s.queue, current)
		if to.isNowhere() || to.txn == t || *to.mark(dir) > earlier || *to.mark(dir) == -s.epoch {
			continue
		}
		s.visits++
		*to.mark(dir) = s.visits
		if to.txn != nil && closesCycle(t, to.txn, dir, budget) {
			return cycleFound
		}
		s.queue = append(s.queue, step{vertex: to})
	}
	if *budget < 0 {
		return outOfBudget
	}
	return noCycle
}

// closesCycle reports whether an edge leads back to t from a transaction that the search has reached.
func closesCycle(t, reached *txn, dir direction, budget *int) bool {
	waiter, blocker := reached, t
	if dir == toWaiters {
		waiter, blocker = t, reached
	}
	// Either transaction's requests name the locks to look at, so take the fewer.
	lists := [...][]*request{waiter.waits, nil}
	if len(blocker.holds)+len(blocker.waits) < len(waiter.waits) {
		lists = [...][]*request{blocker.holds, blocker.waits}
	}
	for _, requests := range lists {
		for _, r := range requests {
			if *budget--; *budget < 0 {
				return false
			}
			if r.lock.hasEdge(waiter, blocker) {
				return true
			}
		}
	}
	return false
}

func (l *lock) hasEdge(waiter, blocker *txn) bool {
	wait := l.requestsOf(waiter)[waitIndex]
	if wait == nil {
		return false
	}
	for _, r := range l.requestsOf(blocker) {
		if r != nil && (!r.waiting || r.line < wait.line) && r.blocks(wait) {
			return true
		}
	}
	return false
}

func (s *cycleSearch) reset() {
	s.pending, s.unmarked, s.marked, s.deadlocks = s.pending[:0], s.unmarked[:0], 0, 0
}
