package fuzz

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// Director runs a scenario on a fault-free network, where messages and timers come in
// order of virtual time unless a direction says otherwise. Nodes start with the
// first call that lets time pass, or that crashes one.
type Director struct {
	run        *Run
	directions []*Direction
	started    bool
	frozen     bool
}

// Cue picks out lines of a story. An empty name matches any node, and the text
// matches any line that contains it.
type Cue story.Line

// Sends matches a message as it leaves.
func Sends(from, to spec.Node, text string) Cue {
	return Cue{Kind: story.Send, Node: from, Peer: to, Text: text}
}

// Receives matches a message as it arrives.
func Receives(node, from spec.Node, text string) Cue {
	return Cue{Kind: story.Deliver, Node: node, Peer: from, Text: text}
}

// Forces matches a forced record.
func Forces(node spec.Node, text string) Cue { return Cue{Kind: story.Force, Node: node, Text: text} }

// Emits matches a history event, such as "vote t1 yes".
func Emits(node spec.Node, text string) Cue { return Cue{Kind: story.Event, Node: node, Text: text} }

func (c Cue) matches(line story.Line) bool {
	return c.Kind == line.Kind && (c.Node == "" || c.Node == line.Node) &&
		(c.Peer == "" || c.Peer == line.Peer) && strings.Contains(line.Text, c.Text)
}

type order uint8

const (
	orderDrop order = iota
	orderHold
	orderRepeat
	orderCrashBefore
	orderCrashAfter
)

// Direction is a rule that stays in force until it is lifted. It must apply at least once.
type Direction struct {
	order              order
	cue                Cue
	once, used, lifted bool
}

// Once makes the direction end after it has applied. It is not for Hold.
func (d *Direction) Once() *Direction {
	d.once = true
	return d
}

// Lift ends the direction. Messages that it held go on their way.
func (d *Direction) Lift() { d.lifted = true }

func (d *Director) direct(o order, cue Cue) *Direction {
	direction := &Direction{order: o, cue: cue}
	d.directions = append(d.directions, direction)
	return direction
}

// Drop loses the messages that match, as [Sends] would match them.
func (d *Director) Drop(from, to spec.Node, text string) *Direction {
	return d.direct(orderDrop, Sends(from, to, text))
}

// Hold keeps the messages that match in flight. Others overtake them.
func (d *Director) Hold(from, to spec.Node, text string) *Direction {
	return d.direct(orderHold, Sends(from, to, text))
}

// Repeat delivers the next message that matches twice.
func (d *Director) Repeat(from, to spec.Node, text string) {
	d.direct(orderRepeat, Sends(from, to, text)).Once()
}

// CrashBefore crashes the next node that is about to have a matching effect.
func (d *Director) CrashBefore(effect Cue) { d.direct(orderCrashBefore, effect).Once() }

// CrashAfter crashes the next node that has had a matching effect.
func (d *Director) CrashAfter(effect Cue) { d.direct(orderCrashAfter, effect).Once() }

func (d *Director) applies(o order, line story.Line) bool {
	for _, direction := range d.directions {
		if direction.order == o && !direction.lifted && direction.cue.matches(line) {
			direction.used, direction.lifted = true, direction.once
			return true
		}
	}
	return false
}

// beforeEffect schedules a crash if a direction asks for one at this effect.
func (d *Director) beforeEffect(effect story.Line) {
	switch t := &d.run.current; {
	case t.crashAt != 0:
	case d.applies(orderCrashBefore, effect):
		t.crashAt = t.effects + 1
	case d.applies(orderCrashAfter, effect):
		t.crashAt = t.effects + 2
	}
}

// Crash crashes a node now, losing its unforced records.
func (d *Director) Crash(node spec.Node) { d.do(move{do: crash, node: d.run.mustFind(node)}) }

// Restart restarts a node that is down.
func (d *Director) Restart(node spec.Node) { d.do(move{do: restart, node: d.run.mustFind(node)}) }

// Timeout fires a node's first timer now, whatever is in flight.
func (d *Director) Timeout(node spec.Node) { d.do(move{do: timeout, node: d.run.mustFind(node)}) }

