package twopc

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/terminal"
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

// Conservation is broken if the banks end with more or less money than they began with.
const Conservation spec.Rule = "conservation"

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

type account struct {
	name    ledger.Account
	bank    int
	opening int64
	// missing means that its bank has never heard of it.
	missing bool
}

// world is a coordinator, some banks and their clients.
type world struct {
	*simulatedCluster
	banks    []spec.Node
	accounts []account
	timeouts twopc.Timeouts
	// ledgers are those of each bank's latest start.
	ledgers []*ledger.Ledger
	history *fuzz.BankHistory
	// balks says that balkyBank has yet to refuse a branch.
	balkyBank spec.Node
	balks     bool
}

// open adds the coordinator and the banks.
func (w *world) open(p protocol) {
	w.Add(coordinator, func() node { return p.coordinator(w.timeouts) })
	w.ledgers = make([]*ledger.Ledger, len(w.banks))
	for i, name := range w.banks {
		w.Add(name, func() node {
			w.ledgers[i] = w.newLedger(i)
			return p.participant(name, w.resource(i), w.timeouts)
		})
	}
	opening := make([]int64, len(w.accounts))
	for i, a := range w.accounts {
		opening[i] = a.opening
	}
	w.history = w.Bank(opening)
	w.history.AccountName = func(i int) string { return string(w.accounts[i].name) }
	w.AtEnd(w.audit)
}

func (w *world) newLedger(bank int) *ledger.Ledger {
	opening := map[ledger.Account]int64{}
	for _, a := range w.accounts {
		if a.bank == bank && !a.missing {
			opening[a.name] = a.opening
		}
	}
	return ledger.New(opening)
}

func (w *world) balance(a account) int64 { return w.ledgers[a.bank].Balance(a.name) }

// audit reads the ledgers themselves, so that what no client read is checked too.
func (w *world) audit() {
	w.sayBalances()
	balances := make([]int64, len(w.accounts))
	var before, after int64
	for i, a := range w.accounts {
		balances[i] = w.balance(a)
		before, after = before+a.opening, after+balances[i]
	}
	w.history.Read(balances)
	if before != after {
		w.Violate(Conservation, "the banks began with %s and end with %s", terminal.Count(before), terminal.Count(after))
	}
}

func (w *world) sayBalances() {
	if !w.RecordsStory() {
		return
	}
	var parts []string
	for _, a := range slices.DeleteFunc(slices.Clone(w.accounts), func(a account) bool { return a.missing }) {
		amount := a.opening
		if w.ledgers[a.bank] != nil {
			amount = w.balance(a)
		}
		parts = append(parts, string(a.name)+" has "+terminal.Count(amount)+" at "+string(w.banks[a.bank]))
	}
	w.Say("balances: %s", strings.Join(parts, "; "))
}
