package search

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Tuning sets the sizes that the search starts with. They change its speed, never
// its verdict.
type Tuning struct {
	Segment  int32 // events between two checkpoints
	Window   int32 // events on each side of a dead end in the first try at a proof
	Patience int   // steps without progress before a dead end is declared
}

// DefaultTuning keeps a segment's nodes within the processor's cache.
var DefaultTuning = Tuning{Segment: 4096, Window: 8, Patience: 1 << 14}

const (
	// maxDoublings keeps a size that doubles with each retry from overflowing.
	maxDoublings = 30
	// windowDoublings is how often the window around a new dead end is doubled. Each retry adds one.
	windowDoublings = 4
	// The last 1/unsettledShare of a segment is searched again with the next one, because
	// the choices made there have not yet been tested by later reads.
	unsettledShare = 16
	// A retry starts one event further back for each stepsPerEventUndone steps of its patience.
	stepsPerEventUndone = 4
	// Retries cycle through the usual penalty for an Indeterminate operation, and that divided and
	// multiplied by penaltyFactor. No one penalty suits both few of them and many.
	penaltyFactor = 4
	// A segment that takes slowSegment times the patience is a dead end, though it creeps forward.
	slowSegment = 32
)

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
	wasted      int   // steps that gave neither progress nor a proof

	proof     Window[T]
	failsAt   int64 // no order of the proof's operations gets past this time
	proofCost int   // in steps
	// partial is set if the proof leaves out updates that none of its operations could observe.
	partial bool
	// needsCounts is set if the proof fails when Indeterminate operations can be used more than
	// once. Every weaker proof then does too.
	needsCounts bool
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
		f.patience = d.tuning.Patience << min(d.retries, maxDoublings)
		penalties := [...]int{f.usualPenalty(), f.usualPenalty() / penaltyFactor, f.usualPenalty() * penaltyFactor}
		f.penalty = penalties[d.retries%len(penalties)]
		before := f.effort()
		result := f.run(from, until)
		if result == exhausted && len(d.checkpoints) == 1 {
			d.proof, d.failsAt, d.proofCost = Window[T]{Ops: d.ops, FromStart: true}, f.timeOf(f.deepest), f.effort()-before
			return spec.Invalid
		}
		if result != reached {
			d.wasted += f.effort() - before
			return d.handleDeadEnd()
		}
		settled := until
		if until != f.end() {
			settled -= d.tuning.Segment / unsettledShare
		}
		var next checkpoint[S]
		next, d.order = f.commit(d.order[:from.placed], settled)
		d.reportProgress(from, next)
		if next.node.at == f.end() {
			return spec.Valid
		}
		if d.checkpoints = append(d.checkpoints, next); next.node.at > d.deadEnd {
			d.retries = 0
		}
	}
}

func (d *Decision[S, T]) reportProgress(from, to checkpoint[S]) {
	const eventsPerOp = 2
	d.progress(int(to.node.at/eventsPerOp - from.node.at/eventsPerOp))
}

// handleDeadEnd looks for a proof around the dead end, and otherwise backs up for a retry.
func (d *Decision[S, T]) handleDeadEnd() spec.Verdict {
	d.deadEnd = max(d.deadEnd, d.finder.deepest)
	if d.proveAround(d.deadEnd) {
		return spec.Invalid
	}
	d.retries++
	last := len(d.checkpoints) - 1
	keep, restartBy := last, int(d.deadEnd)-d.finder.patience/stepsPerEventUndone
	for keep > 0 && int(d.checkpoints[keep].node.at) > restartBy {
		keep--
	}
	d.reportProgress(d.checkpoints[last], d.checkpoints[keep])
	d.checkpoints = d.checkpoints[:keep+1]
	return spec.Undecided
}

// proveAround tries ever wider windows around an event, until one has no order or is too hard.
func (d *Decision[S, T]) proveAround(event int32) bool {
	f := d.finder
	widest := int64(d.tuning.Window) << min(windowDoublings+d.retries, maxDoublings)
	for width := d.tuning.Window; d.model.Wildcard != nil && int64(width) <= widest && width < event; width *= 2 {
		if result := d.tryAsProof(d.whole().between(f.timeOf(event-width), f.timeOf(event+width))); result != reached {
			return result == exhausted
		}
	}
	return false
}

func (d *Decision[S, T]) whole() Window[T] { return Window[T]{Ops: d.ops, FromStart: true} }

func (d *Decision[S, T]) tryAsProof(window Window[T]) outcome {
	s, result := d.try(d.model, window, d.finder.patience)
	if result == exhausted {
		d.proof, d.failsAt, d.proofCost = window, s.timeOf(s.deepest), s.effort()
	} else {
		d.wasted += s.effort()
	}
	return result
}

// Refute looks for a proof that involves some suspects, which are places in ops. If it
// finds one, the history is invalid and Proof returns it.
func (d *Decision[S, T]) Refute(suspects []int32) bool {
	if d.model.Observable != nil && len(suspects) > 1 {
		alone := Window[T]{FromStart: true}
		last := slices.MaxFunc(suspects, func(a, b int32) int { return cmp.Compare(d.ops[a].Return, d.ops[b].Return) })
		for i := 0; i < len(d.ops) && d.ops[i].Call <= d.ops[last].Return; i++ {
			alone.add(&d.ops[i], !slices.Contains(suspects, int32(i)))
		}
		if alone.Ops = d.model.Observable(alone.Ops); d.tryAsProof(alone) == exhausted {
			d.partial = true
			return true
		}
	}
	return d.proveAround(d.finder.spans[suspects[len(suspects)-1]].Return)
}

// Wasted returns the steps so far that gave neither progress nor a proof.
func (d *Decision[S, T]) Wasted() int { return d.wasted }

// StuckAt returns the place in ops of the furthest operation whose return the search has not got past.
// Those that returned before it have an order.
func (d *Decision[S, T]) StuckAt() int32 {
	event := d.finder.events[max(0, min(d.deadEnd, d.finder.end()-1))]
	return max(event, ^event)
}

// try searches a window in one piece. The searcher's nodes last until the next search.
func (d *Decision[S, T]) try(m *Model[S, T], w Window[T], patience int) (*searcher[S, T], outcome) {
	s := newSearcher(m, w.Ops, d.guard, d.finder.workspace)
	s.patience = patience
	start, _ := s.start(m.Start(w))
	// It first lets each Indeterminate operation be used any number of times, which is far less
	// to search. A planner can't do that: it counts on running out of them.
	withoutCounts := gaveUp
	if len(s.pool.members) > 0 && s.planner == nil && !d.needsCounts {
		s.pool.unlimited = true
		if withoutCounts = s.run(start, s.end()); withoutCounts == exhausted {
			return s, exhausted
		}
		s.pool.unlimited = false
	}
	result := s.run(start, s.end())
	d.needsCounts = d.needsCounts || withoutCounts == reached && result == exhausted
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
