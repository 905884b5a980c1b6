package search

import (
	"hash/maphash"
	"slices"
)

// node is a way to have reached the event at, which is the return of an operation
// that is not yet settled. It also owns two sets of open operations: the usable
// ones may still change the state, and the owed ones must still be placed.
type node[S any] struct {
	state    S
	at       int32
	parent   int32
	usage    int32 // a place in the pool
	plan     int32 // counted from 1
	trailEnd int32 // the operations that it placed end here in the trail
	// These link the nodes that may dominate a new one, and are counted from 1. SameState is an
	// earlier node with the same event and state, and sameChoices one with the same usable set too.
	sameState, sameChoices int32

	// unobserved is set if nothing has seen the effect of the last step, so that it would
	// have been pointless if an overwrite came next.
	unobserved bool
	// mustPlace is set if an ancestor could already have left out the returning
	// operation, so that only placing it is new.
	mustPlace bool
	// readCanNarrow is set if some open read is allowed, but would turn the wildcard into one state.
	readCanNarrow bool
}

func (s *searcher[S, T]) sets(n int32) (usable, owed slots) {
	both := s.masks[int(n)*2*s.words:][:2*s.words]
	return both[:s.words], both[s.words:]
}

// visit points the timeline and the pool at node n.
func (s *searcher[S, T]) visit(n int32) *node[S] {
	s.seek(s.nodes[n].at)
	if usage := s.nodes[n].usage; usage != s.pool.current {
		s.pool.moveTo(usage)
	}
	return &s.nodes[n]
}

// grow carries out a place or leaveOut task. It returns the new node, unless the
// model forbids the step, it leads nowhere, or an earlier node is at least as good.
func (s *searcher[S, T]) grow(t task) (int32, bool) {
	parent := *s.visit(t.node)
	child := node[S]{state: parent.state, at: parent.at, parent: t.node, usage: parent.usage, readCanNarrow: parent.readCanNarrow}
	if t.action == place {
		var allowed bool
		if parent.unobserved && s.ops[t.op].Effect == Overwrites {
			return 0, false
		}
		if child.state, allowed = s.step(parent.state, s.ops[t.op].Value); !allowed {
			return 0, false
		}
	}
	n, trailStart := int32(len(s.nodes)), len(s.trail)
	s.masks = append(s.masks, s.masks[int(t.node)*2*s.words:][:2*s.words]...)
	usable, owed := s.sets(n)
	if parent.plan != 0 && s.onPlan(parent.plan, t.op, owed) == (t.action == place) {
		child.plan = parent.plan
	}
	child.mustPlace = !owed.has(s.spans[^s.events[parent.at]].slot)
	if t.action == place {
		s.place(&child, t.op, usable, owed)
	} else {
		usable.remove(s.spans[t.op].slot)
	}
	s.advance(&child, usable, owed)
	if child.at != parent.at {
		child.unobserved, child.mustPlace = false, false
	}
	child.trailEnd = int32(len(s.trail))
	s.nodes = append(s.nodes, child)
	if s.pruner != nil && t.action == place && s.pruner(child.state, t.op, s.pending) || !s.remember(n) {
		s.nodes, s.masks, s.trail = s.nodes[:n], s.masks[:int(n)*2*s.words], s.trail[:trailStart]
		return 0, false
	}
	return n, true
}

func (s *searcher[S, T]) isPending(op int32) bool {
	newest := int32(len(s.nodes) - 1)
	at, span := s.nodes[newest].at, s.spans[op]
	usable, owed := s.sets(newest)
	return s.ops[op].Need == Indeterminate || span.Call > at || span.Return >= at && (usable.has(span.slot) || owed.has(span.slot))
}

