package twopc

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// TwoPhaseCommit is ref/twopc under every fault.
var TwoPhaseCommit = fuzz.System[message, record, twopc.Timer]{
	Name:     "2pc",
	Summary:  "two-phase commit of concurrent transfers and reads, under every fault",
	Counters: counterNames,
	Setup: func(c *simulatedCluster) {
		w := drawWorld(c, twoPhase)
		w.drawBalky()
		watch(w)
		c.OnSend = w.checkLocks
	},
}

// Strawman is the protocol that asks nobody.
var Strawman = fuzz.System[message, record, twopc.Timer]{
	Name:    "strawman",
	Summary: "the same transfers with no votes and no log; it must fail",
	Setup:   func(c *simulatedCluster) { drawWorld(c, onePhase) },
}

// plan and errandPlan are what gofuzz fills. Each field indexes a table, whose
// first entry is the simplest and whose repeats make small worlds common.
type plan struct {
	Banks, Accounts, Clients uint8
	Votes, Retain, Reply     uint8
}

type errandPlan struct {
	Kind, From, To, Amount uint8
	Pause, Retries         uint8
	Extras, ExtraBanks     uint8
}

const openingBalance = 10

var (
	bankNames    = []spec.Node{"K", "S", "T", "U", "V", "W", "X", "Y"}
	accountNames = []ledger.Account{"alice", "bob", "carol", "dave"}
	clientNames  = []spec.Node{"a", "b", "c", "d"}

	bankCounts    = []int{2, 2, 3, 2, 3, 1, 4, 2, 2, 3, 2, 3, 2, 3, 5, 8}
	accountCounts = []int{2, 2, 3, 4}
	clientCounts  = []int{1, 2, 2, 3, 1, 2, 3, 4}
	errandCounts  = []int{1, 1, 2, 3}
	amounts       = []int64{1, 6, 10, 7, 3, 8, 11, 2}
	pauses        = []time.Duration{0, 0, 0, 0, 3 * time.Millisecond, 100 * time.Millisecond, time.Second, 6 * time.Second}
	// Against the 500 ms between resends, these give timeouts in every order. 0 is the default.
	timeouts = []time.Duration{0, 300 * time.Millisecond, 700 * time.Millisecond, 4 * time.Second}
)

func pick[V any](table []V, index uint8) V { return table[int(index)%len(table)] }

func drawWorld(c *simulatedCluster, p protocol) *world {
	var drawn plan
	c.Fill(&drawn)
	w := &world{
		simulatedCluster: c, banks: bankNames[:pick(bankCounts, drawn.Banks)],
		timeouts: twopc.Timeouts{Votes: pick(timeouts, drawn.Votes), Retain: pick(timeouts, drawn.Retain), Reply: pick(timeouts, drawn.Reply)},
	}
	w.accounts = make([]account, pick(accountCounts, drawn.Accounts))
	for i := range w.accounts {
		w.accounts[i] = account{name: accountNames[i], bank: i % len(w.banks), opening: openingBalance}
	}
	for _, name := range clientNames[:pick(clientCounts, drawn.Clients)] {
		errands := make([]errand, errandCounts[c.Draw(len(errandCounts))])
		for i := range errands {
			errands[i] = w.drawErrand(p)
		}
		w.addClient(name, errands...)
	}
	w.open(p)
	w.sayBalances()
	return w
}

func (w *world) drawErrand(p protocol) errand {
	var drawn errandPlan
	w.Fill(&drawn)
	e := errand{pause: pick(pauses, drawn.Pause), retries: int(drawn.Retries % 3)}
	switch drawn.Extras % 3 {
	case 1:
		e.bystanders = drawn.ExtraBanks
	case 2:
		e.onlookers = drawn.ExtraBanks
	}
	if p.reads && drawn.Kind%4 == 1 {
		e.Read = true
		return e
	}
	n := len(w.accounts)
	from := int(drawn.From) % n
	e.BankOp = linearize.BankOp{From: from, To: (from + 1 + int(drawn.To)%(n-1)) % n, Amount: pick(amounts, drawn.Amount)}
	return e
}
