package external

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

const coordinatorName spec.Node = "tc"

const (
	openingBalance = 10
	countCommitted = "client: told of a commit"
)

var (
	bankNames    = []spec.Node{"K", "S", "T"}
	accountNames = []string{"alice", "bob", "carol", "dave"}
	clientNames  = []spec.Node{"a", "b", "c"}
)

// commitBank is the accounts and clients around a program's commit protocol.
type commitBank struct {
	*fuzz.Cluster[document, document, string]
	session *session
	banks   []spec.Node
	bank    *workload.Bank
	clients []*client
	// These find the calls made so far.
	byRequest map[document]*call
	byTxn     map[spec.Txn]*call
	// calling is set while a client sends. A request that the program passes on
	// word for word is a message like any other, and may be lost or repeated.
	calling bool
}

// call is one transaction of a client.
type call struct {
	linearize.BankOp
	client *client
	// from is the name under which the program knows the client.
	from         spec.Node
	txn          spec.Txn
	participants []spec.Node
	request      document
	// arrived says that the coordinator has been given the request.
	arrived bool
}

func setupCommit(s *session, c *fuzz.Cluster[document, document, string]) {
	b := &commitBank{Cluster: c, session: s, byRequest: map[document]*call{}, byTxn: map[spec.Txn]*call{}}
	b.banks = bankNames[:2+c.Draw(2)]
	b.bank = workload.NewBank(c.Run, workload.Spread(accountNames[:len(b.banks)+c.Draw(2)], b.banks, openingBalance))
	for _, name := range slices.Concat([]spec.Node{coordinatorName}, b.banks) {
		c.Add(name, func() ref.Node[document, document, string] { return &commitNode{bank: b, name: name} })
	}
	for _, name := range clientNames[:1+c.Draw(len(clientNames))] {
		b.addClient(name)
	}
	for range c.Length() {
		for _, client := range b.clients {
			for range 1 + c.Draw(2) {
				client.requests.Add(b.bank.Draw(s.reads), struct{}{})
			}
		}
	}
	c.Reliable = func(document) bool { return b.calling }
	if c.Length() > 1 {
		c.OnEvent(b.reconnectAfterCrash)
	}
	c.OnSettled(b.clients[0].addFinalTransfer)
	c.AtEnd(b.audit)
}

func (b *commitBank) accountsAt(bank spec.Node) balances {
	opening := balances{}
	for _, account := range b.bank.Accounts {
		if account.Node == bank {
			opening[account.Name] = account.Opening
		}
	}
	return opening
}

type branch struct {
	Node    spec.Node `json:"node"`
	Changes balances  `json:"changes"`
}

// register writes a call's request, and makes the call known.
func (b *commitBank) register(c *call) {
	var branches []branch
	for _, bank := range b.banks {
		changes := balances{}
		for account, change := range b.bank.Changes(c.BankOp) {
			if account.Node == bank {
				changes[account.Name] = change
			}
		}
		if len(changes) > 0 {
			branches, c.participants = append(branches, branch{bank, changes}), append(c.participants, bank)
		}
	}
	// Strings and integers always encode.
	request, _ := json.Marshal(struct {
		Type     string   `json:"type"`
		Txn      spec.Txn `json:"txn"`
		Branches []branch `json:"branches"`
	}{"request", c.txn, branches})
	c.request = document(request)
	b.byRequest[c.request], b.byTxn[c.txn] = c, c
}

// reply is a message to a client, understood.
type reply struct {
	call     *call
	outcome  spec.Outcome
	balances []int64
}

var outcomesByName = map[string]spec.Outcome{"commit": spec.Commit, "abort": spec.Abort, "unknown": spec.Unknown}

func (b *commitBank) readReply(message document) (r reply, err error) {
	var fields struct {
		Txn      spec.Txn
		Outcome  string
		Balances balances
	}
	if err := json.Unmarshal([]byte(message), &fields); err != nil {
		return r, fmt.Errorf("the reply: %w", err)
	}
	r = reply{call: b.byTxn[fields.Txn], outcome: outcomesByName[fields.Outcome]}
	switch {
	case r.call == nil:
		err = fmt.Errorf(`the reply's "txn" is %q, which was never requested`, fields.Txn)
	case r.outcome == 0:
		err = fmt.Errorf(`the reply's "outcome" is %q, not commit, abort or unknown`, fields.Outcome)
	case r.call.Read && r.outcome == spec.Commit:
		r.balances = b.bank.Balances(func(account workload.Account) int64 {
			balance, given := fields.Balances[account.Name]
			if !given && err == nil {
				err = fmt.Errorf(`"balances" lacks %s`, account.Name)
			}
			return balance
		})
	}
	return r, err
}

// audit asks the banks what the run has left them with.
func (b *commitBank) audit() {
	final := balances{}
	for _, bank := range b.banks {
		node, _ := b.Node(bank).(*commitNode)
		reported := node.ask(input{Input: "balances"}).Balances
		for _, name := range slices.Sorted(maps.Keys(b.accountsAt(bank))) {
			var given bool
			if final[name], given = reported[name]; !given {
				b.session.abandon(fmt.Errorf(`gave "balances" that lack %s`, name))
			}
		}
	}
	b.bank.Audit(b.bank.Balances(func(account workload.Account) int64 { return final[account.Name] }))
}
