package twopc

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

type request = workload.Request[requestOptions]

// requestOptions say how a client carries out a transfer or a read.
type requestOptions struct {
	// pause comes before the request.
	pause   time.Duration
	retries int
	// Each of these has a bit for each bank that takes part even if it has no work.
	// The first kind votes read-only, and the second yes.
	readOnlyBanks, idleBanks uint8
}

const pauseTimer twopc.Timer = "next request"

// client is the node that submits a workload client's requests.
type client struct {
	*twopc.Client[ledger.Work]
	world    *world
	requests *workload.Client[requestOptions]
}

func (w *world) addClient(name spec.Node) *workload.Client[requestOptions] {
	requests := workload.NewClient[requestOptions](w.bank, name)
	w.AddSteady(name, &client{twopc.NewClient[ledger.Work](name, coordinator, w.timeouts), w, requests})
	w.clients = append(w.clients, requests)
	return requests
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
	switch next, ok := c.requests.Current(); {
	case !ok:
	case next.Options.pause > 0:
		out.SetTimer(pauseTimer, next.Options.pause)
	default:
		c.submit(out)
	}
}

func (c *client) submit(out effects) {
	next, _ := c.requests.Current()
	c.requests.Call()
	c.Submit(c.world.branches(next), next.Options.retries, out)
}

// finish moves on to the next request, if the one under way has ended.
func (c *client) finish(out effects) {
	result := c.Result()
	if !c.requests.Waiting() || result.Outcome == 0 {
		return
	}
	var balances []int64
	if current, _ := c.requests.Current(); current.Read && result.Outcome == spec.Commit {
		balances = c.world.bank.Balances(func(a workload.Account) int64 { return balanceIn(result.Branches, a) })
		c.world.Count(countRead)
	}
	c.requests.Return(result.Outcome, balances)
	c.next(out)
}

func (w *world) branches(r request) []branch {
	branches := make([]branch, 0, len(w.banks))
	entries := make([]ledger.Entry, 0, len(w.bank.Accounts))
	for i, bank := range w.banks {
		first := len(entries)
		for account, change := range w.bank.Changes(r.BankOp) {
			if account.Node == bank {
				entries = append(entries, ledger.Entry{Account: ledger.Account(account.Name), Change: change})
			}
		}
		work := ledger.Work{Entries: slices.Clip(entries[first:])}
		idle := len(work.Entries) == 0
		// A read may release its locks early only if there is no other bank to wait for.
		readsAll := r.Read && len(work.Entries) == len(w.bank.Accounts)
		work.Peek = hasBit(r.Options.readOnlyBanks, i) && (idle || readsAll)
		if !idle || work.Peek || hasBit(r.Options.idleBanks, i) {
			branches = append(branches, branch{Node: bank, Work: work})
		}
	}
	return branches
}

func hasBit(set uint8, i int) bool { return set&(1<<i) != 0 }

// balanceIn finds an account's balance in the branches of a read.
func balanceIn(read []branch, account workload.Account) int64 {
	for _, b := range read {
		for _, entry := range b.Work.Entries {
			if string(entry.Account) == account.Name {
				return entry.Balance
			}
		}
	}
	return 0
}
