package spec

import (
	"cmp"
	"slices"
)

// This file tells the attempts under one name apart. A new attempt inherits no
// vote or finish. It keeps only enough to recognise late events of the one before.

const nameEachAttempt = "give each attempt its own name"

// isReused reports whether a second attempt has begun, or has requested a lock.
func (t *txn) isReused() bool { return t.resumed != 0 || t.earlierCommit != 0 || t.earlierAbort != 0 }

// endedAt returns the first line that shows an outcome or a forget, or 0.
func (t *txn) endedAt() int {
	return earlierOf(earlierOf(t.committed, t.aborted), earlierOf(t.toldAbort, t.forgotten))
}

func (c *Checker) mayReuse(t *txn) bool { return c.UniqueName == nil || !c.UniqueName(t.name) }

func (t *txn) hasOutcome() bool { return t.committed != 0 || t.aborted != 0 || t.toldAbort != 0 }

// hasAnswered reports whether the node has voted, finished or decided.
func (b *branch) hasAnswered() bool { return b.consent != 0 || b.commit != 0 || b.abort != 0 }

// isOver reports whether the attempt's coordinator has no more use for the name.
func (t *txn) isOver() bool {
	switch {
	case t.forgotten != 0:
		return true
	case t.begun == 0 || !t.hasOutcome():
		return false
	default:
		// A coordinator that presumes abort does not wait for its participants to hear of one.
		abandoned := t.killed != 0 && !t.flags.has(presumesCommit)
		return abandoned || t.branchInDoubt() == nil
	}
}

func (c *Checker) beginsNewAttempt(t *txn, n *node, participants []Node) bool {
	if !t.hasOutcome() && t.forgotten == 0 || !c.mayReuse(t) {
		return false
	}
	own := t.findBranch(n)
	switch {
	case t.resumed != 0:
		return true
	case own == nil:
		return t.isOver()
	case t.parentOf(own) != nil && !own.hasAnswered():
		// A subordinate hears of the transaction late.
		return false
	case own.isSubordinate():
		return t.isOver() && !t.anyInDoubt(participants, &c.nodes)
	default:
		begunBeforeLog := c.StartsLate && t.begun == 0 && own.flags.has(loggedDecision) && t.branchInDoubt() == nil
		return begunBeforeLog || t.isOver()
	}
}

func (t *txn) anyInDoubt(participants []Node, nodes *nodeTable) bool {
	return slices.ContainsFunc(participants, func(name Node) bool { return t.inDoubtAt(nodes.named(name)) })
}

// mayRepeatBegin reports whether a begin could belong to the attempt that looks
// over. A coordinator that has crashed or taken over may not know that it is. Nor
// may one that adds a late joiner after a participant has aborted.
func (t *txn) mayRepeatBegin(n *node, participants []Node, nodes *nodeTable) bool {
	if t.resumed != 0 {
		return t.flags.has(resumedMaybe)
	}
	isNew := func(name Node) bool {
		b := t.findBranch(nodes.named(name))
		return b == nil || b.listed == 0
	}
	if slices.ContainsFunc(participants, isNew) {
		leftOut := func(b branch) bool { return b.abort != 0 && !slices.Contains(participants, b.node.name) }
		return slices.ContainsFunc(t.branches, leftOut) && !t.coordinatorSawEnd()
	}
	own := t.findBranch(n)
	takesOver := (own == nil || own.begun == 0) && t.forgotten == 0
	crashed := func(b branch) bool { return b.begun != 0 && b.node.crashed > max(b.begun, t.forgotten) }
	return takesOver || slices.ContainsFunc(t.branches, crashed)
}

// coordinatorSawEnd reports whether anything but a participant's abort shows that the attempt is over.
func (t *txn) coordinatorSawEnd() bool {
	decided := func(b branch) bool { return b.begun != 0 && b.abort != 0 }
	return t.committed != 0 || t.toldAbort != 0 || t.forgotten != 0 || slices.ContainsFunc(t.branches, decided)
}

