// Package deadlock is two-phase locking with a central deadlock detector. Each
// transaction and each lock is a node. Channels are reliable and keep order.
package deadlock

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Message is a Verb or a Queue.
type Message fmt.Stringer

// Verb is a message that needs no more than its sender.
type Verb string

// The verbs.
const (
	Acquire Verb = "ACQUIRE"
	Granted Verb = "GRANTED"
	Release Verb = "RELEASE"
	Abort   Verb = "ABORT"
)

func (v Verb) String() string { return string(v) }

// Queue is a lock's holder, and then its waiters.
type Queue []spec.Node

func (q Queue) String() string { return fmt.Sprint("QUEUE ", []spec.Node(q)) }

type effects = ref.Effects[Message, ref.None, ref.None]

// passive is for nodes that have neither a log nor a timer.
type passive struct{}

func (passive) Recover([]ref.None, effects) {}
func (passive) Timeout(ref.None, effects)   {}

// Txn takes Locks one after another, and then releases them.
type Txn struct {
	passive
	Locks []spec.Node

	held int
	over bool
}

// Recover asks for the first lock.
func (t *Txn) Recover(_ []ref.None, out effects) { out.Send(t.Locks[0], Acquire) }

// Receive goes on to the next lock, until it has all or is aborted.
func (t *Txn) Receive(_ spec.Node, m Message, out effects) {
	if t.over {
		return
	}
	if t.held++; m == Granted && t.held < len(t.Locks) {
		out.Send(t.Locks[t.held], Acquire)
		return
	}
	t.over = true
	for _, lock := range t.Locks[:t.held] {
		out.Send(lock, Release)
	}
}

// Lock is an exclusive lock that keeps Monitor told of its queue.
type Lock struct {
	passive
	Monitor spec.Node
	// Bug makes it report only new waiters, as if nothing else could close a
	// cycle. But those who wait get a new blocker when the lock changes hands.
	Bug bool

	queue Queue
}

// Receive queues or removes a transaction, and grants the lock to the first.
func (l *Lock) Receive(txn spec.Node, m Message, out effects) {
	emit := func(kind spec.Kind, txn spec.Node) {
		out.Emit(spec.Event{Kind: kind, Txn: spec.Txn(txn), Lock: "row", Mode: spec.X})
	}
	place := len(l.queue)
	if m == Acquire {
		l.queue = append(l.queue, txn)
		emit(spec.EventWait, txn)
	} else {
		place = slices.Index(l.queue, txn)
		l.queue = slices.Delete(l.queue, place, place+1)
		emit(spec.EventRelease, txn)
	}
	if place == 0 && len(l.queue) > 0 {
		emit(spec.EventGrant, l.queue[0])
		out.Send(l.queue[0], Granted)
	}
	if m == Acquire || !l.Bug {
		out.Send(l.Monitor, slices.Clone(l.queue))
	}
}
