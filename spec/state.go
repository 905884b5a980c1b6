package spec

// Throughout the state, an int is the line of the event that made a fact true,
// and 0 means that none has.

// txn is everything known about one transaction.
type txn struct {
	name    Txn
	touched int
	// broken has a bit for each rule already reported.
	broken uint64

	begun int
	// committed is the first sign of a commit, a reply included; decided is the
	// first that some node recorded as its outcome.
	committed, decided    int
	aborted               int
	toldCommit, toldAbort int
	forgotten             int
	// killed is when its edges died: it was a victim, or the decision was abort.
	killed, victim int
	// lastWait began the wait that ended last, at lastWaitEnd. It is repeated
	// in lastWaitOnCycle if the transaction was on a cycle meanwhile.
	lastWait, lastWaitEnd, lastWaitOnCycle int

	branches []branch
	// branchIndex is kept only for a transaction with many branches.
	branchIndex  map[*node]int
	holds, waits []*request

	mark mark
	// cycleEpoch is the latest search that found it on a cycle, within component.
	cycleEpoch, component mark
}

// branch is what one node has done about one transaction.
type branch struct {
	node *node
	// listed is the begin that names it as a participant.
	listed int
	// consent is a yes, a read-only vote, or being found prepared.
	consent, prepared, no int
	// commit and abort are the outcomes that the node reached, in any role.
	commit, abort int
	// applied is when the branch itself finished as committed. vanished is a
	// restart that did not find it, after the decision: it finished unrecorded.
	applied, vanished int
	// doubt is since when it is in doubt; resolved, when that last ended.
	doubt, resolved int
	// lost is a restart that did not find it, before the decision.
	lost int

	// relisted is the latest recover that found it prepared.
	relisted int
	// slot is its place in node.doubts.
	slot int
}

// node is everything known about one node.
type node struct {
	name    Node
	id      int
	crashed int
	// down lasts from a crash to a recover.
	down   bool
	doubts []*txn

	locks     []*lock
	lockNamed map[Lock]*lock
	dropped   droppedLocks
}

// fewBranches is as many as are quicker to scan than to index.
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
	return b != nil && b.doubt != 0
}

// branchInDoubt returns the first that is, or nil.
func (t *txn) branchInDoubt() *branch {
	for i := range t.branches {
		if t.branches[i].doubt != 0 {
			return &t.branches[i]
		}
	}
	return nil
}

// first sets a fact unless it is already known, and reports whether it did.
func first(fact *int, line int) bool {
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
		doubts: n.doubts[:0], locks: n.locks[:0], lockNamed: n.lockNamed, dropped: n.dropped.emptied(),
	}
	nt.all, nt.byName[name] = append(nt.all, n), n
	return n
}

func (nt *nodeTable) reset() {
	nt.spare = append(nt.spare, nt.all...)
	nt.all = nt.all[:0]
	clear(nt.byName)
}

// pool recycles values. They come back as they were put.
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
