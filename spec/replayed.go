package spec

import "slices"

// This file handles a commit that a restart logs from its durable record, with no
// vote before it. Such a commit happened before the crash. It is a last resource's
// decision or, if the name has been used before, it may be an earlier attempt's.

// recentCommit is a commit with no vote, which a recover may yet show to be a restart's.
type recentCommit struct {
	txn  Txn
	line int
}

// isRestarting reports whether the node has done nothing since its crash but grant and finish.
func (n *node) isRestarting() bool { return n.down && n.worked < n.crashed }

// noteWork ends the run of events that may turn out to be a restart's.
func (n *node) noteWork(line int) {
	n.worked, n.recentOverlaps, n.recentCommits = line, nil, n.recentCommits[:0]
}

// noteCommitWithoutVote keeps a commit for the next recover, if that could change what it means.
func (n *node) noteCommitWithoutVote(t *txn, b *branch, line int) {
	if b.applied == line && (n.down || b.mayReplay()) {
		n.recentCommits = append(n.recentCommits, recentCommit{t.name, line})
	}
}

// mayReplay reports whether a commit at b can be the record of an earlier attempt.
func (b *branch) mayReplay() bool { return b.flags.has(mayRepeatCommit) && b.prepared == 0 }

// noteReplayed sets aside a commit that is an earlier attempt's, unless this one turns out to commit on it.
func (b *branch) noteReplayed(line int) {
	if b.listed != 0 && !b.hasAnswered() {
		if b.replayed, b.replayedSince = line, line; b.node.isRestarting() {
			b.replayedSince = b.node.crashed
		}
	}
}

// adoptReplayed takes a commit that was set aside for the decision, once something
// else shows that t commits.
func (c *Checker) adoptReplayed(t *txn) {
	for i := range t.branches {
		if b := &t.branches[i]; b.replayed != 0 && !b.hasAnswered() && c.decideAlone(t, b) {
			b.commit, b.applied = b.replayed, b.replayed
			c.checkConsentsPrecede(t, b, b.replayedSince)
			c.unguarded.dropUntakenAt(t, b.replayedSince)
			return
		}
	}
}

// excuseLostLocks handles a last resource that commits while it restarts. If a
// recover confirms that, it had decided before the crash, and later grants do not count.
func (c *Checker) excuseLostLocks(t *txn, b *branch) {
	if taken := c.unguarded.dropUntakenAt(t, b.node.crashed); taken != nil && t.findBranch(taken.node) != nil {
		c.doubt(EarlyRelease, t, taken.node, taken.proof(),
			`%s commits and %s, unless the commit came before the crash: log "recover" after the restart's finishes`, t.name, taken.describe())
	}
}

// confirmRecentCommits handles the commits with no vote that came just before a recover.
func (c *Checker) confirmRecentCommits(n *node) {
	for _, commit := range n.recentCommits {
		t := c.txns.named(commit.txn, c.line)
		switch b := t.findBranch(n); {
		case b.applied != commit.line:
		case b.mayReplay() && !t.commitsElsewhere(b):
			c.takeBackCommit(t, b)
			b.noteReplayed(commit.line)
		case n.isRestarting() && b.flags.has(decidedAlone):
			c.doubts = slices.DeleteFunc(c.doubts, func(v Violation) bool { return v.Rule == EarlyRelease && v.restsOn(t, commit.line) })
			c.checkConsentsPrecede(t, b, n.crashed)
		}
	}
	n.recentCommits = n.recentCommits[:0]
}

// commitsElsewhere reports whether anything but b's own outcome shows that t commits.
func (t *txn) commitsElsewhere(b *branch) bool {
	return t.toldCommit != 0 || slices.ContainsFunc(t.branches, func(other branch) bool { return other.node != b.node && other.commit != 0 })
}

// checkConsentsPrecede holds the others' consents to a line by which a last resource had decided.
func (c *Checker) checkConsentsPrecede(t *txn, decider *branch, decidedBy int) {
	for i := range t.branches {
		if b := &t.branches[i]; b.consent > decidedBy && !b.flags.has(decidedAlone) && c.breaks(Validity, t) {
			c.report(Validity, t, b.node, []int{b.listed, decidedBy, b.consent, decider.applied},
				"%s had committed %s before its restart, and so before the participant %s voted", decider.node.name, t.name, b.node.name)
		}
	}
}
