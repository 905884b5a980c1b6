package spec

import (
	"cmp"
	"slices"
)

// This file holds the seven rules of atomic commitment.

func (c *Checker) begin(t *txn, participants []Node) {
	// An empty list shows no more than a missing begin of who had to consent.
	if len(participants) > 0 && first(&t.begun, c.line) && t.committed != 0 {
		c.unbegun--
	}
	for _, name := range participants {
		b := t.branchAt(c.nodes.named(name))
		if first(&b.listed, c.line) && t.committed != 0 {
			c.checkConsent(t, b)
		}
	}
}

func (c *Checker) vote(t *txn, b *branch, vote Vote) {
	switch vote {
	case No:
		if first(&b.no, c.line) && t.committed != 0 {
			c.checkConsent(t, b)
		}
		c.finish(t, b, Abort)
	case ReadOnly:
		first(&b.consent, c.line)
	case Yes:
		// A repeated yes is a retry, unless the branch was aborted or lost and is back.
		cameBack := b.resolved <= b.node.crashed || b.resolved == b.no
		if b.finishedCommit() == 0 && (b.prepared == 0 || cameBack) {
			c.enterDoubt(t, b)
		}
		first(&b.consent, c.line)
	}
}

func (c *Checker) decide(t *txn, b *branch, outcome Outcome) {
	if outcome == Abort {
		c.kill(t)
	} else if t.decided == 0 {
		c.commits(t)
		c.checkNothingLost(t)
	}
	c.reach(t, b, outcome)
}

func (c *Checker) finish(t *txn, b *branch, outcome Outcome) {
	if outcome == Commit {
		c.revealsCommit(t)
		first(&b.applied, c.line)
	}
	c.leaveDoubt(b)
	c.reach(t, b, outcome)
}

func (c *Checker) reply(t *txn, outcome Outcome) {
	switch outcome {
	case Commit:
		c.revealsCommit(t)
		first(&t.toldCommit, c.line)
	case Abort:
		first(&t.toldAbort, c.line)
	}
	c.checkClientOutcome(t)
}

func (c *Checker) forget(t *txn) {
	t.forgotten = c.line
	if t.committed != 0 {
		c.checkForgetting(t)
	}
}

// revealsCommit handles a commit whose decision may have gone unrecorded, and
// so may already have been forgotten.
func (c *Checker) revealsCommit(t *txn) {
	if t.committed != 0 {
		return
	}
	c.commits(t)
	c.checkNothingLost(t)
	if t.forgotten != 0 {
		c.checkForgetting(t)
	}
}

// commits handles any sign that t commits.
func (c *Checker) commits(t *txn) {
	if !first(&t.committed, c.line) {
		return
	}
	c.counts.Commits++
	if t.begun == 0 {
		c.unbegun++
	}
	for i := range t.branches {
		c.checkConsent(t, &t.branches[i])
	}
}

func (c *Checker) checkNothingLost(t *txn) {
	for i := range t.branches {
		if b := &t.branches[i]; b.lost != 0 && c.breaks(Durability, t) {
			c.report(Durability, t, b.node, []int{b.prepared, b.lost},
				"%s commits, but %s lost its prepared branch in a restart before the decision", t.name, b.node.name)
		}
	}
}

// reach records a node's outcome, whichever role it plays.
func (c *Checker) reach(t *txn, b *branch, outcome Outcome) {
	other := Commit + Abort - outcome
	if !first(b.reached(outcome), c.line) {
		return
	}
	if outcome == Commit {
		first(&t.decided, c.line)
	} else if first(&t.aborted, c.line) {
		c.counts.Aborts++
	}
	c.checkClientOutcome(t)
	if t.decided == 0 || t.aborted == 0 {
		return
	}
	if before := *b.reached(other); before != 0 && c.breaks(Stability, t) {
		c.report(Stability, t, b.node, []int{before},
			"%s changes the outcome of %s from %s to %s", b.node.name, t.name, other, outcome)
	}
	for i := range t.branches {
		if peer := &t.branches[i]; peer != b && *peer.reached(other) != 0 {
			if c.breaks(Agreement, t) {
				c.report(Agreement, t, nil, []int{*peer.reached(other)},
					"%s %ss at %s but %ss at %s", t.name, other, peer.node.name, outcome, b.node.name)
			}
			return
		}
	}
}

