package locking

import (
	"fmt"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Message is one of the types below, or one of a detector's own.
type Message interface{ fmt.Stringer }

// Acquire asks a site for a lock. It is repeated until it is answered.
type Acquire struct {
	Request Request
	Lock    spec.Lock
	Mode    spec.Mode
	// Epoch is the site's, as far as the home knows.
	Epoch Epoch
}

// Cancel withdraws a request. The answer is Granted if it comes too late.
type Cancel struct {
	Request Request
	// Epoch is the site's, as far as the home knows.
	Epoch Epoch
}

// Granted says that a request has its lock.
type Granted struct{ Request Request }

// Cancelled says that a request will never have its lock.
type Cancelled struct{ Request Request }

// Restarted refuses a request that was meant for an earlier epoch of the site.
type Restarted struct{ Epoch Epoch }

// Release ends a transaction at a site.
type Release struct{ Txn Txn }

// Released acknowledges Release.
type Released struct{ Txn Txn }

// Purge ends at a site all that its sender began before Epoch.
type Purge struct{ Epoch Epoch }

// Purged acknowledges Purge.
type Purged struct{ Epoch Epoch }

func (m Acquire) String() string   { return fmt.Sprintf("ACQUIRE %v %v %s", m.Request, m.Mode, m.Lock) }
func (m Cancel) String() string    { return fmt.Sprintf("CANCEL %v", m.Request) }
func (m Granted) String() string   { return fmt.Sprintf("GRANTED %v", m.Request) }
func (m Cancelled) String() string { return fmt.Sprintf("CANCELLED %v", m.Request) }
func (m Restarted) String() string { return fmt.Sprintf("RESTARTED epoch %d", m.Epoch) }
func (m Release) String() string   { return fmt.Sprintf("RELEASE %v", m.Txn) }
func (m Released) String() string  { return fmt.Sprintf("RELEASED %v", m.Txn) }
func (m Purge) String() string     { return fmt.Sprintf("PURGE epoch %d", m.Epoch) }
func (m Purged) String() string    { return fmt.Sprintf("PURGED epoch %d", m.Epoch) }

// TimerKind says what a timer is for. Detectors add kinds of their own.
type TimerKind string

// The timers of a home.
const (
	// ResendRequest repeats an Acquire or a Cancel.
	ResendRequest TimerKind = "resend request"
	// ResendRelease repeats a Release.
	ResendRelease TimerKind = "resend release"
	// ResendPurge repeats a Purge.
	ResendPurge TimerKind = "resend purge"
	// WaitTimeout cancels a request.
	WaitTimeout TimerKind = "wait timeout"
)

// Timer is a timer for a request, for a transaction (Number is 0), or for the
// whole node (Request is zero).
type Timer struct {
	Kind    TimerKind
	Request Request
}

func (t Timer) String() string {
	switch {
	case t.Request.Number > 0:
		return fmt.Sprintf("%s %v", t.Kind, t.Request)
	case t.Request.Txn.Name != "":
		return fmt.Sprintf("%s %v", t.Kind, t.Request.Txn)
	}
	return string(t.Kind)
}

// Started is the only log record: a node's epoch is the number of them.
type Started struct{}

func (Started) String() string { return "started" }

type (
	// Node is a node that speaks this protocol.
	Node = ref.Node[Message, Started, Timer]
	// Effects is how such a node, or a part of one, acts.
	Effects = ref.Effects[Message, Started, Timer]
)

// Boot gives a starting node an epoch that it has never had.
func Boot(node spec.Node, log []Started, out Effects) Epoch {
	out.Force(Started{})
	out.Emit(spec.Event{Kind: spec.EventRecover, Node: node})
	return Epoch(len(log))
}

// ForSite tells a node that is both a home and a site which of them a message is
// for. A message says so with a method of this name, or else is for the home.
func ForSite(message Message) bool {
	switch m := message.(type) {
	case Acquire, Cancel, Release, Purge:
		return true
	case interface{ ForSite() bool }:
		return m.ForSite()
	}
	return false
}
