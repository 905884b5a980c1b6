package twopc

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// errand is one thing that a client wants done.
type errand struct {
	linearize.BankOp
	// pause comes before it.
	pause   time.Duration
	retries int
	// onlookers and bystanders have a bit for each bank that takes part with no
	// work. An onlooker votes read-only, and a bystander yes.
	onlookers, bystanders uint8
}

const pauseTimer twopc.Timer = "next errand"

// client runs its errands one after another, and records how they end.
type client struct {
	*twopc.Client[ledger.Work]
	name    spec.Node
	world   *world
	errands []errand
	// call numbers the first errand in the history, once it is under way.
	call     int
	underWay bool
}

func (w *world) addClient(name spec.Node, errands ...errand) {
	w.AddSteady(name, &client{Client: twopc.NewClient[ledger.Work](name, coordinator, w.timeouts), name: name, world: w, errands: errands})
}

func (c *client) Recover(log []record, out effects) {
	c.Client.Recover(log, out)
	c.next(out)
}

func (c *client) Receive(from spec.Node, m message, out effects) {
	c.Client.Receive(from, m, out)
	c.finish(out)
}

func (c *client) Timeout(timer twopc.Timer, out effects) {
	if timer == pauseTimer {
		c.submit(out)
		return
	}
	c.Client.Timeout(timer, out)
	c.finish(out)
}

func (c *client) next(out effects) {
	switch {
	case len(c.errands) == 0:
	case c.errands[0].pause > 0:
		out.SetTimer(pauseTimer, c.errands[0].pause)
	default:
		c.submit(out)
	}
}

func (c *client) submit(out effects) {
	e := c.errands[0]
	c.call, c.underWay = c.world.history.CallBy(c.name, e.BankOp), true
	c.Submit(c.world.branches(e), e.retries, out)
}

func (c *client) finish(out effects) {
	result := c.Result()
	if !c.underWay || result.Outcome == 0 {
		return
	}
	var balances []int64
	if c.errands[0].Read && result.Outcome == spec.Commit {
		balances = c.world.balancesIn(result.Branches)
		c.world.Count(countRead)
	}
	c.world.history.Return(c.call, result.Outcome, balances)
	c.errands, c.underWay = c.errands[1:], false
	c.next(out)
}

func (w *world) branches(e errand) []branch {
	branches := make([]branch, 0, len(w.banks))
	entries := make([]ledger.Entry, 0, len(w.accounts))
	for bank, name := range w.banks {
		first := len(entries)
		for i, a := range w.accounts {
			switch {
			case a.bank != bank:
			case e.Read:
				entries = append(entries, ledger.Entry{Account: a.name})
			case i == e.From:
				entries = append(entries, ledger.Entry{Account: a.name, Change: -e.Amount})
			case i == e.To:
				entries = append(entries, ledger.Entry{Account: a.name, Change: e.Amount})
			}
		}
		work := ledger.Work{Entries: slices.Clip(entries[first:])}
		idle := len(work.Entries) == 0
		// A read may let go of its locks early only if there is no other bank to wait for.
		work.Peek = e.onlookers>>bank&1 == 1 && (idle || e.Read && len(work.Entries) == len(w.accounts))
		if !idle || work.Peek || e.bystanders>>bank&1 == 1 {
			branches = append(branches, branch{Node: name, Work: work})
		}
	}
	return branches
}

func (w *world) balancesIn(read []branch) []int64 {
	balances := make([]int64, len(w.accounts))
	for _, b := range read {
		for _, entry := range b.Work.Entries {
			balances[slices.IndexFunc(w.accounts, func(a account) bool { return a.name == entry.Account })] = entry.Balance
		}
	}
	return balances
}
