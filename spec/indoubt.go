package spec

import (
	"cmp"
	"slices"
)

// This file holds the rules about branches in doubt: durability, forgetting and termination.

func (c *Checker) enterDoubt(t *txn, b *branch) {
	if setOnce(&b.inDoubt, c.line) {
		b.slot = len(b.node.inDoubt)
		b.node.inDoubt = append(b.node.inDoubt, t)
		c.counts.InDoubt++
	}
	isFirst := setOnce(&b.prepared, c.line)
	forgotten, remembered := t.recordFor(b)
	if remembered == Abort {
		// Under presumed commit the commit record is not forced, so it may have been lost.
		b.applied, b.vanished = 0, 0
	}
	// A participant that is in doubt only after the forget had not finished either.
	// A commit that comes back is a fault of durability instead.
	unfinished := remembered == Abort || isFirst && c.mustConsent(t, b)
	if known := t.knownSince(remembered); unfinished && known != 0 && known < forgotten {
		c.reportForgetting(t, b)
	}
}

func (c *Checker) leaveDoubt(b *branch) {
	if b.inDoubt != 0 {
		b.inDoubt, b.resolved = 0, c.line
		removeAt(&b.node.inDoubt, b.slot).findBranch(b.node).slot = b.slot
		c.counts.InDoubt--
	}
}

// recordFor describes the record of the coordinator that answers for b: when it
// was forgotten, and the outcome that the coordinator does not presume.
func (t *txn) recordFor(b *branch) (forgotten int, remembered Outcome) {
	forgotten, coordinator := t.forgotten, t.flags
	if parent := t.parentOf(b); parent != nil && parent.isSubordinate() {
		forgotten, coordinator = parent.forgot, parent.flags
	}
	return forgotten, coordinator.rememberedOutcome()
}

func (f flags) rememberedOutcome() Outcome {
	if f.has(presumesCommit) {
		return Abort
	}
	return Commit
}

// knownSince returns the first sign of an outcome, or 0.
func (t *txn) knownSince(outcome Outcome) int {
	if outcome == Commit {
		return t.committed
	}
	return cmp.Or(t.aborted, t.toldAbort)
}

// finishedCommit is the line that shows the branch committed, on record or not.
func (b *branch) finishedCommit() int { return cmp.Or(b.applied, b.vanished) }

// keepsCommit reports whether b has committed, and must never be in doubt again.
func (t *txn) keepsCommit(b *branch) bool {
	if b.finishedCommit() == 0 {
		return false
	}
	_, remembered := t.recordFor(b)
	return remembered == Commit || b.prepared == 0
}

func (c *Checker) forget(t *txn, b *branch) {
	if b.isSubordinate() {
		b.forgot = c.line
	} else {
		t.forgotten = c.line
	}
	c.checkForgetting(t)
}

func (c *Checker) checkForgetting(t *txn) {
	for i := range t.branches {
		b := &t.branches[i]
		if b.inDoubt == 0 || b.flags.has(owesCommit|owesAbort) {
			continue
		}
		if forgotten, remembered := t.recordFor(b); b.inDoubt < forgotten && t.knownSince(remembered) != 0 {
			c.reportForgetting(t, b)
		}
	}
}

const forgottenEarly = "the %s of %s is forgotten before %s has finished"

func (c *Checker) reportForgetting(t *txn, b *branch) {
	if c.breaks(Forgetting, t) {
		forgotten, remembered := t.recordFor(b)
		c.report(Forgetting, t, b.node, []int{b.inDoubt, t.knownSince(remembered), forgotten}, forgottenEarly, remembered, t.name, b.node.name)
	}
}

// relist makes the branches in doubt at n those that its restart found.
func (c *Checker) relist(n *node, prepared []Txn) {
	for _, name := range prepared {
		t := c.txns.named(name, c.line)
		b := t.branchAt(n)
		if b.relisted = c.line; b.isBackFromEarlierAttempt() {
			continue
		}
		if b.flags.has(keptCommit) && b.listed == 0 && !b.hasAnswered() {
			c.doubt(Durability, t, n, []int{t.earlierCommit, t.begun},
				"%s finds %s prepared after a restart, although it had committed an earlier attempt and no begin lists it in this one: %s",
				n.name, t.name, nameEachAttempt)
		}
		c.consent(t, b)
		if t.keepsCommit(b) && c.breaks(Durability, t) {
			c.report(Durability, t, n, []int{b.finishedCommit()}, "%s had committed %s, but finds it prepared again after a restart", n.name, t.name)
		}
		c.enterDoubt(t, b)
	}
	// Going backwards, a removal moves only what has already been looked at.
	for _, t := range slices.Backward(n.inDoubt) {
		if b := t.findBranch(n); b.relisted != c.line {
			c.noteMissing(t, b)
		}
	}
}

// noteMissing handles a branch in doubt that a restart did not find.
func (c *Checker) noteMissing(t *txn, b *branch) {
	c.leaveDoubt(b)
	// Dating this from the crash makes another yes count as a new prepare.
	b.resolved = b.node.crashed
	switch {
	case b.flags.has(owesCommit):
		c.doubtAtEnd(t, b, t.earlierCommit, c.line)
	case b.flags.has(owesAbort):
	case t.decided != 0:
		// Even if the node was down at the decision, it may have finished while recovering.
		setOnce(&b.vanished, c.line)
	case t.killed == 0:
		setOnce(&b.lost, c.line)
	}
	b.flags &^= owesCommit | owesAbort
}

func (c *Checker) checkNothingLost(t *txn) {
	for i := range t.branches {
		if b := &t.branches[i]; b.lost != 0 && c.breaks(Durability, t) {
			c.report(Durability, t, b.node, []int{b.prepared, b.lost},
				"%s commits, but %s lost its prepared branch in a restart before the decision", t.name, b.node.name)
		}
	}
}

// hasVanished reports whether b went missing in a restart, and nothing shows that it committed as t did.
func (t *txn) hasVanished(b *branch) bool {
	return cmp.Or(b.vanished, b.lost) != 0 && t.committed != 0 && b.applied == 0
}

func (c *Checker) noteVanished(t *txn) {
	for i := range t.branches {
		if b := &t.branches[i]; t.hasVanished(b) {
			c.doubtAtEnd(t, b, t.committed, cmp.Or(b.vanished, b.lost))
		}
	}
}

func (c *Checker) doubtAtEnd(t *txn, b *branch, committed, missing int) {
	if !c.IgnoreDoubts && len(c.doubtsAtEnd) < MaxPerRule {
		c.doubtsAtEnd = append(c.doubtsAtEnd, c.newViolation(Durability, t, b.node, []int{b.prepared, committed, missing},
			`%s commits, but its branch at %s is gone after a restart, and nothing shows whether it committed or was lost: `+
				`log a "finish" on recovery for each commit in the durable record`, t.name, b.node.name))
	}
}

func (c *Checker) checkTermination() {
	for _, n := range c.nodes.all {
		for _, t := range n.inDoubt {
			if c.breaks(Termination, t) {
				c.report(Termination, t, n, []int{t.findBranch(n).inDoubt}, "%s is still in doubt at %s at the end", t.name, n.name)
			}
		}
	}
	if c.IgnoreDoubts {
		return
	}
	for _, t := range c.txns.live {
		c.noteVanished(t)
	}
	c.doubts = append(c.doubts, c.doubtsAtEnd[:min(len(c.doubtsAtEnd), MaxPerRule-len(c.doubts))]...)
	c.doubtsAtEnd = nil
}
