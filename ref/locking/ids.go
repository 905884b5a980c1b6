// Package locking is two-phase locking across nodes: the protocol on which the
// deadlock detectors of packages cmh and central run.
//
// A transaction lives at its [Home] and asks each [Site] for shared and
// exclusive locks, one at a time. Messages may be lost, repeated and reordered,
// and any node may crash. The detectors rely on one promise: an [Edge] that has
// gone never comes back, so an edge that is seen twice was there in between.
// Three things keep it. No request id is used twice. A site remembers the
// transactions that have ended. And a request is addressed to one [Epoch] of its
// site, so a site that has forgotten it in a crash can't accept it again.
//
// Homes and sites are parts, to be embedded in a larger node. A Site is also a
// node as it stands, and a [Client] is a node that runs programs on a Home.
package locking

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// Epoch counts the times that a node has started before.
type Epoch int

// Age orders transactions: the lower began earlier. A retry keeps its age, so
// it ends up the oldest, which is never a victim.
type Age int

// Txn is one attempt at a transaction.
type Txn struct {
	Name spec.Txn
	Age  Age
	Home spec.Node
	// Epoch is the one in which Home began it.
	Epoch Epoch
}

// Compare puts older transactions first. Attempts at one transaction are equal.
func (t Txn) Compare(other Txn) int {
	return cmp.Or(cmp.Compare(t.Age, other.Age), cmp.Compare(t.Home, other.Home))
}

// Older reports whether t began before other.
func (t Txn) Older(other Txn) bool { return t.Compare(other) < 0 }

func (t Txn) String() string { return string(t.Name) }

// Request identifies one request for a lock, and the wait that it may cause.
type Request struct {
	Txn Txn
	// Number counts the requests of Txn, from 1.
	Number int
	Site   spec.Node
}

func (r Request) String() string { return fmt.Sprintf("%s#%d", r.Txn.Name, r.Number) }

// Edge says that one request waits for another, which holds the lock or is
// queued ahead.
type Edge struct{ Waiter, Blocker Request }

func (e Edge) String() string { return fmt.Sprintf("%v->%v", e.Waiter, e.Blocker) }
