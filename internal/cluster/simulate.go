package cluster

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/model"
)

// Odds weighs the kinds of step in a simulated run. Those that are impossible at the
// moment are left out, and the others are taken in proportion.
type Odds struct {
	// Deliver is for a message that has not arrived yet, and Repeat for one that has.
	Deliver, Repeat               int
	Timeout, Crash, Restart, Lose int
}

// simulation is one run of a cluster's real nodes. It keeps no tables of states, so
// it has no limit on the number of nodes.
type simulation[M, R any, T comparable, V any] struct {
	*Cluster[M, R, T, V]
	random   *rand.Rand
	machines []*machine[M, R, T]
	// inputs has all that each node was given, so that a step can be taken back.
	inputs [][]Input[M, T]
	// fingerprints has that of each node's present state.
	fingerprints []string
	// undelivered marks the messages that have been sent since they last arrived.
	undelivered map[*numberedMessage[M]]bool
	state       State
}

// Simulate yields the first state of a random run, and then each step that changes a
// node or the network, with the state after it. The first has no action. The run ends
// when nothing more happens. The network must be Repeating.
//
// A cluster that is simulated can't also be explored. Its states last until the next run begins.
func (c *Cluster[M, R, T, V]) Simulate(random *rand.Rand, odds Odds) iter.Seq2[model.Action, State] {
	// A run is over when so many tries in a row change nothing.
	const patience = 30
	return func(yield func(model.Action, State) bool) {
		s := c.startSimulation(random)
		if !yield(0, s.state) {
			return
		}
		for tries := 0; tries < patience; tries++ {
			if action, moved := s.try(odds); moved {
				if tries = 0; !yield(action, s.state) {
					return
				}
			}
		}
	}
}

func (c *Cluster[M, R, T, V]) startSimulation(random *rand.Rand) *simulation[M, R, T, V] {
	s := &simulation[M, R, T, V]{Cluster: c, random: random, inputs: make([][]Input[M, T], len(c.config.Nodes)), undelivered: map[*numberedMessage[M]]bool{}}
	clear(c.messages)
	endpoints := make([]*endpoint[M, T, V], len(c.config.Nodes))
	for node, name := range c.config.Nodes {
		s.machines, endpoints[node] = append(s.machines, newMachine(name, c.config.NewNode)), &endpoint[M, T, V]{}
	}
	feed := func(node int, input Input[M, T]) {
		s.machines[node].apply(input)
		s.inputs[node] = append(s.inputs[node], input)
		for _, sent := range s.update(endpoints, node) {
			s.undelivered[sent] = true
		}
	}
	for node := range endpoints {
		feed(node, Input[M, T]{Kind: Restart})
	}
	if starts := c.config.Starts; starts != nil {
		for _, prompt := range starts[random.IntN(len(starts))] {
			feed(c.index(prompt.To), Input[M, T]{Kind: Prompt, From: prompt.From, Message: prompt.Message})
		}
	}
	for _, m := range s.machines {
		s.fingerprints = append(s.fingerprints, m.fingerprint())
	}
	c.simulated = [][]*endpoint[M, T, V]{endpoints}
	return s
}

// update brings endpoints up to date with the input that a node has just had, and returns what it sent.
func (s *simulation[M, R, T, V]) update(endpoints []*endpoint[M, T, V], node int) (sent []*numberedMessage[M]) {
	snapshot := s.machines[node].snapshot()
	after := &nodeState[M, T, V]{view: s.config.View(snapshot), up: snapshot.Node != nil, timers: slices.Clone(snapshot.Timers)}
	endpoints[node] = newEndpoint(after, endpoints[node].inbox)
	for _, envelope := range s.machines[node].sent {
		if l := s.internMessage(envelope); l != nil {
			endpoints[l.to], sent = newEndpoint(endpoints[l.to].nodeState, s.insert(endpoints[l.to].inbox, l)), append(sent, l)
		}
	}
	return sent
}

// choice is an input to a node. Its message is nil unless it is a delivery or a loss.
type choice[M any, T comparable] struct {
	node    int
	input   Input[M, T]
	message *numberedMessage[M]
}

