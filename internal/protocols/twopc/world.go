package twopc

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/ref/twopc/strawman"
	"github.com/lockstep/lockstep/spec"
)

type (
	message          = twopc.Message[ledger.Work]
	record           = twopc.Record[ledger.Work]
	branch           = twopc.Branch[ledger.Work]
	resource         = twopc.Resource[ledger.Work]
	node             = twopc.Node[ledger.Work]
	effects          = twopc.Effects[ledger.Work]
	simulatedCluster = fuzz.Cluster[message, record, twopc.Timer]
)

const coordinator spec.Node = "C"

// protocol makes the nodes of a commit protocol.
type protocol struct {
	coordinator func(twopc.Timeouts) node
	participant func(spec.Node, resource, twopc.Timeouts) node
	// reads says whether a reply carries what the banks read.
	reads bool
}

var (
	twoPhase = protocol{
		coordinator: func(t twopc.Timeouts) node { return twopc.NewCoordinator[ledger.Work](coordinator, t) },
		participant: func(name spec.Node, r resource, t twopc.Timeouts) node {
			return twopc.NewParticipant[ledger.Work](name, r, t)
		},
		reads: true,
	}
	onePhase = protocol{
		coordinator: func(twopc.Timeouts) node { return strawman.NewCoordinator[ledger.Work](coordinator) },
		participant: func(name spec.Node, r resource, _ twopc.Timeouts) node {
			return strawman.NewParticipant[ledger.Work](name, r)
		},
	}
)

// world is a coordinator, some banks and their clients.
type world struct {
	*simulatedCluster
	banks    []spec.Node
	timeouts twopc.Timeouts
	bank     *workload.Bank
	clients  []*workload.Client[requestOptions]
	// ledgers are those of each bank's latest start.
	ledgers map[spec.Node]*ledger.Ledger
	// refusalPending says that refusingBank has yet to refuse a branch.
	refusingBank   spec.Node
	refusalPending bool
}

func newWorld(c *simulatedCluster, banks []spec.Node, accounts []workload.Account) *world {
	return &world{simulatedCluster: c, banks: banks, bank: workload.NewBank(c.Run, accounts), ledgers: map[spec.Node]*ledger.Ledger{}}
}

// addServers adds the coordinator and the banks, and the audit of their ledgers.
func (w *world) addServers(p protocol) {
	w.Add(coordinator, func() node { return p.coordinator(w.timeouts) })
	for _, name := range w.banks {
		w.Add(name, func() node {
			w.ledgers[name] = w.newLedger(name)
			return p.participant(name, w.resource(name), w.timeouts)
		})
	}
	w.AtEnd(func() { w.bank.Audit(w.bank.Balances(w.balance)) })
	w.sayBalances()
}

func (w *world) newLedger(bank spec.Node) *ledger.Ledger {
	opening := map[ledger.Account]int64{}
	for _, a := range w.bank.Accounts {
		if a.Node == bank && !a.Missing {
			opening[ledger.Account(a.Name)] = a.Opening
		}
	}
	return ledger.New(opening)
}

func (w *world) balance(a workload.Account) int64 {
	if started := w.ledgers[a.Node]; started != nil {
		return started.Balance(ledger.Account(a.Name))
	}
	return a.Opening
}

func (w *world) sayBalances() {
	if w.RecordsStory() {
		w.bank.Say(w.bank.Balances(w.balance))
	}
}