func (b *branch) reached(outcome Outcome) *int {
	if outcome == Commit {
		return &b.commit
	}
	return &b.abort
}

// finishedCommit is the line that shows the branch committed, on record or not.
func (b *branch) finishedCommit() int { return cmp.Or(b.applied, b.vanished) }

// checkConsent checks one branch of a transaction that has committed.
func (c *Checker) checkConsent(t *txn, b *branch) {
	consented := b.consent != 0 && b.consent < t.committed
	refused := b.no != 0 && (b.no < t.committed || !consented)
	switch {
	case refused && c.breaks(Validity, t):
		c.report(Validity, t, b.node, []int{b.listed, b.no, t.committed},
			"%s commits although %s votes no", t.name, b.node.name)
	case b.listed != 0 && !consented && c.breaks(Validity, t):
		c.report(Validity, t, b.node, []int{b.listed, t.committed},
			"%s commits before its participant %s has voted", t.name, b.node.name)
	}
}

func (c *Checker) checkClientOutcome(t *txn) {
	switch {
	case t.toldCommit != 0 && t.aborted != 0 && c.breaks(ClientOutcome, t):
		c.report(ClientOutcome, t, nil, []int{t.toldCommit, t.aborted}, "the client is told that %s committed, but it aborts", t.name)
	case t.toldAbort != 0 && t.decided != 0 && c.breaks(ClientOutcome, t):
		c.report(ClientOutcome, t, nil, []int{t.toldAbort, t.decided}, "the client is told that %s aborted, but it commits", t.name)
	case t.toldAbort != 0 && t.toldCommit != 0 && c.breaks(ClientOutcome, t):
		c.report(ClientOutcome, t, nil, []int{t.toldAbort, t.toldCommit}, "the client is told both that %s committed and that it aborted", t.name)
	}
}

func (c *Checker) checkForgetting(t *txn) {
	for i := range t.branches {
		if b := &t.branches[i]; b.doubt != 0 && b.doubt < t.forgotten {
			c.reportForgetting(t, b)
		}
	}
}

func (c *Checker) reportForgetting(t *txn, b *branch) {
	if c.breaks(Forgetting, t) {
		c.report(Forgetting, t, b.node, []int{b.doubt, t.committed, t.forgotten},
			"the commit of %s is forgotten before %s has finished", t.name, b.node.name)
	}
}

func (c *Checker) checkTermination() {
	for _, n := range c.nodes.all {
		for _, t := range n.doubts {
			if c.breaks(Termination, t) {
				c.report(Termination, t, n, []int{t.findBranch(n).doubt}, "%s is still in doubt at %s at the end", t.name, n.name)
			}
		}
	}
}

// relist makes the branches in doubt at n those that its restart found.
func (c *Checker) relist(n *node, prepared []Txn) {
	for _, name := range prepared {
		t := c.txns.named(name, c.line)
		b := t.branchAt(n)
		b.relisted = c.line
		first(&b.consent, c.line)
		if finished := b.finishedCommit(); finished != 0 && c.breaks(Durability, t) {
			c.report(Durability, t, n, []int{finished}, "%s had committed %s, but finds it prepared again after a restart", n.name, t.name)
		}
		c.enterDoubt(t, b)
	}
	// Backwards, so that a removal moves only what has been looked at.
	for _, t := range slices.Backward(n.doubts) {
		b := t.findBranch(n)
		if b.relisted == c.line {
			continue
		}
		c.leaveDoubt(b)
		b.resolved = n.crashed // So that another yes is no retry.
		switch {
		case t.decided != 0:
			// Even if n was down at the decision: it may have finished while recovering.
			first(&b.vanished, c.line)
		case t.killed == 0:
			first(&b.lost, c.line)
		}
	}
}

func (c *Checker) enterDoubt(t *txn, b *branch) {
	if first(&b.doubt, c.line) {
		b.slot = len(b.node.doubts)
		b.node.doubts = append(b.node.doubts, t)
	}
	// A participant whose yes comes only after the forget had not finished either.
	if first(&b.prepared, c.line) && b.listed != 0 && t.committed != 0 && t.committed < t.forgotten {
		c.reportForgetting(t, b)
	}
}

func (c *Checker) leaveDoubt(b *branch) {
	if b.doubt != 0 {
		b.doubt, b.resolved = 0, c.line
		removeAt(&b.node.doubts, b.slot).findBranch(b.node).slot = b.slot
	}
}
