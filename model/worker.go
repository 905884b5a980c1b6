package model

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// batchSize is how many successors are gathered before any is looked up: enough
// for their cache misses to overlap, and few enough to stay in the nearest cache.
const batchSize = 256

// recentBytes bounds the memory of worker.recent, to fit a core's own cache.
const recentBytes = 64 << 10

// safetyFailure is where a safety property failed: in a state, or on a step from it.
type safetyFailure struct {
	// rank numbers the invariants and then the step invariants. Of the failures
	// in one level, the lowest is reported.
	rank  int
	state stateID
}

var noFailure = safetyFailure{rank: math.MaxInt}

func (b safetyFailure) found() bool { return b.rank != noFailure.rank }

// worker is one goroutine's share of a search. It reuses all its buffers.
type worker[S comparable] struct {
	*search[S]

	// The batch: the steps from several states, and a lookup for each step that
	// changes its state.
	out     Successors[S]
	lookups []lookup
	// recent holds states that are in the store, each at the place of its hash.
	recent []S

	// spare is the ids reserved and not yet used. The states added since the last
	// level are in filled, and from fresh up to spare.
	spare  span
	fresh  stateID
	filled []span

	taken   []int64
	unmet   []int
	failure safetyFailure
	added   int64
	steps   int64

	_ [cacheLine]byte
}

// cacheLine of padding keeps workers from writing near one another.
const cacheLine = 128

func newWorker[S comparable](s *search[S]) *worker[S] {
	actions := len(s.model.Actions)
	w := &worker[S]{search: s, failure: noFailure, taken: make([]int64, actions, actions+cacheLine/wordSize)}
	first := s.representative(s.model.Init[0])
	w.recent = slices.Repeat([]S{first}, 1<<bits.Len(uint(recentBytes/2/max(unsafe.Sizeof(first), wordSize))))
	for i := range s.model.Sometimes {
		w.unmet = append(w.unmet, i)
	}
	return w
}

func (w *worker[S]) addFirstStates() error {
	w.seen.growing.RLock()
	defer w.seen.growing.RUnlock()
	defer w.publishCounts()
	for i, state := range w.model.Init {
		state = w.representative(state)
		w.out.Add(Step{}, state)
		w.lookups = append(w.lookups, lookup{edge: uint32(i), hash: w.seen.hash(&state)})
	}
	return w.flush()
}

// drain expands spans until the queue is empty.
func (w *worker[S]) drain(ctx context.Context, q *queue) error {
	defer q.abandon()
	for span, ok := q.take(); ok; span, ok = q.take() {
		if err := w.expandSpan(ctx, span); err != nil {
			return err
		}
		w.showProgress("", w.expanded.Load())
	}
	return nil
}

func (w *worker[S]) expandSpan(ctx context.Context, states span) error {
	w.seen.growing.RLock()
	defer w.seen.growing.RUnlock()
	defer w.publishCounts()
	for id := states.first; id < states.end; {
		if err := ctx.Err(); err != nil {
			return err
		}
		for ; id < states.end && len(w.out.edges) < batchSize; id++ {
			w.out.from = id
			w.model.Next(w.seen.states.items[id], &w.out)
		}
		w.dropSelfLoops()
		w.checkSteps()
		w.dropRecent()
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.expanded.Add(int64(states.end - states.first))
	return nil
}

func (w *worker[S]) publishCounts() {
	w.states.Add(w.added)
	w.transitions.Add(w.steps)
	w.added, w.steps = 0, 0
}

// dropSelfLoops counts the batch's steps, and starts a lookup for each one that changes
// its state. To avoid a branch, this pass and the later ones write every item, and advance
// the output index only for those that they keep.
func (w *worker[S]) dropSelfLoops() {
	edges, seen, states, taken := w.out.edges, w.seen, w.seen.states.items, w.taken
	lookups, moves := slices.Grow(w.lookups, len(edges))[:len(edges)], 0
	for i := range edges {
		e := &edges[i]
		taken[e.step.Action]++
		lookups[moves].edge = uint32(i)
		moves += oneIf(!seen.equal(&e.to, &states[e.from]))
	}
	w.lookups = lookups[:moves]
}

func (w *worker[S]) checkSteps() {
	edges, states := w.out.edges, w.seen.states.items
	for i := range w.model.StepInvariants {
		holds := w.model.StepInvariants[i].Holds
		for _, l := range w.lookups {
			if e := &edges[l.edge]; !holds(states[e.from], e.to) {
				w.note(safetyFailure{len(w.model.Invariants) + i, e.from})
			}
		}
	}
}

// dropRecent hashes the batch, and drops the states that the worker has just met.
// Neighbours in a level share many successors, so that is most of them.
func (w *worker[S]) dropRecent() {
	edges, lookups, recent, seen, kept := w.out.edges, w.lookups, w.recent, w.seen, 0
	if w.options.Symmetry {
		for _, l := range lookups {
			edges[l.edge].to = w.model.Canonical(edges[l.edge].to)
		}
	}
	seen.hashAll(edges, lookups)
	for _, l := range lookups {
		state, met := &edges[l.edge].to, &recent[int(l.hash)&(len(recent)-1)]
		lookups[kept] = l
		kept += oneIf(!seen.equal(met, state))
		*met = *state
	}
	w.lookups = lookups[:kept]
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// flush adds the batch's new states to the store, and checks them.
func (w *worker[S]) flush() error {
	edges, lookups := w.out.edges, w.lookups
	w.out.edges, w.lookups = edges[:0], lookups[:0]
	w.steps += int64(len(edges))
	w.seen.lookUpBatch(edges, lookups)
	for rest := withoutFound(lookups); len(rest) > 0; {
		l := &rest[0]
		state := &edges[l.edge].to
		switch id, slot := w.seen.find(state, l.hash); {
		case id != 0:
			rest = rest[1:]
		case w.spare.first == w.spare.end:
			if err := w.takeBlock(); err != nil {
				return err
			}
		case w.seen.claim(slot, state, l.hash, w.spare.first, edges[l.edge].from):
			w.checkState(w.spare.first, state)
			w.spare.first++
			w.added++
			rest = rest[1:]
		}
	}
	return nil
}

// withoutFound is slices.DeleteFunc without a branch.
func withoutFound(lookups []lookup) []lookup {
	kept := 0
	for _, l := range lookups {
		lookups[kept] = l
		kept += oneIf(l.id == 0)
	}
	return lookups[:kept]
}

func (w *worker[S]) takeBlock() error {
	block, err := w.seen.reserve()
	if err == nil {
		w.closeSpan()
		w.spare, w.fresh = block, block.first
	}
	return err
}

func (w *worker[S]) closeSpan() {
	if w.fresh < w.spare.first {
		w.filled = append(w.filled, span{w.fresh, w.spare.first})
		w.fresh = w.spare.first
	}
}

// collectAdded appends the states that the worker has added since it last did.
func (w *worker[S]) collectAdded(spans []span) []span {
	w.closeSpan()
	spans = append(spans, w.filled...)
	w.filled = w.filled[:0]
	return spans
}

func (w *worker[S]) checkState(id stateID, state *S) {
	for i := range w.model.Invariants {
		if !w.model.Invariants[i].Holds(*state) {
			w.note(safetyFailure{i, id})
		}
	}
	if len(w.unmet) > 0 {
		w.unmet = slices.DeleteFunc(w.unmet, func(i int) bool { return w.model.Sometimes[i].Holds(*state) })
	}
}

func (w *worker[S]) note(b safetyFailure) {
	if b.rank < w.failure.rank {
		w.failure = b
	}
}
