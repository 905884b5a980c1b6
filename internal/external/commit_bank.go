package external

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/twopc"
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
// Account i is at bank i modulo the number of banks.
type commitBank struct {
	*fuzz.Cluster[document, document, string]
	session   *session
	banks     []spec.Node
	accounts  []string
	history   *fuzz.BankHistory
	byRequest map[document]*call
	byTxn     map[spec.Txn]*call
	// calling is set while a client sends. A request that the program passes on
	// word for word is a message like any other, and may be lost or repeated.
	calling bool
}

// call is one transaction of a client.
type call struct {
	linearize.BankOp
	client       *client
	txn          spec.Txn
	participants []spec.Node
	request      document
}

func setupCommit(s *session, c *fuzz.Cluster[document, document, string]) {
	b := &commitBank{Cluster: c, session: s, byRequest: map[document]*call{}, byTxn: map[spec.Txn]*call{}}
	b.banks = bankNames[:2+c.Draw(2)]
	b.accounts = accountNames[:len(b.banks)+c.Draw(2)]
	b.history = c.Bank(slices.Repeat([]int64{openingBalance}, len(b.accounts)))
	b.history.AccountName = func(i int) string { return b.accounts[i] }
	for _, name := range slices.Concat([]spec.Node{coordinatorName}, b.banks) {
		c.Add(name, func() ref.Node[document, document, string] { return &commitNode{bank: b, name: name} })
	}
	for _, name := range clientNames[:1+c.Draw(len(clientNames))] {
		client := &client{bank: b, name: name}
		for i := range 1 + c.Draw(2) {
			client.calls = append(client.calls, b.drawCall(client, spec.Txn(fmt.Sprint(name, i+1))))
		}
		c.AddSteady(name, client)
	}
	c.Reliable = func(document) bool { return b.calling }
	c.AtEnd(b.audit)
}

func (b *commitBank) bankOf(account int) spec.Node { return b.banks[account%len(b.banks)] }

func (b *commitBank) accountsAt(bank spec.Node) balances {
	opening := balances{}
	for i, name := range b.accounts {
		if b.bankOf(i) == bank {
			opening[name] = openingBalance
		}
	}
	return opening
}

type branch struct {
	Node    spec.Node `json:"node"`
	Changes balances  `json:"changes"`
}

func (b *commitBank) drawCall(client *client, txn spec.Txn) *call {
	c := &call{client: client, txn: txn}
	n := len(b.accounts)
	c.Read, c.From = b.Draw(4) == 3 && b.session.reads, b.Draw(n)
	c.To, c.Amount = (c.From+1+b.Draw(n-1))%n, 1+int64(b.Draw(openingBalance+1))
	var branches []branch
	for _, bank := range b.banks {
		changes := balances{}
		for i, name := range b.accounts {
			switch {
			case b.bankOf(i) != bank:
			case c.Read:
				changes[name] = 0
			case i == c.From:
				changes[name] = -c.Amount
			case i == c.To:
				changes[name] = c.Amount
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
	}{"request", txn, branches})
	c.request = document(request)
	b.byRequest[c.request], b.byTxn[txn] = c, c
	return c
}

// reply is a message to a client, understood.
type reply struct {
	call     *call
	outcome  spec.Outcome
	balances []int64
}

var outcomesByName = map[string]spec.Outcome{"commit": spec.Commit, "abort": spec.Abort, "unknown": spec.Unknown}

func (b *commitBank) readReply(to spec.Node, message document) (r reply, err error) {
	if !slices.Contains(clientNames, to) {
		return r, fmt.Errorf("there is no node named %q", to)
	}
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
	case r.call == nil || r.call.client.name != to:
		err = fmt.Errorf(`the reply's "txn" is %q, which %s never requested`, fields.Txn, to)
	case r.outcome == 0:
		err = fmt.Errorf(`the reply's "outcome" is %q, not commit, abort or unknown`, fields.Outcome)
	case r.call.Read && r.outcome == spec.Commit:
		r.balances, err = b.inOrder(fields.Balances)
	}
	return r, err
}

func (b *commitBank) inOrder(byName balances) ([]int64, error) {
	list := make([]int64, len(b.accounts))
	for i, name := range b.accounts {
		var given bool
		if list[i], given = byName[name]; !given {
			return nil, fmt.Errorf(`"balances" lacks %s`, name)
		}
	}
	return list, nil
}

// audit asks the banks what the run has left them with.
func (b *commitBank) audit() {
	final, surplus := balances{}, int64(0)
	for _, bank := range b.banks {
		node, _ := b.Node(bank).(*commitNode)
		told := node.ask(input{Input: "balances"}).Balances
		for name := range b.accountsAt(bank) {
			balance, given := told[name]
			if !given {
				b.session.abandon(fmt.Errorf(`gave "balances" that lack %s`, name))
			}
			final[name], surplus = balance, surplus+balance-openingBalance
		}
	}
	if b.RecordsStory() {
		// A map of integers always encodes.
		text, _ := json.Marshal(final)
		b.Say("balances: %s", text)
	}
	if surplus != 0 {
		b.Violate(twopc.Conservation, "the banks' money has changed by %+d", surplus)
	}
	list, _ := b.inOrder(final)
	b.history.Read(list)
}

// client makes its calls one after another. It never gives up on one.
type client struct {
	bank   *commitBank
	name   spec.Node
	calls  []*call
	ticket int
}

func (c *client) Recover(_ []document, out commitEffects) { c.next(out) }
func (c *client) Timeout(string, commitEffects)           {}

func (c *client) next(out commitEffects) {
	if len(c.calls) > 0 {
		c.ticket = c.bank.history.CallBy(c.name, c.calls[0].BankOp)
		c.bank.calling = true
		out.Send(coordinatorName, c.calls[0].request)
		c.bank.calling = false
	}
}

func (c *client) Receive(_ spec.Node, message document, out commitEffects) {
	// The reply was found readable as it left.
	if r, _ := c.bank.readReply(c.name, message); len(c.calls) > 0 && r.call == c.calls[0] {
		if r.outcome == spec.Commit {
			c.bank.Count(countCommitted)
		}
		c.bank.history.Return(c.ticket, r.outcome, r.balances)
		c.calls = c.calls[1:]
		c.next(out)
	}
}
