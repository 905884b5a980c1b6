package model

import (
	"context"

	"github.com/lockstep/lockstep/model/value"
)

// Node is a state of a model's graph.
type Node struct {
	// ID counts from 0, in breadth-first order.
	ID        int
	Initial   bool
	Variables value.State
	// Edges has every step, with repeats and those that change nothing.
	Edges []Edge
}

// Edge is a step to the node whose ID is To.
type Edge struct {
	Action string
	To     int
}

// Walk visits every reachable state in order of ID, whatever properties fail,
// until visit returns an error. A limit is an error too.
func (m *Model[S]) Walk(ctx context.Context, options Options, visit func(Node) error) (err error) {
	defer catchPanic(&err)
	if err := m.validate(options); err != nil {
		return err
	}
	// One worker numbers the states without gaps, and alike in every run.
	options.Workers = 1
	s := newSearch(m.graphOnly(), options)
	defer s.seen.free()
	if err := s.run(ctx); err != nil {
		return err
	}
	var out Successors[S]
	for id, state := range s.all {
		node := Node{
			ID:        int(id) - 1,
			Initial:   s.seen.parents.items[id] == 0,
			Variables: m.variables(state),
		}
		edges := m.edges(state, &out)
		node.Edges = make([]Edge, len(edges))
		for i := range edges {
			e := &edges[i]
			e.to = s.representative(e.to)
			node.Edges[i] = Edge{m.Actions[e.step.Action], int(s.idOf(&e.to)) - 1}
		}
		if err := visit(node); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
