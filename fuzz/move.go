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

// move is one step of a run. It refers to messages by index, so it is valid only in
// the state in which it was chosen. A [Step] is the form that can be saved.
type move struct {
	do action
	// packet indexes the messages in flight, for deliver, repeat and drop.
	packet     int
	node, peer int
	// crashAt, if not 0, crashes the node before that effect of the step,
	// counting from 1, or after the step if it has fewer.
	crashAt int
	// keep is how many unforced records outlive a crash.
	keep int
}

func (m move) hasPacket() bool { return m.do <= drop }

// activeMove is the move under way, and the effects that its node has had so far.
type activeMove struct {
	move
	effects int
	last    host.Effect
	// effectKinds has a bit for each kind of effect so far.
	effectKinds uint8
	halted      bool
}

// crashPicker is a scheduler that can crash a node in the middle of a step.
type crashPicker interface {
	// shouldCrash reports whether the node crashes before its next effect, which is 0 after the last one.
	shouldCrash(r *Run, next host.Effect) bool
}

func (r *Run) may(fault Faults) bool { return r.Tolerates&fault != 0 }

func (r *Run) mayCrash(node int) bool { return r.may(Crashes) && !r.nodes[node].steady }

func (r *Run) mayLose(p packet) bool { return r.may(Loss) && !p.reliable }

// legal changes m into the nearest move that the system tolerates, and reports whether
// there is one. Every scheduler's moves pass through it.
func (r *Run) legal(m *move) bool {
	switch m.do {
	case deliver, repeat:
		return r.legalDelivery(m)
	case drop:
		return r.mayLose(r.inFlight[m.packet])
	case timeout:
		return r.nodes[m.node].nextTimer != never
	case crash:
		return r.nodes[m.node].up && r.mayCrash(m.node)
	case restart:
		return !r.nodes[m.node].up
	case cut:
		return r.may(Partitions) && m.node != m.peer && !r.nodes[m.node].hidden && (m.peer == none || !r.nodes[m.peer].hidden)
	default:
		return len(r.cuts) > 0
	}
}

func (r *Run) legalDelivery(m *move) bool {
	if !r.may(Reordering) {
		_, m.packet = r.olderOnChannel(m.packet)
	}
	p := r.inFlight[m.packet]
	if !r.deliverable(p) {
		m.do = drop
		return r.mayLose(p)
	}
	if p.reliable || p.once || !r.may(Repeats) {
		m.do = deliver
	}
	return true
}

// perform makes a legal move, and leaves it in r.current, with any crash that happened during it.
func (r *Run) perform(m move) {
	r.steps++
	if m.hasPacket() {
		m.node = int(r.inFlight[m.packet].to)
	}
	r.current = activeMove{move: m}
	switch m.do {
	case deliver, repeat:
		r.deliver()
	case drop:
		r.drop()
	case timeout:
		r.now = max(r.now, r.nodes[m.node].nextTimer)
		if r.recordsStory {
			r.addToStory(story.Timeout, r.nodes[m.node].name, "", r.typed.timerText(m.node))
		}
		r.beginCall()
		r.typed.fire(m.node)
		r.endStep()
	case crash:
		r.crash()
	case restart:
		if r.recordsStory {
			r.addToStory(story.Restart, r.nodes[m.node].name, "", "")
		}
		r.startNode(m.node)
		r.endStep()
	case cut:
		r.cut(link{m.node, m.peer})
	case mend:
		r.cuts = r.cuts[:0]
		r.Say("all links are mended")
	}
	r.coverage.stepped(r)
}

func (r *Run) startNode(node int) {
	r.nodes[node].up, r.nodes[node].listedPrepared = true, false
	hasPrepared := r.nodes[node].hasPrepared
	r.beginCall()
	r.typed.startNode(node)
	// A driver's node may take many steps to recover, so it is checked at the end of the run.
	if hasPrepared && r.driver == nil {
		r.requireRecoverEvent(&r.nodes[node])
	}
}

func (r *Run) deliver() {
	p := r.inFlight[r.current.packet]
	if r.current.do == repeat {
		r.faults[messagesRepeated]++
		r.inFlight[r.current.packet].repeated = true
	} else {
		r.dequeue(r.current.packet)
	}
	r.now = max(r.now, p.due)
	r.recordArrival(story.Deliver, p)
	r.beginCall()
	r.typed.receive(p)
	r.endStep()
}

func (r *Run) drop() {
	p := r.inFlight[r.current.packet]
	r.dequeue(r.current.packet)
	r.faults[messagesLost]++
	r.recordArrival(story.Lose, p)
	r.typed.lose(p)
}

func (r *Run) recordArrival(kind story.Kind, p packet) {
	if r.recordsStory {
		r.addToStory(kind, r.nodes[p.to].name, r.nodes[p.from].name, r.typed.messageText(p))
	}
}

func (r *Run) cut(l link) {
	r.cuts = append(r.cuts, l)
	r.faults[partitions]++
	switch {
	case !r.recordsStory:
	case l.b == none:
		r.Say("%s is cut off", r.nodes[l.a].name)
	default:
		r.Say("the link between %s and %s is cut", r.nodes[l.a].name, r.nodes[l.b].name)
	}
}

// survives reports whether the running node lives to perform its next effect.
func (r *Run) survives(next host.Effect) bool {
	t := &r.current
	if t.effects++; t.effects > maxEffects {
		r.abandonEndlessHandler()
	}
	if r.crashesBefore(next) {
		t.crashAt, t.halted = t.effects, true
		r.faults[crashesInMidStep]++
		return false
	}
	t.last, t.effectKinds = next, t.effectKinds|1<<next
	r.coverage.effect(next)
	return true
}

// crashesBefore reports whether the running node crashes before its next effect, which is 0 after the last one.
func (r *Run) crashesBefore(next host.Effect) bool {
	t := &r.current
	if t.crashAt != 0 {
		return (t.effects == t.crashAt || next == 0) && r.mayCrash(t.node)
	}
	return r.crashPicker != nil && r.mayCrash(t.node) && r.crashPicker.shouldCrash(r, next)
}

func (r *Run) endStep() {
	t := &r.current
	switch {
	case t.halted:
		r.crash()
	case r.crashesBefore(0):
		t.crashAt = t.effects + 1
		r.crash()
	default:
		t.crashAt, t.keep = 0, 0
	}
}

func (r *Run) crash() {
	t := &r.current
	t.halted, t.keep = false, min(t.keep, r.typed.unforced(t.node))
	r.nodes[t.node].up = false
	r.faults[crashes]++
	r.typed.crash(t.node, t.keep)
}
