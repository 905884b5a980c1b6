package spec

// cycleSearch keeps track of which transactions have been on a cycle.
//
// Three things keep it near-linear. A cycle lasts until an edge goes, so new
// edges are only noted, and searched together just before one does. A queue of
// n waiters has n² edges, so the search walks along the queue instead, through
// vertices that stand for "all from here on that conflict with this mode". And
// a transaction's component can be found along the edges or against them, so it
// tries both with a doubling budget and pays only for the cheaper.
//
// Components are found as in Gabow's path-based algorithm.
type cycleSearch struct {
	suspects  []*txn
	epoch     mark
	visits    mark
	deadlocks int

	path   []step
	open   []vertex
	bounds []mark
}

// mark numbers a visit to a vertex. Minus the epoch, it says that the vertex's
// component is known.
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
		wants, has := s.mode, s.from.mode
		if dir == toWaiters {
			wants, has = has, wants
		}
		if wants.Conflicts(has) && s.from.txn.killed == 0 {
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

// walk returns the vertex for the requests beyond r that conflict with mode.
func (r *request) walk(dir direction, mode Mode) vertex {
	switch {
	case dir == toBlockers:
		return vertex{from: r.prev, mode: mode}
	case r.waiting:
		return vertex{from: r.next, mode: mode}
	default:
		return vertex{from: r.lock.firstWaiter, mode: mode}
	}
}

// suspect notes that a cycle may run through t.
func (s *cycleSearch) suspect(t *txn) {
	if len(t.waits) > 0 && t.killed == 0 {
		s.suspects = append(s.suspects, t)
	}
}

// settle finds the component of each suspect.
func (s *cycleSearch) settle() {
	if len(s.suspects) == 0 {
		return
	}
	s.epoch++
	for _, t := range s.suspects {
		for dir, budget := toWaiters, 16; t.mark != -s.epoch; dir, budget = 1-dir, budget+budget/2 {
			s.explore(t, dir, budget)
		}
	}
	s.suspects = s.suspects[:0]
}

// onCycle reports whether the latest settle found t on one.
func (s *cycleSearch) onCycle(t *txn) bool {
	return t.cycleEpoch == s.epoch && s.epoch != 0 && len(t.waits) > 0 && t.killed == 0
}

// explore gives up when the budget is spent, but the components that it has
// finished stay known, and later searches pass them by.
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
		if to.txn == nil && to.from == nil {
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
	start, txns := len(s.open), 0
	for done := false; !done; {
		start--
		v := s.open[start]
		*v.mark(dir) = -s.epoch
		if v.txn != nil {
			txns++
		}
		done = v == root
	}
	// A lone transaction that upgrades its lock reaches itself, but waits for nobody.
	if txns > 1 {
		s.found(s.open[start:], component)
	}
	s.open = s.open[:start]
}

func (s *cycleSearch) found(members []vertex, component mark) {
	isNew := false
	for _, v := range members {
		if t := v.txn; t != nil {
			isNew = isNew || !t.openWaitSawCycle()
			t.cycleEpoch, t.component = s.epoch, component
		}
	}
	if isNew {
		s.deadlocks++
	}
}

func (s *cycleSearch) reset() { s.suspects, s.deadlocks = s.suspects[:0], 0 }
