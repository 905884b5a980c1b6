package spec

// This file holds the stuck-wait rule.

// liveRequests counts the requests of each mode whose transactions may still release them.
type liveRequests struct {
	// certain leaves out the names that have only requested locks since their
	// attempt was over: those may be late requests, which nobody will release.
	possible, certain [lastMode + 1]int
}

// isOverAt reports whether t has its outcome, and n has nothing left to learn about it.
func (t *txn) isOverAt(n *node) bool { return t.resumed == 0 && t.endedAt() != 0 && !t.inDoubtAt(n) }

func (c *Checker) checkStuckWaits() {
	if c.counts.Waiting == 0 {
		return
	}
	for _, n := range c.nodes.all {
		for _, l := range n.locks {
			if l.firstWaiter != nil {
				c.checkQueue(l)
			}
		}
	}
}

func (c *Checker) checkQueue(l *lock) {
	var ahead liveRequests
	liveWaiterAhead := false
	for r := l.first; r != nil; r = r.next {
		t := r.txn
		if t.isOverAt(l.node) {
			continue
		}
		if r.waiting {
			c.checkWait(r, &ahead, liveWaiterAhead)
			liveWaiterAhead = true
		}
		if ahead.possible[r.mode]++; t.resumed == 0 {
			ahead.certain[r.mode]++
		}
	}
}

func (c *Checker) checkWait(wait *request, ahead *liveRequests, liveWaiterAhead bool) {
	t, l := wait.txn, wait.lock
	own := l.requestsOf(t)
	blocked := func(counts *[lastMode + 1]int) bool {
		for mode := S; mode <= lastMode; mode++ {
			if others := counts[mode] > 1 || counts[mode] == 1 && own[mode] == nil; others && wait.mode.Conflicts(mode) {
				return true
			}
		}
		return false
	}
	const stillWaits = "%s still waits for %s on %s at %s at the end, %s"
	switch {
	case blocked(&ahead.certain), t.killed != 0:
	case blocked(&ahead.possible), t.resumed != 0 && t.flags.has(resumedMaybe):
		c.doubt(StuckWait, t, l.node, []int{wait.line}, stillWaits, t.name, wait.mode, l.name, l.node.name,
			"and nothing shows whether a transaction on that lock is over or has started again: "+nameEachAttempt)
	case liveWaiterAhead:
		c.doubt(StuckWait, t, l.node, []int{wait.line}, stillWaits, t.name, wait.mode, l.name, l.node.name,
			"only behind waiters that it does not conflict with, as a strict queue may require: end the log when no request waits")
	case c.breaks(StuckWait, t):
		lines, why := []int{wait.line}, "with nothing in its way"
		if blocker := firstBlocker(wait); blocker != nil {
			lines = append(lines, blocker.line, blocker.txn.endedAt())
			why = "behind " + string(blocker.txn.name) + ", which is over"
		}
		c.report(StuckWait, t, l.node, lines, stillWaits, t.name, wait.mode, l.name, l.node.name, why)
	}
}

// firstBlocker returns the first conflicting request of another transaction that is ahead, or nil.
func firstBlocker(wait *request) *request {
	for r := wait.lock.first; r != wait; r = r.next {
		if r.txn != wait.txn && wait.mode.Conflicts(r.mode) {
			return r
		}
	}
	return nil
}
