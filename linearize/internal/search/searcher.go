package search

import "slices"

// searcher explores the ways forward from one checkpoint at a time.
type searcher[S, T comparable] struct {
	timeline
	ops         []Op[T]
	step        func(S, T) (S, bool)
	planner     Planner[S]
	pruner      Pruner[S]
	pending     func(op int32) bool // at the newest node
	guard       *Guard
	pool        pool
	words       int  // in a set of slots
	hasOptional bool // an operation can be usable without being owed

	*workspace[S]
	plans []Plan
	view  View
	moves []move

	penalty     int // the cost of using one Indeterminate operation
	patience    int // the work allowed without getting further
	work        int
	comparisons int
	deepest     int32
}

// workspace is what a run needs only until the next one, so searchers that take turns share it.
type workspace[S any] struct {
	nodes  []node[S]
	masks  []uint64
	trail  []int32
	latest map[uint64]int32
	queue  queue
}

func newWorkspace[S any](ops int) *workspace[S] {
	room := min(ops, 256) + 1
	return &workspace[S]{
		nodes: make([]node[S], 0, room), masks: make([]uint64, 0, 2*room), trail: make([]int32, 0, 2*room),
		latest: make(map[uint64]int32, room), queue: queue{tasks: make([]task, 0, 2*room)},
	}
}

// checkpoint is a node that has outlived its search.
type checkpoint[S any] struct {
	node   node[S]
	masks  []uint64
	placed int // the length of the order so far
	spent  int // the pool's mark
}

func newSearcher[S, T comparable](m *Model[S, T], ops []Op[T], guard *Guard, w *workspace[S]) *searcher[S, T] {
	s := &searcher[S, T]{ops: ops, step: m.Step, guard: guard, workspace: w}
	if m.Simplify != nil {
		s.ops = slices.Clone(ops)
		s.step = m.Simplify(s.ops)
	}
	if m.Planner != nil {
		s.planner = m.Planner(s.ops)
	}
	if m.Pruner != nil {
		s.pruner, s.pending = m.Pruner(s.ops), s.isPending
	}
	s.timeline, s.pool = newTimeline(s.ops), newPool(s.ops)
	s.words = len(s.occupant)/64 + 1
	s.penalty = s.usualPenalty()
	for i := range ops {
		s.hasOptional = s.hasOptional || ops[i].Need == Optional || ops[i].Effect == Overwrites
	}
	return s
}

// usualPenalty is about the number of events for which an operation stays open.
func (s *searcher[S, T]) usualPenalty() int { return 2 * len(s.occupant) }

// start returns the checkpoint before any choice, and the reads that match at once.
func (s *searcher[S, T]) start(state S) (checkpoint[S], []int32) {
	c := checkpoint[S]{node: node[S]{state: state}, masks: make([]uint64, 2*s.words)}
	s.trail = s.trail[:0]
	s.advance(&c.node, c.masks[:s.words], c.masks[s.words:])
	c.placed = len(s.trail)
	return c, slices.Clone(s.trail)
}

type outcome uint8

const (
	gaveUp    outcome = iota
	reached           // the newest node is at or past the goal
	exhausted         // there is no way from the checkpoint to the goal
)

// run searches for a way from a checkpoint to the event until.
func (s *searcher[S, T]) run(from checkpoint[S], until int32) outcome {
	s.nodes, s.masks = append(s.nodes[:0], from.node), append(s.masks[:0], from.masks...)
	s.trail, s.plans, s.deepest = s.trail[:0], s.plans[:0], from.node.at
	s.pool.rewind(from.spent, s.spans)
	s.queue.reset()
	clear(s.latest)
	if from.node.at >= until {
		return reached
	}
	s.remember(0)
	s.open(0, int(until-from.node.at))
	latest := s.effort() + slowSegment*s.patience
	for limit := s.effort() + s.patience; s.effort() < min(limit, latest) && !s.guard.Stopped(); s.work++ {
		t, cost, ok := s.queue.pop()
		if !ok {
			return exhausted
		}
		switch t.action {
		case makePlan:
			s.makePlan(t.node, int(t.op), cost)
		case offerOthers:
			s.offerOthers(t.node, cost)
		case offerRecent, offerIndeterminate:
			s.offerIndeterminate(t, cost)
		case place, leaveOut:
			n, ok := s.grow(t)
			if !ok {
				continue
			}
			at := s.nodes[n].at
			if at > s.deepest {
				s.deepest, limit = at, s.effort()+s.patience
			}
			if at >= until {
				return reached
			}
			s.open(n, cost-int(at-s.nodes[t.node].at))
		}
	}
	return gaveUp
}

// A step takes about as long as comparisonsPerStep comparisons of two nodes.
const comparisonsPerStep = 16

// effort is the work done so far, in steps.
func (s *searcher[S, T]) effort() int { return s.work + s.comparisons/comparisonsPerStep }

// commit turns into a checkpoint the last node on the way to the newest one that
// is no later than the event limit, or the newest itself if that makes no progress.
func (s *searcher[S, T]) commit(order []int32, limit int32) (checkpoint[S], []int32) {
	newest := int32(len(s.nodes) - 1)
	n := newest
	for n != 0 && s.nodes[n].at > limit {
		n = s.nodes[n].parent
	}
	if s.nodes[n].at == s.nodes[0].at {
		n = newest
	}
	order = s.appendPath(order, n)
	kept := s.nodes[n]
	return checkpoint[S]{
		node:   node[S]{state: kept.state, at: kept.at, readCanNarrow: kept.readCanNarrow},
		masks:  slices.Concat(s.sets(n)),
		placed: len(order),
		spent:  s.pool.commit(kept.usage),
	}, order
}

// timeOf returns when the event at happened.
func (s *searcher[S, T]) timeOf(at int32) int64 {
	op := s.events[max(0, min(at, s.end()-1))]
	if op < 0 {
		return s.ops[^op].Return
	}
	return s.ops[op].Call
}
