// Package search finds an order for the operations on one object, or a small
// window of them that has no order whatever came before it.
//
// The search walks the calls and returns in time order and places an operation
// only when a return forces it to, as in Lowe's just-in-time linearization. It
// saves a checkpoint every few thousand events and forgets the other ways there, so
// its memory does not grow with the history.
package search

import "math"

// Effect is what the search may assume about an operation in every state.
type Effect uint8

// The effects.
const (
	Updates    Effect = iota // nothing is assumed
	Reads                    // it never changes the object
	Succeeds                 // it is allowed in every state
	Overwrites               // it is allowed in every state, and always leads to the same one
)

// Need says whether an order must hold an operation.
type Need uint8

// The needs.
const (
	Required      Need = iota
	Optional           // may be left out; if present, it lies between its call and its return
	Indeterminate      // may be left out, and never returns
)

// Never is the Return of an Indeterminate operation.
const Never = math.MaxInt64

// Op is an operation. A slice of them is always in order of Call, and holds only
// those reads that are Required.
type Op[T any] struct {
	Call, Return int64
	Index        int32 // the caller's name for it
	Need         Need
	Effect       Effect
	Value        T
}

// Model is an object's sequential behaviour.
type Model[S, T comparable] struct {
	Init S
	Step func(S, T) (S, bool)
	// Wildcard, if set, stands for every state: from it, Step must allow each
	// sequence that it allows from any state.
	Wildcard *S
	// Simplify, if set, may rewrite the values of ops, and returns a Step for them that
	// allows the same orders but merges states that ops can't tell apart.
	Simplify func(ops []Op[T]) func(S, T) (S, bool)
	// Planner, if set, makes a guide for a search of ops.
	Planner func(ops []Op[T]) Planner[S]
	// Observable, if set, drops from a window the operations that are not Required and can't
	// help to explain the others.
	Observable func(ops []Op[T]) []Op[T]
	// Heuristic, if set, makes a second way to look for an order, for when the search is stuck.
	Heuristic func(ops []Op[T], guard *Guard) Heuristic
	// Pruner, if set, makes a test for dead ends in a search of ops.
	Pruner func(ops []Op[T]) Pruner[S]
}

// Pruner reports whether placing op, which led to state, has left no way to place
// the rest. It may miss that, but must never be wrong. Pending is true of every
// operation that can still be placed, and of no Required one that has been.
type Pruner[S any] func(state S, op int32, pending func(op int32) bool) (isDeadEnd bool)

// Replays reports whether order, a list of places in ops, holds every Required
// operation, repeats none, respects real time and is allowed by the model.
func (m *Model[S, T]) Replays(ops []Op[T], order []int32) bool {
	placed := make([]bool, len(ops))
	state, latestCall := m.Init, int64(math.MinInt64)
	for _, i := range order {
		op := &ops[i]
		next, allowed := m.Step(state, op.Value)
		if !allowed || placed[i] || op.Return < latestCall {
			return false
		}
		state, latestCall, placed[i] = next, max(latestCall, op.Call), true
	}
	for i := range ops {
		if ops[i].Need == Required && !placed[i] {
			return false
		}
	}
	return true
}
