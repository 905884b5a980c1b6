package bank

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/fuzz"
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

// desk is a site that takes orders as messages.
type desk struct{ *bank.Site }

func (d desk) Receive(from spec.Node, message bank.Message, out bank.Effects) {
	if o, ok := message.(order); ok {
		d.Submit(o.Order, out)
	} else {
		d.Site.Receive(from, message, out)
	}
}

// clients is one node for all of a bank's clients. It keeps their history, whose
// numbers for operations serve as tickets.
type clients struct {
	layout  *layout
	history *fuzz.BankHistory
	// next is each client's next operation, and waiting the client of each ticket.
	next    []int
	waiting map[int]int
	// onOutcome, if set, hears how each operation ends.
	onOutcome func(op operation, outcome spec.Outcome)
}

func newClients(l *layout, history *fuzz.BankHistory) *clients {
	return &clients{layout: l, history: history, next: make([]int, len(l.clients)), waiting: map[int]int{}}
}

func (c *clients) Recover(_ []bank.Record, out bank.Effects) {
	for client := range c.next {
		c.call(client, out)
	}
}

func (c *clients) Receive(_ spec.Node, message bank.Message, out bank.Effects) {
	if receipt, ok := message.(bank.Receipt); ok {
		c.finish(receipt, out)
	}
}

func (c *clients) Timeout(timer bank.Timer, out bank.Effects) {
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
	if c.next[client] == len(c.layout.clients[client]) {
		return
	}
	op := c.layout.clients[client][c.next[client]]
	ticket := c.history.CallBy(spec.Node("client "+strconv.Itoa(client+1)), op.BankOp)
	c.waiting[ticket] = client
	out.Send(c.layout.siteOf(client), order{bank.Order{Client: clientsName, Ticket: ticket, Postings: c.postings(op)}})
	if c.layout.patience > 0 {
		out.SetTimer(patienceTimer(ticket), c.layout.patience)
	}
}

func (c *clients) postings(op operation) []bank.Posting {
	posting := func(account int, change int64) bank.Posting {
		return bank.Posting{Site: c.layout.siteOf(account), Entry: ledger.Entry{Account: accountName(account), Change: change}}
	}
	var postings []bank.Posting
	if op.Read {
		for account := range c.layout.opening {
			postings = append(postings, posting(account, 0))
		}
	} else {
		postings = append(postings, posting(op.From, -op.Amount), posting(op.To, op.Amount))
	}
	first := op.first % len(postings)
	return slices.Concat(postings[first:], postings[:first])
}

func (c *clients) finish(receipt bank.Receipt, out bank.Effects) {
	client, waits := c.waiting[receipt.Ticket]
	if !waits {
		return
	}
	delete(c.waiting, receipt.Ticket)
	out.CancelTimer(patienceTimer(receipt.Ticket))
	op := c.layout.clients[client][c.next[client]]
	var balances []int64
	if op.Read && receipt.Outcome == spec.Commit {
		for account := range c.layout.opening {
			name := accountName(account)
			at := slices.IndexFunc(receipt.Entries, func(e ledger.Entry) bool { return e.Account == name })
			balances = append(balances, receipt.Entries[at].Balance)
		}
	}
	c.history.Return(receipt.Ticket, receipt.Outcome, balances)
	if c.onOutcome != nil {
		c.onOutcome(op, receipt.Outcome)
	}
	c.next[client]++
	c.call(client, out)
}
