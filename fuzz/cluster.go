package fuzz

import (
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Cluster is the nodes of one run, and the world that they run in.
type Cluster[M, R any, T comparable] struct {
	*Run
	// Reliable, if set, picks messages that are never lost or repeated.
	Reliable func(message M) bool
	// OnSend, if set, sees each message as it leaves.
	OnSend func(from, to spec.Node, message M)
	// OnReceive, if set, sees each message just before its node does.
	OnReceive func(from, to spec.Node, message M)
	// OnLose, if set, sees each message that is lost.
	OnLose func(from, to spec.Node, message M)

	setup    func(c *Cluster[M, R, T])
	ports    []*port[M, R, T]
	messages []M
	// wrap lets a stage come between a node and its host.
	wrap func(name spec.Node, node ref.Node[M, R, T]) ref.Node[M, R, T]
}

// Add adds a node. newNode is called at its first start and after every crash,
// and the nodes that it returns must share no state: a crash leaves only the log.
// Nodes start after Setup, in the order in which they were added.
func (c *Cluster[M, R, T]) Add(name spec.Node, newNode func() ref.Node[M, R, T]) {
	c.add(name, newNode, false)
}

// AddSteady adds a node that never crashes, such as a client.
func (c *Cluster[M, R, T]) AddSteady(name spec.Node, node ref.Node[M, R, T]) {
	c.add(name, func() ref.Node[M, R, T] { return node }, true)
}

func (c *Cluster[M, R, T]) add(name spec.Node, newNode func() ref.Node[M, R, T], steady bool) {
	if name == "" || c.find(name) != nobody {
		panic("each node needs a name of its own, unlike " + text([]spec.Node{name}))
	}
	i := len(c.nodes)
	c.join(name, steady)
	if i == len(c.ports) {
		p := &port[M, R, T]{cluster: c, node: i}
		p.host = host.New[M, R, T](name, nil, p)
		c.ports = append(c.ports, p)
	}
	p := c.ports[i]
	p.timers = p.timers[:0]
	if c.wrap != nil {
		bare := newNode
		newNode = func() ref.Node[M, R, T] { return c.wrap(name, bare()) }
	}
	p.host.Reset(name, newNode)
}

// Node returns the running node of that name, or nil while it is down.
func (c *Cluster[M, R, T]) Node(name spec.Node) ref.Node[M, R, T] {
	node := c.ports[c.mustFind(name)].host.Node()
	if wrapped, ok := node.(*actor[M, R, T]); ok {
		return wrapped.node
	}
	return node
}

// Log returns a node's records, oldest first.
func (c *Cluster[M, R, T]) Log(name spec.Node) []R { return c.ports[c.mustFind(name)].host.Log() }

// Send puts a message on the network, as from a client that needs no node. A
// message sent to a name that is no node's is a panic of the sender.
func (c *Cluster[M, R, T]) Send(from, to spec.Node, message M) {
	c.ports[c.mustFind(from)].Send(to, message)
}

func (c *Cluster[M, R, T]) build() {
	c.Reliable, c.OnSend, c.OnReceive, c.OnLose, c.messages = nil, nil, nil, nil, c.messages[:0]
	c.setup(c)
}

func (c *Cluster[M, R, T]) boot(node int) { c.ports[node].host.Start() }

func (c *Cluster[M, R, T]) receive(p packet) {
	from := c.nodes[p.from].name
	if c.OnReceive != nil {
		c.OnReceive(from, c.nodes[p.to].name, c.messages[p.message])
	}
	c.ports[p.to].host.Receive(from, c.messages[p.message])
}

func (c *Cluster[M, R, T]) lose(p packet) {
	if c.OnLose != nil {
		c.OnLose(c.nodes[p.from].name, c.nodes[p.to].name, c.messages[p.message])
	}
}

func (c *Cluster[M, R, T]) fire(node int) {
	p := c.ports[node]
	first := p.timers[0].name
	p.CancelTimer(first)
	p.host.Timeout(first)
}

func (c *Cluster[M, R, T]) crash(node, keep int)  { c.ports[node].host.Crash(keep) }
func (c *Cluster[M, R, T]) unforced(node int) int { return c.ports[node].host.Unforced() }

func (c *Cluster[M, R, T]) messageText(p packet) string { return text(c.messages[p.message]) }
func (c *Cluster[M, R, T]) timerText(node int) string   { return text(c.ports[node].timers[0].name) }

// port is the world as one host sees it.
type port[M, R any, T comparable] struct {
	cluster *Cluster[M, R, T]
	node    int
	host    *host.Host[M, R, T]
	// timers are in the order in which they run out.
	timers []timer[T]
}

type timer[T comparable] struct {
	due  time.Duration
	name T
}

func (p *port[M, R, T]) name() spec.Node { return p.cluster.nodes[p.node].name }

func (p *port[M, R, T]) Survives(next host.Effect) bool { return p.cluster.survives(next) }

func (p *port[M, R, T]) Emit(event spec.Event) {
	if event.Node == "" {
		event.Node = p.name()
	}
	p.cluster.requireWhole(&event)
	p.cluster.nodes[p.node].notePromises(&event)
	p.cluster.emit(event)
}

func (p *port[M, R, T]) Logged(record R, forced bool) {
	if c := p.cluster; c.telling {
		kind := story.Append
		if forced {
			kind = story.Force
		}
		c.tell(kind, p.name(), "", text(record))
	}
}

func (p *port[M, R, T]) Send(to spec.Node, message M) {
	c := p.cluster
	c.launch(packet{
		due: c.now + c.Latency, from: int32(p.node), to: int32(c.mustFind(to)),
		message: int32(len(c.messages)), reliable: c.Reliable != nil && c.Reliable(message),
	})
	c.messages = append(c.messages, message)
	if c.OnSend != nil {
		c.OnSend(p.name(), to, message)
	}
	if c.telling {
		c.tell(story.Send, p.name(), to, text(message))
	}
}

func (p *port[M, R, T]) SetTimer(name T, after time.Duration) {
	p.CancelTimer(name)
	now := p.cluster.now
	due := now + min(max(after, 0), never-1-now)
	i := len(p.timers)
	for i > 0 && p.timers[i-1].due > due {
		i--
	}
	p.timers = slices.Insert(p.timers, i, timer[T]{due, name})
	p.setAlarm()
}

func (p *port[M, R, T]) CancelTimer(name T) {
	for i := range p.timers {
		if p.timers[i].name == name {
			p.timers = append(p.timers[:i], p.timers[i+1:]...)
			p.setAlarm()
			return
		}
	}
}

func (p *port[M, R, T]) setAlarm() {
	alarm := never
	if len(p.timers) > 0 {
		alarm = p.timers[0].due
	}
	p.cluster.nodes[p.node].alarm = alarm
}

func (p *port[M, R, T]) Crashed(lost []R) {
	c := p.cluster
	p.timers = p.timers[:0]
	p.setAlarm()
	c.faults[recordsLost] += int64(len(lost))
	if c.telling {
		var losses []string
		for _, record := range lost {
			losses = append(losses, "losing "+text(record))
		}
		c.tell(story.Crash, p.name(), "", strings.Join(losses, ", "))
	}
}
