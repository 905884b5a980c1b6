package spec

// This file holds the validity rule: who takes part, and who has consented.

func (c *Checker) begin(t *txn, n *node, e *Event) {
	if c.beginsNewAttempt(t, n, e.Participants) {
		c.startAttempt(t, t.mayRepeatBegin(n, e.Participants, &c.nodes))
	}
	own := t.branchAt(n)
	own.begun = c.line
	own.flags &^= owesForget
	if e.Presume == Commit {
		own.flags |= presumesCommit
	}
	if own.parent == nil {
		t.flags = t.flags&^presumesCommit | own.flags&presumesCommit
	}
	// An empty list shows no more than a missing begin of who had to consent.
	if len(e.Participants) > 0 && setOnce(&t.begun, c.line) && t.committed != 0 {
		c.unbegun--
	}
	for _, name := range e.Participants {
		c.enlist(t, n, t.branchAt(c.nodes.named(name)))
	}
	c.checkSubordinate(t, t.findBranch(n))
	if t.committed != 0 {
		c.checkEveryConsent(t)
	}
}

// enlist makes b a participant. The first coordinator to list it answers for it.
func (c *Checker) enlist(t *txn, coordinator *node, b *branch) {
	if b.node == coordinator {
		b.flags |= listedItself
	}
	if !setOnce(&b.listed, c.line) {
		return
	}
	if b.parent = nil; b.node != coordinator && !t.isAncestor(b, coordinator) {
		b.parent = coordinator
		t.findBranch(coordinator).flags |= hasChildren
		c.checkSubordinate(t, b)
	}
}

// isAncestor reports whether b is above a node in the tree of coordinators.
func (t *txn) isAncestor(b *branch, of *node) bool {
	if !b.flags.has(hasChildren) {
		return false
	}
	for above := t.parentOf(t.findBranch(of)); above != nil; above = t.parentOf(above) {
		if above == b {
			return true
		}
	}
	return false
}

// parentOf returns the branch of the coordinator that listed b in this attempt, or nil.
func (t *txn) parentOf(b *branch) *branch {
	if b.parent == nil || b.listed == 0 {
		return nil
	}
	return t.findBranch(b.parent)
}

// isSubordinate reports whether the node is both a participant and a coordinator of others.
func (b *branch) isSubordinate() bool {
	return b.parent != nil && b.listed != 0 && b.flags.has(hasChildren)
}

// isReadOnly reports whether the branch has nothing to commit or to abort.
func (b *branch) isReadOnly() bool { return b.flags.has(votedReadOnly) && b.prepared == 0 && b.no == 0 }

// writes reports whether the branch has something to commit.
func (b *branch) writes() bool { return b.prepared != 0 || b.flags.has(decidedAlone) }

func (c *Checker) vote(t *txn, b *branch, vote Vote) {
	if vote == No {
		if setOnce(&b.no, c.line) && t.committed != 0 {
			c.checkConsent(t, b)
		}
		c.finish(t, b, Abort)
		return
	}
	if vote == ReadOnly {
		c.leaveReadOnly(t, b)
	}
	if b.flags.has(decidedAlone) && c.breaks(Validity, t) {
		c.report(Validity, t, b.node, []int{b.listed, t.committed}, commitsEarly, t.name, b.node.name)
	}
	c.consent(t, b)
	if setOnce(&b.voted, c.line) {
		c.checkSubordinate(t, b)
	}
	if vote == Yes && (b.prepared == 0 || b.mayBeBack()) && !t.keepsCommit(b) {
		c.enterDoubt(t, b)
	}
}

// mayBeBack reports whether another yes is more than a retry: the branch is not
// settled, or its node has restarted since, or it had only been refused.
func (b *branch) mayBeBack() bool { return b.resolved <= b.node.crashed || b.resolved == b.no }

func (c *Checker) consent(t *txn, b *branch) {
	if setOnce(&b.consent, c.line) && t.committed != 0 {
		c.checkConsent(t, b)
	}
}

