package spec

import (
	"fmt"
	"slices"
)

// MaxPerRule bounds the violations kept for one rule. The rest are only counted.
const MaxPerRule = 100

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
	// Violations includes those too many to be listed.
	Violations int `json:"violations"`
}

// Checker judges one history as it streams by. The zero value is ready.
type Checker struct {
	// StartsLate accepts commits whose begin came before the history's first
	// line. Otherwise they leave the verdict undecided: without the list of
	// participants, nothing shows that all of them consented.
	StartsLate bool
	// Trace, if set, is given each lock request as it ends, and every violation is
	// listed. It serves those who ask what other orders of the events would do.
	Trace func(Request)

	line       int
	counts     Counts
	violations []Violation
	listed     [len(rules)]int
	txns       txnTable
	nodes      nodeTable
	locks      pool[lock]
	requests   pool[request]
	search     cycleSearch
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
		c.refuse(line, e.Lacks())
		return
	}
	c.line = line
	c.counts.Events++
	c.txns.archiveIdle(line)
	switch e.Kind {
	case EventEnd:
		c.checkTermination()
		c.checkMissedDeadlocks()
	case EventCrash:
		c.crash(c.nodes.named(e.Node))
	case EventRecover:
		c.recover(c.nodes.named(e.Node), e.Prepared)
	default:
		c.observeTxn(&e, c.txns.named(e.Txn, line), c.nodes.named(e.Node))
	}
}

func (c *Checker) refuse(line int, lacking string) {
	switch {
	case c.stopped != "":
	case lacking != "":
		c.stopped = fmt.Sprintf("the event on line %d lacks a valid %s", line, lacking)
	default:
		c.stopped = fmt.Sprintf("lines must start at 1 and rise, but %d came where %d or more was due", line, c.line+1)
	}
}

func (c *Checker) observeTxn(e *Event, t *txn, n *node) {
	switch e.Kind {
	case EventBegin:
		c.begin(t, e.Participants)
	case EventVote:
		c.vote(t, t.branchAt(n), e.Vote)
	case EventDecide:
		c.decide(t, t.branchAt(n), e.Outcome)
	case EventFinish:
		c.finish(t, t.branchAt(n), e.Outcome)
	case EventReply:
		c.reply(t, e.Outcome)
	case EventForget:
		c.forget(t)
	case EventVictim:
		c.victim(t, n)
	default:
		c.observeLock(e, t, n)
	}
}

// Violations lists the rules broken so far, in the order found: each at most
// once for a transaction, and at most 100 times in all.
func (c *Checker) Violations() []Violation { return c.violations }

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
	case c.unbegun > 0 && !c.StartsLate:
		return fmt.Sprintf("validity can't be judged: no begin lists the participants of %d of the %d commits "+
			"(if the log starts in the middle of a run, say so with --starts-late)", c.unbegun, c.counts.Commits)
	default:
		return ""
	}
}

// Counts tallies the events so far.
func (c *Checker) Counts() Counts {
	c.search.settle()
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
	c.counts, c.violations, c.listed, c.unbegun = Counts{}, nil, [len(rules)]int{}, 0
	c.line, c.stopped = 0, ""
}

// breaks notes that t breaks a rule, and reports whether that is to be listed.
// Callers build the proof only then.
func (c *Checker) breaks(rule Rule, t *txn) bool {
	i := rule.index()
	if t.broken&(1<<i) != 0 {
		return false
	}
	t.broken |= 1 << i
	c.counts.Violations++
	c.listed[i]++
	return c.listed[i] <= MaxPerRule || c.Trace != nil
}

// report lists a violation that the current line completes. A zero among the
// other lines stands for an event that the history does not have.
func (c *Checker) report(rule Rule, t *txn, n *node, lines []int, format string, args ...any) *Violation {
	lines = slices.DeleteFunc(append(lines, c.line), func(line int) bool { return line == 0 })
	slices.Sort(lines)
	c.violations = append(c.violations, Violation{
		Rule: rule, Lines: slices.Compact(lines), Message: fmt.Sprintf(format, args...), Txn: t.name,
	})
	violation := &c.violations[len(c.violations)-1]
	if n != nil {
		violation.Node = n.name
	}
	return violation
}
