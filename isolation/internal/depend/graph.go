// Package depend is the graph of dependencies between transactions (Adya's direct
// serialization graph). It finds an order that respects the graph, or its shortest cycles.
package depend

import (
	"iter"
	"sort"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// Kind is the reason why one transaction must precede another.
type Kind uint8

// The kinds.
const (
	WW       Kind = iota // the second wrote a later version of a key
	WR                   // the second read a write of the first
	RW                   // the first read a key, and missed a write of the second
	Process              // one process ran the first and then the second
	Realtime             // the first finished before the second began
	// Fanout goes from a hub to a writer. It completes the RW edges that enter the hub.
	Fanout
	// Duration goes from a transaction's snapshot to its commit.
	Duration
)

func (k Kind) String() string {
	return [...]string{"ww", "wr", "rw", "process", "realtime", "fanout", "duration"}[k]
}

// Dependency is an edge, with the operations at its ends that cause it.
type Dependency struct {
	From, To     int32
	Kind         Kind
	FromOp, ToOp int32
}

// Edge is an incoming edge: its source and its kind.
type Edge uint32

const kindBits = 3

// MaxNodes is the most transactions and keys that a graph may have, in all.
const MaxNodes = 1 << 26

func newEdge(from int32, kind Kind) Edge { return Edge(from)<<kindBits | Edge(kind) }

// From returns the edge's source.
func (e Edge) From() int32 { return int32(e >> kindBits) }

// Kind returns the edge's kind.
func (e Edge) Kind() Kind { return Kind(e & (1<<kindBits - 1)) }

// adjacency holds the edges that enter each vertex.
type adjacency struct {
	offsets []int32
	edges   []Edge
}

// Into returns the edges that enter a vertex.
func (a *adjacency) Into(vertex int32) []Edge { return a.edges[a.offsets[vertex]:a.offsets[vertex+1]] }

// Size returns the number of vertices.
func (a *adjacency) Size() int32 { return int32(len(a.offsets) - 1) }

// Graph has three ranges of nodes: the transactions, a hub for each key, and
// instants. Hubs and instants keep its size linear. Many readers precede many
// writers through a hub, and real-time order runs through a chain of instants.
type Graph struct {
	adjacency
	txns, firstInstant int32
	// nextCall holds, for each instant, the first transaction that is called after it.
	nextCall []int32
	// byReturn lists the committed transactions, roughly in order of return.
	byReturn []int32
}

// Hub returns the node of a key's hub.
func Hub(h *history.History, key int32) int32 { return int32(len(h.Txns)) + key }

// NewGraph joins the committed transactions by the dependencies, which it ranges
// over twice, and by process order and real-time order.
func NewGraph(h *history.History, committed []bool, dependencies iter.Seq[Dependency]) *Graph {
	g := &Graph{txns: int32(len(h.Txns)), firstInstant: int32(len(h.Txns) + h.Keys())}
	instantAfter := g.placeInstants(h)
	previous := previousInProcess(h, committed)
	eachEdge := func(add func(Dependency) bool) {
		dependencies(add)
		g.precedences(committed, previous, instantAfter, add)
	}
	// Each node's count becomes its start, and then moves on to the next node's start.
	offsets := make([]int32, int(g.firstInstant)+len(g.nextCall)+2)
	eachEdge(func(d Dependency) bool { offsets[d.To+2]++; return true })
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	g.edges = make([]Edge, offsets[len(offsets)-1])
	eachEdge(func(d Dependency) bool {
		g.edges[offsets[d.To+1]] = newEdge(d.From, d.Kind)
		offsets[d.To+1]++
		return true
	})
	g.offsets = offsets[:len(offsets)-1]
	g.sortByReturn(committed, instantAfter)
	return g
}

// placeInstants makes an instant before each call that follows a return. It
// returns the first instant after each OK transaction, or 0 if there is none.
func (g *Graph) placeInstants(h *history.History) []int32 {
	after, instantBefore := make([]int32, g.txns), make([]int32, g.txns+1)
	for txn := range g.txns {
		after[txn] = g.txns
		if h.Txns[txn].Status == history.OK {
			after[txn] = firstCallAfter(h.Txns, int(txn))
			instantBefore[after[txn]] = 1
		}
	}
	for txn := range g.txns {
		if instantBefore[txn] != 0 {
			instantBefore[txn] = g.firstInstant + int32(len(g.nextCall))
			g.nextCall = append(g.nextCall, txn)
		}
	}
	instantBefore[g.txns] = 0
	for txn, next := range after {
		after[txn] = instantBefore[next]
	}
	return after
}

// firstCallAfter gallops, since the answer is usually near.
func firstCallAfter(txns []history.Txn, txn int) int32 {
	returned, reach := txns[txn].Return, 8
	for txn+reach < len(txns) && txns[txn+reach].Call <= returned {
		reach *= 2
	}
	return int32(txn + sort.Search(min(reach, len(txns)-txn), func(i int) bool { return txns[txn+i].Call > returned }))
}

// previousInProcess returns the OK transaction that each committed one follows, or -1.
// Nothing follows one whose outcome is unknown, since it may commit at any later time.
func previousInProcess(h *history.History, committed []bool) []int32 {
	previous, latest := make([]int32, len(h.Txns)), map[int]int32{}
	for txn := range h.Txns {
		t := &h.Txns[txn]
		previous[txn] = -1
		if before, ok := latest[t.Process]; ok && committed[txn] {
			previous[txn] = before
		}
		if t.Status == history.OK {
			latest[t.Process] = int32(txn)
		}
	}
	return previous
}

func (g *Graph) precedences(committed []bool, previous, instantAfter []int32, add func(Dependency) bool) {
	passed := int32(0) // instants
	for txn := range g.txns {
		if int(passed) < len(g.nextCall) && g.nextCall[passed] == txn {
			if passed > 0 {
				add(Dependency{From: g.firstInstant + passed - 1, To: g.firstInstant + passed, Kind: Realtime})
			}
			passed++
		}
		if previous[txn] >= 0 {
			add(Dependency{From: previous[txn], To: txn, Kind: Process})
		}
		if committed[txn] && passed > 0 {
			add(Dependency{From: g.firstInstant + passed - 1, To: txn, Kind: Realtime})
		}
		if instantAfter[txn] != 0 {
			add(Dependency{From: txn, To: instantAfter[txn], Kind: Realtime})
		}
	}
}

func (g *Graph) sortByReturn(committed []bool, instantAfter []int32) {
	g.byReturn = make([]int32, 0, g.txns)
	for instant := g.firstInstant; instant < g.Size(); instant++ {
		for _, e := range g.Into(instant) {
			if e.From() < g.txns {
				g.byReturn = append(g.byReturn, e.From())
			}
		}
	}
	for txn := range g.txns {
		if committed[txn] && instantAfter[txn] == 0 {
			g.byReturn = append(g.byReturn, txn)
		}
	}
}