// leaveReadOnly notes a read-only vote. A node may end such a branch before it
// votes, and that finish then turns out to have been no outcome.
func (c *Checker) leaveReadOnly(t *txn, b *branch) {
	b.flags |= votedReadOnly
	if b.ambiguousCommit != 0 && b.isReadOnly() {
		// In either attempt it ended a read-only branch.
		c.withdraw(t, b.ambiguousCommit)
	}
	if b.commit == 0 && b.abort == 0 || !b.isReadOnly() || b.flags.has(loggedDecision) {
		return
	}
	b.flags |= endedReadOnly
	if b.commit != 0 {
		c.takeBackCommit(t, b)
	}
	if b.abort != 0 {
		c.withdraw(t, b.abort)
		b.abort = 0
		c.recountOutcomes(t)
	}
	if t.committed != 0 {
		c.checkEveryConsent(t)
	}
}

// decideAlone lets a participant that has not voted make the decision by
// committing. The coordinators above it have handed the decision down, so they
// need no vote either, unless they have resources of their own.
func (c *Checker) decideAlone(t *txn, b *branch) (decides bool) {
	if t.committed != 0 || b.consent != 0 || b.no != 0 {
		return false
	}
	b.consent = c.line
	b.flags |= decidedAlone
	for above := t.parentOf(b); above != nil; above = t.parentOf(above) {
		if !above.flags.has(listedItself) && setOnce(&above.consent, c.line) {
			above.flags |= decidedAlone
		}
	}
	return true
}

func (t *txn) undoDecidingAlone() {
	for i := range t.branches {
		if b := &t.branches[i]; b.flags.has(decidedAlone) {
			b.consent = 0
			b.flags &^= decidedAlone
		}
	}
}

const commitsEarly = "%s commits before its participant %s has voted"

func (c *Checker) checkEveryConsent(t *txn) {
	for i := range t.branches {
		c.checkConsent(t, &t.branches[i])
	}
}

// checkConsent checks one branch of a transaction that has committed.
func (c *Checker) checkConsent(t *txn, b *branch) {
	consented := b.consent != 0 && b.consent <= t.committed
	refused := b.no != 0 && (b.no < t.committed || !consented)
	switch {
	case refused:
		if c.breaks(Validity, t) {
			c.report(Validity, t, b.node, []int{b.listed, b.no, t.committed}, "%s commits although %s votes no", t.name, b.node.name)
		}
	case !consented && c.mustConsent(t, b) && c.breaks(Validity, t):
		c.report(Validity, t, b.node, []int{b.listed, t.committed}, commitsEarly, t.name, b.node.name)
	}
}

// mustConsent reports whether b is a participant whose consent the history would
// show. One that no begin lists may have voted before the history starts.
func (c *Checker) mustConsent(t *txn, b *branch) bool {
	seenFromStart := t.begun != 0 || c.NoBegins && !c.StartsLate
	return b.listed != 0 || seenFromStart && (b.consent != 0 || b.applied != 0)
}

// checkSubordinate holds a subordinate's vote to those of its own participants.
func (c *Checker) checkSubordinate(t *txn, sub *branch) {
	if sub.voted == 0 || !sub.isSubordinate() {
		return
	}
	for i := range t.branches {
		switch b := &t.branches[i]; {
		case b.parent != sub.node || b.listed == 0:
		case b.no != 0 && b.no < sub.voted:
			if c.breaks(Validity, t) {
				c.report(Validity, t, b.node, []int{b.listed, b.no, sub.voted},
					"%s consents to %s although its own participant %s votes no", sub.node.name, t.name, b.node.name)
			}
		case (b.consent == 0 || b.consent > sub.voted) && c.breaks(Validity, t):
			c.report(Validity, t, b.node, []int{b.listed, sub.voted},
				"%s consents to %s before its own participant %s has voted", sub.node.name, t.name, b.node.name)
		}
	}
}
