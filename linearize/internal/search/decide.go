package search

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Tuning sets the sizes that the search starts with. They change its speed, never
// its verdict.
type Tuning struct {
	Segment  int32 // events searched before the way through them is kept
	Window   int32 // events on each side of a dead end in the first try at a proof
	Patience int   // steps without progress before a dead end is declared
}

// DefaultTuning keeps a segment's nodes within the processor's cache.
var DefaultTuning = Tuning{Segment: 4096, Window: 8, Patience: 1 << 14}

// Decision is the work of deciding one object's history.
type Decision[S, T comparable] struct {
	model    *Model[S, T]
	ops      []Op[T]
	guard    *Guard
	tuning   Tuning
	progress func(placed int)

	finder      *searcher[S, T]
	checkpoints []checkpoint[S]
	order       []int32
	deadEnd     int32 // the furthest event at which the finder has been stuck
	retries     int   // at that dead end

	proof Window[T]
	dies  int64 // no order of the proof's operations gets past this time
	cost  int   // the work that the proof took
	// counts is set if the proof needs the Spares to run out, as any weaker one then does.
	counts bool
}

// NewDecision prepares to decide ops. It tells progress how many more it has got past.
func NewDecision[S, T comparable](m *Model[S, T], ops []Op[T], guard *Guard, tuning Tuning, progress func(int)) *Decision[S, T] {
	d := &Decision[S, T]{model: m, ops: ops, guard: guard, tuning: tuning, progress: progress, deadEnd: -1}
	d.finder = newSearcher(m, ops, guard, newWorkspace[S](len(ops)))
	start, order := d.finder.start(m.Init)
	d.checkpoints, d.order = []checkpoint[S]{start}, order
	return d
}

// Continue searches until it has a verdict, or until it has failed once more at a
// dead end and returns Undecided. Each failure at the same dead end makes the next
// try start further back and last longer, so that in the end the search is exhaustive.
func (d *Decision[S, T]) Continue() spec.Verdict {
	f := d.finder
	for {
		from := d.checkpoints[len(d.checkpoints)-1]
		// A retry must aim further too: a planner can see a dead end long before it is reached.
		until := min(max(from.node.at, d.deadEnd)+d.tuning.Segment*int32(1+d.retries), f.end())
		f.patience = d.tuning.Patience << min(d.retries, 30)
		// No one price suits both a history with few Spares and one full of them.
		f.penalty = []int{f.usualPenalty(), f.usualPenalty() / 4, 4 * f.usualPenalty()}[d.retries%3]
		before := f.effort()
		result := f.run(from, until)
		if result == exhausted && len(d.checkpoints) == 1 {
			d.proof, d.dies, d.cost = Window[T]{Ops: d.ops, FromStart: true}, f.timeOf(f.deepest), f.effort()-before
			return spec.Invalid
		}
		if result != reached {
			return d.handleDeadEnd()
		}
		limit := until - d.tuning.Segment/16
		if until == f.end() {
			limit = until
		}
		var next checkpoint[S]
		next, d.order = f.commit(d.order[:from.placed], limit)
		d.progress(int(next.node.at/2 - from.node.at/2))
		if next.node.at == f.end() {
			return spec.Valid
		}
		if d.checkpoints = append(d.checkpoints, next); next.node.at > d.deadEnd {
			d.retries = 0
		}
	}
}

func (d *Decision[S, T]) handleDeadEnd() spec.Verdict {
	f := d.finder
	d.deadEnd = max(d.deadEnd, f.deepest)
	reach := int64(d.tuning.Window) << min(4+d.retries, 30)
	for width := d.tuning.Window; d.model.Wildcard != nil && int64(width) <= reach && width < d.deadEnd; width *= 2 {
		window := Window[T]{Ops: d.ops, FromStart: true}.between(f.timeOf(d.deadEnd-width), f.timeOf(d.deadEnd+width))
		s, result := d.try(d.model, window, f.patience)
		if result == exhausted {
			d.proof, d.dies, d.cost = window, s.timeOf(s.deepest), s.effort()
			return spec.Invalid
		}
		if result == gaveUp {
			break
		}
	}
	d.retries++
	last := len(d.checkpoints) - 1
	keep := last
	for keep > 0 && int(d.checkpoints[keep].node.at) > int(d.deadEnd)-f.patience/4 {
		keep--
	}
	d.progress(int(d.checkpoints[keep].node.at/2 - d.checkpoints[last].node.at/2))
	d.checkpoints = d.checkpoints[:keep+1]
	return spec.Undecided
}

// try searches a window in one piece. The searcher's nodes last until the next search.
func (d *Decision[S, T]) try(m *Model[S, T], w Window[T], patience int) (*searcher[S, T], outcome) {
	s := newSearcher(m, w.Ops, d.guard, d.finder.workspace)
	s.patience = patience
	state := m.Init
	if !w.FromStart {
		state = *m.Wildcard
	}
	start, _ := s.start(state)
	loose := gaveUp
	// A planner counts on the Spares running out.
	if s.pool.endless = len(s.pool.members) > 0 && s.planner == nil && !d.counts; s.pool.endless {
		if loose = s.run(start, s.end()); loose == exhausted {
			return s, exhausted
		}
	}
	s.pool.endless = false
	result := s.run(start, s.end())
	d.counts = d.counts || loose == reached && result == exhausted
	return s, result
}

// Order returns the order found, as places in ops, once Continue has returned Valid.
func (d *Decision[S, T]) Order() []int32 {
	placed := make([]bool, len(d.ops))
	order := make([]int32, 0, len(d.ops))
	for _, op := range slices.Backward(d.order) {
		if !placed[op] {
			placed[op], order = true, append(order, op)
		}
	}
	slices.Reverse(order)
	return order
}

// Window is a weaker form of a history: if the history has an order, so has the window.
type Window[T any] struct {
	Ops       []Op[T]
	FromStart bool // it starts in the model's first state, and not in the wildcard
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

func (w *Window[T]) add(op *Op[T], excused bool) {
	if excused && op.Effect == Reads {
		return
	}
	w.Ops = append(w.Ops, *op)
	if excused && op.Need == Required {
		w.Ops[len(w.Ops)-1].Need = Optional
	}
}

// Prefix returns the window of ops that ends at the given time.
func Prefix[T any](ops []Op[T], end int64) Window[T] {
	return Window[T]{Ops: ops, FromStart: true}.between(beginning, end)
}
