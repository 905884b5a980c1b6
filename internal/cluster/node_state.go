package cluster

import (
	"slices"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

// nodeState is one state of one node, with its disk and timers. The node itself is
// not kept: the inputs that first led here rebuild it.
type nodeState[M any, T comparable, V any] struct {
	id, node int
	origin   *transition[M, T, V]
	view     V
	up       bool
	timers   []T
	// transitions is keyed by an input's fingerprint, and deliveries by message.
	transitions map[string]*transition[M, T, V]
	deliveries  map[*numberedMessage[M]][]*transition[M, T, V]
	// own are the transitions that need no message.
	own    []*transition[M, T, V]
	images []*nodeState[M, T, V]
}

// transition is the remembered result of running a node's code on one input.
type transition[M any, T comparable, V any] struct {
	Move[M, T, V]
	id            uint32
	before, after *nodeState[M, T, V]
	sends         []*numberedMessage[M]
	// effects counts those that a crash can prevent.
	effects int
	// idle says that the node neither changed nor sent anything.
	idle bool
}

func (t *transition[M, T, V]) step() model.Step {
	return model.Step{Action: t.Action, Actor: uint16(t.Node), Detail: t.id}
}

// transition runs a node's code, unless it has had this input in this state.
func (c *Cluster[M, R, T, V]) transition(before *nodeState[M, T, V], input Input[M, T]) *transition[M, T, V] {
	key := fingerprint(&input)
	if known := before.transitions[key]; known != nil {
		return known
	}
	m := c.rebuild(before)
	m.apply(input)
	t := &transition[M, T, V]{id: uint32(len(c.transitions)), before: before, effects: m.effects}
	t.after = c.internNodeState(m, t)
	t.Move = Move[M, T, V]{Node: before.node, Input: input, Before: &before.view, After: &t.after.view, Events: m.events}
	t.idle = t.after == before && len(m.sent) == 0
	for _, envelope := range m.sent {
		if sent := c.internMessage(envelope); sent != nil {
			t.sends = append(t.sends, sent)
		}
	}
	if before.transitions == nil {
		before.transitions = map[string]*transition[M, T, V]{}
	}
	before.transitions[key] = t
	c.transitions = append(c.transitions, t)
	return t
}

func (c *Cluster[M, R, T, V]) rebuild(l *nodeState[M, T, V]) *machine[M, R, T] {
	if l.origin == nil {
		return newMachine(c.config.Nodes[l.node], c.config.NewNode)
	}
	m := c.rebuild(l.origin.before)
	m.apply(l.origin.Input)
	return m
}

func (c *Cluster[M, R, T, V]) internNodeState(m *machine[M, R, T], origin *transition[M, T, V]) *nodeState[M, T, V] {
	snapshot := m.snapshot()
	key := fingerprint(&snapshot)
	if c.nodeStates[key] == nil {
		c.nodeStates[key] = &nodeState[M, T, V]{
			id: len(c.nodeStates), node: origin.before.node, origin: origin, view: c.config.View(snapshot),
			up: snapshot.Node != nil, timers: snapshot.Timers,
			deliveries: map[*numberedMessage[M]][]*transition[M, T, V]{},
		}
	}
	return c.nodeStates[key]
}

// ownTransitions lists a node's restart, or its timeouts, prompts and crashes.
func (c *Cluster[M, R, T, V]) ownTransitions(l *nodeState[M, T, V]) []*transition[M, T, V] {
	if l.own != nil {
		return l.own
	}
	l.own = []*transition[M, T, V]{}
	if !l.up {
		l.own = c.appendRuns(l.own, l, Input[M, T]{Kind: Restart})
		return l.own
	}
	for _, timer := range l.timers {
		l.own = c.appendRuns(l.own, l, Input[M, T]{Kind: Timeout, Timer: timer})
	}
	if c.config.Prompts != nil {
		for _, message := range c.config.Prompts(&l.view) {
			l.own = c.appendRuns(l.own, l, Input[M, T]{Kind: Prompt, Message: message})
		}
	}
	if c.config.MaxCrashes > 0 {
		l.own = c.appendCrashes(l.own, l, Input[M, T]{Kind: Crash})
	}
	return l.own
}

// messageTransitions lists what may become of a message to a node.
func (c *Cluster[M, R, T, V]) messageTransitions(l *nodeState[M, T, V], arrived *numberedMessage[M]) []*transition[M, T, V] {
	transitions, known := l.deliveries[arrived]
	if known {
		return transitions
	}
	if l.up {
		choices := []M{arrived.Message}
		if c.config.Choices != nil {
			choices = c.config.Choices(arrived.Message)
		}
		for _, message := range choices {
			transitions = c.appendRuns(transitions, l, Input[M, T]{Kind: Deliver, From: arrived.From, Message: message})
		}
	}
	if c.config.MaxLosses > 0 {
		transitions = c.appendAllowed(transitions, c.transition(l, Input[M, T]{Kind: Lose, From: arrived.From, Message: arrived.Message}))
	}
	l.deliveries[arrived] = transitions
	return transitions
}

// appendRuns adds the transition for an input, and those that a crash cuts short.
func (c *Cluster[M, R, T, V]) appendRuns(list []*transition[M, T, V], l *nodeState[M, T, V], input Input[M, T]) []*transition[M, T, V] {
	whole := c.transition(l, input)
	if consumes := input.Kind == Deliver && c.config.Network != Repeating; whole.idle && !consumes {
		return list
	}
	list = c.appendAllowed(list, whole)
	if c.config.Torn && c.config.MaxCrashes > 0 && slices.Contains(list, whole) {
		for input.Torn = 1; input.Torn < whole.effects; input.Torn++ {
			list = c.appendCrashes(list, l, input)
		}
	}
	return list
}

// appendCrashes adds a crash for each number of unforced records that it may spare.
func (c *Cluster[M, R, T, V]) appendCrashes(list []*transition[M, T, V], l *nodeState[M, T, V], input Input[M, T]) []*transition[M, T, V] {
	for previous := (*nodeState[M, T, V])(nil); ; input.Kept++ {
		t := c.transition(l, input)
		if t.after == previous {
			return list
		}
		list, previous = c.appendAllowed(list, t), t.after
	}
}

func (c *Cluster[M, R, T, V]) appendAllowed(list []*transition[M, T, V], t *transition[M, T, V]) []*transition[M, T, V] {
	action, allowed := c.config.Label(t.Before, t.After, t.Input)
	if !allowed {
		return list
	}
	// Two messages may stand for one input, whose action other goroutines then read.
	if t.Action != action {
		t.Action = action
	}
	return append(list, t)
}

// numberedMessage is a numbered envelope.
type numberedMessage[M any] struct {
	Envelope[M]
	id, to int
	images []*numberedMessage[M]
}

// internMessage returns nil for an envelope that the model drops.
func (c *Cluster[M, R, T, V]) internMessage(envelope Envelope[M]) *numberedMessage[M] {
	if c.config.Normalize != nil {
		var keep bool
		if envelope, keep = c.config.Normalize(envelope); !keep {
			return nil
		}
	}
	key := fingerprint(&envelope)
	if c.messages[key] == nil {
		c.messages[key] = &numberedMessage[M]{Envelope: envelope, id: len(c.messages), to: c.index(envelope.To)}
	}
	return c.messages[key]
}

func (c *Cluster[M, R, T, V]) name(node int) spec.Node { return c.config.Nodes[node] }
