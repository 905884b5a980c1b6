package spec

// This file finds the strongly connected components of the wait-for graph, by
// Gabow's path-based algorithm. A queue of n waiters has n² edges, so the search
// walks along the queue instead, through vertices that stand for "all the requests
// from here on that conflict with this mode".

// mark numbers a visit to a vertex. The value -epoch marks a vertex whose component is known.
type mark int64

type direction uint8

const (
	toWaiters direction = iota
	toBlockers
)

// vertex is a transaction, or else a walk along a lock's list from one request on.
type vertex struct {
	txn  *txn
	from *request
	mode Mode
}

func (v vertex) isNowhere() bool { return v.txn == nil && v.from == nil }

func (v vertex) mark(dir direction) *mark {
	if v.txn != nil {
		return &v.txn.mark
	}
	return &v.from.marks[dir][v.mode-1]
}

// step is a vertex on the path, and how many of its edges have been followed.
type step struct {
	vertex
	followed int
}

// follow takes the next edge. It may lead to the zero vertex, which is nowhere.
func (s *step) follow(dir direction) (to vertex, ok bool) {
	i := s.followed
	s.followed++
	switch t := s.txn; {
	case t == nil && i == 0:
		if dir.hasEdge(s.mode, s.from.mode) && s.from.txn.killed == 0 {
			to.txn = s.from.txn
		}
		return to, true
	case t == nil:
		return s.from.walk(dir, s.mode), i == 1
	case i < len(t.waits):
		return t.waits[i].walk(dir, t.waits[i].mode), true
	case dir == toWaiters && i < len(t.waits)+len(t.holds):
		held := t.holds[i-len(t.waits)]
		return held.walk(dir, held.mode), true
	default:
		return to, false
	}
}

// walk returns the vertex for the requests beyond r that conflict with mode. It
// skips the whole queue if no waiter in it does.
func (r *request) walk(dir direction, mode Mode) vertex {
	l := r.lock
	switch {
	case dir == toBlockers && r.waiting && !l.hasConflictingWaiter(dir, mode):
		return vertex{from: l.firstWaiter.prev, mode: mode}
	case dir == toBlockers:
		return vertex{from: r.prev, mode: mode}
	case l.firstWaiter == nil || !l.hasConflictingWaiter(dir, mode):
		return vertex{}
	case r.waiting:
		return vertex{from: r.next, mode: mode}
	default:
		return vertex{from: l.firstWaiter, mode: mode}
	}
}

func (l *lock) hasConflictingWaiter(dir direction, mode Mode) bool {
	for other := S; other <= lastMode; other++ {
		if l.waiters[other] > 0 && dir.hasEdge(mode, other) {
			return true
		}
	}
	return false
}

// hasEdge reports whether a search in this direction goes from a request in one mode to one in another.
func (dir direction) hasEdge(from, to Mode) bool {
	if dir == toWaiters {
		return to.Conflicts(from)
	}
	return from.Conflicts(to)
}

// findComponents finds the component of each of the transactions.
func (s *cycleSearch) findComponents(txns []*txn) {
	s.catchUp()
	s.epoch++
	for _, t := range txns {
		for budget := firstBudget; t.hasEdges() && !s.findComponent(t, budget); {
			budget *= 2
		}
	}
}

// findComponent tries both directions, and reports whether the budget was enough for either.
func (s *cycleSearch) findComponent(t *txn, budget int) bool {
	for _, dir := range [...]direction{toWaiters, toBlockers} {
		if !s.isFinished(t) {
			s.explore(t, dir, budget)
		}
	}
	return s.isFinished(t)
}

func (s *cycleSearch) isFinished(t *txn) bool { return t.mark == -s.epoch }

// foundOnCycle reports whether the latest findComponents found t on a cycle.
func (s *cycleSearch) foundOnCycle(t *txn) bool { return t.cycleEpoch == s.epoch && t.hasEdges() }

// explore gives up when the budget is spent, but the components that it has
// finished stay known, and later searches skip them.
func (s *cycleSearch) explore(root *txn, dir direction, budget int) {
	earlier := s.visits
	s.path, s.open, s.bounds = s.path[:0], s.open[:0], s.bounds[:0]
	s.enter(vertex{txn: root}, dir)
	for ; budget > 0 && len(s.path) > 0; budget-- {
		to, ok := s.path[len(s.path)-1].follow(dir)
		if !ok {
			s.leave(dir)
			continue
		}
		if to.isNowhere() {
			continue
		}
		if seen := *to.mark(dir); seen > earlier {
			for s.bounds[len(s.bounds)-1] > seen {
				pop(&s.bounds)
			}
		} else if seen != -s.epoch {
			s.enter(to, dir)
		}
	}
}

func (s *cycleSearch) enter(v vertex, dir direction) {
	s.visits++
	*v.mark(dir) = s.visits
	s.path, s.open, s.bounds = append(s.path, step{vertex: v}), append(s.open, v), append(s.bounds, s.visits)
}

func (s *cycleSearch) leave(dir direction) {
	root := pop(&s.path).vertex
	if *root.mark(dir) != s.bounds[len(s.bounds)-1] {
		return
	}
	component := pop(&s.bounds)
	s.members = s.members[:0]
	for done := false; !done; {
		v := pop(&s.open)
		*v.mark(dir) = -s.epoch
		if v.txn != nil {
			s.members = append(s.members, v.txn)
		}
		done = v == root
	}
	// A lone transaction that upgrades its lock reaches itself, but waits for nobody.
	if len(s.members) > 1 {
		s.markOnCycle(s.members, component)
	}
}
