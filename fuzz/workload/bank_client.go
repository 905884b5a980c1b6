package workload

import (
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// Request is an operation, with whatever options the system adds to it, such as a pause or retries.
type Request[Options any] struct {
	linearize.BankOp
	Options Options
}

// Client makes its requests one after another, and records them in the bank's history.
type Client[Options any] struct {
	Name spec.Node
	bank *Bank
	// queue begins with the request under way, if waiting is set.
	queue   []Request[Options]
	waiting bool
	call    int
	// progress is nil until the final transfers begin.
	progress *progressCheck
}

// NewClient returns a client with nothing to do yet.
func NewClient[Options any](bank *Bank, name spec.Node) *Client[Options] {
	return &Client[Options]{Name: name, bank: bank}
}

// Add queues a request.
func (c *Client[Options]) Add(op linearize.BankOp, options Options) {
	c.queue = append(c.queue, Request[Options]{op, options})
}

// Current returns the request under way, or else the next one, if there is either.
func (c *Client[Options]) Current() (request Request[Options], ok bool) {
	if len(c.queue) == 0 {
		return request, false
	}
	return c.queue[0], true
}

// Call records that the current request begins, and returns its number in the bank's history.
func (c *Client[Options]) Call() int {
	c.call, c.waiting = c.bank.history.CallBy(c.Name, c.queue[0].BankOp), true
	return c.call
}

// Waiting reports whether a request has been called and has not returned.
func (c *Client[Options]) Waiting() bool { return c.waiting }

// Return records how the request under way has ended, and for a read that committed, the
// balances. After [spec.Unknown] it may or may not take effect, even later.
func (c *Client[Options]) Return(outcome spec.Outcome, balances []int64) {
	c.bank.history.Return(c.call, outcome, balances)
	if c.progress != nil {
		c.progress.record(c.queue[0].BankOp, outcome)
	}
	c.queue, c.waiting = c.queue[1:], false
}

// AddFinalTransfer checks the rule [Progress]. Call it each time the healed system has
// settled, as from [fuzz.Run.OnSettled]. It drops all that the client had left to do. Until
// every account has been in a transfer that committed, or the rule is broken, it then
// queues one transfer and returns true.
func (c *Client[Options]) AddFinalTransfer() bool {
	if c.progress == nil {
		c.progress = newProgressCheck(c.bank)
	}
	c.queue, c.waiting = nil, false
	op, ok := c.progress.next()
	if ok {
		c.queue = []Request[Options]{{BankOp: op}}
	}
	return ok
}
