package cluster

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/model"
)

type endpointID uint32

// endpoint is a node's share of a cluster's state: its own state, and the messages
// on their way to it. Its atomic fields are filled in on demand, under the lock.
type endpoint[M any, T comparable, V any] struct {
	edges     atomic.Pointer[[]edge[M, T, V]]
	arrivals  atomic.Pointer[[]arrival]
	images    atomic.Pointer[[]endpointID]
	nodeState *nodeState[M, T, V]
	inbox     []*numberedMessage[M]
	envelopes []*Envelope[M]
}

// arrival says what an endpoint becomes when a message is sent to it.
type arrival struct {
	message int32
	to      endpointID
}

// fault is the set of budgets that a step draws on.
type fault uint8

const (
	crashFault fault = 1 << iota
	lossFault
)

// edge is a step from an endpoint.
type edge[M any, T comparable, V any] struct {
	step  model.Step
	to    endpointID
	fault fault
	sends []*numberedMessage[M]
	move  *Move[M, T, V]
}

func newEndpoint[M any, T comparable, V any](l *nodeState[M, T, V], inbox []*numberedMessage[M]) *endpoint[M, T, V] {
	p := &endpoint[M, T, V]{nodeState: l, inbox: inbox, envelopes: make([]*Envelope[M], len(inbox))}
	for i, waiting := range inbox {
		p.envelopes[i] = &waiting.Envelope
	}
	return p
}

func (c *Cluster[M, R, T, V]) internEndpoint(l *nodeState[M, T, V], inbox []*numberedMessage[M]) endpointID {
	key := binary.AppendUvarint(nil, uint64(l.id))
	for _, waiting := range inbox {
		key = binary.AppendUvarint(key, uint64(waiting.id))
	}
	id, known := c.endpointIDs[string(key)]
	if !known {
		p := newEndpoint(l, inbox)
		p.arrivals.Store(new([]arrival))
		id = endpointID(len(c.endpointIDs))
		c.endpointIDs[string(key)] = id
		c.endpoints.Store(new(append(*c.endpoints.Load(), p)))
	}
	return id
}

// insert returns an inbox with one more message, in the one order that equal
// inboxes share.
func (c *Cluster[M, R, T, V]) insert(inbox []*numberedMessage[M], sent *numberedMessage[M]) []*numberedMessage[M] {
	if c.config.Network == Repeating && slices.Contains(inbox, sent) {
		return inbox
	}
	inbox = append(slices.Clip(inbox), sent)
	slices.SortStableFunc(inbox, func(a, b *numberedMessage[M]) int {
		if c.config.Network == Ordered {
			return cmp.Compare(a.From, b.From)
		}
		return cmp.Compare(a.id, b.id)
	})
	return inbox
}

// post returns the endpoint that another becomes when a message is sent to it.
func (c *Cluster[M, R, T, V]) post(id endpointID, sent *numberedMessage[M]) endpointID {
	p := c.endpoint(id)
	for _, known := range *p.arrivals.Load() {
		if known.message == int32(sent.id) {
			return known.to
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	to := c.internEndpoint(p.nodeState, c.insert(p.inbox, sent))
	p.arrivals.Store(new(append(*p.arrivals.Load(), arrival{int32(sent.id), to})))
	return to
}

func (c *Cluster[M, R, T, V]) edges(p *endpoint[M, T, V]) []edge[M, T, V] {
	if known := p.edges.Load(); known != nil {
		return *known
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var edges []edge[M, T, V]
	for _, t := range c.ownTransitions(p.nodeState) {
		edges = append(edges, c.edge(t, p.inbox))
	}
	for i, waiting := range p.inbox {
		// A second copy of a message offers nothing new, and on an ordered network
		// only the first message of each sender can be taken.
		if i > 0 && (p.inbox[i-1] == waiting || c.config.Network == Ordered && p.inbox[i-1].From == waiting.From) {
			continue
		}
		for _, t := range c.messageTransitions(p.nodeState, waiting) {
			inbox := p.inbox
			if c.config.Network != Repeating || t.Input.Kind == Lose {
				inbox = slices.Concat(inbox[:i], inbox[i+1:])
			}
			edges = append(edges, c.edge(t, inbox))
		}
	}
	p.edges.Store(&edges)
	return edges
}

func (c *Cluster[M, R, T, V]) edge(t *transition[M, T, V], inbox []*numberedMessage[M]) edge[M, T, V] {
	e := edge[M, T, V]{step: t.step(), to: c.internEndpoint(t.after, inbox), sends: t.sends, move: &t.Move}
	switch {
	case t.Input.Kind == Lose:
		e.fault = lossFault
	case t.Input.Kind == Crash || t.Input.Torn > 0:
		e.fault = crashFault
	}
	return e
}
