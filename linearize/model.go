package linearize

import (
	"context"
	"fmt"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Effect is what holds of an operation in every state. The more that a model tells,
// the less there is to search.
type Effect = search.Effect

// The effects.
const (
	Updates    = search.Updates    // nothing is promised
	Reads      = search.Reads      // it never changes the state
	Succeeds   = search.Succeeds   // it is allowed in every state
	Overwrites = search.Overwrites // it is allowed in every state, and always leads to the same one
)

// Model says how an object behaves when used by one client at a time. S is its state
// and T an operation with its result. Only Step is required.
//
// A false Effect or Wildcard can make a valid history look invalid, never the reverse.
type Model[S, T comparable] struct {
	Init S
	// Step returns the state after op, and whether op is allowed. It must be a pure
	// function. If the status is Info, op's result is unknown and must be ignored.
	Step   func(state S, op T, status Status) (S, bool)
	Effect func(op T) Effect
	// Partition names the object that op works on, if there are several that have
	// nothing to do with each other. Each starts from Init.
	Partition func(op T) string
	// Wildcard is a state that stands for every state: from it, Step allows each
	// sequence that it allows from any other. With one, a failure is proved from the
	// few operations around it, however long the history before.
	Wildcard *S
	// Describe and DescribeState word explanations. The default is fmt.Sprint.
	Describe      func(op T) string
	DescribeState func(state S) string
}

// step is an operation with all that a model may learn of it.
type step[T any] struct {
	value  T
	status Status
}

// Check decides whether history is linearizable. It returns Undecided if ctx ends or
// memory runs out first, or if no operation is OK, so that there is nothing to judge.
func Check[S, T comparable](ctx context.Context, model Model[S, T], history []Op[T], options Options) Result {
	w := &workload[S, step[T]]{
		Init:     model.Init,
		Wildcard: model.Wildcard,
		Step:     func(state S, op step[T]) (S, bool) { return model.Step(state, op.value, op.status) },
		words:    modelWords[S, T]{model},
	}
	c := check[S, step[T]]{witness: func(i int) Witness { return history[i].witness(i) }}
	places := map[string]int{}
	for i, op := range history {
		if err := op.validate(); err != nil {
			return Result{Reason: fmt.Sprintf("operation %d: %v", i, err)}
		}
		name, effect := "", Updates
		if model.Partition != nil {
			name = model.Partition(op.Value)
		}
		if model.Effect != nil {
			effect = model.Effect(op.Value)
		}
		o := objectFor(&c, places, name, w)
		o.name = name
		o.add(i, op.Call, op.Return, op.Status, effect, step[T]{op.Value, op.Status})
	}
	return c.run(ctx, options)
}

func (op *Op[T]) validate() error {
	if op.Status == OK && op.Return < op.Call {
		return fmt.Errorf("returns at %d, before its call at %d", op.Return, op.Call)
	}
	return nil
}

type modelWords[S, T comparable] struct{ model Model[S, T] }

func (w modelWords[S, T]) op(op step[T]) string { return describe(w.model.Describe, op.value) }

func (w modelWords[S, T]) state(state S) string { return describe(w.model.DescribeState, state) }

func (w modelWords[S, T]) blame(op step[T], where string, states []S) string {
	return fmt.Sprintf("%s %s is not allowed when the state is %s, and no other was possible", w.op(op), where, alternatives(states, w.state))
}

func describe[V any](custom func(V) string, value V) string {
	if custom != nil {
		return custom(value)
	}
	return fmt.Sprint(value)
}
