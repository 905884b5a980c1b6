package depend

import (
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// Class sorts cycles by their edges, from the worst anomaly to the mildest.
type Class uint8

// The classes, as Adya and Elle name them.
const (
	G0           Class = iota // only ww
	G1c                       // ww and wr
	GSingle                   // exactly one rw
	GNonadjacent              // several rw, no two in a row
	G2Item                    // two rw in a row
)

// Anomaly is a class of cycle, with the precedence that the cycle needs.
type Anomaly struct {
	Class      Class
	Precedence history.Precedence
}

func (a Anomaly) String() string {
	return [...]string{"G0", "G1c", "G-single", "G-nonadjacent", "G2-item"}[a.Class] +
		[...]string{"", "-process", "-realtime"}[a.Precedence]
}

// Mildest returns the mildest kind of cycle that a level forbids.
func Mildest(level history.Level) Anomaly {
	return Anomaly{[...]Class{G0, G1c, G1c, GNonadjacent, G2Item}[level.Visibility], level.Precedence}
}

// View is a graph of events that has a cycle just if the Graph has some anomaly, or a worse one.
//
// For G-nonadjacent, each transaction is two events, its snapshot and its commit.
// An rw edge goes from a snapshot to a commit, and the others from a commit to a
// snapshot, so no path has two rw edges in a row (Cerone and Gotsman, "Analysing
// Snapshot Isolation"). For the other classes, a transaction is one event.
type View struct {
	adjacency
	graph *Graph
	// split is 1 if each node is two events, and otherwise 0.
	split int32
	// clocked says that the view has the instants, but no edges from them to transactions.
	clocked bool
}

// Start returns the event at which a transaction reads.
func (v *View) Start(txn int32) int32 { return txn << v.split }

// Commit returns the event at which a transaction writes.
func (v *View) Commit(txn int32) int32 { return txn<<v.split | v.split }

func (v *View) node(event int32) int32 { return event >> v.split }

func (v *View) isTxn(event int32) bool { return v.node(event) < v.graph.txns }

// View returns the view for an anomaly.
func (g *Graph) View(anomaly Anomaly) *View { return g.view(anomaly, false) }

// ClockedView is View, with instants even if the anomaly has no real-time edges. They
// then precede no transaction, so they add no cycle, but a search can use them as a guide.
func (g *Graph) ClockedView(anomaly Anomaly) *View {
	return g.view(anomaly, anomaly.Precedence < history.Realtime)
}

// InstantBefore returns the event of the last instant before a transaction's call,
// or of the one that is slack instants earlier. It is -1 if there is none, or if the view is not clocked.
func (v *View) InstantBefore(txn, slack int32) int32 {
	passed, _ := slices.BinarySearch(v.graph.nextCall, txn+1)
	if !v.clocked || int32(passed) <= slack {
		return -1
	}
	return v.Commit(v.graph.firstInstant + int32(passed) - 1 - slack)
}

// Clocked reports whether the view has instants only as a guide.
func (v *View) Clocked() bool { return v.clocked }

// Txn returns the transaction of an event, or false if it is a hub's or an instant's.
func (v *View) Txn(event int32) (int32, bool) { return v.node(event), v.isTxn(event) }

func (g *Graph) view(anomaly Anomaly, clocked bool) *View {
	var wanted [1 << kindBits]bool
	wanted[WW], wanted[WR] = true, anomaly.Class >= G1c
	wanted[RW], wanted[Fanout] = anomaly.Class >= GSingle, anomaly.Class >= GSingle
	wanted[Process], wanted[Realtime] = anomaly.Precedence >= history.Session, anomaly.Precedence >= history.Realtime
	nodes := g.firstInstant
	if wanted[Realtime] || clocked {
		nodes = g.Size()
	}
	v := &View{graph: g, clocked: clocked}
	if anomaly == (Anomaly{G2Item, history.Realtime}) {
		v.adjacency = g.adjacency
		return v
	}
	if anomaly.Class == GSingle || anomaly.Class == GNonadjacent {
		v.split = 1
	}
	v.offsets = make([]int32, 1, nodes<<v.split+1)
	v.edges = make([]Edge, 0, g.offsets[nodes]+g.txns*v.split)
	for node := range nodes {
		if node == g.firstInstant {
			wanted[Realtime] = true
		}
		if v.split == 1 {
			v.addSplit(node, &wanted)
			continue
		}
		for _, e := range g.Into(node) {
			if wanted[e.Kind()] {
				v.edges = append(v.edges, e)
			}
		}
		v.offsets = append(v.offsets, int32(len(v.edges)))
	}
	return v
}

// addSplit adds a node's two events. A hub or an instant uses only the second.
func (v *View) addSplit(node int32, wanted *[1 << kindBits]bool) {
	isTxn, edges := node < v.graph.txns, v.graph.Into(node)
	if !isTxn {
		v.offsets = append(v.offsets, int32(len(v.edges)))
	}
	for _, e := range edges {
		if kind := e.Kind(); wanted[kind] && kind != RW && kind != Fanout {
			v.edges = append(v.edges, newEdge(v.Commit(e.From()), kind))
		}
	}
	if isTxn {
		v.offsets = append(v.offsets, int32(len(v.edges)))
		v.edges = append(v.edges, newEdge(v.Start(node), Duration))
	}
	for _, e := range edges {
		if e.Kind() == RW {
			v.edges = append(v.edges, newEdge(v.Start(e.From()), RW))
		} else if e.Kind() == Fanout {
			v.edges = append(v.edges, newEdge(v.Commit(e.From()), Fanout))
		}
	}
	v.offsets = append(v.offsets, int32(len(v.edges)))
}

// frame is a vertex on the stack of a depth-first search, with its next edge.
type frame struct{ vertex, next int32 }

// Sort returns the events of the committed transactions in a topological order,
// or false if there is a cycle. Each event comes as late as the return times
// allow, which is a good guess at what really happened.
func (v *View) Sort() ([]int32, bool) {
	const unseen, open, done = 0, 1, 2
	state, order := make([]uint8, v.Size()), make([]int32, 0, v.Size())
	var stack []frame
	for node := range v.roots {
		if root := v.Commit(node); state[root] == unseen {
			state[root], stack = open, append(stack, frame{root, v.offsets[root]})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if top.next == v.offsets[top.vertex+1] {
				state[top.vertex], order, stack = done, append(order, top.vertex), stack[:len(stack)-1]
				continue
			}
			from := v.edges[top.next].From()
			top.next++
			switch state[from] {
			case open:
				return nil, false
			case unseen:
				state[from], stack = open, append(stack, frame{from, v.offsets[from]})
			}
		}
	}
	return order, true
}

// roots yields the view's instants, each of which follows the transactions that
// have returned by then, and then all the committed transactions.
func (v *View) roots(yield func(node int32) bool) {
	for instant := v.graph.firstInstant; instant < v.node(v.Size()); instant++ {
		if !yield(instant) {
			return
		}
	}
	slices.Values(v.graph.byReturn)(yield)
}

// Order turns sorted events into commits and snapshots.
func (v *View) Order(events []int32) history.Order {
	order := history.Order{Commits: make([]int32, 0, len(v.graph.byReturn))}
	snapshots := make([]int32, v.graph.txns*v.split)
	for _, event := range events {
		switch txn := v.node(event); {
		case !v.isTxn(event):
		case event != v.Commit(txn):
			snapshots[txn] = int32(len(order.Commits))
		default:
			order.Commits = append(order.Commits, txn)
		}
	}
	if v.split == 1 {
		order.Snapshots = make([]int32, len(order.Commits))
		for i, txn := range order.Commits {
			order.Snapshots[i] = snapshots[txn]
		}
	}
	return order
}

// components labels each event with its strongly connected component, or with 0
// if it is on no cycle. It returns nil if there is no cycle. This is Tarjan's algorithm.
func (v *View) components() []int32 {
	const finished = 1<<31 - 1
	// low is 0 until an event is found. While it is on the stack, label holds its index.
	low, label := make([]int32, v.Size()), make([]int32, v.Size())
	var frames []frame
	var stack []int32
	found, cyclic := int32(0), false
	enter := func(event int32) {
		found++
		low[event], label[event] = found, found
		frames, stack = append(frames, frame{event, v.offsets[event]}), append(stack, event)
	}
	for root := range v.Size() {
		if low[root] == 0 {
			enter(root)
		}
		for len(frames) > 0 {
			top := &frames[len(frames)-1]
			event := top.vertex
			if top.next < v.offsets[event+1] {
				if from := v.edges[top.next].From(); low[from] == 0 {
					enter(from)
				} else {
					low[event] = min(low[event], low[from])
					top.next++
				}
				continue
			}
			frames = frames[:len(frames)-1]
			if low[event] != label[event] {
				continue
			}
			component := label[event]
			if stack[len(stack)-1] == event {
				component = 0
			}
			cyclic = cyclic || component != 0
			for member := int32(-1); member != event; {
				member, stack = stack[len(stack)-1], stack[:len(stack)-1]
				low[member], label[member] = finished, component
			}
		}
	}
	if !cyclic {
		return nil
	}
	return label
}
