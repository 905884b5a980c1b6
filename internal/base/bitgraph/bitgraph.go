// Package bitgraph has directed graphs of up to eight vertices, each in one machine
// word. The models use them to find the cycles of a wait-for graph in every state.
package bitgraph

import "math/bits"

// MaxVertices is the size of the largest graph.
const MaxVertices = 8

// Set is a set of vertices, which are numbered from 0.
type Set uint8

// Of returns the set with just the vertex v.
func Of(v int) Set { return 1 << v }

// Has reports whether v is in the set.
func (s Set) Has(v int) bool { return s&Of(v) != 0 }

// All yields the vertices in rising order.
func (s Set) All(yield func(v int) bool) {
	for s != 0 && yield(bits.TrailingZeros8(uint8(s))) {
		s &= s - 1
	}
}

// Graph holds the successors of each vertex.
type Graph [MaxVertices]Set

// Reachable returns from, and every vertex that a path from it leads to.
func (g *Graph) Reachable(from Set) Set {
	for expanded := Set(0); expanded != from; {
		frontier := from &^ expanded
		expanded = from
		for v := range frontier.All {
			from |= g[v]
		}
	}
	return from
}

// OnCycles returns those of the candidates that lie on a cycle.
func (g *Graph) OnCycles(candidates Set) (onCycles Set) {
	for v := range candidates.All {
		if g.Reachable(g[v]).Has(v) {
			onCycles |= Of(v)
		}
	}
	return onCycles
}
