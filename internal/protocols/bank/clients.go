package bank

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// order carries a client's order to a site.
type order struct{ bank.Order }

func (o order) String() string {
	var work ledger.Work
	for _, posting := range o.Postings {
		work.Entries = append(work.Entries, posting.Entry)
	}
	return fmt.Sprintf("ORDER %d (%v)", o.Ticket, work)
}

// isCall picks out what passes between a client and its site. That is a call and
// its return, which can't be repeated as a message can.
func isCall(message bank.Message) bool {
	switch message.(type) {
	case order, bank.Receipt:
		return true
	default:
		return false
	}
}

// orderSite is a site that takes orders as messages.
type orderSite struct{ *bank.Site }

func (d orderSite) Receive(from spec.Node, message bank.Message, out bank.Effects) {
	if o, ok := message.(order); ok {
		d.Submit(o.Order, out)
	} else {
		d.Site.Receive(from, message, out)
	}
}

// clients is one node for all of a bank's clients. An order's ticket is its number in their history.
type clients struct {
	layout *layout
	bank   *workload.Bank
	all    []*workload.Client[firstLock]
	// waiting has the index of the client that waits on each ticket.
	waiting map[int]int
	// onOutcome, if set, hears how each operation ends.
	onOutcome func(op operation, outcome spec.Outcome)
}

func newClients(l *layout, b *workload.Bank) *clients {
	c := &clients{layout: l, bank: b, waiting: map[int]int{}}
	for _, operations := range l.clients {
		client := c.add()
		for _, op := range operations {
			client.Add(op.BankOp, op.Options)
		}
	}
	return c
}

func (c *clients) add() *workload.Client[firstLock] {
	client := workload.NewClient[firstLock](c.bank, spec.Node("client "+strconv.Itoa(len(c.all)+1)))
	c.all = append(c.all, client)
	return client
}

var finalTransferTimer = bank.Timer{Commit: "final transfer"}

// requireProgress adds a last client, which makes the final transfers.
func (c *clients) requireProgress(run *cluster) {
	client := c.add()
	run.OnSettled(func() bool {
		more := client.AddFinalTransfer()
		if more {
			run.Wake(clientsName, finalTransferTimer, 0)
		}
		return more
	})
}

// giveUpAfterCrashes keeps a long run going: a site that crashes sends no receipt for the orders that it had.
func (c *clients) giveUpAfterCrashes(run *cluster) {
	received := map[spec.Node][]int{}
	run.OnReceive = func(_, site spec.Node, message bank.Message) {
		if o, ok := message.(order); ok {
			received[site] = append(received[site], o.Ticket)
		}
	}
	run.OnEvent(func(e spec.Event) {
		if e.Kind != spec.EventCrash {
			return
		}
		for _, ticket := range received[e.Node] {
			if _, waits := c.waiting[ticket]; waits {
				run.Wake(clientsName, patienceTimer(ticket), backoff)
			}
		}
		delete(received, e.Node)
	})
}

func (c *clients) Recover(_ []bank.Record, out bank.Effects) {
	for client := range c.all {
		c.call(client, out)
	}
}

func (c *clients) Receive(_ spec.Node, message bank.Message, out bank.Effects) {
	if receipt, ok := message.(bank.Receipt); ok {
		c.finish(receipt, out)
	}
}

func (c *clients) Timeout(timer bank.Timer, out bank.Effects) {
	if timer == finalTransferTimer {
		c.call(len(c.all)-1, out)
		return
	}
	for ticket := range c.waiting {
		if timer == patienceTimer(ticket) {
			c.finish(bank.Receipt{Ticket: ticket, Outcome: spec.Unknown}, out)
			return
		}
	}
}

func patienceTimer(ticket int) bank.Timer {
	return bank.Timer{Commit: twopc.Timer("order " + strconv.Itoa(ticket))}
}

func (c *clients) call(client int, out bank.Effects) {
	op, ok := c.all[client].Current()
	if !ok {
		return
	}
	ticket := c.all[client].Call()
	c.waiting[ticket] = client
	out.Send(c.layout.siteOf(client), order{bank.Order{Client: clientsName, Ticket: ticket, Postings: c.postings(op)}})
	if c.layout.patience > 0 {
		out.SetTimer(patienceTimer(ticket), c.layout.patience)
	}
}

// postings lists an operation's accounts in the order in which it locks them.
func (c *clients) postings(op operation) []bank.Posting {
	posting := func(account workload.Account, change int64) bank.Posting {
		return bank.Posting{Site: account.Node, Account: ledger.Account(account.Name), Change: change}
	}
	var postings []bank.Posting
	if op.Read {
		for _, account := range c.bank.Accounts {
			postings = append(postings, posting(account, 0))
		}
	} else {
		postings = append(postings, posting(c.bank.Accounts[op.From], -op.Amount), posting(c.bank.Accounts[op.To], op.Amount))
	}
	first := int(op.Options) % len(postings)
	return slices.Concat(postings[first:], postings[:first])
}

func (c *clients) finish(receipt bank.Receipt, out bank.Effects) {
	client, waits := c.waiting[receipt.Ticket]
	if !waits {
		return
	}
	delete(c.waiting, receipt.Ticket)
	out.CancelTimer(patienceTimer(receipt.Ticket))
	op, _ := c.all[client].Current()
	var balances []int64
	if op.Read && receipt.Outcome == spec.Commit {
		balances = c.bank.Balances(func(account workload.Account) int64 {
			at := slices.IndexFunc(receipt.Entries, func(e ledger.Entry) bool { return string(e.Account) == account.Name })
			return receipt.Entries[at].Balance
		})
	}
	c.all[client].Return(receipt.Outcome, balances)
	if c.onOutcome != nil {
		c.onOutcome(op, receipt.Outcome)
	}
	c.call(client, out)
}
