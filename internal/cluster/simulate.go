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
	// undelivered marks the letters that have been sent since they last arrived.
	undelivered map[*letter[M]]bool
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
	s := &simulation[M, R, T, V]{Cluster: c, random: random, inputs: make([][]Input[M, T], len(c.config.Nodes)), undelivered: map[*letter[M]]bool{}}
	clear(c.letters)
	places := make([]*place[M, T, V], len(c.config.Nodes))
	for node, name := range c.config.Nodes {
		s.machines, places[node] = append(s.machines, newMachine(name, c.config.NewNode)), &place[M, T, V]{}
	}
	feed := func(node int, input Input[M, T]) {
		s.machines[node].apply(input)
		s.inputs[node] = append(s.inputs[node], input)
		for _, sent := range s.update(places, node) {
			s.undelivered[sent] = true
		}
	}
	for node := range places {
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
	c.simulated = [][]*place[M, T, V]{places}
	return s
}

// update brings places up to date with the input that a node has just had, and returns what it sent.
func (s *simulation[M, R, T, V]) update(places []*place[M, T, V], node int) (sent []*letter[M]) {
	snapshot := s.machines[node].snapshot()
	after := &local[M, T, V]{view: s.config.View(snapshot), up: snapshot.Node != nil, timers: slices.Clone(snapshot.Timers)}
	places[node] = newPlace(after, places[node].inbox)
	for _, envelope := range s.machines[node].sent {
		if l := s.internLetter(envelope); l != nil {
			places[l.to], sent = newPlace(places[l.to].local, s.insert(places[l.to].inbox, l)), append(sent, l)
		}
	}
	return sent
}

// choice is an input to a node. It has a letter if it is about a message.
type choice[M any, T comparable] struct {
	node   int
	input  Input[M, T]
	letter *letter[M]
}

func (s *simulation[M, R, T, V]) choose(odds Odds) (chosen choice[M, T], ok bool) {
	var deliveries, repeats, timeouts, crashes, restarts, losses []choice[M, T]
	for node, p := range s.simulated[s.state.places[0]] {
		if !p.local.up {
			restarts = append(restarts, choice[M, T]{node: node, input: Input[M, T]{Kind: Restart}})
			continue
		}
		if int(s.state.Crashes) < s.config.MaxCrashes {
			crashes = append(crashes, choice[M, T]{node: node, input: Input[M, T]{Kind: Crash}})
		}
		for _, timer := range p.local.timers {
			timeouts = append(timeouts, choice[M, T]{node: node, input: Input[M, T]{Kind: Timeout, Timer: timer}})
		}
		for _, l := range p.inbox {
			if s.undelivered[l] {
				deliveries = append(deliveries, choice[M, T]{node: node, letter: l})
			} else {
				repeats = append(repeats, choice[M, T]{node: node, letter: l})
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
	if c.letter != nil {
		c.input.From, c.input.Message = c.letter.From, c.letter.Message
		if c.input.Kind == Deliver && s.config.Choices != nil {
			c.input.Message = pick(s.random, s.config.Choices(c.letter.Message))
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
	delete(s.undelivered, c.letter)
	m, from := s.machines[c.node], s.simulated[s.state.places[0]]
	m.apply(c.input)
	places := slices.Clone(from)
	sent := s.update(places, c.node)
	next := s.state
	next.places[0] = placeID(len(s.simulated))
	switch c.input.Kind {
	case Crash:
		next.Crashes++
	case Lose:
		next.Losses++
		places[c.node] = newPlace(places[c.node].local, slices.DeleteFunc(slices.Clone(places[c.node].inbox), func(l *letter[M]) bool { return l == c.letter }))
	}
	sameInbox := func(a, b *place[M, T, V]) bool { return len(a.inbox) == len(b.inbox) }
	fingerprint := m.fingerprint()
	if fingerprint == s.fingerprints[c.node] && slices.EqualFunc(from, places, sameInbox) {
		s.markUndelivered(sent)
		return 0, false
	}

	s.simulated = append(s.simulated, places)
	move := Move[M, T, V]{Node: c.node, Input: c.input, Before: &from[c.node].local.view, After: &places[c.node].local.view, Events: m.events}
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

func (s *simulation[M, R, T, V]) markUndelivered(letters []*letter[M]) {
	for _, l := range letters {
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
