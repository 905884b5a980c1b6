package bank

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// One operation in readOneIn reads all accounts.
const readOneIn = 50

// client runs one attempt after another, on its own connection to each server.
type client struct {
	slot, process int
	attempt       *attempt
}

// attempt is one try at a transfer or a read. It takes its locks one at a time,
// and only then goes to the coordinator.
type attempt struct {
	txn    spec.Txn
	client *client
	op     linearize.BankOp
	// age is kept across retries, so a retried attempt eventually becomes the oldest,
	// which is never a victim.
	age locking.Age
	// toLock are the accounts that it has yet to ask for.
	toLock []int
	// request is its latest lock request, and seen has the balances of the accounts that
	// it has locked.
	request locking.Request
	seen    map[int]int64
	// committing is set once the coordinator has the attempt. From then on, only the
	// coordinator may abort it.
	committing bool
	outcome    spec.Outcome
	overdrawn  bool
	// deadlocked is set on a deadlock victim, to the time at which its cycle closed.
	deadlocked time.Time
}

func (r *runner) attemptNamed(txn spec.Txn) *attempt {
	for _, c := range r.clients {
		if c.attempt != nil && c.attempt.txn == txn {
			return c.attempt
		}
	}
	return nil
}

func (r *runner) allUp() bool {
	return !slices.ContainsFunc(r.sites, func(s *site) bool { return s.session == nil })
}

// isFinished reports whether the attempt has ended and freed its connections.
func (r *runner) isFinished(a *attempt) bool {
	return a.outcome != 0 && !slices.ContainsFunc(r.sites, func(s *site) bool {
		return s.session != nil && s.session.branches[a.txn] != nil
	})
}

func (r *runner) startAttempts() {
	for _, c := range r.clients {
		last := c.attempt
		if last != nil && !r.isFinished(last) {
			continue
		}
		if last != nil && !last.deadlocked.IsZero() {
			r.report.SlowestBreak = max(r.report.SlowestBreak, time.Since(last.deadlocked))
			last.deadlocked = time.Time{}
		}
		switch {
		case !r.wantsMore():
			c.attempt = nil
		case !r.allUp():
		case last != nil && last.outcome == spec.Abort && !last.overdrawn:
			r.begin(c, last.op, last.age)
		default:
			r.begin(c, r.nextOperation(), locking.Age(r.begun))
		}
	}
}

// wantsMore reports whether another transfer should start. It assumes that those under
// way will commit, so that the total is never exceeded.
func (r *runner) wantsMore() bool {
	expected := r.transfers
	for _, c := range r.clients {
		if a := c.attempt; a != nil && a.outcome == 0 && !a.op.Read {
			expected++
		}
	}
	return !r.draining && expected < r.Transfers
}

func (r *runner) nextOperation() linearize.BankOp {
	if r.random.IntN(readOneIn) == 0 {
		return linearize.BankOp{Read: true}
	}
	for {
		from, to := r.random.IntN(r.Accounts), r.random.IntN(r.Accounts)
		if r.siteOf(from) != r.siteOf(to) {
			return linearize.BankOp{From: from, To: to, Amount: 1 + r.random.Int64N(maxAmount)}
		}
	}
}

func (r *runner) begin(c *client, op linearize.BankOp, age locking.Age) {
	a := &attempt{txn: r.newTxn(), client: c, op: op, age: age, seen: map[int]int64{}}
	switch {
	case op.Read:
		for _, s := range r.sites {
			a.toLock = append(a.toLock, s.accounts()...)
		}
	case !r.Strawman:
		// Opposite transfers take these in opposite order, and so deadlock across servers.
		a.toLock = []int{op.From, op.To}
	}
	c.attempt = a
	r.recordOperation(newEntry(c.process, invoke, a.txn, op))
	r.proceed(a)
}

func (r *runner) proceed(a *attempt) {
	if len(a.toLock) == 0 {
		a.committing = true
		r.coordinator.Begin(a.txn, clientNode, r.branchesOf(a.op), r)
		return
	}
	account := a.toLock[0]
	a.toLock = a.toLock[1:]
	s, giveUp := r.siteOf(account), func() { r.abort(a, spec.Event{Kind: spec.EventDecide, Outcome: spec.Abort}) }
	if s.session == nil {
		giveUp()
		return
	}
	s.lock(s.branchOf(a), account, func(err error) {
		// After a timeout InnoDB would let the rest of the transaction go on, and prepare it.
		if err != nil {
			giveUp()
			return
		}
		r.proceed(a)
	})
}

func (r *runner) branchesOf(op linearize.BankOp) (branches []twopc.Branch[change]) {
	if !op.Read {
		return []twopc.Branch[change]{
			{Node: r.siteOf(op.From).name, Work: change{op.From, -op.Amount}},
			{Node: r.siteOf(op.To).name, Work: change{op.To, op.Amount}},
		}
	}
	for _, s := range r.sites {
		branches = append(branches, twopc.Branch[change]{Node: s.name})
	}
	return branches
}

// abort ends an attempt that the coordinator does not have yet, and logs why.
func (r *runner) abort(a *attempt, why spec.Event) {
	if a.outcome != 0 {
		return
	}
	why.Node, why.Txn = coordinatorNode, a.txn
	r.Emit(why)
	r.conclude(a, spec.Abort)
	for _, s := range r.sites {
		if s.session != nil && s.session.branches[a.txn] != nil {
			b := s.session.branches[a.txn]
			s.emit(spec.Event{Kind: spec.EventRelease}, a.txn)
			b.stage = aborting
			s.abortBranch(b)
		}
	}
}

// receiveReply ignores replies to the clients of an earlier process, because recover has
// already recorded their outcomes.
func (r *runner) receiveReply(m message) {
	if a := r.attemptNamed(m.Txn); a != nil {
		r.conclude(a, m.Outcome)
	}
}

func (r *runner) conclude(a *attempt, outcome spec.Outcome) {
	a.outcome = outcome
	op, status := a.op, linearize.Fail
	if outcome == spec.Commit {
		status, r.lastProgress = linearize.OK, time.Now()
		if op.Read {
			op.Balances = r.inOrder(a.seen)
		}
	}
	r.recordOperation(newEntry(a.client.process, status.String(), a.txn, op))
	r.Committed.Store(int64(r.transfers))
}

func (r *runner) inOrder(balances map[int]int64) []int64 {
	list := make([]int64, r.Accounts)
	for account := range list {
		list[account] = balances[account]
	}
	return list
}
