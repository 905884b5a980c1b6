package spec

// Throughout the state, an int is the line of the event that made a fact true,
// and 0 means that no event has.

// txn is everything known about one transaction name.
type txn struct {
	name Txn
	// touched is the latest line that named it.
	touched int
	// broken has a bit for each rule already reported.
	broken uint64

	attempt
	branches []branch
	// branchIndex is kept only for a transaction with many branches.
	branchIndex map[*node]int

	// killed is when its wait-for edges died: it was a victim, or the decision was abort.
	killed, victim int
	// lastWait began the wait that ended last, at lastWaitEnd. It is repeated
	// in lastWaitOnCycle if the transaction was on a cycle meanwhile.
	lastWait, lastWaitEnd, lastWaitOnCycle int
	holds, waits                           []*request
	// requestIndex is kept only for a transaction with many requests.
	requestIndex map[*lock]*requestSet
	// unguarded lists the exclusive locks that it needs and no longer holds.
	unguarded []*unguardedLock

	cycleState
}

// attempt is the commit protocol's state in the latest use of a name.
type attempt struct {
	begun int
	// committed is the first sign of a commit, a reply included; decided is the
	// first that some node recorded as its outcome.
	committed, decided    int
	aborted               int
	toldCommit, toldAbort int
	// forgotten is the latest forget that was not a subordinate coordinator's.
	forgotten int

	// earlierCommit or earlierAbort is the outcome of the attempt before this one.
	earlierCommit, earlierAbort int
	// mayBeRetry is the begin of this attempt, if it may only repeat the earlier one's.
	mayBeRetry int
	// resumed is the first lock request after the attempt was over: the next has started work.
	resumed int
	flags   flags
}

// branch is what one node has done in one attempt, as a participant or a coordinator.
type branch struct {
	node *node
	// listed is the first begin that names it as a participant, and parent the
	// node that logged that begin, if it was another.
	listed int
	parent *node
	// consent is a yes, a read-only vote, being found prepared, or deciding alone.
	consent int
	// voted is its first yes or read-only vote, and prepared when it was first in doubt.
	voted, prepared, no int
	// commit and abort are the outcomes that the node reached, in any role.
	commit, abort int
	// applied is when the branch itself finished as committed.
	applied int
	// inDoubt is since when it is in doubt; resolved is when that last ended.
	inDoubt, resolved int
	// lost is a restart that did not find it before the decision, and vanished is
	// one after the decision, when it may have finished unrecorded.
	lost, vanished int
	// begun and forgot are its own latest begin and forget, as a coordinator.
	begun, forgot int
	// replayed is a commit that a restart logged, which may be an earlier attempt's.
	// It was durable by replayedSince.
	replayed, replayedSince int
	// ambiguousCommit is a commit that may be the late finish of an earlier read-only branch.
	ambiguousCommit int
	flags           flags

	// relisted is the latest recover that found it prepared.
	relisted int
	// slot is its place in node.inDoubt.
	slot int
}

// flags are the facts whose line no proof needs.
type flags uint32

// The flags of a branch.
const (
	votedReadOnly flags = 1 << iota
	// endedReadOnly marks a read-only voter that has logged its finish.
	endedReadOnly
	// decidedAlone marks a last resource, which commits without a vote.
	decidedAlone
	// loggedDecision marks a node that logged decide or victim.
	loggedDecision
	// listedItself marks a coordinator that has a resource of its own.
	listedItself
	hasChildren
	// presumesCommit is also a flag of an attempt, for its top coordinator.
	presumesCommit
	// released marks a node that has released some of the transaction's locks.
	released

	// The rest say what an earlier attempt left behind. The first two mark a branch
	// that is still in doubt about that attempt.
	owesCommit
	owesAbort
	// mayReportAbort marks a participant that had not heard of the abort yet.
	mayReportAbort
	// mayEndReadOnly marks a read-only voter that had not logged its finish yet.
	mayEndReadOnly
	// mayHaveAborted marks one whose abort was taken for that finish.
	mayHaveAborted
	// mayRepeatCommit marks one that may log the commit again when it recovers.
	mayRepeatCommit
	// keptCommit marks one whose commit was durable, so that it must not come back prepared.
	keptCommit
	// mayBeEarlierBranch marks one that a restart found prepared, in either attempt.
	mayBeEarlierBranch
	// owesForget marks a subordinate coordinator that still had its record.
	owesForget

	// These are flags of an attempt.
	owesReply
	requestedLock
	// resumedMaybe says that the resuming request may be a late one of the aborted attempt.
	resumedMaybe
)

