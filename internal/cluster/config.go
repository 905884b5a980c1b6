// Package cluster makes a model of nodes that talk over a network, so that the
// explorer searches a protocol's real code and not a copy of it.
//
// A node is deterministic, and has far fewer states than the whole cluster. So
// each of its states is numbered, its code is run once for each state and input,
// and the result is looked up from then on. A state of the cluster is a few such
// numbers, and no node needs code to be copied, hashed or compared.
package cluster

import (
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// MaxNodes is the size of the largest cluster that can be explored.
const MaxNodes = 8

// State is a state of the whole cluster. It has meaning only for the Cluster
// that made it.
type State struct {
	endpoints [MaxNodes]endpointID
	Ghost     Ghost
	// Crashes and Losses count those so far.
	Crashes, Losses uint16
}

// Ghost holds a model's history variables: what it remembers of the past, and the nodes
// can't see.
type Ghost uint32

// Network says what may happen to a message.
type Network uint8

// The networks. On each, a message waits while its receiver is down.
const (
	// Repeating keeps a message, to deliver it any number of times in any order.
	// Never delivering it is as good as losing it, so only liveness needs losses.
	Repeating Network = iota
	// Once delivers each message once, in any order.
	Once
	// Ordered delivers each message once, in order between any two nodes.
	Ordered
)

// Envelope is a message on its way.
type Envelope[M any] struct {
	From, To spec.Node
	Message  M
}

// InputKind says what happens to a node in a step.
type InputKind uint8

// The inputs. Time is not modelled: a running timer may fire at any moment.
const (
	Deliver InputKind = iota
	Timeout
	// Prompt is a message from outside the cluster, with no sender.
	Prompt
	Crash
	Restart
	// Lose takes a message to the node out of the network.
	Lose
)

// Input is what happens to a node in one step.
type Input[M any, T comparable] struct {
	Kind    InputKind
	From    spec.Node
	Message M
	Timer   T
	// Torn, if not 0, is the number of effects after which the node crashes.
	Torn int
	// Kept is the number of unforced records that outlive a crash.
	Kept int
}

// Machine is one node in one state, as a model sees it when it makes its view.
type Machine[M, R any, T comparable] struct {
	Name spec.Node
	// Node is nil while the machine is down.
	Node     ref.Node[M, R, T]
	Log      []R
	Unforced int
	Timers   []T
}

// Move is one input to a node in one state, and what comes of it.
type Move[M any, T comparable, V any] struct {
	// Node is an index into Config.Nodes.
	Node          int
	Action        model.Action
	Input         Input[M, T]
	Before, After *V
	Events        []spec.Event
}

// Config describes a cluster whose nodes have messages M, records R and timers
// T, and which the model knows by views V.
//
// Two states of a node are the same if all that its fields lead to is. A field
// tagged `explore:"-"` is left out, and must not bear on what the node does; a
// func or chan field must have that tag. Nor may a node act on whether an empty
// slice or map is nil, or on two of them sharing memory: neither is seen.
type Config[M, R any, T comparable, V any] struct {
	Nodes   []spec.Node
	NewNode func(name spec.Node) ref.Node[M, R, T]
	// Starts gives the first states: in each, all nodes have started and have
	// then been handed these messages. Nil means one, with none.
	Starts  [][]Envelope[M]
	Network Network
	// MaxCrashes and MaxLosses bound those of a whole behaviour.
	MaxCrashes, MaxLosses int
	// Torn lets a crash fall between any two effects of a step, too.
	Torn bool

	// View sums up a machine for properties. It is called once for each state of
	// a node, so it is the place for anything slow.
	View func(machine Machine[M, R, T]) V
	// Label names the action of an input, or rules the input out. An input after
	// which the node and the network are untouched is no step, and needs no label.
	Label func(before, after *V, input Input[M, T]) (action model.Action, allowed bool)

	// The rest are optional.

	// Prompts lists the messages that may reach a running node from outside.
	Prompts func(view *V) []M
	// Choices lists the messages that one may stand for on delivery, such as a
	// request that the receiver can meet and one that it can't.
	Choices func(message M) []M
	// Normalize maps messages that their receiver can't tell apart to one of them,
	// and drops those that it always ignores.
	Normalize func(envelope Envelope[M]) (normal Envelope[M], keep bool)
	// Observe gives the ghost after a step, or rules the step out. It is called
	// for every edge, from many goroutines.
	Observe  func(from, to State, move *Move[M, T, V]) (ghost Ghost, allowed bool)
	Symmetry *Symmetry[M, T]
}
