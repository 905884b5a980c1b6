package service

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz/service/internal/disk"
	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/model/story"
)

// effect is something that a goroutine has done to the world. The simulator performs it
// once the step's goroutines are all blocked. To crash a node in mid-step it only has to
// discard the rest, so no goroutine is ever parked while it holds a mutex.
type effect struct {
	// op is set for an operation on the disk. Every other effect is a call.
	op   *disk.Op
	call func()
	// channel is set if the call sends something on it.
	channel channel
}

// channel is one end of an HTTP exchange or of a connection.
type channel interface {
	// rank orders channels: by the peer, by the order of opening, and if both are new, by content.
	rank() (peer, opened int)
	content() string
	// flush is called after a step's sends on the channel.
	flush()
	// orphan is called when the process at this end dies.
	orphan()
}

func compareChannels(a, b channel) int {
	peerA, openedA := a.rank()
	peerB, openedB := b.rank()
	if order := cmp.Or(cmp.Compare(peerA, peerB), cmp.Compare(openedA, openedB)); order != 0 || a == b {
		return order
	}
	return strings.Compare(a.content(), b.content())
}

func (n *Node) record(e effect) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.dead {
		return
	}
	n.effects = append(n.effects, e)
	if !n.acted {
		n.acted = true
		select {
		case n.world.activity <- struct{}{}:
		default:
		}
	}
}

func (n *Node) hasActed() bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.acted
}

// takeEffects returns a slice that is valid until the next call.
func (n *Node) takeEffects() []effect {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	taken := n.effects
	n.effects, n.spare, n.acted = n.spare[:0], taken, false
	return taken
}

// performAll performs what every node has done in this step. Only the actor, if there is one, can crash in it.
func (w *world) performAll(actor *machine) {
	for {
		for _, m := range w.machines {
			if m.node != nil && (m != actor || m.role != roleServer) {
				w.perform(m.node, func(host.Effect) bool { return true })
			}
		}
		if len(w.consulted) == 0 {
			break
		}
		for _, done := range w.consulted {
			close(done)
		}
		w.consulted = nil
		w.letRun()
	}
	if actor != nil && actor.node != nil {
		w.perform(actor.node, w.sim.Survives)
	}
}

// perform keeps the order of a node's effects, except that its sends wait for its next
// sync or the end of the step, and then leave in a fixed order. A network may delay any
// send, and this hides the order in which concurrent goroutines happened to run.
func (w *world) perform(n *Node, survives func(host.Effect) bool) {
	var sends, lateSends []effect
	m, effects := n.machine, n.takeEffects()
	for i := 0; i < len(effects); i++ {
		switch e := effects[i]; {
		case isStream(e.channel) && !w.eagerStreams:
			lateSends = append(lateSends, e)
		case e.channel != nil:
			sends = append(sends, e)
		case e.op == nil:
			e.call()
		case e.op.IsSync():
			if !performSends(sends, survives) || !survives(host.Force) {
				return
			}
			sends = sends[:0]
			m.disk.Submit(*e.op)
			w.tell(story.Force, m, e.op)
		case !survives(host.Append):
			return
		case e.op.Failed():
			m.disk.Submit(*e.op)
			w.cluster.Count("fault: disk error")
			w.tell(story.Note, m, e.op)
		case len(sends) == 0 && i+1 < len(effects) && effects[i+1].op != nil && effects[i+1].op.Syncs(e.op):
			// A write and its sync are one line of the story, unless a crash parts them.
			m.disk.Submit(*e.op)
			if i++; !survives(host.Force) {
				w.tell(story.Append, m, e.op)
				return
			}
			m.disk.Submit(*effects[i].op)
			w.tell(story.Force, m, e.op)
		default:
			m.disk.Submit(*e.op)
			w.tell(story.Append, m, e.op)
		}
	}
	if performSends(append(sends, lateSends...), survives) && n.exitErr != nil {
		w.exit(m, n.exitErr)
	}
}

func isStream(c channel) bool {
	_, is := c.(*conn)
	return is
}

// performSends counts all that leaves on one channel as one effect, however it was split into writes.
func performSends(sends []effect, survives func(host.Effect) bool) (survived bool) {
	slices.SortStableFunc(sends, func(a, b effect) int { return compareChannels(a.channel, b.channel) })
	for i, e := range sends {
		if (i == 0 || sends[i-1].channel != e.channel) && !survives(host.Send) {
			return false
		}
		e.call()
		if i+1 == len(sends) || sends[i+1].channel != e.channel {
			e.channel.flush()
		}
	}
	return true
}
