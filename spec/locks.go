package spec

import "slices"

// lock is one list of requests: the holders, then the waiters in the order in
// which they came. A waiter's edges go to the conflicting requests before it.
type lock struct {
	name                     Lock
	node                     *node
	slot                     int
	first, firstWaiter, last *request
	size                     int
	holders                  [lastMode + 1]int
}

// request is one mode held, or one wait.
type request struct {
	txn        *txn
	lock       *lock
	prev, next *request
	mode       Mode
	waiting    bool
	line       int
	// slot is its place in txn.holds or txn.waits.
	slot int
	// epoch is the latest search for cycles before it was made.
	epoch mark
	marks [2][lastMode]mark
}

// grant is a lock given, by name, so that it can outlast its request.
type grant struct {
	txn  Txn
	lock Lock
	mode Mode
	line int
}

// standing is what one transaction has on one lock: its wait, then by mode what it holds.
type standing [lastMode + 1]*request

const theWait = 0

func (s *standing) note(r *request) {
	if r.waiting {
		s[theWait] = r
	} else {
		s[r.mode] = r
	}
}

// standingOf scans the shorter list: a lock may be hot, or a transaction big.
func (l *lock) standingOf(t *txn) (s standing) {
	if l.size < len(t.holds)+len(t.waits) {
		for r := l.first; r != nil; r = r.next {
			if r.txn == t {
				s.note(r)
			}
		}
		return s
	}
	for _, requests := range [...][]*request{t.holds, t.waits} {
		for _, r := range requests {
			if r.lock == l {
				s.note(r)
			}
		}
	}
	return s
}

// covers reports whether holding m leaves nothing of other to wait for.
func (m Mode) covers(other Mode) bool {
	return m == other || waitsFor[other] != 0 && waitsFor[other]&^waitsFor[m] == 0
}

func (c *Checker) observeLock(e *Event, t *txn, n *node) {
	if len(n.dropped.all) > 0 {
		n.lockUsedAfterCrash(e, c.line)
	}
	switch {
	case e.Kind == EventWait:
		c.wait(t, c.lockAt(n, e.Lock), e.Mode)
	case e.Kind == EventGrant:
		c.grant(t, c.lockAt(n, e.Lock), e.Mode)
	case e.Kind == EventRelease && e.Lock == "":
		c.releaseAll(t.waits, n)
		c.releaseAll(t.holds, n)
	case n.lockNamed[e.Lock] != nil:
		for i, r := range n.lockNamed[e.Lock].standingOf(t) {
			if r != nil && (i == theWait || e.Kind == EventRelease) {
				c.remove(r)
			}
		}
	}
}

func (c *Checker) releaseAll(requests []*request, n *node) {
	for _, r := range slices.Backward(requests) {
		if r.lock.node == n {
			c.remove(r)
		}
	}
}

// wait takes a repeat as a retry, and a wait in another mode as a new place in the queue.
func (c *Checker) wait(t *txn, l *lock, mode Mode) {
	before := l.standingOf(t)[theWait]
	if before != nil && before.mode == mode {
		return
	}
	if before != nil {
		c.unlink(before)
	}
	c.add(request{txn: t, lock: l, mode: mode, waiting: true, line: c.line})
}

func (c *Checker) grant(t *txn, l *lock, mode Mode) {
	own := l.standingOf(t)
	if wait := own[theWait]; wait != nil && mode.covers(wait.mode) {
		c.unlink(wait)
	}
	if own[mode] != nil {
		return
	}
	for held := S; held <= lastMode; held++ {
		others := l.holders[held] > 1 || l.holders[held] == 1 && own[held] == nil
		if others && mode.Conflicts(held) && c.breaks(MutualExclusion, t) {
			holder := l.first
			for holder.txn == t || holder.mode != held {
				holder = holder.next
			}
			c.reportOverlap(t, l.node, grant{t.name, l.name, mode, c.line}, grant{holder.txn.name, l.name, held, holder.line})
		}
	}
	if mode == Insert {
		// The intention is spent at once: the next insert must ask again.
		c.dropIfUnused(l)
		return
	}
	c.add(request{txn: t, lock: l, mode: mode, line: c.line})
}

func (c *Checker) reportOverlap(t *txn, n *node, got, held grant) {
	c.report(MutualExclusion, t, n, []int{held.line, got.line}, "%s gets %s on %s at %s while %s holds %s",
		got.txn, got.mode, got.lock, n.name, held.txn, held.mode)
}

func (c *Checker) lockAt(n *node, name Lock) *lock {
	if l := n.lockNamed[name]; l != nil {
		return l
	}
	if n.lockNamed == nil {
		n.lockNamed = map[Lock]*lock{}
	}
	l := c.locks.get()
	*l = lock{name: name, node: n, slot: len(n.locks)}
	n.locks, n.lockNamed[name] = append(n.locks, l), l
	return l
}

func (c *Checker) add(fresh request) {
	r := c.requests.get()
	*r = fresh
	t, l := r.txn, r.lock
	if r.waiting {
		r.slot, r.prev, r.epoch = len(t.waits), l.last, c.search.epoch
		t.waits = append(t.waits, r)
		if l.firstWaiter == nil {
			l.firstWaiter = r
		}
	} else {
		r.slot, r.next = len(t.holds), l.first
		t.holds = append(t.holds, r)
		l.holders[r.mode]++
	}
	l.join(r.prev, r)
	l.join(r, r.next)
	l.size++
	c.search.suspect(t)
}

// remove is unlink, and lets go of a lock that nobody wants. r.next stays readable.
func (c *Checker) remove(r *request) {
	c.unlink(r)
	c.dropIfUnused(r.lock)
}

func (c *Checker) dropIfUnused(l *lock) {
	if l.size == 0 {
		removeAt(&l.node.locks, l.slot).slot = l.slot
		delete(l.node.lockNamed, l.name)
		c.locks.put(l)
	}
}

func (c *Checker) unlink(r *request) {
	c.search.settle()
	if c.Trace != nil {
		c.Trace(r.describe(c.line))
	}
	t, l := r.txn, r.lock
	if r.waiting {
		t.waitEnds(r, c.line)
		removeAt(&t.waits, r.slot).slot = r.slot
		if l.firstWaiter == r {
			l.firstWaiter = r.next
		}
	} else {
		removeAt(&t.holds, r.slot).slot = r.slot
		l.holders[r.mode]--
	}
	l.join(r.prev, r.next)
	l.size--
	c.requests.put(r)
}

// join makes two requests neighbours. Nil is an end of the list.
func (l *lock) join(before, after *request) {
	if before == nil {
		l.first = after
	} else {
		before.next = after
	}
	if after == nil {
		l.last = before
	} else {
		after.prev = before
	}
}
