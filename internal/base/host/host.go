// Package host is the machine under a node: its disk, its timers, and what a
// crash does to them. The explorer and the simulator both run nodes on it; the
// one tries every choice that it leaves open, and the other picks one.
package host

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Effect is a kind of effect that a crash can prevent.
type Effect uint8

// The effects that leave a trace after a crash. Timers don't.
const (
	Force Effect = iota + 1
	Append
	Send
	Emit
)

// World is everything outside one host.
type World[M, R any, T comparable] interface {
	// Survives is asked before each effect. On false the host halts: that
	// effect and the rest of the step are lost, and the world must call Crash.
	Survives(next Effect) bool
	Logged(record R, forced bool)
	Send(to spec.Node, message M)
	SetTimer(timer T, after time.Duration)
	CancelTimer(timer T)
	// Crashed says that all timers are gone, and so are the records in lost.
	Crashed(lost []R)
	Emit(event spec.Event)
}

// Host runs one node through crashes and restarts. It is down until Start.
type Host[M, R any, T comparable] struct {
	name    spec.Node
	newNode func() ref.Node[M, R, T]
	world   World[M, R, T]
	node    ref.Node[M, R, T]
	log     []R
	durable int
	halted  bool
	crashed bool
}

// New returns a host with an empty disk. newNode must share no state between
// the nodes that it returns, since a crash leaves only the log.
func New[M, R any, T comparable](name spec.Node, newNode func() ref.Node[M, R, T], world World[M, R, T]) *Host[M, R, T] {
	return &Host[M, R, T]{name: name, newNode: newNode, world: world}
}

// Node returns the running node, or nil while the host is down.
func (h *Host[M, R, T]) Node() ref.Node[M, R, T] { return h.node }

// Up reports whether the node is running.
func (h *Host[M, R, T]) Up() bool { return h.node != nil }

// Halted reports whether the last step was cut short, so that Crash is due.
func (h *Host[M, R, T]) Halted() bool { return h.halted }

// Log returns the records written so far, oldest first.
func (h *Host[M, R, T]) Log() []R { return h.log }

// Unforced counts the records at the end of the log that a crash may lose.
func (h *Host[M, R, T]) Unforced() int { return len(h.log) - h.durable }

// Start boots a new node from the log.
func (h *Host[M, R, T]) Start() {
	h.node = h.newNode()
	h.node.Recover(slices.Clip(h.log), effects[M, R, T]{h})
}

// Receive delivers a message. A host that is down loses it.
func (h *Host[M, R, T]) Receive(from spec.Node, message M) {
	if h.Up() {
		h.node.Receive(from, message, effects[M, R, T]{h})
	}
}

// Timeout fires a timer that the running node has set.
func (h *Host[M, R, T]) Timeout(timer T) { h.node.Timeout(timer, effects[M, R, T]{h}) }

// Crash ends the node. Of the unforced records, the oldest kept had reached the
// disk anyway; a log has no holes, so the others are all lost.
func (h *Host[M, R, T]) Crash(kept int) {
	h.durable += min(kept, h.Unforced())
	h.world.Crashed(h.log[h.durable:])
	h.log = h.log[:h.durable]
	h.node, h.halted, h.crashed = nil, false, true
	h.world.Emit(spec.Event{Kind: spec.EventCrash, Node: h.name})
}

// Reset makes h a new host with an empty disk in the same world, keeping its memory.
func (h *Host[M, R, T]) Reset(name spec.Node, newNode func() ref.Node[M, R, T]) {
	*h = Host[M, R, T]{name: name, newNode: newNode, world: h.world, log: h.log[:0]}
}
