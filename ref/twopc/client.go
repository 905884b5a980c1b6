package twopc

import "github.com/lockstep/lockstep/spec"

// Client submits transactions to a coordinator, one at a time.
type Client[W any] struct {
	name, coordinator spec.Node
	timeouts          Timeouts
	serial            Serial
	// epoch is the coordinator's, as last heard.
	epoch    Epoch
	branches []Branch[W]
	retries  int
	result   Result[W]
}

// Result is how the latest attempt of a client has ended.
type Result[W any] struct {
	Txn spec.Txn
	// Outcome is zero while the client waits. After Unknown the transaction may
	// have committed or may yet, so it is never retried.
	Outcome spec.Outcome
	// Branches are those of a commit, as the participants did them.
	Branches []Branch[W]
}

// NewClient returns a client whose first input must be Recover.
func NewClient[W any](name, coordinator spec.Node, timeouts Timeouts) *Client[W] {
	return &Client[W]{name: name, coordinator: coordinator, timeouts: timeouts.withDefaults(), epoch: 1}
}

// Recover opens a new epoch, so that no transaction's name is used again.
func (c *Client[W]) Recover(log []Record[W], out Effects[W]) { c.serial = startEpoch(log, out) }

// Submit requests a transaction, and after an abort up to retries more attempts,
// each under a new name. It abandons an earlier one that is still waiting.
func (c *Client[W]) Submit(branches []Branch[W], retries int, out Effects[W]) {
	c.serial.Count++
	c.branches, c.retries = branches, retries
	c.result = Result[W]{Txn: spec.Txn(string(c.name) + "-" + c.serial.String())}
	id := ID{Txn: c.result.Txn, Serial: c.serial}
	out.Send(c.coordinator, Message[W]{Kind: Request, ID: id, Epoch: c.epoch, Branches: branches})
	out.SetTimer(Timer(id.Txn), c.timeouts.Reply)
}

// Result reports on the latest Submit.
func (c *Client[W]) Result() Result[W] { return c.result }

// Receive handles a reply.
func (c *Client[W]) Receive(_ spec.Node, m Message[W], out Effects[W]) {
	if m.Kind == Reply && c.awaits(m.Txn) {
		c.receiveReply(m, out)
	}
}

// Timeout ends the wait for a reply.
func (c *Client[W]) Timeout(timer Timer, out Effects[W]) {
	if c.awaits(spec.Txn(timer)) {
		c.giveUp(out)
	}
}

func (c *Client[W]) awaits(txn spec.Txn) bool { return c.result.Txn == txn && c.result.Outcome == 0 }

func (c *Client[W]) receiveReply(m Message[W], out Effects[W]) {
	out.CancelTimer(Timer(m.Txn))
	c.epoch = max(c.epoch, m.Epoch)
	c.result.Outcome, c.result.Branches = m.Outcome, m.Branches
	if m.Outcome == spec.Abort && c.retries > 0 {
		c.Submit(c.branches, c.retries-1, out)
	}
}

func (c *Client[W]) giveUp(out Effects[W]) {
	c.result.Outcome = spec.Unknown
	out.Emit(spec.Event{Kind: spec.EventReply, Node: c.name, Txn: c.result.Txn, Outcome: c.result.Outcome})
}
