package cluster

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/model"
)

type placeID uint32

// place is a node's share of a cluster's state: its own state, and the messages
// on their way to it. Its atomic fields are filled in on demand, under the lock.
type place[M any, T comparable, V any] struct {
	edges     atomic.Pointer[[]edge[M, T, V]]
	arrivals  atomic.Pointer[[]arrival]
	images    atomic.Pointer[[]placeID]
	local     *local[M, T, V]
	inbox     []*letter[M]
	envelopes []*Envelope[M]
}

// arrival says what a place becomes when a letter is sent to it.
type arrival struct {
	letter int32
	to     placeID
}

// fault is the set of budgets that a step draws on.
type fault uint8

const (
	crashFault fault = 1 << iota
	lossFault
)

// edge is a step from a place.
type edge[M any, T comparable, V any] struct {
	step  model.Step
	to    placeID
	fault fault
	sends []*letter[M]
	move  *Move[M, T, V]
}

func newPlace[M any, T comparable, V any](l *local[M, T, V], inbox []*letter[M]) *place[M, T, V] {
	p := &place[M, T, V]{local: l, inbox: inbox, envelopes: make([]*Envelope[M], len(inbox))}
	for i, waiting := range inbox {
		p.envelopes[i] = &waiting.Envelope
	}
	return p
}

func (c *Cluster[M, R, T, V]) internPlace(l *local[M, T, V], inbox []*letter[M]) placeID {
	key := binary.AppendUvarint(nil, uint64(l.id))
	for _, waiting := range inbox {
		key = binary.AppendUvarint(key, uint64(waiting.id))
	}
	id, known := c.placeIDs[string(key)]
	if !known {
		p := newPlace(l, inbox)
		p.arrivals.Store(new([]arrival))
		id = placeID(len(c.placeIDs))
		c.placeIDs[string(key)] = id
		c.places.Store(new(append(*c.places.Load(), p)))
	}
	return id
}

// insert returns an inbox with one more letter, in the one order that equal
// inboxes share.
func (c *Cluster[M, R, T, V]) insert(inbox []*letter[M], sent *letter[M]) []*letter[M] {
	if c.config.Network == Repeating && slices.Contains(inbox, sent) {
		return inbox
	}
	inbox = append(slices.Clip(inbox), sent)
	slices.SortStableFunc(inbox, func(a, b *letter[M]) int {
		if c.config.Network == Ordered {
			return cmp.Compare(a.From, b.From)
		}
		return cmp.Compare(a.id, b.id)
	})
	return inbox
}

// post returns the place that another becomes when a letter is sent to it.
func (c *Cluster[M, R, T, V]) post(id placeID, sent *letter[M]) placeID {
	p := c.place(id)
	for _, known := range *p.arrivals.Load() {
		if known.letter == int32(sent.id) {
			return known.to
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	to := c.internPlace(p.local, c.insert(p.inbox, sent))
	p.arrivals.Store(new(append(*p.arrivals.Load(), arrival{int32(sent.id), to})))
	return to
}

func (c *Cluster[M, R, T, V]) edges(p *place[M, T, V]) []edge[M, T, V] {
	if known := p.edges.Load(); known != nil {
		return *known
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var edges []edge[M, T, V]
	for _, t := range c.ownTransitions(p.local) {
		edges = append(edges, c.edge(t, p.inbox))
	}
	for i, waiting := range p.inbox {
		// A second copy of a letter offers nothing new, and on an ordered network
		// only the first letter of each sender can be taken.
		if i > 0 && (p.inbox[i-1] == waiting || c.config.Network == Ordered && p.inbox[i-1].From == waiting.From) {
			continue
		}
		for _, t := range c.letterTransitions(p.local, waiting) {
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

func (c *Cluster[M, R, T, V]) edge(t *transition[M, T, V], inbox []*letter[M]) edge[M, T, V] {
	e := edge[M, T, V]{step: t.step(), to: c.internPlace(t.after, inbox), sends: t.sends, move: &t.Move}
	switch {
	case t.Input.Kind == Lose:
		e.fault = lossFault
	case t.Input.Kind == Crash || t.Input.Torn > 0:
		e.fault = crashFault
	}
	return e
}