func (f flags) has(anyOf flags) bool { return f&anyOf != 0 }

// node is everything known about one node.
type node struct {
	name    Node
	id      int
	crashed int
	// down lasts from a crash to a recover.
	down bool
	// worked is its latest event that a restart would not log before its recover:
	// any but a grant or a finish.
	worked  int
	inDoubt []*txn

	locks     []*lock
	lockNamed map[Lock]*lock
	dropped   droppedLocks
	// unconfirmed lists the grants, while it is down, that conflict with locks from before the crash.
	unconfirmed []overlap
	// recentOverlaps lists the overlaps reported since it last worked, and
	// recentCommits its commits with no vote.
	recentOverlaps []overlap
	recentCommits  []recentCommit
}

// fewBranches is the most that are quicker to scan than to index.
const fewBranches = 16

// findBranch returns nil if n has done nothing about t.
func (t *txn) findBranch(n *node) *branch {
	if len(t.branches) > fewBranches {
		if i, ok := t.branchIndex[n]; ok {
			return &t.branches[i]
		}
		return nil
	}
	for i := range t.branches {
		if t.branches[i].node == n {
			return &t.branches[i]
		}
	}
	return nil
}

// branchAt finds or adds a branch. The pointer lasts until the next is added.
func (t *txn) branchAt(n *node) *branch {
	if b := t.findBranch(n); b != nil {
		return b
	}
	t.branches = append(t.branches, branch{node: n})
	if len(t.branches) > fewBranches {
		if t.branchIndex == nil {
			t.branchIndex = map[*node]int{}
		}
		for i := len(t.branchIndex); i < len(t.branches); i++ {
			t.branchIndex[t.branches[i].node] = i
		}
	}
	return &t.branches[len(t.branches)-1]
}

func (t *txn) inDoubtAt(n *node) bool {
	b := t.findBranch(n)
	return b != nil && b.inDoubt != 0
}

// branchInDoubt returns the first branch that is in doubt, or nil.
func (t *txn) branchInDoubt() *branch {
	for i := range t.branches {
		if t.branches[i].inDoubt != 0 {
			return &t.branches[i]
		}
	}
	return nil
}

// setOnce sets a fact unless it is already known, and reports whether it did.
func setOnce(fact *int, line int) bool {
	if *fact != 0 {
		return false
	}
	*fact = line
	return true
}

// nodeTable finds nodes by name.
type nodeTable struct {
	all    []*node
	byName map[Node]*node
	spare  pool[node]
}

func (nt *nodeTable) named(name Node) *node {
	if n := nt.byName[name]; n != nil {
		return n
	}
	if nt.byName == nil {
		nt.byName = map[Node]*node{}
	}
	n := nt.spare.get()
	clear(n.lockNamed)
	*n = node{
		name: name, id: len(nt.all),
		inDoubt: n.inDoubt[:0], locks: n.locks[:0], lockNamed: n.lockNamed, dropped: n.dropped.emptied(),
		recentCommits: n.recentCommits[:0],
	}
	nt.all, nt.byName[name] = append(nt.all, n), n
	return n
}

func (nt *nodeTable) reset() {
	nt.spare = append(nt.spare, nt.all...)
	nt.all = nt.all[:0]
	clear(nt.byName)
}

// pool recycles values, without clearing them.
type pool[T any] []*T

func (p *pool[T]) get() *T {
	if len(*p) == 0 {
		return new(T)
	}
	return pop((*[]*T)(p))
}

func (p *pool[T]) put(value *T) { *p = append(*p, value) }

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	value := (*stack)[last]
	*stack = (*stack)[:last]
	return value
}

// removeAt fills a slot with the last element, and returns that element so that
// it can be told its new place.
func removeAt[T any](set *[]T, slot int) T {
	(*set)[slot] = (*set)[len(*set)-1]
	return pop(set)
}
