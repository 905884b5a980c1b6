package search

import "math"

// Window is a weaker form of a history: if the history has an order, so has the window.
type Window[T any] struct {
	Ops       []Op[T]
	FromStart bool // it starts in the model's first state, and not in the wildcard
}

// Start returns the state in which a window starts.
func (m *Model[S, T]) Start(w Window[T]) S {
	if w.FromStart {
		return m.Init
	}
	return *m.Wildcard
}

// beginning is the time from which a window keeps the model's first state.
const beginning = math.MinInt64

// between narrows w to what can take effect from one time to another. An operation
// that straddles either may have taken effect outside, so it becomes Optional.
func (w Window[T]) between(from, to int64) Window[T] {
	narrow := Window[T]{FromStart: w.FromStart && from == beginning}
	for i := range w.Ops {
		op := &w.Ops[i]
		if op.Call > to {
			break
		}
		if op.Return >= from {
			narrow.add(op, op.Call < from || op.Return > to)
		}
	}
	return narrow
}

// add appends op, or a weaker form of it. A read that is optional has no effect, and is left out.
func (w *Window[T]) add(op *Op[T], optional bool) {
	if optional && op.Effect == Reads {
		return
	}
	w.Ops = append(w.Ops, *op)
	if optional && op.Need == Required {
		w.Ops[len(w.Ops)-1].Need = Optional
	}
}

// Prefix returns the window of ops that ends at the given time.
func Prefix[T any](ops []Op[T], end int64) Window[T] {
	return Window[T]{Ops: ops, FromStart: true}.between(beginning, end)
}
