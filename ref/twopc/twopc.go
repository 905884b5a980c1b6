// Package twopc is two-phase commit with presumed abort and cooperative
// termination, as three state machines: [Coordinator], [Participant] and
// [Client]. Messages may be lost, repeated and reordered, and any node may crash
// between any two effects.
//
// The type parameter W is the work that a transaction asks of one participant.
// The protocol carries it and logs it, and only a [Resource] looks inside.
//
// Each handler has the name of its action in tla/twopc/TwoPhaseCommit.tla.
package twopc

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Node is any of the protocol's state machines.
type Node[W any] = ref.Node[Message[W], Record[W], Timer]

// Effects takes the effects of a Node.
type Effects[W any] = ref.Effects[Message[W], Record[W], Timer]

// Timer is a node's one timer for a transaction. What it means depends on the
// phase that the transaction is in.
type Timer spec.Txn

// Timeouts are the protocol's delays. No choice of them is unsafe. A zero field
// takes its default.
type Timeouts struct {
	// Votes is how long a coordinator waits for votes. The default is 1 s.
	Votes time.Duration
	// Resend is the pause before a coordinator repeats COMMIT, or a participant
	// in doubt asks again. The default is 500 ms.
	Resend time.Duration
	// Retain is how long a participant remembers a finished branch for its
	// peers. The default is 5 s.
	Retain time.Duration
	// Reply is how long a client waits. The default is 3 s.
	Reply time.Duration
}

func (t Timeouts) withDefaults() Timeouts {
	return Timeouts{
		Votes:  cmp.Or(t.Votes, time.Second),
		Resend: cmp.Or(t.Resend, 500*time.Millisecond),
		Retain: cmp.Or(t.Retain, 5*time.Second),
		Reply:  cmp.Or(t.Reply, 3*time.Second),
	}
}

// Epoch counts a node's starts, from 1.
type Epoch uint32

// Serial orders what one node has begun, across its restarts.
type Serial struct {
	Epoch Epoch  `json:"epoch"`
	Count uint64 `json:"count"`
}

// After reports whether s was issued later than other.
func (s Serial) After(other Serial) bool {
	return s.Epoch > other.Epoch || s.Epoch == other.Epoch && s.Count > other.Count
}

func (s Serial) String() string {
	return strconv.FormatUint(uint64(s.Epoch), 10) + "." + strconv.FormatUint(s.Count, 10)
}

// ID names a transaction, and places it among those of its coordinator. The
// serial lets a participant tell one that it never saw from one that it forgot.
type ID struct {
	Txn         spec.Txn  `json:"txn"`
	Coordinator spec.Node `json:"coordinator,omitzero"`
	Serial      Serial    `json:"serial,omitzero"`
}

// Branch is one participant's share of a transaction.
type Branch[W any] struct {
	Node spec.Node `json:"node"`
	Work W         `json:"work"`
}

// inOrder lists a map's keys, so that its order decides nothing.
func inOrder[K cmp.Ordered, V any](m map[K]V) []K {
	keys := slices.AppendSeq(make([]K, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}