func (c *Checker) startAttempt(t *txn, mayBeRetry bool) {
	if c.noteVanished(t); t.resumed == 0 {
		c.unguarded.dropAll(t)
	}
	next := attempt{flags: t.flags & requestedLock}
	switch {
	case t.committed != 0:
		next.earlierCommit = t.committed
	case t.hasOutcome() || !t.flags.has(presumesCommit):
		next.earlierAbort = cmp.Or(t.aborted, t.toldAbort, t.forgotten)
	default:
		next.earlierCommit = t.forgotten
	}
	if t.toldCommit == 0 && t.toldAbort == 0 {
		next.flags |= owesReply
	}
	if mayBeRetry {
		next.mayBeRetry = c.line
	}
	for i := range t.branches {
		b := &t.branches[i]
		b.flags = b.flags&^(mayRepeatCommit|keptCommit) | t.commitOnRecord(b)
	}
	for i := range t.branches {
		t.branches[i].carryOver(next.earlierCommit != 0)
	}
	t.attempt = next
	c.revive(t)
}

// commitOnRecord returns the flags for a commit that b's durable record may still hold.
func (t *txn) commitOnRecord(b *branch) flags {
	switch {
	case b.inDoubt != 0:
		return 0
	case t.keepsCommit(b):
		return mayRepeatCommit | keptCommit
	case b.prepared == 0:
		// This attempt wrote no record there.
		return b.flags & (mayRepeatCommit | keptCommit)
	case t.committed != 0:
		return mayRepeatCommit
	default:
		return 0
	}
}

// carryOver clears the branch for the next attempt, and notes what it may still
// log about this one.
func (b *branch) carryOver(committed bool) {
	kept := b.flags & (owesCommit | owesAbort)
	switch {
	case kept != 0:
	case b.inDoubt != 0 && committed:
		kept = owesCommit
	case b.inDoubt != 0:
		kept = owesAbort
	case !committed && (b.listed != 0 || b.abort != 0):
		kept = mayReportAbort
	}
	if b.isReadOnly() && !b.flags.has(endedReadOnly) {
		kept |= mayEndReadOnly
	}
	if b.isSubordinate() && b.forgot == 0 {
		kept |= owesForget | b.flags&presumesCommit
	}
	next := branch{node: b.node, flags: kept | b.flags&(mayRepeatCommit|keptCommit)}
	if b.inDoubt != 0 {
		next.parent, next.inDoubt, next.slot = b.parent, b.inDoubt, b.slot
	} else if b.prepared != 0 {
		next.resolved = b.resolved
	}
	*b = next
}

// noteRequest looks for the start of the next attempt, which takes its locks
// before its begin. Its waits are then live, although the last attempt was aborted.
func (c *Checker) noteRequest(t *txn, n *node, name Lock, mode Mode) {
	requestedBefore := t.flags.has(requestedLock)
	if t.flags |= requestedLock; !t.hasOutcome() && t.forgotten == 0 || n.down || !c.mayReuse(t) {
		return
	}
	b := t.findBranch(n)
	releasedHere := b != nil && b.flags.has(released)
	switch {
	case t.resumed != 0:
		if releasedHere {
			t.flags &^= resumedMaybe
		}
		return
	case b != nil && (b.inDoubt != 0 || b.listed > n.crashed && !b.hasAnswered() && !releasedHere):
		// This node is still at work on the attempt.
		return
	case t.requestedBeforeEnd(n.lockNamed[name], mode):
		return
	case t.isOver():
	case t.begun == 0 && t.killed != 0 && (releasedHere || requestedBefore && len(t.holds)+len(t.waits) == 0):
		// It was aborted before its begin, and has let go of its locks.
		if !releasedHere {
			t.flags |= resumedMaybe
		}
	default:
		return
	}
	t.resumed = c.line
	c.unguarded.dropAll(t)
	c.revive(t)
}

// requestedBeforeEnd reports whether t still holds or waits for a mode that it asked
// for before its attempt ended. A grant or a repeat of that starts nothing new.
func (t *txn) requestedBeforeEnd(l *lock, mode Mode) bool {
	if l == nil {
		return false
	}
	own, ended := l.requestsOf(t), t.endedAt()
	return slices.ContainsFunc(own[:], func(r *request) bool { return r != nil && r.mode == mode && r.line < ended })
}

