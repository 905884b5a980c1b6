package lock

import "slices"

// search is a breadth-first walk along the edges of the wait-for graph.
type search struct {
	*Table
	start    *transaction
	budget   int
	frontier []*transaction
	cameFrom map[*transaction]*transaction
	// The n waiters of one queue have n² edges among them. These two remember
	// for which modes its holders and each waiter have been looked at.
	sweptHolders map[*queue]modes
	sweptWaiters map[*waiter]modes
}

// searchForward looks at no more than about budget requests. A search that
// passes the table's Limits gives start alone as its cycle.
func (t *Table) searchForward(start *transaction, budget int) (cycle []*transaction, finished bool) {
	s := search{
		Table: t, start: start, budget: budget, frontier: []*transaction{start},
		cameFrom:     map[*transaction]*transaction{},
		sweptHolders: map[*queue]modes{},
		sweptWaiters: map[*waiter]modes{},
	}
	for i, locks := 0, 0; i < len(s.frontier); i++ {
		txn := s.frontier[i]
		locks += txn.holds.len()
		if t.options.Limits.passed(i, locks-start.holds.len()) {
			return []*transaction{start}, true
		}
		if w := t.visibleWait(txn); w != nil {
			s.followHolders(w)
			s.followWaitersAhead(w)
		}
		if s.budget < 0 {
			return nil, false
		}
		if s.cameFrom[start] != nil {
			return s.cycle(), true
		}
	}
	return nil, true
}

func (l Limits) passed(transactions, locks int) bool {
	return l.Transactions > 0 && transactions > l.Transactions || l.Locks > 0 && locks > l.Locks
}

func (s *search) followHolders(w *waiter) {
	if s.sweptHolders[w.queue].has(w.mode) {
		return
	}
	// The search skips the lock that start holds itself, but must still find it from
	// another waiter.
	if w.txn != s.start {
		s.sweptHolders[w.queue] |= only(w.mode)
	}
	if s.budget -= w.queue.holders.len(); s.budget >= 0 {
		for _, holder := range w.blockingHolders() {
			s.reach(s.txns[holder], w.txn)
		}
	}
}

func (s *search) followWaitersAhead(w *waiter) {
	from := len(s.frontier)
	for ahead := w.prev; ahead != nil && s.budget >= 0 && !s.sweptWaiters[ahead].has(w.mode); ahead = ahead.prev {
		s.budget--
		s.sweptWaiters[ahead] |= only(w.mode)
		if w.mode.Conflicts(ahead.mode) {
			s.reach(ahead.txn, w.txn)
		}
	}
	slices.Reverse(s.frontier[from:])
}

func (s *search) reach(txn, from *transaction) {
	if s.cameFrom[txn] == nil {
		s.cameFrom[txn] = from
		s.frontier = append(s.frontier, txn)
	}
}

func (s *search) cycle() []*transaction {
	var cycle []*transaction
	for txn := s.cameFrom[s.start]; txn != s.start; txn = s.cameFrom[txn] {
		cycle = append(cycle, txn)
	}
	cycle = append(cycle, s.start)
	slices.Reverse(cycle)
	return cycle
}

// nothingLeadsBack reports whether budget was enough to visit all who wait for
// start, however indirectly, and start was not among them. Map order can't
// change that answer.
func nothingLeadsBack(start *transaction, budget int) bool {
	seen := map[*transaction]bool{}
	pending := append(make([]*transaction, 0, 8), start)
	sweep := func(first *waiter, blocker *transaction, blocking modes) {
		budget--
		for w := first; w != nil && budget >= 0; w = w.next {
			budget--
			if w.txn != blocker && !seen[w.txn] && blocking.block(w.mode) {
				seen[w.txn] = true
				pending = append(pending, w.txn)
			}
		}
	}
	for len(pending) > 0 {
		txn := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if txn.holds.len() > budget {
			return false
		}
		for _, q := range txn.holds.all {
			sweep(q.first, txn, q.holders.get(txn.name))
		}
		sweep(txn.wait.next, txn, only(txn.wait.mode))
		if budget < 0 || seen[start] {
			return false
		}
	}
	return true
}
