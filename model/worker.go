package model

import (
	"context"
	"math"
)

// batchSize is how many successors are gathered before any is looked up: enough
// for their cache misses to overlap, and few enough to stay in the nearest cache.
const batchSize = 192

// breach is where a safety property failed: in a state, or on a step from it.
type breach struct {
	// rank numbers the invariants and then the step invariants. Of the breaches
	// in one level, the lowest is reported.
	rank  int
	state stateID
}

var noBreach = breach{rank: math.MaxInt}

func (b breach) found() bool { return b.rank != noBreach.rank }

// worker is one goroutine's share of a search. It reuses all its buffers.
type worker[S comparable] struct {
	*search[S]
	out Successors[S]

	// The batch: states to look up, with their hashes and parents.
	batch   []S
	hashes  []uint32
	parents []stateID

	// spare is the ids reserved and not yet used. The states added since the last
	// level are in filled, and from fresh up to spare.
	spare  span
	fresh  stateID
	filled []span

	taken  []int64
	unmet  []int
	breach breach
	added  int64
	steps  int64

	_ [cacheLine]byte
}

// cacheLine of padding keeps workers from writing near one another.
const cacheLine = 128

func newWorker[S comparable](s *search[S]) *worker[S] {
	actions := len(s.model.Actions)
	w := &worker[S]{search: s, breach: noBreach, taken: make([]int64, actions, actions+cacheLine/wordSize)}
	for i := range s.model.Sometimes {
		w.unmet = append(w.unmet, i)
	}
	return w
}

func (w *worker[S]) addFirstStates() error {
	w.seen.growing.RLock()
	defer w.seen.growing.RUnlock()
	defer w.publishCounts()
	for _, state := range w.model.Init {
		w.batch, w.parents = append(w.batch, state), append(w.parents, 0)
		w.steps++
	}
	return w.flush()
}

// drain expands spans until the queue is empty.
func (w *worker[S]) drain(ctx context.Context, q *queue, afterSpan func()) (err error) {
	defer q.abandon()
	defer catchPanic(&err)
	for span, ok := q.take(); ok; span, ok = q.take() {
		if err := w.expandSpan(ctx, span); err != nil {
			return err
		}
		afterSpan()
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
		for ; id < states.end && len(w.batch) < batchSize; id++ {
			w.gather(id)
		}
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

// gather adds a state's successors to the batch.
func (w *worker[S]) gather(id stateID) {
	from := w.seen.states.items[id]
	edges := w.model.edges(from, &w.out)
	w.steps += int64(len(edges))
	batch, parents, taken := w.batch, w.parents, w.taken
	start := len(batch)
	for i := range edges {
		e := &edges[i]
		taken[e.step.Action]++
		if e.to != from {
			batch, parents = append(batch, e.to), append(parents, id)
		}
	}
	w.batch, w.parents = batch, parents

	moved := batch[start:]
	for i := range w.model.StepInvariants {
		holds := w.model.StepInvariants[i].Holds
		// All the steps that change nothing are one pair of states.
		ok := len(moved) == len(edges) || holds(from, from)
		for j := 0; ok && j < len(moved); j++ {
			ok = holds(from, moved[j])
		}
		if !ok {
			w.note(breach{len(w.model.Invariants) + i, id})
		}
	}
}

// flush adds the batch's new states to the store, and checks them.
func (w *worker[S]) flush() error {
	batch, parents, hashes, seen := w.batch, w.parents, w.hashes[:0], w.seen
	if w.options.Symmetry {
		for i := range batch {
			batch[i] = w.model.Canonical(batch[i])
		}
	}
	for i := range batch {
		hashes = append(hashes, seen.hash(&batch[i]))
	}
	w.batch, w.parents, w.hashes = batch[:0], parents[:0], hashes

	seen.prefetch(hashes)
	for i := 0; i < len(batch); {
		id, slot := seen.find(&batch[i], hashes[i])
		switch {
		case id != 0:
			i++
		case w.spare.first == w.spare.end:
			if err := w.takeBlock(); err != nil {
				return err
			}
		case seen.claim(slot, &batch[i], hashes[i], w.spare.first, parents[i]):
			w.check(w.spare.first, batch[i])
			w.spare.first++
			w.added++
			i++
		}
	}
	return nil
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

// handIn appends the states that the worker has added since it last did.
func (w *worker[S]) handIn(spans []span) []span {
	w.closeSpan()
	spans = append(spans, w.filled...)
	w.filled = w.filled[:0]
	return spans
}

func (w *worker[S]) check(id stateID, state S) {
	for i := range w.model.Invariants {
		if !w.model.Invariants[i].Holds(state) {
			w.note(breach{i, id})
		}
	}
	for i := len(w.unmet) - 1; i >= 0; i-- {
		if w.model.Sometimes[w.unmet[i]].Holds(state) {
			w.unmet = append(w.unmet[:i], w.unmet[i+1:]...)
		}
	}
}

func (w *worker[S]) note(b breach) {
	if b.rank < w.breach.rank {
		w.breach = b
	}
}