// checkNothingCarriedOver looks, as t commits, for a branch that still holds a lock
// of an aborted attempt. A client that misses an abort on one node and goes on commits so.
func (c *Checker) checkNothingCarriedOver(t *txn) {
	for _, r := range t.holds {
		if b := t.findBranch(r.lock.node); r.line < t.earlierAbort && r.mode.isExclusive() && b != nil && b.writes() {
			c.doubt(Agreement, t, b.node, []int{r.line, t.earlierAbort},
				`%s commits, but has held %s at %s since before it was aborted, so it may have gone on and not started again: log each "release", or %s`,
				t.name, r.lock.name, b.node.name, nameEachAttempt)
			return
		}
	}
}

func (c *Checker) noteRelease(t *txn, n *node) {
	if t.killed != 0 {
		t.branchAt(n).flags |= released
	} else if b := t.findBranch(n); b != nil {
		b.flags |= released
	}
}

// belongsToLatestAttempt handles an event of a name that has been used again. It
// reports false if the event was a late one of the attempt before.
func (c *Checker) belongsToLatestAttempt(e *Event, t *txn, n *node) bool {
	if e.Kind == EventBegin || e.Kind >= EventWait && e.Kind <= EventRelease {
		return true
	}
	b := t.branchAt(n)
	if t.resumed != 0 && t.abortsNextAttempt(e, b) {
		unsure := t.flags & resumedMaybe
		c.startAttempt(t, false)
		// This abort is the new attempt's own, so nobody is left to report the old one late.
		t.flags = t.flags&^owesReply | unsure
		b.flags &^= mayReportAbort
	}
	switch e.Kind {
	case EventVote:
		if e.Vote == No {
			return !b.flags.has(owesCommit|owesAbort) || !c.finishEarlierAttempt(t, b, Abort)
		}
		if e.Vote == Yes && b.flags.has(mayHaveAborted) {
			b.flags &^= mayHaveAborted
			c.doubtReadOnlyFinish(Stability, t, b)
		}
		// While it is in doubt about the earlier attempt, its yes is about that one.
		return !b.flags.has(owesCommit | owesAbort)
	case EventFinish:
		return !c.endEarlierReadOnly(t, b, e.Outcome) && !c.finishEarlierAttempt(t, b, e.Outcome)
	case EventDecide:
		return b.begun != 0 || !b.flags.has(owesForget) || t.earlierSince(e.Outcome) == 0
	case EventReply:
		late := t.flags.has(owesReply) && t.earlierSince(e.Outcome) != 0 && !t.hasOutcome() && !t.couldCommit()
		t.flags &^= owesReply
		return !late
	case EventForget:
		return !c.forgetEarlierAttempt(t, b)
	default:
		return true
	}
}

// couldCommit reports whether every listed participant has consented.
func (t *txn) couldCommit() bool {
	return !slices.ContainsFunc(t.branches, func(b branch) bool { return b.listed != 0 && b.consent == 0 })
}

// abortsNextAttempt reports whether the event aborts an attempt that has taken locks but has no begin yet.
func (t *txn) abortsNextAttempt(e *Event, b *branch) bool {
	switch {
	case e.Kind == EventVictim, e.Kind == EventDecide && e.Outcome == Abort:
		return true
	case e.Outcome == Abort, e.Vote == No:
		return t.committed != 0 && b.inDoubt == 0
	default:
		return false
	}
}

// earlierSince returns the line of the earlier attempt's outcome, if it is this one.
func (t *txn) earlierSince(outcome Outcome) int {
	switch outcome {
	case Commit:
		return t.earlierCommit
	case Abort:
		return t.earlierAbort
	default:
		return 0
	}
}

// endEarlierReadOnly reports whether a finish is the late one of a read-only voter in the
// earlier attempt. A commit that may instead have come too early in this one leaves a doubt.
func (c *Checker) endEarlierReadOnly(t *txn, b *branch, outcome Outcome) bool {
	if !b.flags.has(mayEndReadOnly) || b.hasAnswered() {
		return false
	}
	b.flags &^= mayEndReadOnly
	if outcome == Abort {
		b.flags |= mayHaveAborted
		return true
	}
	awaited := func(other branch) bool { return other.node != b.node && other.listed != 0 && other.consent == 0 }
	if b.listed != 0 && !t.hasOutcome() && !slices.ContainsFunc(t.branches, awaited) {
		// It may commit now, as the last resource.
		return false
	}
	b.ambiguousCommit = c.line
	c.doubtReadOnlyFinish(Validity, t, b)
	return true
}

