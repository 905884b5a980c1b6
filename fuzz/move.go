package fuzz

import (
	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/model/story"
)

// action is a kind of step.
type action uint8

const (
	deliver action = iota
	// repeat delivers a message and leaves it in flight.
	repeat
	drop
	// timeout fires the first timer of a node. A node's timers keep their
	// order, but no two nodes share a clock.
	timeout
	crash
	restart
	cut
	// mend heals every cut.
	mend
)

// move is one step of a run, in terms that hold only at that moment.
type move struct {
	do action
	// packet indexes the flight, for deliver, repeat and drop.
	packet     int
	node, peer int
	// crashAt, if not 0, crashes the node before that effect of the step,
	// counting from 1, or after the step if it has fewer.
	crashAt int
	// keep is how many unforced records outlive a crash.
	keep int
}

func (m move) hasPacket() bool { return m.do <= drop }

// turn is the move under way.
type turn struct {
	move
	effects int
	last    host.Effect
	// did has a bit for each kind of effect so far.
	did    uint8
	halted bool
}

// aimer picks the moment of a crash while a step unfolds.
type aimer interface {
	// strikes is asked before each effect, and with 0 after the last.
	strikes(r *Run, next host.Effect) bool
}

func (r *Run) may(fault Faults) bool { return r.Tolerates&fault != 0 }

func (r *Run) mayCrash(node int) bool { return r.may(Crashes) && !r.nodes[node].steady }

func (r *Run) mayLose(p packet) bool { return r.may(Loss) && !p.reliable }

// legal turns a wish into the nearest move that the system tolerates, if there
// is one. Every scheduler's moves pass through it.
func (r *Run) legal(m *move) bool {
	switch m.do {
	case deliver, repeat:
		return r.legalDelivery(m)
	case drop:
		return r.mayLose(r.flight[m.packet])
	case timeout:
		return r.nodes[m.node].alarm != never
	case crash:
		return r.nodes[m.node].up && r.mayCrash(m.node)
	case restart:
		return !r.nodes[m.node].up
	case cut:
		return r.may(Partitions) && m.node != m.peer
	default:
		return len(r.cuts) > 0
	}
}

func (r *Run) legalDelivery(m *move) bool {
	if !r.may(Reordering) {
		_, m.packet = r.ahead(m.packet)
	}
	p := r.flight[m.packet]
	if !r.reaches(p) {
		m.do = drop
		return r.mayLose(p)
	}
	if p.reliable || !r.may(Repeats) {
		m.do = deliver
	}
	return true
}

// perform makes a legal move, and leaves it in r.turn as it turned out.
func (r *Run) perform(m move) {
	r.steps++
	if m.hasPacket() {
		m.node = int(r.flight[m.packet].to)
	}
	r.turn = turn{move: m}
	switch m.do {
	case deliver, repeat:
		r.deliver()
	case drop:
		r.drop()
	case timeout:
		r.now = max(r.now, r.nodes[m.node].alarm)
		if r.telling {
			r.tell(story.Timeout, r.nodes[m.node].name, "", r.machines.timerText(m.node))
		}
		r.machines.fire(m.node)
		r.endTurn()
	case crash:
		r.crash()
	case restart:
		if r.telling {
			r.tell(story.Restart, r.nodes[m.node].name, "", "")
		}
		r.boot(m.node)
		r.endTurn()
	case cut:
		r.cut(link{m.node, m.peer})
	case mend:
		r.cuts = r.cuts[:0]
		r.Say("all links are mended")
	}
	r.coverage.stepped(r)
}

func (r *Run) boot(node int) {
	r.nodes[node].up, r.nodes[node].listed = true, false
	promised := r.nodes[node].promised
	r.machines.boot(node)
	if promised {
		r.requireListing(&r.nodes[node])
	}
}

func (r *Run) deliver() {
	p := r.flight[r.turn.packet]
	if r.turn.do == repeat {
		r.faults[messagesRepeated]++
		r.flight[r.turn.packet].repeated = true
	} else {
		r.land(r.turn.packet)
	}
	r.now = max(r.now, p.due)
	r.tellArrival(story.Deliver, p)
	r.machines.receive(p)
	r.endTurn()
}

func (r *Run) drop() {
	p := r.flight[r.turn.packet]
	r.land(r.turn.packet)
	r.faults[messagesLost]++
	r.tellArrival(story.Lose, p)
	r.machines.lose(p)
}

func (r *Run) tellArrival(kind story.Kind, p packet) {
	if r.telling {
		r.tell(kind, r.nodes[p.to].name, r.nodes[p.from].name, r.machines.messageText(p))
	}
}

func (r *Run) cut(l link) {
	r.cuts = append(r.cuts, l)
	r.faults[partitions]++
	switch {
	case !r.telling:
	case l.b == nobody:
		r.Say("%s is cut off", r.nodes[l.a].name)
	default:
		r.Say("the link between %s and %s is cut", r.nodes[l.a].name, r.nodes[l.b].name)
	}
}

// survives is asked before each effect of the node whose turn it is.
func (r *Run) survives(next host.Effect) bool {
	t := &r.turn
	t.effects++
	if r.struck(next) {
		t.crashAt, t.halted = t.effects, true
		r.faults[crashesInMidStep]++
		return false
	}
	t.last, t.did = next, t.did|1<<next
	r.coverage.effect(next)
	return true
}

func (r *Run) struck(next host.Effect) bool {
	t := &r.turn
	if t.crashAt != 0 {
		return (t.effects == t.crashAt || next == 0) && r.mayCrash(t.node)
	}
	return r.aim != nil && r.mayCrash(t.node) && r.aim.strikes(r, next)
}

func (r *Run) endTurn() {
	t := &r.turn
	switch {
	case t.halted:
		r.crash()
	case r.struck(0):
		t.crashAt = t.effects + 1
		r.crash()
	default:
		t.crashAt, t.keep = 0, 0
	}
}

func (r *Run) crash() {
	t := &r.turn
	t.halted, t.keep = false, min(t.keep, r.machines.unforced(t.node))
	r.nodes[t.node].up = false
	r.faults[crashes]++
	r.machines.crash(t.node, t.keep)
}
