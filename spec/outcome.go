package spec

// This file holds the rules about outcomes: agreement, stability and client-outcome.

func (c *Checker) decide(t *txn, b *branch, outcome Outcome) {
	if b.isReadOnly() && b.isSubordinate() {
		// It only ends a subtree that has nothing to commit.
		return
	}
	b.flags |= loggedDecision
	if outcome == Abort {
		c.kill(t)
		c.reach(t, b, Abort)
		return
	}
	if t.decided == 0 {
		alone := b.listed != 0 && c.decideAlone(t, b)
		c.noteCommit(t)
		c.checkNothingLost(t)
		if alone && (!b.isSubordinate() || b.flags.has(listedItself)) {
			// Its own resource has yet to apply the decision.
			c.enterDoubt(t, b)
		}
	}
	if !b.isSubordinate() || b.flags.has(decidedAlone) {
		if c.checkEarlyRelease(t, decisionLogged); t.resumed == 0 {
			c.unguarded.dropAll(t)
		}
	}
	c.reach(t, b, Commit)
}

func (c *Checker) finish(t *txn, b *branch, outcome Outcome) {
	if b.isReadOnly() {
		b.flags |= endedReadOnly
		return
	}
	if outcome == Commit {
		alone := c.decideAlone(t, b)
		setOnce(&b.applied, c.line)
		if b.prepared == 0 {
			b.node.noteCommitWithoutVote(t, b, c.line)
		}
		if alone && b.node.isRestarting() {
			c.excuseLostLocks(t, b)
		}
		c.revealCommit(t)
		c.checkConsent(t, b)
		if alone {
			c.checkEarlyRelease(t, decisionLogged)
		}
	}
	c.reach(t, b, outcome)
	c.leaveDoubt(b)
}

func (c *Checker) reply(t *txn, outcome Outcome) {
	switch outcome {
	case Commit:
		c.revealCommit(t)
		setOnce(&t.toldCommit, c.line)
	case Abort:
		c.compareWithEarlier(t, Abort)
		setOnce(&t.toldAbort, c.line)
		c.checkForgetting(t)
	}
	c.checkClientOutcome(t)
}

// revealCommit handles a commit whose decision may have gone unrecorded, and so
// may already have been forgotten.
func (c *Checker) revealCommit(t *txn) {
	if t.committed != 0 {
		return
	}
	c.noteCommit(t)
	c.checkNothingLost(t)
	c.checkForgetting(t)
	c.checkEarlyRelease(t, decisionInferred)
}

// noteCommit handles any sign that t commits.
func (c *Checker) noteCommit(t *txn) {
	if t.committed != 0 {
		return
	}
	if t.isReused() {
		c.adoptReplayed(t)
	}
	t.committed = c.line
	c.counts.Commits++
	if t.begun == 0 {
		c.unbegun++
	}
	c.compareWithEarlier(t, Commit)
	c.checkEveryConsent(t)
	if t.earlierAbort != 0 {
		c.checkNothingCarriedOver(t)
	}
}

// reach records a node's outcome, whichever role it plays.
func (c *Checker) reach(t *txn, b *branch, outcome Outcome) {
	if !setOnce(b.reached(outcome), c.line) {
		return
	}
	if outcome == Commit {
		setOnce(&t.decided, c.line)
	} else if setOnce(&t.aborted, c.line) {
		c.counts.Aborts++
		c.compareWithEarlier(t, Abort)
		c.checkForgetting(t)
	}
	// A finish with no vote before it may yet turn out to be a read-only voter's.
	if outcome == Abort && (b.consent != 0 || b.no != 0 || b.flags.has(loggedDecision)) {
		c.unguarded.dropAll(t)
	}
	c.checkClientOutcome(t)
	if t.decided != 0 && t.aborted != 0 {
		c.reportContradiction(t, b, outcome)
	}
}

func (c *Checker) reportContradiction(t *txn, b *branch, outcome Outcome) {
	other := outcome.opposite()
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

func (o Outcome) opposite() Outcome {
	if o == Commit {
		return Abort
	}
	return Commit
}

func (b *branch) reached(outcome Outcome) *int {
	if outcome == Commit {
		return &b.commit
	}
	return &b.abort
}

// takeBackCommit undoes a commit with no vote, which has turned out to be no outcome of this attempt.
func (c *Checker) takeBackCommit(t *txn, b *branch) {
	c.withdraw(t, b.commit)
	if t.committed == b.commit {
		t.undoDecidingAlone()
	}
	b.commit, b.applied = 0, 0
	c.recountOutcomes(t)
}

// recountOutcomes derives t's outcomes from its branches again, after one has taken its own back.
func (c *Checker) recountOutcomes(t *txn) {
	wasCommitted, wasAborted := t.committed != 0, t.aborted != 0
	t.decided, t.aborted = 0, 0
	for i := range t.branches {
		t.decided, t.aborted = earlierOf(t.decided, t.branches[i].commit), earlierOf(t.aborted, t.branches[i].abort)
	}
	t.committed = earlierOf(t.decided, t.toldCommit)
	if wasCommitted && t.committed == 0 {
		c.counts.Commits--
		if t.begun == 0 {
			c.unbegun--
		}
	}
	if wasAborted && t.aborted == 0 {
		c.counts.Aborts--
	}
}

// earlierOf returns the earlier of two lines, of which 0 is neither.
func earlierOf(a, b int) int {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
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
