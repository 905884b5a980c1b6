package spec

import "fmt"

// Counts tallies what a Checker has seen.
type Counts struct {
	Events  int `json:"events"`
	Commits int `json:"commits"`
	Aborts  int `json:"aborts"`
	// Deadlocks counts real cycles of waits as they form or take in a new waiter.
	Deadlocks int `json:"deadlocks"`
	Victims   int `json:"victims"`
	// Stale victims had been on a cycle, but something else broke it first.
	Stale int `json:"stale"`
	// Innocent victims were never on one, and break FalseDeadlock.
	Innocent int `json:"innocent"`
	// InDoubt counts the branches that are in doubt now, and Waiting the requests that wait.
	InDoubt int `json:"in_doubt,omitzero"`
	Waiting int `json:"waiting,omitzero"`
	// Violations includes those too many to be listed.
	Violations int `json:"violations"`
}

// Checker judges one history, an event at a time. The zero value is ready.
type Checker struct {
	// StartsLate accepts commits whose begin came before the history's first
	// line. Otherwise they leave the verdict undecided: without the list of
	// participants, nothing shows that all of them consented.
	StartsLate bool
	// NoBegins says that this kind of history has no begin events. The participants
	// are the nodes that vote or finish.
	NoBegins bool
	// UniqueName, if set, reports whether a name is known to stand for a single
	// attempt, so that a repeated begin is always a retry.
	UniqueName func(Txn) bool
	// IgnoreDoubts accepts a history that may hide a fault but shows none. It is for
	// a simulator, which has other runs and other checks to show the fault.
	IgnoreDoubts bool
	// Trace, if set, is given each lock request as it ends, and every violation is
	// listed. It serves those who ask what other orders of the events would do.
	Trace func(Request)

	line   int
	counts Counts
	findings
	txns      txnTable
	nodes     nodeTable
	locks     pool[lock]
	requests  pool[request]
	unguarded unguardedLocks
	search    cycleSearch
	// unbegun counts the committed transactions that have no begin.
	unbegun int
	// stopped says why the rest of the history is not judged.
	stopped string
}

// Check judges a whole history, whose first event is line 1.
func Check(events []Event) *Checker {
	checker := new(Checker)
	for i, event := range events {
		checker.Observe(event, i+1)
	}
	return checker
}

// Observe takes the next event, and keeps none of its slices. Lines start at 1
// and rise. If one does not, or the event lacks a field, judging stops there: the
// violations so far stand, and without one the verdict is Undecided.
func (c *Checker) Observe(e Event, line int) {
	if line <= c.line || c.stopped != "" || e.Lacks() != "" {
		c.stop(line, e.Lacks())
		return
	}
	c.line = line
	c.counts.Events++
	c.txns.archiveIdle(line)
	switch e.Kind {
	case EventEnd:
		c.checkTermination()
		c.checkMissedDeadlocks()
		c.checkStuckWaits()
	case EventCrash:
		c.crash(c.nodes.named(e.Node))
	case EventRecover:
		c.recover(c.nodes.named(e.Node), e.Prepared)
	default:
		c.observeTxn(&e, c.txns.named(e.Txn, line), c.nodes.named(e.Node))
	}
}

func (c *Checker) stop(line int, lacking string) {
	switch {
	case c.stopped != "":
	case lacking != "":
		c.stopped = fmt.Sprintf("the event on line %d lacks a valid %s", line, lacking)
	default:
		c.stopped = fmt.Sprintf("lines must start at 1 and rise, but %d came where %d or more was due", line, c.line+1)
	}
}

func (c *Checker) observeTxn(e *Event, t *txn, n *node) {
	if e.Kind != EventGrant && e.Kind != EventFinish {
		n.noteWork(c.line)
	}
	if t.isReused() && !c.belongsToLatestAttempt(e, t, n) {
		return
	}
	switch e.Kind {
	case EventBegin:
		c.begin(t, n, e)
	case EventVote:
		c.vote(t, t.branchAt(n), e.Vote)
	case EventDecide:
		c.decide(t, t.branchAt(n), e.Outcome)
	case EventFinish:
		c.finish(t, t.branchAt(n), e.Outcome)
	case EventReply:
		c.reply(t, e.Outcome)
	case EventForget:
		c.forget(t, t.branchAt(n))
	case EventVictim:
		c.victim(t, n)
	default:
		c.observeLock(e, t, n)
	}
}

// Verdict judges the events so far.
func (c *Checker) Verdict() Verdict {
	switch {
	case len(c.violations) > 0:
		return Invalid
	case c.Doubt() != "":
		return Undecided
	default:
		return Valid
	}
}

// Doubt says why a history with no violation can't be called valid, or is empty.
func (c *Checker) Doubt() string {
	switch {
	case c.stopped != "":
		return c.stopped
	case c.txns.empty():
		return "nothing to judge: the history names no transaction"
	case c.unbegun > 0 && !c.StartsLate && !c.NoBegins:
		return fmt.Sprintf("validity can't be judged: no begin lists the participants of %d of the %d commits "+
			"(if the log starts in the middle of a run, say so with --starts-late)", c.unbegun, c.counts.Commits)
	}
	if doubts := c.Doubts(); len(doubts) > 0 {
		return doubts[0].Message
	}
	return ""
}

// Counts tallies the events so far.
func (c *Checker) Counts() Counts {
	c.search.catchUp()
	counts := c.counts
	counts.Deadlocks = c.search.deadlocks
	return counts
}

// Reset readies the Checker for another history, keeping its memory. Violations
// already returned stay as they are.
func (c *Checker) Reset() {
	for _, n := range c.nodes.all {
		for _, l := range n.locks {
			for r := l.first; r != nil; r = r.next {
				c.requests.put(r)
			}
			c.locks.put(l)
		}
	}
	c.nodes.reset()
	c.txns.reset()
	c.search.reset()
	c.unguarded.reset()
	c.counts, c.findings, c.unbegun = Counts{}, findings{}, 0
	c.line, c.stopped = 0, ""
}
