package cluster

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

// Cluster gives a model its states and steps.
type Cluster[M, R any, T comparable, V any] struct {
	config    Config[M, R, T, V]
	renamings []Renaming
	// endpoints is read without the lock. It only grows.
	endpoints atomic.Pointer[[]*endpoint[M, T, V]]

	// simulated has the endpoints in each state of a simulated run. Such a state may have
	// more nodes than a State has room for, so it holds only its index here.
	simulated [][]*endpoint[M, T, V]

	// mutex guards the tables below, and all calls of a node's code.
	mutex       sync.Mutex
	unstarted   []*nodeState[M, T, V]
	nodeStates  map[string]*nodeState[M, T, V]
	messages    map[string]*numberedMessage[M]
	endpointIDs map[string]endpointID
	transitions []*transition[M, T, V]
}

// New returns the cluster that config describes.
func New[M, R any, T comparable, V any](config Config[M, R, T, V]) *Cluster[M, R, T, V] {
	c := &Cluster[M, R, T, V]{
		config: config, nodeStates: map[string]*nodeState[M, T, V]{},
		messages: map[string]*numberedMessage[M]{}, endpointIDs: map[string]endpointID{},
	}
	c.endpoints.Store(new([]*endpoint[M, T, V]))
	for node := range config.Nodes {
		c.unstarted = append(c.unstarted, &nodeState[M, T, V]{node: node})
	}
	return c
}

// Model returns a model with the cluster's states and steps, for the caller to
// add properties to. A step's actor is the index of its node.
func (c *Cluster[M, R, T, V]) Model(name string, actions []string) (*model.Model[State], error) {
	if len(c.config.Nodes) > MaxNodes {
		return nil, fmt.Errorf("%d nodes are too many to explore: the limit is %d", len(c.config.Nodes), MaxNodes)
	}
	m := &model.Model[State]{Name: name, Actions: actions, Next: c.next, Describe: c.describe, Narrate: c.narrate}
	starts := c.config.Starts
	if starts == nil {
		starts = make([][]Envelope[M], 1)
	}
	for _, start := range starts {
		m.Init = append(m.Init, c.start(start))
	}
	// A torn step shows the order in which a node sends, which is not symmetric.
	if c.config.Symmetry != nil && !c.config.Torn {
		c.renamings = renamings(c.config.Nodes, c.config.Symmetry.Groups)
		m.Canonical = c.canonical
	}
	return m, nil
}

// WeakFairness is WF of each of the actions on each node.
func WeakFairness(nodes []spec.Node, names []string, actions ...model.Action) []model.Fairness {
	var fairness []model.Fairness
	for _, action := range actions {
		for actor, node := range nodes {
			fairness = append(fairness, model.Fairness{
				Name:   fmt.Sprintf("%s(%s)", names[action], node),
				Covers: func(step model.Step) bool { return step.Action == action && int(step.Actor) == actor },
			})
		}
	}
	return fairness
}

// View returns the model's view of a node, by its index. It must not be changed.
func (c *Cluster[M, R, T, V]) View(state State, node int) *V {
	return &c.endpointOf(state, node).nodeState.view
}

// Unmoved is a quick test that a node and its inbox are the same in two states.
func (c *Cluster[M, R, T, V]) Unmoved(from, to State, node int) bool {
	return from.endpoints[node] == to.endpoints[node]
}

// Inbox returns the messages on their way to a node, which must not be changed.
// On an Ordered network those of one sender stand in order.
func (c *Cluster[M, R, T, V]) Inbox(state State, node int) []*Envelope[M] {
	return c.endpointOf(state, node).envelopes
}

func (c *Cluster[M, R, T, V]) endpointOf(state State, node int) *endpoint[M, T, V] {
	if c.simulated != nil {
		return c.simulated[state.endpoints[0]][node]
	}
	return c.endpoint(state.endpoints[node])
}

func (c *Cluster[M, R, T, V]) endpoint(id endpointID) *endpoint[M, T, V] {
	return (*c.endpoints.Load())[id]
}

func (c *Cluster[M, R, T, V]) index(name spec.Node) int {
	node := slices.Index(c.config.Nodes, name)
	if node < 0 {
		panic(fmt.Sprintf("cluster: a message to %q, which is none of %v", name, c.config.Nodes))
	}
	return node
}

func (c *Cluster[M, R, T, V]) start(prompts []Envelope[M]) State {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	nodeStates := slices.Clone(c.unstarted)
	inboxes := make([][]*numberedMessage[M], len(nodeStates))
	feed := func(node int, input Input[M, T]) {
		t := c.transition(nodeStates[node], input)
		nodeStates[node] = t.after
		for _, sent := range t.sends {
			inboxes[sent.to] = c.insert(inboxes[sent.to], sent)
		}
	}
	for node := range nodeStates {
		feed(node, Input[M, T]{Kind: Restart})
	}
	for _, prompt := range prompts {
		feed(c.index(prompt.To), Input[M, T]{Kind: Prompt, From: prompt.From, Message: prompt.Message})
	}
	var state State
	for node, nodeState := range nodeStates {
		state.endpoints[node] = c.internEndpoint(nodeState, inboxes[node])
	}
	return state
}

// next is the explorer's inner loop. It runs no node code, takes no lock and
// allocates nothing, except where it meets an endpoint for the first time.
func (c *Cluster[M, R, T, V]) next(state State, out *model.Successors[State]) {
	spent := fault(0)
	if int(state.Crashes) >= c.config.MaxCrashes {
		spent |= crashFault
	}
	if int(state.Losses) >= c.config.MaxLosses {
		spent |= lossFault
	}
	for node := range c.config.Nodes {
		edges := c.edges(c.endpoint(state.endpoints[node]))
		for i := range edges {
			e := &edges[i]
			if e.fault&spent != 0 {
				continue
			}
			next := state
			next.endpoints[node] = e.to
			next.Crashes += uint16(e.fault & crashFault)
			next.Losses += uint16(e.fault / lossFault)
			for _, sent := range e.sends {
				next.endpoints[sent.to] = c.post(next.endpoints[sent.to], sent)
			}
			allowed := true
			if c.config.Observe != nil {
				next.Ghost, allowed = c.config.Observe(state, next, e.move)
			}
			if allowed {
				out.Add(e.step, next)
			}
		}
	}
}
