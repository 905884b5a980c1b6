// Package ref holds what the reference protocols below it share: the shape of
// a node, and the effects through which it acts.
//
// A node has no goroutine, clock, randomness or I/O, and never lets the order
// of a map decide what it does. Its caller gives it one input at a time and
// carries out its effects, so the same code runs under the explorer, under the
// simulator and against real databases.
package ref

import (
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Node is a state machine with messages M, log records R and timers T.
// Neither side changes a message or a record once it has been handed over.
type Node[M, R any, T comparable] interface {
	// Recover is the first input of a new node. It gets the records that
	// outlived its predecessor, oldest first: none on the very first start.
	Recover(log []R, out Effects[M, R, T])
	// Receive handles a message.
	Receive(from spec.Node, message M, out Effects[M, R, T])
	// Timeout handles a timer that has run out.
	Timeout(timer T, out Effects[M, R, T])
}

// Effects takes what a node wants done. They must happen in the order given,
// and a crash may fall between any two.
type Effects[M, R any, T comparable] interface {
	// Force appends a record and makes the whole log durable.
	Force(record R)
	// Append appends a record that a crash before the next Force may lose.
	Append(record R)
	// Send hands a message to the network.
	Send(to spec.Node, message M)
	// SetTimer starts a timer, or restarts it if it is running.
	SetTimer(timer T, after time.Duration)
	// CancelTimer stops a timer if it is running.
	CancelTimer(timer T)
	// Emit adds an event to the protocol history.
	Emit(event spec.Event)
}

// None is the record or timer type of a protocol that has none.
type None struct{}
