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

// Cluster is the nodes of one run, with their network, timers and logs.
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

	setup        func(c *Cluster[M, R, T])
	environments []*environment[M, R, T]
	messages     []M
	// wrap, if set, wraps each node, so that a scenario can intercept its effects.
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
	if name == "" || c.find(name) != none {
		panic("each node needs a name of its own, unlike " + text([]spec.Node{name}))
	}
	i := len(c.nodes)
	c.join(name, steady)
	if i == len(c.environments) {
		p := &environment[M, R, T]{cluster: c, node: i}
		p.host = host.New[M, R, T](name, nil, p)
		c.environments = append(c.environments, p)
	}
	p := c.environments[i]
	p.timers = p.timers[:0]
	if c.wrap != nil {
		unwrapped := newNode
		newNode = func() ref.Node[M, R, T] { return c.wrap(name, unwrapped()) }
	}
	p.host.Reset(name, newNode)
}

// Node returns the running node of that name, or nil while it is down.
func (c *Cluster[M, R, T]) Node(name spec.Node) ref.Node[M, R, T] {
	node := c.environments[c.mustFind(name)].host.Node()
	if wrapped, ok := node.(*interceptor[M, R, T]); ok {
		return wrapped.node
	}
	return node
}

// Log returns a node's records, oldest first.
func (c *Cluster[M, R, T]) Log(name spec.Node) []R {
	return c.environments[c.mustFind(name)].host.Log()
}

// Send puts a message on the network, as from a client that needs no node. A
// message sent to a name that is no node's is a panic of the sender.
func (c *Cluster[M, R, T]) Send(from, to spec.Node, message M) {
	c.environments[c.mustFind(from)].Send(to, message)
}

// Wake sets a timer of a running node, as the node itself would. It lets a callback
// of the run, such as OnSettled's, give a client more to do.
func (c *Cluster[M, R, T]) Wake(name spec.Node, timer T, after time.Duration) {
	if node := c.mustFind(name); c.nodes[node].up {
		c.environments[node].SetTimer(timer, after)
	}
}

func (c *Cluster[M, R, T]) build() {
	c.Reliable, c.OnSend, c.OnReceive, c.OnLose, c.messages = nil, nil, nil, nil, c.messages[:0]
	c.setup(c)
}

func (c *Cluster[M, R, T]) startNode(node int) { c.environments[node].host.Start() }

func (c *Cluster[M, R, T]) receive(p packet) {
	from := c.nodes[p.from].name
	if c.OnReceive != nil {
		c.OnReceive(from, c.nodes[p.to].name, c.messages[p.message])
	}
	c.environments[p.to].host.Receive(from, c.messages[p.message])
}

func (c *Cluster[M, R, T]) lose(p packet) {
	if c.OnLose != nil {
		c.OnLose(c.nodes[p.from].name, c.nodes[p.to].name, c.messages[p.message])
	}
}

func (c *Cluster[M, R, T]) fire(node int) {
	p := c.environments[node]
	first := p.timers[0].name
	p.CancelTimer(first)
	p.host.Timeout(first)
}

func (c *Cluster[M, R, T]) crash(node, keep int)  { c.environments[node].host.Crash(keep) }
func (c *Cluster[M, R, T]) unforced(node int) int { return c.environments[node].host.Unforced() }

func (c *Cluster[M, R, T]) messageText(p packet) string { return text(c.messages[p.message]) }
func (c *Cluster[M, R, T]) timerText(node int) string {
	return text(c.environments[node].timers[0].name)
}

// environment connects one node's host to the simulated network, timers and history.
type environment[M, R any, T comparable] struct {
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

func (p *environment[M, R, T]) name() spec.Node { return p.cluster.nodes[p.node].name }

func (p *environment[M, R, T]) Survives(next host.Effect) bool { return p.cluster.survives(next) }

func (p *environment[M, R, T]) Emit(event spec.Event) {
	if event.Node == "" {
		event.Node = p.name()
	}
	p.cluster.requireFields(&event)
	p.cluster.nodes[p.node].trackPrepared(&event)
	p.cluster.emit(event)
}

func (p *environment[M, R, T]) Logged(record R, forced bool) {
	if c := p.cluster; c.recordsStory {
		kind := story.Append
		if forced {
			kind = story.Force
		}
		c.addToStory(kind, p.name(), "", text(record))
	}
}

func (p *environment[M, R, T]) Send(to spec.Node, message M) {
	c := p.cluster
	c.enqueue(packet{
		due: c.now + c.Latency, from: int32(p.node), to: int32(c.mustFind(to)),
		message: int32(len(c.messages)), reliable: c.Reliable != nil && c.Reliable(message),
	})
	c.messages = append(c.messages, message)
	if c.OnSend != nil {
		c.OnSend(p.name(), to, message)
	}
	if c.recordsStory {
		c.addToStory(story.Send, p.name(), to, text(message))
	}
}

func (p *environment[M, R, T]) SetTimer(name T, after time.Duration) {
	p.CancelTimer(name)
	now := p.cluster.now
	due := now + min(max(after, 0), never-1-now)
	i := len(p.timers)
	for i > 0 && p.timers[i-1].due > due {
		i--
	}
	p.timers = slices.Insert(p.timers, i, timer[T]{due, name})
	p.updateNextTimer()
}

func (p *environment[M, R, T]) CancelTimer(name T) {
	for i := range p.timers {
		if p.timers[i].name == name {
			p.timers = append(p.timers[:i], p.timers[i+1:]...)
			p.updateNextTimer()
			return
		}
	}
}

func (p *environment[M, R, T]) updateNextTimer() {
	nextTimer := never
	if len(p.timers) > 0 {
		nextTimer = p.timers[0].due
	}
	p.cluster.nodes[p.node].nextTimer = nextTimer
}

func (p *environment[M, R, T]) Crashed(lost []R) {
	c := p.cluster
	p.timers = p.timers[:0]
	p.updateNextTimer()
	c.faults[recordsLost] += int64(len(lost))
	if c.recordsStory {
		var losses []string
		for _, record := range lost {
			losses = append(losses, "losing "+text(record))
		}
		c.addToStory(story.Crash, p.name(), "", strings.Join(losses, ", "))
	}
}
