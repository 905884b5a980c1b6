package external

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/spec"
)

const (
	// nextRequestTimer ends the wait for a reply, if there is one, and sends the next request.
	nextRequestTimer = "next request"
	// reconnectAfter is how long a client of a long run waits on a coordinator that has crashed.
	reconnectAfter = 100 * time.Millisecond
)

// client makes its calls one after another. The program is promised one request at a time
// from each name, so after giving up on a call the client goes on under a new name.
type client struct {
	bank     *commitBank
	requests *workload.Client[struct{}]
	// names are those that the program has known it by, the current one last.
	names []spec.Node
	calls int
	// awaited is the call under way, if there is one.
	awaited *call
}

func (b *commitBank) addClient(name spec.Node) {
	c := &client{bank: b, requests: workload.NewClient[struct{}](b.bank, name), names: []spec.Node{name}}
	b.clients = append(b.clients, c)
	b.AddSteady(name, c)
}

func (b *commitBank) isClient(name spec.Node) bool {
	return slices.ContainsFunc(b.clients, func(c *client) bool { return slices.Contains(c.names, name) })
}

// reconnectAfterCrash keeps a long run going, since a coordinator that crashes need not reply.
func (b *commitBank) reconnectAfterCrash(e spec.Event) {
	if e.Kind != spec.EventCrash || e.Node != coordinatorName {
		return
	}
	for _, c := range b.clients {
		if c.awaited != nil && c.awaited.arrived {
			b.Wake(c.requests.Name, nextRequestTimer, reconnectAfter)
		}
	}
}

func (c *client) addFinalTransfer() bool {
	more := c.requests.AddFinalTransfer()
	if more {
		c.bank.Wake(c.requests.Name, nextRequestTimer, 0)
	}
	return more
}

func (c *client) Recover(_ []document, out commitEffects) { c.next(out) }

func (c *client) Timeout(_ string, out commitEffects) {
	if c.requests.Waiting() {
		c.requests.Return(spec.Unknown, nil)
	}
	if c.awaited != nil {
		c.awaited, c.names = nil, append(c.names, spec.Node(fmt.Sprintf("%s-%d", c.requests.Name, len(c.names)+1)))
		c.bank.Say("%s gives up, and from now on the program knows it as %s", c.requests.Name, c.names[len(c.names)-1])
	}
	c.next(out)
}

func (c *client) next(out commitEffects) {
	request, ok := c.requests.Current()
	if !ok {
		return
	}
	c.calls++
	c.awaited = &call{BankOp: request.BankOp, client: c, from: c.names[len(c.names)-1], txn: spec.Txn(fmt.Sprint(c.requests.Name, c.calls))}
	c.bank.register(c.awaited)
	c.requests.Call()
	c.bank.calling = true
	out.Send(coordinatorName, c.awaited.request)
	c.bank.calling = false
}

func (c *client) Receive(_ spec.Node, message document, out commitEffects) {
	// The reply was found readable as it left.
	r, _ := c.bank.readReply(message)
	if r.call != c.awaited {
		return
	}
	if r.outcome == spec.Commit {
		c.bank.Count(countCommitted)
	}
	c.requests.Return(r.outcome, r.balances)
	c.awaited = nil
	out.CancelTimer(nextRequestTimer)
	c.next(out)
}