// Cut loses all messages between two nodes, until Mend.
func (d *Director) Cut(a, b spec.Node) {
	d.do(move{do: cut, node: d.run.mustFind(a), peer: d.run.mustFind(b)})
}

// Mend heals every cut.
func (d *Director) Mend() { d.do(move{do: mend}) }

func (d *Director) do(m move) {
	d.start()
	if !d.run.legal(&m) {
		d.run.Abandon(fmt.Errorf("can't %s at %s now", actionNames[m.do], d.run.nodes[m.node].name))
	}
	d.perform(m)
}

// perform makes a move, and then clears the current node, so that a panic in the script is not blamed on it.
func (d *Director) perform(m move) {
	d.run.perform(m)
	d.run.current.node = none
}

func (d *Director) start() {
	if !d.started {
		d.started = true
		d.run.start()
		d.run.current.node = none
	}
}

// Flush delivers messages until none is left but those held. No timer fires.
func (d *Director) Flush() { d.advance(never, false, func() bool { return false }) }

// RunFor lets virtual time pass.
func (d *Director) RunFor(span time.Duration) {
	deadline := d.run.now + span
	d.advance(deadline, true, func() bool { return false })
	d.run.now = deadline
}

// RunUntil goes on until done, which must come about.
func (d *Director) RunUntil(done func() bool) {
	if !d.advance(never, true, done) {
		d.run.Abandon(errors.New("the system came to rest before what the script waits for"))
	}
}

// RunTo goes on to the end of the next step that has a matching line.
func (d *Director) RunTo(cue Cue) {
	read := len(d.run.story)
	d.RunUntil(func() bool {
		fresh := d.run.story[read:]
		read = len(d.run.story)
		return slices.ContainsFunc(fresh, cue.matches)
	})
}

// RunToCrash goes on until a node is down.
func (d *Director) RunToCrash(node spec.Node) {
	i := d.run.mustFind(node)
	d.RunUntil(func() bool { return !d.run.nodes[i].up })
}

// Offstage leaves what happens in script out of the story. It is still judged.
func (d *Director) Offstage(script func()) {
	kept := len(d.run.story)
	script()
	d.run.story = d.run.story[:kept]
}

// Freeze has the history end as things stand, with nothing healed: for a story
// of what is stuck for as long as a fault lasts.
func (d *Director) Freeze() { d.frozen = true }

func (d *Director) advance(deadline time.Duration, timers bool, done func() bool) bool {
	r := d.run
	d.start()
	for limit := r.steps + r.Patience; !done(); {
		free := slices.IndexFunc(r.inFlight, func(p packet) bool { return !d.applies(orderHold, d.sending(p)) })
		if free < 0 {
			free = len(r.inFlight)
		}
		m, due := r.earliest(free)
		if !timers {
			m = move{do: deliver, packet: free}
		}
		if due == never || due > deadline || m.hasPacket() && free == len(r.inFlight) {
			return false
		}
		if r.steps >= limit {
			r.Abandon(fmt.Errorf("the script still waits after %d steps", r.Patience))
		}
		if m.hasPacket() {
			m.do = d.actionFor(r.inFlight[free])
		}
		d.perform(m)
	}
	return true
}

func (d *Director) sending(p packet) story.Line {
	r := d.run
	return story.Line{Kind: story.Send, Node: r.nodes[p.from].name, Peer: r.nodes[p.to].name, Text: r.typed.messageText(p)}
}

func (d *Director) actionFor(p packet) action {
	switch {
	case d.applies(orderDrop, d.sending(p)) || !d.run.deliverable(p):
		return drop
	case d.applies(orderRepeat, d.sending(p)):
		return repeat
	default:
		return deliver
	}
}

// finish ends a scenario: it checks that every direction applied, heals the system and ends the history.
func (d *Director) finish() {
	d.start()
	for _, direction := range d.directions {
		if !direction.used {
			d.run.Abandon(fmt.Errorf("nothing matched %q; let time pass after giving a direction", story.Line(direction.cue)))
		}
	}
	d.directions = nil
	if !d.frozen {
		d.run.heal()
	}
	d.run.end()
}
