package fuzz

import (
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

const (
	nobody = -1
	never  = time.Duration(math.MaxInt64)
)

// packet is a message in flight.
type packet struct {
	due      time.Duration
	from, to int32
	// message indexes the cluster's messages, which are in order of sending.
	message  int32
	reliable bool
	// repeated means that it has been delivered before.
	repeated bool
}

type place struct {
	name spec.Node
	// alarm is when the node's first timer runs out.
	alarm      time.Duration
	up, steady bool
	// promised is for the whole run, and listed for the latest start.
	promised, listed bool
}

// link joins two nodes, or one to all others if b is nobody.
type link struct{ a, b int }

// network is what a scheduler sees: who is up, and what is in flight.
type network struct {
	now   time.Duration
	nodes []place
	// flight is in order of sending, and a window on store.
	flight, store []packet
	cuts          []link
	index         map[spec.Node]int
}

func (n *network) reset() {
	n.now, n.nodes, n.flight, n.cuts = 0, n.nodes[:0], n.store[:0], n.cuts[:0]
	clear(n.index)
}

// fewNodes is as many as are faster to search than to look up.
const fewNodes = 8

func (n *network) join(name spec.Node, steady bool) {
	if len(n.nodes) >= fewNodes {
		if n.index == nil {
			n.index = map[spec.Node]int{}
		}
		n.index[name] = len(n.nodes)
	}
	n.nodes = append(n.nodes, place{name: name, alarm: never, steady: steady})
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
	return nobody
}

func (n *network) mustFind(name spec.Node) int {
	i := n.find(name)
	if i == nobody {
		panic("there is no node named " + text(name))
	}
	return i
}

func (n *network) launch(p packet) {
	if len(n.flight) == cap(n.flight) {
		if size := 2*len(n.flight) + 64; size > len(n.store) {
			n.store = make([]packet, 2*size)
		}
		n.flight = n.store[:copy(n.store, n.flight)]
	}
	n.flight = append(n.flight, p)
}

// land takes a packet out of flight. The oldest costs nothing to take.
func (n *network) land(i int) {
	copy(n.flight[1:], n.flight[:i])
	n.flight = n.flight[1:]
}

// reaches reports whether a packet could arrive now.
func (n *network) reaches(p packet) bool {
	return n.nodes[p.to].up && (len(n.cuts) == 0 || !n.isCut(int(p.from), int(p.to)))
}

func (n *network) isCut(a, b int) bool {
	return a != b && slices.ContainsFunc(n.cuts, func(cut link) bool {
		return cut.a == a && (cut.b == b || cut.b == nobody) || cut.a == b && (cut.b == a || cut.b == nobody)
	})
}

// ahead counts the packets in flight before the ith on the same channel, and
// finds the first of the channel.
func (n *network) ahead(i int) (count, first int) {
	first = i
	for j := i - 1; j >= 0; j-- {
		if n.flight[j].from == n.flight[i].from && n.flight[j].to == n.flight[i].to {
			count, first = count+1, j
		}
	}
	return count, first
}

// earliest is what happens next on a quiet network: the delivery of the packet
// with the given index, if there is one, or a timeout that is due before it.
func (n *network) earliest(packet int) (next move, due time.Duration) {
	due = never
	if packet < len(n.flight) {
		next, due = move{do: deliver, packet: packet}, n.flight[packet].due
	}
	for i := range n.nodes {
		if alarm := n.nodes[i].alarm; alarm < due {
			next, due = move{do: timeout, node: i}, alarm
		}
	}
	return next, due
}
