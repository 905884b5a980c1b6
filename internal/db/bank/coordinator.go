package bank

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/strawman"
	"github.com/lockstep/lockstep/spec"
)

const (
	coordinatorNode spec.Node = "coordinator"
	clientNode      spec.Node = "client"
)

// change is the work of one branch. That of a read is zero.
type change struct {
	Account int   `json:"account"`
	Amount  int64 `json:"amount"`
}

type (
	record  = twopc.Record[change]
	message = twopc.Message[change]
)

// coordinator is what two-phase commit and the strawman have in common.
type coordinator interface {
	twopc.Node[change]
	Begin(txn spec.Txn, client spec.Node, branches []twopc.Branch[change], out twopc.Effects[change])
}

func newCoordinator(isStrawman bool) coordinator {
	if isStrawman {
		return strawman.NewCoordinator[change](coordinatorNode)
	}
	return twopc.NewCoordinator[change](coordinatorNode, twopc.Timeouts{Votes: 2 * time.Second, Resend: 100 * time.Millisecond})
}

const txnFormat = "t%d.%d"

func (r *runner) newTxn() spec.Txn {
	r.begun++
	return spec.Txn(fmt.Sprintf(txnFormat, r.epoch, r.begun))
}

// epochOf reads a name that newTxn made.
func epochOf(txn spec.Txn) (epoch twopc.Epoch) {
	_, _ = fmt.Sscanf(string(txn), txnFormat, &epoch, new(int))
	return epoch
}

// Send delivers a message of the coordinator.
func (r *runner) Send(to spec.Node, m message) {
	r.later(func() {
		if to == clientNode {
			r.receiveReply(m)
		} else {
			r.siteNamed(to).receive(m)
		}
	})
}

func (r *runner) SetTimer(timer twopc.Timer, after time.Duration) {
	r.timers[timer] = time.Now().Add(after)
}
func (r *runner) CancelTimer(timer twopc.Timer) { delete(r.timers, timer) }

func (r *runner) fireTimers(now time.Time) {
	for timer, due := range r.timers {
		if now.After(due) {
			delete(r.timers, timer)
			r.coordinator.Timeout(timer, r)
		}
	}
}