func (c *Checker) doubtReadOnlyFinish(rule Rule, t *txn, b *branch) {
	c.doubt(rule, t, b.node, []int{t.earlierCommit, t.earlierAbort},
		"nothing shows whether the finish at %s ends its read-only branch of the earlier %s, or is its outcome in the new one: %s",
		b.node.name, t.name, nameEachAttempt)
}

// finishEarlierAttempt reports whether an outcome at b is that of the earlier attempt.
func (c *Checker) finishEarlierAttempt(t *txn, b *branch, outcome Outcome) bool {
	switch {
	case b.flags.has(owesCommit | owesAbort):
		if b.flags.has(owesCommit) != (outcome == Commit) && c.breaks(Agreement, t) {
			c.report(Agreement, t, nil, []int{b.inDoubt, t.earlierSince(outcome.opposite())},
				"an earlier attempt of %s %ss, but its branch at %s %ss", t.name, outcome.opposite(), b.node.name, outcome)
		}
		b.flags &^= owesCommit | owesAbort
		if c.leaveDoubt(b); outcome == Commit {
			b.flags |= mayRepeatCommit
		}
		return true
	case b.flags.has(mayBeEarlierBranch) && b.inDoubt != 0 && !t.hasOutcome() && t.earlierSince(outcome) != 0:
		c.leaveDoubt(b)
		b.consent, b.voted, b.prepared = 0, 0, 0
		b.flags &^= mayBeEarlierBranch
		return true
	case outcome == Abort:
		return b.flags.has(mayReportAbort) && !b.hasAnswered()
	case b.mayReplay() && b.node.isRestarting():
		b.noteReplayed(c.line)
		return true
	default:
		return false
	}
}

// forgetEarlierAttempt reports whether a forget is a subordinate's of the earlier attempt.
func (c *Checker) forgetEarlierAttempt(t *txn, sub *branch) bool {
	if !sub.flags.has(owesForget) {
		return false
	}
	remembered, owed := sub.flags.rememberedOutcome(), owesCommit
	if remembered == Abort {
		owed = owesAbort
	}
	sub.flags &^= owesForget | presumesCommit
	for i := range t.branches {
		if b := &t.branches[i]; b.parent == sub.node && b.flags.has(owed) && c.breaks(Forgetting, t) {
			c.report(Forgetting, t, b.node, []int{b.inDoubt, t.earlierSince(remembered)}, forgottenEarly, remembered, t.name, b.node.name)
		}
	}
	return true
}

// isBackFromEarlierAttempt reports whether a branch that a restart lists is the
// earlier attempt's. A record of the presumed outcome is not forced, so a branch
// that was settled may come back. Once it is listed in a new begin, it may instead
// have prepared again without logging its vote, and then its finish tells which.
func (b *branch) isBackFromEarlierAttempt() bool {
	if b.resolved != 0 && !b.hasAnswered() && !b.flags.has(owesCommit|owesAbort|keptCommit) {
		b.flags |= mayBeEarlierBranch
	}
	return b.flags.has(owesCommit | owesAbort)
}

// compareWithEarlier handles a sign of the outcome. If that differs from the
// earlier attempt's, a retry would have changed its mind, so no later fault is excused.
func (c *Checker) compareWithEarlier(t *txn, outcome Outcome) {
	if t.mayBeRetry != 0 && t.earlierSince(outcome) == 0 {
		c.doubtReuse(Stability, t)
		t.mayBeRetry = 0
	}
}

// excusedByRetry reports whether votes and finishes of the earlier attempt could satisfy a rule.
func excusedByRetry(rule Rule) bool {
	return rule == Validity || rule == Durability || rule == Forgetting || rule == Termination
}

func (c *Checker) doubtReuse(rule Rule, t *txn) {
	if last := len(c.doubts) - 1; last >= 0 && slices.Contains(c.doubts[last].Lines, t.mayBeRetry) {
		return
	}
	c.doubt(rule, t, nil, []int{t.earlierCommit, t.earlierAbort, t.mayBeRetry},
		`nothing shows whether the second "begin" of %s starts a new attempt or goes on with the old one, and one of the two breaks %s: %s`,
		t.name, rule, nameEachAttempt)
}
