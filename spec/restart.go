package spec

import "slices"

// This file holds what a crash and a recover do to a node's locks.

// crash drops the node's waits and unprepared locks.
func (c *Checker) crash(n *node) {
	if !n.down {
		// What it logged while it was up is no restart's.
		n.recentCommits = n.recentCommits[:0]
	}
	n.down, n.crashed, n.recentOverlaps = true, c.line, nil
	c.dropUnprepared(n)
}

func (c *Checker) recover(n *node, prepared []Txn) {
	if c.confirmRecentCommits(n); !n.down {
		c.doubtRecentOverlaps(n, prepared)
		c.crash(n)
	}
	n.down = false
	if prepared != nil {
		c.relist(n, prepared)
	}
	// This corrects what crash assumed: a finish may have been durable but not yet logged.
	c.dropUnprepared(n)
	c.confirmOverlaps(n)
	if prepared != nil {
		c.restorePreparedLocks(n)
		n.dropped = n.dropped.emptied()
		c.noteRequestsWhileDown(n)
	}
}

// noteRequestsWhileDown looks for new attempts among the requests since the crash. Until
// the recover's list, they might have been the locks of a branch that had come back.
func (c *Checker) noteRequestsWhileDown(n *node) {
	for _, l := range n.locks {
		for r := l.first; r != nil; r = r.next {
			if r.line > max(n.crashed, r.txn.endedAt()) {
				c.noteRequest(r.txn, n, l.name, r.mode)
			}
		}
	}
}

// confirmOverlaps reports the grants before a recover that conflict with locks which the restart kept.
func (c *Checker) confirmOverlaps(n *node) {
	for _, o := range n.unconfirmed {
		if c.txns.named(o.held.txn, c.line).inDoubtAt(n) {
			c.reportOverlap(c.txns.named(o.got.txn, c.line), n, o)
		}
	}
	n.unconfirmed = nil
}

// doubtRecentOverlaps handles a recover with no crash before it. The grants just
// before it may be the restart's own, made after the holders were gone. A holder that
// the recover lists was never gone.
func (c *Checker) doubtRecentOverlaps(n *node, prepared []Txn) {
	for _, o := range n.recentOverlaps {
		if slices.Contains(prepared, o.held.txn) {
			continue
		}
		t := c.txns.named(o.got.txn, c.line)
		c.withdraw(t, o.got.line)
		c.doubt(MutualExclusion, t, n, []int{o.held.line, o.got.line},
			`%s, unless the restart came before that grant: log "crash" or "recover" before any new grant`, o.describe(n))
	}
}

// dropUnprepared drops the requests from before the crash, except the locks of branches in doubt.
func (c *Checker) dropUnprepared(n *node) {
	for _, l := range slices.Backward(n.locks) {
		for r := l.first; r != nil; r = r.next {
			if r.line > n.crashed || !r.waiting && r.txn.inDoubtAt(n) {
				continue
			}
			if !r.waiting {
				n.dropped.all = append(n.dropped.all, droppedLock{grant: r.grant()})
				c.noteLost(r)
			}
			c.remove(r)
		}
	}
}

// restorePreparedLocks gives back the locks of branches whose prepare was durable but never logged.
func (c *Checker) restorePreparedLocks(n *node) {
	for _, dropped := range n.dropped.all {
		t := c.txns.named(dropped.txn, c.line)
		if !t.inDoubtAt(n) {
			continue
		}
		if rival := dropped.rival; rival.line != 0 {
			c.reportOverlap(c.txns.named(rival.txn, c.line), n, overlap{rival, dropped.grant})
		}
		if dropped.released {
			continue
		}
		if l := c.lockAt(n, dropped.lock); l.requestsOf(t)[dropped.mode] == nil {
			c.unguarded.retake(t, n, dropped.grant)
			c.add(request{txn: t, lock: l, mode: dropped.mode, line: dropped.line})
		}
	}
}

// droppedLocks are those that crashes have taken from a node, until a recover
// says whether their branches had been prepared after all. A node in two roles
// may log a recover for each, of which only the second has a list.
type droppedLocks struct {
	all []droppedLock
	// index finds places in all[:indexed] by a grant that has only a txn, a txn
	// and a lock, or a lock and a mode. Few nodes touch a lock before their
	// recover, so it is made only then.
	index   map[grant][]int
	indexed int
}

type droppedLock struct {
	grant
	// rival is the first grant to another that should have waited for it.
	rival    grant
	released bool
}

func (d *droppedLocks) emptied() droppedLocks { return droppedLocks{all: d.all[:0]} }

// lockUsedAfterCrash takes a lock event on a node that has dropped locks.
func (n *node) lockUsedAfterCrash(e *Event, line int) {
	if n.down {
		n.dropped.observe(e, line)
	} else {
		// A node that has recovered and works again will list no more branches.
		n.dropped = n.dropped.emptied()
	}
}

// observe notes what a lock event would mean if the locks were still held.
func (d *droppedLocks) observe(e *Event, line int) {
	d.updateIndex()
	switch e.Kind {
	case EventRelease:
		key := grant{txn: e.Txn, lock: e.Lock}
		for _, i := range d.index[key] {
			d.all[i].released = true
		}
		delete(d.index, key)
	case EventGrant:
		for held := S; held <= lastMode; held++ {
			if key := (grant{lock: e.Lock, mode: held}); e.Mode.Conflicts(held) && d.index[key] != nil {
				d.index[key] = d.setRival(d.index[key], grant{e.Txn, e.Lock, e.Mode, line})
			}
		}
	}
}

// setRival gives the locks at some places a rival, and returns those left without.
func (d *droppedLocks) setRival(places []int, rival grant) []int {
	own := places[:0]
	for _, i := range places {
		switch dropped := &d.all[i]; {
		case dropped.released:
		case dropped.txn == rival.txn:
			own = append(own, i)
		default:
			dropped.rival = rival
		}
	}
	return own
}

func (d *droppedLocks) updateIndex() {
	if d.index == nil {
		d.index = map[grant][]int{}
	}
	for ; d.indexed < len(d.all); d.indexed++ {
		g := d.all[d.indexed].grant
		for _, key := range [...]grant{{txn: g.txn}, {txn: g.txn, lock: g.lock}, {lock: g.lock, mode: g.mode}} {
			d.index[key] = append(d.index[key], d.indexed)
		}
	}
}
