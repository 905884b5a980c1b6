package fuzz

import (
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

const (
	none  = -1
	never = time.Duration(math.MaxInt64)
)

// packet is a message in flight.
type packet struct {
	due      time.Duration
	from, to int32
	// message indexes the cluster's messages, which are in order of sending.
	message  int32
	reliable bool
	// once means that it may be lost, but is never repeated.
	once bool
	// repeated means that it has been delivered before.
	repeated bool
}

type nodeState struct {
	name spec.Node
	// nextTimer is when the node's first timer runs out.
	nextTimer  time.Duration
	up, steady bool
	// hidden means that the node is not part of the system: it has no links, and no lane in a story.
	hidden bool
	// hasPrepared means that the node has prepared a branch at some time in this run.
	// listedPrepared means that it has emitted a recover event since its latest start.
	hasPrepared, listedPrepared bool
}

// link joins two nodes, or one to all others if b is none.
type link struct{ a, b int }

// network is what a scheduler sees: who is up, and what is in flight.
type network struct {
	now   time.Duration
	nodes []nodeState
	// inFlight is in order of sending. It is a slice of store, whose memory later runs reuse.
	inFlight, store []packet
	cuts            []link
	index           map[spec.Node]int
	// stepsPerMessage is more than 1 if the protocol's messages travel over connections.
	stepsPerMessage int
}

func (n *network) reset() {
	n.now, n.nodes, n.inFlight, n.cuts = 0, n.nodes[:0], n.store[:0], n.cuts[:0]
	n.stepsPerMessage = 1
	clear(n.index)
}

// fewNodes is the number of nodes up to which a linear search beats a map.
const fewNodes = 8

func (n *network) join(name spec.Node, steady bool) {
	if len(n.nodes) >= fewNodes {
		if n.index == nil {
			n.index = map[spec.Node]int{}
		}
		n.index[name] = len(n.nodes)
	}
	n.nodes = append(n.nodes, nodeState{name: name, nextTimer: never, steady: steady})
}

func (n *network) find(name spec.Node) int {
	for i := range min(len(n.nodes), fewNodes) {
		if n.nodes[i].name == name {
			return i
		}
	}
	if i, ok := n.index[name]; ok {
		return i
	}
	return none
}

func (n *network) mustFind(name spec.Node) int {
	i := n.find(name)
	if i == none {
		panic("there is no node named " + text(name))
	}
	return i
}

func (n *network) enqueue(p packet) {
	if len(n.inFlight) == cap(n.inFlight) {
		if size := 2*len(n.inFlight) + 64; size > len(n.store) {
			n.store = make([]packet, 2*size)
		}
		n.inFlight = n.store[:copy(n.store, n.inFlight)]
	}
	n.inFlight = append(n.inFlight, p)
}

// dequeue removes the ith packet in flight. Removing the oldest takes constant time.
func (n *network) dequeue(i int) {
	copy(n.inFlight[1:], n.inFlight[:i])
	n.inFlight = n.inFlight[1:]
}

// deliverable reports whether a packet could arrive now.
func (n *network) deliverable(p packet) bool {
	return n.nodes[p.to].up && (len(n.cuts) == 0 || !n.isCut(int(p.from), int(p.to)))
}

func (n *network) isCut(a, b int) bool {
	return a != b && slices.ContainsFunc(n.cuts, func(cut link) bool {
		return cut.a == a && (cut.b == b || cut.b == none) || cut.a == b && (cut.b == a || cut.b == none)
	})
}

// olderOnChannel counts the packets in flight that precede the ith on its channel, and
// returns the index of the oldest packet on that channel.
func (n *network) olderOnChannel(i int) (count, first int) {
	first = i
	for j := i - 1; j >= 0; j-- {
		if n.inFlight[j].from == n.inFlight[i].from && n.inFlight[j].to == n.inFlight[i].to {
			count, first = count+1, j
		}
	}
	return count, first
}

// earliest is what happens next on a fault-free network: the delivery of the packet
// with the given index, if there is one, or a timeout that is due before it.
func (n *network) earliest(packet int) (next move, due time.Duration) {
	due = never
	if packet < len(n.inFlight) {
		next, due = move{do: deliver, packet: packet}, n.inFlight[packet].due
	}
	for i := range n.nodes {
		if nextTimer := n.nodes[i].nextTimer; nextTimer < due {
			next, due = move{do: timeout, node: i}, nextTimer
		}
	}
	return next, due
}
