package spec

import (
	"fmt"
	"slices"
)

// This file holds the early-release rule.

// unguardedLock is an exclusive lock that a transaction needs until its decision,
// but no longer holds: it released it while in doubt, or lost it in a crash.
type unguardedLock struct {
	owner *txn
	place
	held grant
	// since is the release or the crash.
	since   int
	inCrash bool
	// rival is the first conflicting grant to another transaction since then.
	rival grant
	// slot is its place in unguardedLocks.at while it has no rival, and ownerSlot in owner.unguarded.
	slot, ownerSlot int
}

// place identifies a lock, even while nobody holds it.
type place struct {
	node *node
	lock Lock
}

type ownedPlace struct {
	owner *txn
	place
}

type unguardedLocks struct {
	// at lists those that have no rival yet.
	at      map[place][]*unguardedLock
	byOwner map[ownedPlace]*unguardedLock
}

func (m Mode) isExclusive() bool { return exclusive&(1<<m) != 0 }

// awaitsDecision reports whether the attempt that is at work has no outcome yet.
func (t *txn) awaitsDecision() bool { return t.resumed != 0 || t.committed == 0 && t.aborted == 0 }

// noteReleased handles a lock that its holder gives up.
func (c *Checker) noteReleased(r *request) {
	if t := r.txn; t.awaitsDecision() && !r.waiting && r.mode.isExclusive() {
		if b := t.findBranch(r.lock.node); b != nil && b.inDoubt != 0 && r.line < b.prepared && t.resumed == 0 {
			c.unguarded.add(r, c.line, false)
		}
	}
}

// noteLost handles a lock that a crash has taken.
func (c *Checker) noteLost(r *request) {
	if r.txn.awaitsDecision() && r.mode.isExclusive() {
		c.unguarded.add(r, r.lock.node.crashed, true)
	}
}

func (u *unguardedLocks) add(r *request, since int, inCrash bool) {
	t, where := r.txn, place{r.lock.node, r.lock.name}
	if u.byOwner[ownedPlace{t, where}] != nil {
		return
	}
	if u.at == nil {
		u.at, u.byOwner = map[place][]*unguardedLock{}, map[ownedPlace]*unguardedLock{}
	}
	l := &unguardedLock{
		owner: t, place: where, held: r.grant(), since: since, inCrash: inCrash,
		slot: len(u.at[where]), ownerSlot: len(t.unguarded),
	}
	u.at[where], u.byOwner[ownedPlace{t, where}], t.unguarded = append(u.at[where], l), l, append(t.unguarded, l)
}

// noteGrant lets t take back a lock that it lost, or makes it the rival of others.
func (u *unguardedLocks) noteGrant(t *txn, n *node, got grant) {
	if len(u.byOwner) == 0 {
		return
	}
	where := place{n, got.lock}
	u.retake(t, n, got)
	// Going backwards, a removal moves only what has already been looked at.
	for _, l := range slices.Backward(u.at[where]) {
		switch {
		case !l.owner.awaitsDecision():
			u.drop(l)
		case l.owner != t && got.mode.Conflicts(l.held.mode):
			u.unlist(l)
			l.rival = got
		}
	}
}

// retake excuses a lock lost in a crash. After the vote it is too late, if a rival has had the lock.
func (u *unguardedLocks) retake(t *txn, n *node, got grant) {
	own := u.byOwner[ownedPlace{t, place{n, got.lock}}]
	if own == nil || !own.inCrash || !got.mode.isExclusive() {
		return
	}
	if own.rival.line == 0 || !t.inDoubtAt(n) {
		u.drop(own)
	}
}

func (u *unguardedLocks) unlist(l *unguardedLock) {
	others := u.at[l.place]
	if removeAt(&others, l.slot).slot = l.slot; len(others) == 0 {
		delete(u.at, l.place)
	} else {
		u.at[l.place] = others
	}
}

func (u *unguardedLocks) drop(l *unguardedLock) {
	if l.rival.line == 0 {
		u.unlist(l)
	}
	delete(u.byOwner, ownedPlace{l.owner, l.place})
	removeAt(&l.owner.unguarded, l.ownerSlot).ownerSlot = l.ownerSlot
}

func (u *unguardedLocks) dropAll(t *txn) {
	for len(t.unguarded) > 0 {
		u.drop(t.unguarded[0])
	}
}

// dropUntakenAt excuses the locks that no rival had taken by a line. It returns one that a rival took later, or nil.
func (u *unguardedLocks) dropUntakenAt(t *txn, line int) (takenLater *unguardedLock) {
	// Going backwards, a removal moves only what has already been looked at.
	for _, l := range slices.Backward(t.unguarded) {
		if l.rival.line > line {
			takenLater = l
		}
		if l.rival.line == 0 || l.rival.line > line {
			u.drop(l)
		}
	}
	return takenLater
}

func (u *unguardedLocks) reset() {
	clear(u.at)
	clear(u.byOwner)
}

// decisionEvidence says what the current line shows of when a commit was decided.
type decisionEvidence bool

const (
	// decisionLogged means that this line is the decision.
	decisionLogged decisionEvidence = true
	// decisionInferred means that the decision was made at some time before this line.
	decisionInferred decisionEvidence = false
)

// checkEarlyRelease judges a transaction that commits. The evidence is kept until
// a decide, since one may still be logged, or a read-only vote take the commit back.
func (c *Checker) checkEarlyRelease(t *txn, evidence decisionEvidence) {
	if len(t.unguarded) == 0 || t.resumed != 0 {
		return
	}
	l := t.firstTakenLock()
	switch {
	case l == nil:
	case evidence == decisionLogged || l.rival.line < t.lastConsent():
		if c.breaks(EarlyRelease, t) {
			c.report(EarlyRelease, t, l.node, l.proof(), "%s commits, but before the decision %s", t.name, l.describe())
		}
	default:
		c.doubt(EarlyRelease, t, l.node, l.proof(),
			`%s commits and %s, but nothing shows whether the decision came first: log "decide"`, t.name, l.describe())
	}
}

// firstTakenLock returns the unguarded lock that a rival took first, among the branches that write.
func (t *txn) firstTakenLock() (first *unguardedLock) {
	for _, l := range t.unguarded {
		if b := t.findBranch(l.node); b != nil && b.writes() && l.rival.line != 0 && (first == nil || l.rival.line < first.rival.line) {
			first = l
		}
	}
	return first
}

func (t *txn) lastConsent() (line int) {
	for i := range t.branches {
		line = max(line, t.branches[i].consent)
	}
	return line
}

func (l *unguardedLock) proof() []int {
	return []int{l.held.line, l.owner.findBranch(l.node).consent, l.since, l.rival.line}
}

func (l *unguardedLock) describe() string {
	how := "released after its vote"
	if l.inCrash {
		how = "lost in a crash and never retook"
	}
	return fmt.Sprintf("%s gets %s on %s at %s, which %s %s", l.rival.txn, l.rival.mode, l.lock, l.node.name, l.owner.name, how)
}
