package search

import (
	"cmp"
	"slices"
)

// move is an operation that could come next. Lower ranks are tried first.
type move struct {
	op   int32
	rank int64
}

// open queues what can be done at a new node.
func (s *searcher[S, T]) open(n int32, cost int) {
	if s.planner != nil && !s.followsPlan(n) {
		s.makePlan(n, 0, cost)
	} else {
		s.offer(n, cost)
	}
}

// offer queues the likeliest steps from node n, and under them tasks that will
// work out the rest if it comes to that.
func (s *searcher[S, T]) offer(n int32, cost int) {
	from := s.visit(n)
	usable, owed := s.sets(n)
	if len(s.pool.live) > 0 {
		s.queue.push(cost+s.indeterminateCost(from, 1), task{node: n, action: offerRecent})
	}
	others := cost
	if from.plan != 0 {
		// Leaving the plan means trying every subset of the open operations, so backing up a little comes first.
		others += s.penalty / 3
	}
	s.queue.push(others, task{node: n, action: offerOthers})
	returning := ^s.events[from.at]
	slot := s.spans[returning].slot
	if from.plan != 0 {
		s.offerPlanned(n, cost)
	} else if usable.has(slot) {
		s.queue.push(cost, task{node: n, op: returning, action: place})
	}
	if !owed.has(slot) && !from.mustPlace {
		s.queue.push(cost, task{node: n, op: returning, action: leaveOut})
	}
}

// indeterminateCost is the cost of trying Indeterminate operations at a node, which is greater if its plan needs none of them.
func (s *searcher[S, T]) indeterminateCost(from *node[S], offPlan int) int {
	if from.plan != 0 {
		return s.penalty * offPlan
	}
	return s.penalty / 2
}

func (s *searcher[S, T]) offerOthers(n int32, cost int) {
	from := s.visit(n)
	usable, owed := s.sets(n)
	for op := range s.in(usable) {
		offered := op == ^s.events[from.at]
		if from.plan != 0 {
			offered = s.onPlan(from.plan, op, owed)
		}
		if !offered {
			s.consider(n, op, int64(s.spans[op].Return))
		}
	}
	if from.readCanNarrow {
		for read := range s.in(owed) {
			if !usable.has(s.spans[read].slot) {
				s.moves = append(s.moves, move{read, int64(s.spans[read].Return) - unblockingBonus})
			}
		}
	}
	s.queueMoves(n, cost)
}

func (s *searcher[S, T]) offerIndeterminate(t task, cost int) {
	n, from := t.node, s.visit(t.node)
	classes := s.pool.unused(from.at, s.spans)
	if t.action == offerRecent {
		classes = s.pool.recent(s.recentSince(from.at), from.at, s.spans)
		s.queue.push(cost+s.indeterminateCost(from, offPlanFactor), task{node: n, action: offerIndeterminate})
	}
	for class := range classes {
		// An overwrite is of use in more places than an update, so it is kept longer.
		s.consider(n, class[0], int64(s.ops[class[0]].Effect))
	}
	s.queueMoves(n, cost)
}

// unblockingBonus is taken off the rank of a move after which the returning operation is allowed.
const unblockingBonus = 1 << 32

// consider adds op to the moves from node n, if it is allowed and worth trying.
func (s *searcher[S, T]) consider(n, op int32, rank int64) {
	const comparisonsPerMove = 4
	s.comparisons += comparisonsPerMove
	from := &s.nodes[n]
	if from.unobserved && s.ops[op].Effect == Overwrites || s.hasEarlierEqual(n, op) {
		return
	}
	next, allowed := s.step(from.state, s.ops[op].Value)
	if !allowed {
		return
	}
	if _, allowed := s.step(next, s.ops[^s.events[from.at]].Value); allowed {
		rank -= unblockingBonus
	}
	s.moves = append(s.moves, move{op, rank})
}

// hasEarlierEqual reports whether an equal operation returns sooner than op, and can
// change places with it in any order that starts with op.
func (s *searcher[S, T]) hasEarlierEqual(n, op int32) bool {
	usable, owed := s.sets(n)
	isOwed := s.ops[op].Need != Indeterminate && owed.has(s.spans[op].slot) && s.ops[op].Effect != Overwrites
	for other := range s.in(usable) {
		if s.spans[other].Return < s.spans[op].Return && s.ops[other].Value == s.ops[op].Value &&
			(!isOwed || owed.has(s.spans[other].slot)) {
			return true
		}
	}
	return false
}

func (s *searcher[S, T]) queueMoves(n int32, cost int) {
	slices.SortFunc(s.moves, func(a, b move) int { return cmp.Compare(b.rank, a.rank) })
	for _, m := range s.moves {
		s.queue.push(cost, task{node: n, op: m.op, action: place})
	}
	s.moves = s.moves[:0]
}
