package locking

import (
	"maps"
	"slices"
)

// EdgesFrom returns the edges that a detector must follow from the wait of txn
// at this site, if it has one.
//
// A queue of n waiters has n² edges, and aborting a waiter in the middle of it would free
// nobody. So the waiters ahead count only if no holder conflicts: every path through them
// ends at a holder, to which the waiter has an edge anyway. The exception is an upgrade,
// where that holder is the waiter itself.
func (s *Site) EdgesFrom(txn Txn) []Edge {
	wanted, waits := s.table.Waiting(txn.Name)
	if !waits {
		return nil
	}
	waiter := s.branches[txn.Name]
	var edges []Edge
	for _, holder := range s.table.BlockingHolders(txn.Name) {
		edges = append(edges, Edge{waiter.request, s.branches[holder].held[wanted.Lock]})
	}
	_, upgrade := waiter.held[wanted.Lock]
	if len(edges) == 0 || upgrade {
		for _, ahead := range s.table.BlockingWaiters(txn.Name) {
			edges = append(edges, Edge{waiter.request, s.branches[ahead].request})
		}
	}
	return edges
}

// Edges returns the edges from every wait at this site, in order of waiter.
func (s *Site) Edges() []Edge {
	var edges []Edge
	for _, name := range slices.Sorted(maps.Keys(s.branches)) {
		edges = append(edges, s.EdgesFrom(s.branches[name].request.Txn)...)
	}
	return edges
}