func (s *simulation[M, R, T, V]) choose(odds Odds) (chosen choice[M, T], ok bool) {
	var deliveries, repeats, timeouts, crashes, restarts, losses []choice[M, T]
	for node, p := range s.simulated[s.state.endpoints[0]] {
		if !p.nodeState.up {
			restarts = append(restarts, choice[M, T]{node: node, input: Input[M, T]{Kind: Restart}})
			continue
		}
		if int(s.state.Crashes) < s.config.MaxCrashes {
			crashes = append(crashes, choice[M, T]{node: node, input: Input[M, T]{Kind: Crash}})
		}
		for _, timer := range p.nodeState.timers {
			timeouts = append(timeouts, choice[M, T]{node: node, input: Input[M, T]{Kind: Timeout, Timer: timer}})
		}
		for _, l := range p.inbox {
			if s.undelivered[l] {
				deliveries = append(deliveries, choice[M, T]{node: node, message: l})
			} else {
				repeats = append(repeats, choice[M, T]{node: node, message: l})
			}
		}
	}
	if int(s.state.Losses) < s.config.MaxLosses && len(deliveries) > 0 {
		losses = []choice[M, T]{pick(s.random, deliveries)}
		losses[0].input.Kind = Lose
	}
	// This picks a kind in one pass: each replaces the pick so far with its share of the weight so far.
	total := 0
	for _, kind := range []struct {
		weight  int
		choices []choice[M, T]
	}{
		{odds.Deliver, deliveries}, {odds.Repeat, repeats}, {odds.Timeout, timeouts},
		{odds.Crash, crashes}, {odds.Restart, restarts}, {odds.Lose, losses},
	} {
		if kind.weight == 0 || len(kind.choices) == 0 {
			continue
		}
		if total += kind.weight; s.random.IntN(total) < kind.weight {
			chosen = pick(s.random, kind.choices)
		}
	}
	return s.complete(chosen), total > 0
}

// complete fills in what a choice leaves open: the form of its message, or the records that outlive its crash.
func (s *simulation[M, R, T, V]) complete(c choice[M, T]) choice[M, T] {
	if c.message != nil {
		c.input.From, c.input.Message = c.message.From, c.message.Message
		if c.input.Kind == Deliver && s.config.Choices != nil {
			c.input.Message = pick(s.random, s.config.Choices(c.message.Message))
		}
	}
	if c.input.Kind == Crash {
		c.input.Kept = s.random.IntN(s.machines[c.node].host.Unforced() + 1)
	}
	return c
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// try gives one random input to a node, and takes it back if the model rules it out.
func (s *simulation[M, R, T, V]) try(odds Odds) (action model.Action, moved bool) {
	c, ok := s.choose(odds)
	if !ok {
		return 0, false
	}
	delete(s.undelivered, c.message)
	m, from := s.machines[c.node], s.simulated[s.state.endpoints[0]]
	m.apply(c.input)
	endpoints := slices.Clone(from)
	sent := s.update(endpoints, c.node)
	next := s.state
	next.endpoints[0] = endpointID(len(s.simulated))
	switch c.input.Kind {
	case Crash:
		next.Crashes++
	case Lose:
		next.Losses++
		endpoints[c.node] = newEndpoint(endpoints[c.node].nodeState, slices.DeleteFunc(slices.Clone(endpoints[c.node].inbox), func(l *numberedMessage[M]) bool { return l == c.message }))
	}
	sameInbox := func(a, b *endpoint[M, T, V]) bool { return len(a.inbox) == len(b.inbox) }
	fingerprint := m.fingerprint()
	if fingerprint == s.fingerprints[c.node] && slices.EqualFunc(from, endpoints, sameInbox) {
		s.markUndelivered(sent)
		return 0, false
	}

	s.simulated = append(s.simulated, endpoints)
	move := Move[M, T, V]{Node: c.node, Input: c.input, Before: &from[c.node].nodeState.view, After: &endpoints[c.node].nodeState.view, Events: m.events}
	if move.Action, ok = s.config.Label(move.Before, move.After, c.input); ok && s.config.Observe != nil {
		next.Ghost, ok = s.config.Observe(s.state, next, &move)
	}
	if !ok {
		s.takeBack(c.node)
		return 0, false
	}
	s.markUndelivered(sent)
	s.state, s.fingerprints[c.node] = next, fingerprint
	s.inputs[c.node] = append(s.inputs[c.node], c.input)
	return move.Action, true
}

func (s *simulation[M, R, T, V]) markUndelivered(messages []*numberedMessage[M]) {
	for _, l := range messages {
		s.undelivered[l] = true
	}
}

// takeBack rebuilds a node as it was before its latest input.
func (s *simulation[M, R, T, V]) takeBack(node int) {
	s.machines[node] = newMachine(s.name(node), s.config.NewNode)
	for _, input := range s.inputs[node] {
		s.machines[node].apply(input)
	}
}
