package linearize

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// Porcupine is the second judge of what the search finds. It sees only the plain
// model: none of the search's shortcuts, and no Effect.

// ErrDisagreement is the cause of Result.Err: the search's verdict failed a second check.
var ErrDisagreement = errors.New("the checkers disagree")

const (
	confirmedByPorcupine = "porcupine"
	// defaultConfirmUpTo covers a simulated run, and costs some tens of microseconds.
	defaultConfirmUpTo = 48
	// confirmationSteps bounds Porcupine's work on a window to a fraction of a second.
	confirmationSteps = 1 << 20
)

func disagreement(found spec.Verdict, objection string) Result {
	err := fmt.Errorf("%w: the search found this history %s, but %s. Please report this as a bug in lockstep, with the history. "+
		"With a Model of your own, first check that its Step is pure and that its Effect and Wildcard are true", ErrDisagreement, found, objection)
	return Result{Reason: err.Error(), Err: err}
}

// porcupineAcceptsOrder has Porcupine check the operations of an order. Their calls are
// put off so that it tries that order first, which keeps its work linear. That allows no new
// order, since each interval only shrinks.
func (o *object[S, T]) porcupineAcceptsOrder(order []int32) bool {
	// Porcupine gets ranks in place of times, so that calls at one time keep their order.
	calls, placed := make([]int64, len(order)), make([]bool, len(o.ops))
	latestCall := int64(math.MinInt64)
	for rank, i := range order {
		if placed[i] {
			return false
		}
		latestCall = max(latestCall, o.ops[i].Call)
		calls[rank], placed[i] = latestCall, true
	}
	for i := range o.ops {
		if o.ops[i].Need == search.Required && !placed[i] {
			return false
		}
	}
	history := make([]porcupine.Operation, len(order))
	for rank, i := range order {
		op := &o.ops[i]
		last := rank // the last operation that is called before op returns
		for last+1 < len(calls) && calls[last+1] <= op.Return {
			last++
		}
		if op.Return < calls[rank] {
			return false
		}
		history[rank] = porcupine.Operation{Input: op, Call: int64(rank), Return: int64(last)}
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return o.Init },
		Step: func(state, op, _ any) (bool, any) {
			before, _ := state.(S)
			after, allowed := o.Step(before, op.(*search.Op[T]).Value)
			return allowed, after
		},
	}, history)
}

// windowState is what Porcupine needs besides the object's state to leave operations out.
type windowState[S comparable] struct {
	object S
	// latestCall is that of the operations placed so far. An Optional one that returned
	// before it can no longer take effect.
	latestCall int64
	// ended is set after the last return. What Porcupine places then did not happen.
	ended bool
}

// porcupineOnWindow returns Porcupine's verdict on a window, or Undecided if that takes too long.
func (o *object[S, T]) porcupineOnWindow(window search.Window[T], guard *search.Guard) spec.Verdict {
	ops := window.Ops
	if o.Observable != nil { // or Porcupine would try every subset of the others
		ops = o.Observable(ops)
	}
	unobservable := func(S) bool { return false }
	if o.unobservable != nil {
		unobservable = o.unobservable(ops)
	}
	end := int64(math.MinInt64)
	for _, op := range ops {
		if end = max(end, op.Call); op.Need != search.Indeterminate {
			end = max(end, op.Return)
		}
	}
	end = min(end, search.Never-1) + 1
	history := []porcupine.Operation{{Call: end, Return: end}}
	for i := range ops {
		op := porcupine.Operation{Input: &ops[i], Call: ops[i].Call, Return: search.Never}
		if ops[i].Need == search.Required {
			op.Return = ops[i].Return
		}
		history = append(history, op)
	}
	// Porcupine copies a set of all the operations at each step.
	stepsLeft := confirmationSteps / (1 + len(ops)/512)
	start := windowState[S]{object: o.Start(window), latestCall: math.MinInt64}
	valid := porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return start },
		Hash: hashState[windowState[S]],
		Step: func(state, input, _ any) (bool, any) {
			if stepsLeft--; stepsLeft < 0 || guard.Stopped() {
				return false, nil // refusing every step makes Porcupine return
			}
			op, _ := input.(*search.Op[T])
			if next, allowed := o.stepInWindow(state.(windowState[S]), op, unobservable); allowed {
				return true, next
			}
			return false, nil
		},
	}, history)
	switch {
	case valid:
		return spec.Valid
	case stepsLeft < 0 || guard.Err() != nil:
		return spec.Undecided
	default:
		return spec.Invalid
	}
}

// stepInWindow takes op, or ends the window if op is nil.
func (o *object[S, T]) stepInWindow(state windowState[S], op *search.Op[T], unobservable func(S) bool) (windowState[S], bool) {
	if op == nil {
		state.ended = true
		return state, true
	}
	optional := op.Need != search.Required
	if optional && state.ended {
		return state, true
	}
	next, allowed := o.Step(state.object, op.Value)
	// Leaving an operation out is as good as taking it where nothing can see its effect, or in the wildcard.
	pointless := func() bool {
		return next == state.object || unobservable(next) || o.Wildcard != nil && state.object == *o.Wildcard
	}
	if optional && (op.Return < state.latestCall || pointless()) {
		return state, false
	}
	state.object, state.latestCall = next, max(state.latestCall, op.Call)
	return state, allowed
}

// withoutUnobservable drops the operations that may be left out and that nothing could have seen.
func withoutUnobservable[T any](ops []search.Op[T], observable func(T) bool) []search.Op[T] {
	return slices.DeleteFunc(slices.Clone(ops), func(op search.Op[T]) bool { return op.Need != search.Required && !observable(op.Value) })
}
