package twopc

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// TwoPhaseCommit is ref/twopc under every fault.
var TwoPhaseCommit = fuzz.System[message, record, twopc.Timer]{
	Name:     "2pc",
	Summary:  "two-phase commit of concurrent transfers and reads, under every fault",
	Counters: counterNames,
	Setup: func(c *simulatedCluster) {
		w := drawWorld(c, twoPhase)
		w.drawRefusal()
		for range c.Length() - 1 {
			w.drawRound(twoPhase)
		}
		w.requireProgress()
		countPaths(w)
		c.OnSend = w.checkLocks
	},
}

// Strawman is the protocol that commits without asking for votes.
var Strawman = fuzz.System[message, record, twopc.Timer]{
	Name:    "strawman",
	Summary: "the same transfers with no votes and no log; it must fail",
	Setup:   func(c *simulatedCluster) { drawWorld(c, onePhase) },
}

// plan and requestPlan are what gofuzz fills. Each field indexes a table, whose
// first entry is the simplest and whose repeated entries make small configurations common.
type plan struct {
	Banks, Accounts, Clients uint8
	Votes, Retain, Reply     uint8
}

type requestPlan struct {
	Kind, From, To, Amount uint8
	Pause, Retries         uint8
	Extras, ExtraBanks     uint8
}

const openingBalance = 10

var (
	bankNames    = []spec.Node{"K", "S", "T", "U", "V", "W", "X", "Y"}
	accountNames = []string{"alice", "bob", "carol", "dave"}
	clientNames  = []spec.Node{"a", "b", "c", "d"}

	bankCounts    = []int{2, 2, 3, 2, 3, 1, 4, 2, 2, 3, 2, 3, 2, 3, 5, 8}
	accountCounts = []int{2, 2, 3, 4}
	clientCounts  = []int{1, 2, 2, 3, 1, 2, 3, 4}
	requestCounts = []int{1, 1, 2, 3}
	amounts       = []int64{1, 6, 10, 7, 3, 8, 11, 2}
	pauses        = []time.Duration{0, 0, 0, 0, 3 * time.Millisecond, 100 * time.Millisecond, time.Second, 6 * time.Second}
	// Against the 500 ms between resends, these give timeouts in every order. 0 is the default.
	timeouts = []time.Duration{0, 300 * time.Millisecond, 700 * time.Millisecond, 4 * time.Second}
)

func pick[V any](table []V, index uint8) V { return table[int(index)%len(table)] }

func drawWorld(c *simulatedCluster, p protocol) *world {
	var drawn plan
	c.Fill(&drawn)
	banks := bankNames[:pick(bankCounts, drawn.Banks)]
	w := newWorld(c, banks, workload.Spread(accountNames[:pick(accountCounts, drawn.Accounts)], banks, openingBalance))
	w.timeouts = twopc.Timeouts{Votes: pick(timeouts, drawn.Votes), Retain: pick(timeouts, drawn.Retain), Reply: pick(timeouts, drawn.Reply)}
	for _, name := range clientNames[:pick(clientCounts, drawn.Clients)] {
		w.addClient(name)
	}
	w.drawRound(p)
	w.addServers(p)
	return w
}

// drawRound gives each client a few more requests.
func (w *world) drawRound(p protocol) {
	for _, client := range w.clients {
		for range requestCounts[w.Draw(len(requestCounts))] {
			client.Add(w.drawRequest(p))
		}
	}
}

func (w *world) drawRequest(p protocol) (linearize.BankOp, requestOptions) {
	var drawn requestPlan
	w.Fill(&drawn)
	options := requestOptions{pause: pick(pauses, drawn.Pause), retries: int(drawn.Retries % 3)}
	switch drawn.Extras % 3 {
	case 1:
		options.idleBanks = drawn.ExtraBanks
	case 2:
		options.readOnlyBanks = drawn.ExtraBanks
	}
	if p.reads && drawn.Kind%4 == 1 {
		return linearize.BankOp{Read: true}, options
	}
	n := len(w.bank.Accounts)
	from := int(drawn.From) % n
	return linearize.BankOp{From: from, To: (from + 1 + int(drawn.To)%(n-1)) % n, Amount: pick(amounts, drawn.Amount)}, options
}

// requireProgress has the first client make the final transfers.
func (w *world) requireProgress() {
	w.OnSettled(func() bool {
		more := w.clients[0].AddFinalTransfer()
		if more {
			w.Wake(w.clients[0].Name, pauseTimer, 0)
		}
		return more
	})
}