// place records op, whose step n has just taken, and the reads that now match.
func (s *searcher[S, T]) place(n *node[S], op int32, usable, owed slots) {
	effect := s.ops[op].Effect
	if s.ops[op].Need == Indeterminate {
		n.usage, n.unobserved = s.pool.take(op), true
	} else {
		slot := s.spans[op].slot
		n.unobserved = effect >= Succeeds || !owed.has(slot)
		usable.remove(slot)
		owed.remove(slot)
	}
	if effect == Overwrites {
		// An operation that always succeeds could have come just before the overwrite, unseen,
		// so it is no longer owed. It stays usable; if it is placed again, the later place counts.
		for other := range s.in(owed) {
			if s.ops[other].Effect >= Succeeds {
				owed.remove(s.spans[other].slot)
				s.trail = append(s.trail, other)
			}
		}
	}
	s.trail = append(s.trail, op)
	n.readCanNarrow = false
	for read := range s.in(owed) {
		if slot := s.spans[read].slot; !usable.has(slot) && s.takeRead(n, read) {
			owed.remove(slot)
			n.unobserved = false
		}
	}
}

// takeRead places a read if it matches. No order is lost, since it changes nothing.
func (s *searcher[S, T]) takeRead(n *node[S], read int32) bool {
	next, allowed := s.step(n.state, s.ops[read].Value)
	if !allowed {
		return false
	}
	if next != n.state {
		n.readCanNarrow = true
		return false
	}
	s.trail = append(s.trail, read)
	return true
}

// advance moves n on to the first return of an operation that is not settled.
func (s *searcher[S, T]) advance(n *node[S], usable, owed slots) {
	for ; n.at < s.end(); n.at++ {
		op := s.events[n.at]
		if op < 0 {
			if slot := s.spans[^op].slot; usable.has(slot) || owed.has(slot) {
				return
			}
			continue
		}
		if s.ops[op].Effect != Reads {
			usable.add(s.spans[op].slot)
		} else if s.takeRead(n, op) {
			continue
		}
		if s.ops[op].Need == Required {
			owed.add(s.spans[op].slot)
		}
	}
}

var seed = maphash.MakeSeed()

// maxSameStateChecks bounds the search for a dominating node among those with other usable sets.
const maxSameStateChecks = 64

// remember indexes node n, unless an earlier one dominates it.
func (s *searcher[S, T]) remember(n int32) bool {
	const mix = 0x9e3779b97f4a7c15
	fresh := &s.nodes[n]
	usable, _ := s.sets(n)
	stateKey := maphash.Comparable(seed, fresh.state) + uint64(fresh.at)*mix
	choicesKey := stateKey
	for _, word := range usable {
		choicesKey = (choicesKey^choicesKey>>29^word)*mix + 1
	}
	fresh.sameChoices = s.latest[choicesKey]
	for old := fresh.sameChoices; old != 0; old = s.nodes[old-1].sameChoices {
		if s.dominates(old-1, n) {
			return false
		}
	}
	if s.hasOptional {
		fresh.sameState = s.latest[stateKey]
		for old, tried := fresh.sameState, 0; old != 0 && tried < maxSameStateChecks; old, tried = s.nodes[old-1].sameState, tried+1 {
			if s.dominates(old-1, n) {
				return false
			}
		}
		s.latest[stateKey] = n + 1
	}
	s.latest[choicesKey] = n + 1
	return true
}

// dominates reports whether old, at the same event and state as the fresh node,
// may still use every operation that it may, and owes none that it does not.
func (s *searcher[S, T]) dominates(old, fresh int32) bool {
	s.comparisons++
	oldUsable, oldOwed := s.sets(old)
	usable, owed := s.sets(fresh)
	a, b := &s.nodes[old], &s.nodes[fresh]
	return usable.within(oldUsable) && oldOwed.within(owed) && a.at == b.at && a.state == b.state && s.pool.usesNoMore(a.usage)
}

// appendPath appends the operations placed from the root to node n.
func (s *searcher[S, T]) appendPath(order []int32, n int32) []int32 {
	start := len(order)
	for ; n != 0; n = s.nodes[n].parent {
		for _, op := range slices.Backward(s.trail[s.nodes[n-1].trailEnd:s.nodes[n].trailEnd]) {
			order = append(order, op)
		}
	}
	slices.Reverse(order[start:])
	return order
}
