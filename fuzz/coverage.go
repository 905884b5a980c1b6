package fuzz

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/spec"
)

const stateBits = 18

// stateSet holds abstract states by a hash of stateBits bits.
type stateSet [1 << stateBits / 64]uint64

func (s *stateSet) add(state uint64) {
	state >>= 64 - stateBits
	s[state/64] |= 1 << (state % 64)
}

func (s *stateSet) merge(other *stateSet) (size int) {
	for i, word := range other {
		s[i] |= word
		size += bits.OnesCount64(s[i])
	}
	return size
}

// coverage sees a run as a series of abstract states, with no help from the
// system. A step's path is the kinds of its effects and events, and the counters
// that it hit. The state is that path, the node's path before, and whether the
// node has crashed. A nil coverage sees nothing.
type coverage struct {
	seen  stateSet
	path  uint64
	nodes []nodeHistory
}

type nodeHistory struct {
	path    uint64
	crashed bool
}

func mix(hash, value uint64) uint64 {
	return (bits.RotateLeft64(hash, 23) ^ value) * 0x9e3779b97f4a7c15
}

func (c *coverage) beginRun() { c.path, c.nodes = 0, c.nodes[:0] }

func (c *coverage) effect(kind host.Effect) {
	// Sends are left out: their number grows with the cluster and says little.
	if c != nil && kind != host.Send {
		c.path = mix(c.path, uint64(kind))
	}
}

func (c *coverage) emitted(e *spec.Event) {
	if c != nil {
		c.path = mix(c.path, uint64(e.Kind)<<8|uint64(e.Vote)<<16|uint64(e.Outcome)<<24|uint64(e.Mode)<<32|uint64(min(len(e.Prepared), 2))<<40)
	}
}

func (c *coverage) counted(name string) {
	if c != nil {
		c.path = mix(c.path, xxh3.HashString(name))
	}
}

func (c *coverage) stepped(r *Run) {
	if c == nil || c.path == 0 {
		return
	}
	for len(c.nodes) < len(r.nodes) {
		c.nodes = append(c.nodes, nodeHistory{})
	}
	past := &c.nodes[r.current.node]
	state := mix(c.path, past.path)
	if past.crashed {
		state = mix(state, 1)
	}
	c.seen.add(state)
	past.path, past.crashed = c.path, past.crashed || !r.nodes[r.current.node].up
	c.path = 0
}
