package spec

import (
	"fmt"
	"slices"
)

// This file holds the lock tables that the history implies, and the mutual-exclusion rule.

// lock is one list of requests: the holders, then the waiters in the order in
// which they came. A waiter's edges go to the conflicting requests before it.
type lock struct {
	name Lock
	node *node
	// slot is its place in node.locks.
	slot                     int
	first, firstWaiter, last *request
	size                     int
	// holders and waiters count the requests in each mode.
	holders, waiters [lastMode + 1]int32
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

func (r *request) grant() grant { return grant{r.txn.name, r.lock.name, r.mode, r.line} }

// requestSet is what one transaction has on one lock: its wait, then by mode what it holds.
type requestSet [lastMode + 1]*request

const waitIndex = 0

func (r *request) indexInSet() int {
	if r.waiting {
		return waitIndex
	}
	return int(r.mode)
}

// fewRequests is the most that are quicker to scan than to index.
const fewRequests = 16

func (l *lock) requestsOf(t *txn) (set requestSet) {
	if t.requestIndex != nil {
		if indexed := t.requestIndex[l]; indexed != nil {
			set = *indexed
		}
		return set
	}
	for _, requests := range [...][]*request{t.holds, t.waits} {
		for _, r := range requests {
			if r.lock == l {
				set[r.indexInSet()] = r
			}
		}
	}
	return set
}

func (t *txn) addToIndex(r *request) {
	if t.requestIndex == nil {
		if len(t.holds)+len(t.waits) > fewRequests {
			t.requestIndex = map[*lock]*requestSet{}
			for _, r := range slices.Concat(t.holds, t.waits) {
				t.addToIndex(r)
			}
		}
		return
	}
	set := t.requestIndex[r.lock]
	if set == nil {
		set = new(requestSet)
		t.requestIndex[r.lock] = set
	}
	set[r.indexInSet()] = r
}

func (t *txn) removeFromIndex(r *request) {
	if t.requestIndex == nil {
		return
	}
	set := t.requestIndex[r.lock]
	if set[r.indexInSet()] = nil; *set == (requestSet{}) {
		delete(t.requestIndex, r.lock)
	}
}

// covers reports whether holding m leaves nothing of other to wait for.
func (m Mode) covers(other Mode) bool {
	return m == other || waitsFor[other] != 0 && waitsFor[other]&^waitsFor[m] == 0
}

func (c *Checker) observeLock(e *Event, t *txn, n *node) {
	if len(n.dropped.all) > 0 {
		n.lockUsedAfterCrash(e, c.line)
	}
	switch e.Kind {
	case EventWait:
		c.noteRequest(t, n, e.Lock, e.Mode)
		c.wait(t, c.lockAt(n, e.Lock), e.Mode)
	case EventGrant:
		c.noteRequest(t, n, e.Lock, e.Mode)
		c.grant(t, c.lockAt(n, e.Lock), e.Mode)
	case EventCancel:
		if l := n.lockNamed[e.Lock]; l != nil && l.requestsOf(t)[waitIndex] != nil {
			c.remove(l.requestsOf(t)[waitIndex])
		}
	case EventRelease:
		c.noteRelease(t, n)
		if e.Lock == "" {
			c.releaseAll(t, n)
		} else if l := n.lockNamed[e.Lock]; l != nil {
			c.releaseLock(t, l)
		}
	}
}

// releaseAll scans the shorter list: the node's locks, or the transaction's requests.
func (c *Checker) releaseAll(t *txn, n *node) {
	if t.requestIndex != nil && len(n.locks) < len(t.requestIndex) {
		for _, l := range slices.Backward(n.locks) {
			c.releaseLock(t, l)
		}
		return
	}
	for _, requests := range [...][]*request{t.waits, t.holds} {
		for _, r := range slices.Backward(requests) {
			if r.lock.node == n {
				c.noteReleased(r)
				c.remove(r)
			}
		}
	}
}

func (c *Checker) releaseLock(t *txn, l *lock) {
	for _, r := range l.requestsOf(t) {
		if r != nil {
			c.noteReleased(r)
			c.remove(r)
		}
	}
}

// wait takes a repeat as a retry, and a wait in another mode as a new place in the queue.
func (c *Checker) wait(t *txn, l *lock, mode Mode) {
	before := l.requestsOf(t)[waitIndex]
	if before != nil && before.mode == mode {
		return
	}
	if before != nil {
		c.unlink(before)
	}
	c.add(request{txn: t, lock: l, mode: mode, waiting: true, line: c.line})
}

func (c *Checker) grant(t *txn, l *lock, mode Mode) {
	own, got := l.requestsOf(t), grant{t.name, l.name, mode, c.line}
	if wait := own[waitIndex]; wait != nil && mode.covers(wait.mode) {
		c.unlink(wait)
	}
	if own[mode] != nil {
		return
	}
	for held := S; held <= lastMode; held++ {
		others := l.holders[held] > 1 || l.holders[held] == 1 && own[held] == nil
		if others && mode.Conflicts(held) {
			c.checkOverlap(t, l, got, held)
		}
	}
	c.unguarded.noteGrant(t, l.node, got)
	if mode == Insert {
		// The intention is spent at once: the next insert must ask again.
		c.dropIfUnused(l)
		return
	}
	c.add(request{txn: t, lock: l, mode: mode, line: c.line})
}

// overlap is a grant that conflicts with a lock that is held.
type overlap struct{ got, held grant }

func (o overlap) describe(n *node) string {
	return fmt.Sprintf("%s gets %s on %s at %s while %s holds %s", o.got.txn, o.got.mode, o.got.lock, n.name, o.held.txn, o.held.mode)
}

// checkOverlap handles a grant that conflicts with other transactions' locks in one mode.
func (c *Checker) checkOverlap(t *txn, l *lock, got grant, held Mode) {
	n := l.node
	for holder := l.first; holder != l.firstWaiter; holder = holder.next {
		if holder.txn == t || holder.mode != held {
			continue
		}
		o := overlap{got, holder.grant()}
		if n.down && holder.line < n.crashed {
			// Only the recover will say whether the restart kept this lock.
			n.unconfirmed = append(n.unconfirmed, o)
			continue
		}
		if c.reportOverlap(t, n, o) && !n.down {
			n.recentOverlaps = append(n.recentOverlaps, o)
		}
		return
	}
}

func (c *Checker) reportOverlap(t *txn, n *node, o overlap) (listed bool) {
	if listed = c.breaks(MutualExclusion, t); listed {
		c.report(MutualExclusion, t, n, []int{o.held.line, o.got.line}, "%s", o.describe(n))
	}
	return listed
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
		r.slot, r.prev = len(t.waits), l.last
		t.waits = append(t.waits, r)
		if l.firstWaiter == nil {
			l.firstWaiter = r
		}
		l.waiters[r.mode]++
		c.counts.Waiting++
	} else {
		r.slot, r.next = len(t.holds), l.first
		t.holds = append(t.holds, r)
		l.holders[r.mode]++
	}
	t.addToIndex(r)
	l.join(r.prev, r)
	l.join(r, r.next)
	l.size++
	c.search.added(r)
}

// remove unlinks a request, and frees its lock if nobody else wants it. r.next stays readable.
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
	c.search.catchUp()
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
		l.waiters[r.mode]--
		c.counts.Waiting--
		c.search.removedWait(r)
	} else {
		removeAt(&t.holds, r.slot).slot = r.slot
		l.holders[r.mode]--
	}
	t.removeFromIndex(r)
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
