package bank

import (
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// lockingEffects passes on the effects of a part of the locking protocol.
type lockingEffects struct {
	part Part
	out  *Effects
}

func (e *lockingEffects) record() Record {
	return Record{e.part, twopc.Record[Work]{Phase: twopc.Started}}
}

func (e *lockingEffects) Force(locking.Started)              { (*e.out).Force(e.record()) }
func (e *lockingEffects) Append(locking.Started)             { (*e.out).Append(e.record()) }
func (e *lockingEffects) Send(to spec.Node, message Message) { (*e.out).Send(to, message) }
func (e *lockingEffects) Emit(event spec.Event)              { (*e.out).Emit(event) }

func (e *lockingEffects) SetTimer(timer locking.Timer, after time.Duration) {
	(*e.out).SetTimer(Timer{Part: e.part, Locking: timer}, after)
}

func (e *lockingEffects) CancelTimer(timer locking.Timer) {
	(*e.out).CancelTimer(Timer{Part: e.part, Locking: timer})
}

// commitEffects passes on the effects of a coordinator or a participant.
type commitEffects struct {
	part Part
	site *Site
}

func (e *commitEffects) Force(record twopc.Record[Work])  { e.site.out.Force(Record{e.part, record}) }
func (e *commitEffects) Append(record twopc.Record[Work]) { e.site.out.Append(Record{e.part, record}) }

// Send keeps a reply at the site, whose teller is the coordinator's client.
func (e *commitEffects) Send(to spec.Node, m twopc.Message[Work]) {
	if m.Kind == twopc.Reply {
		e.site.replies = append(e.site.replies, m)
	} else {
		e.site.out.Send(to, m)
	}
}

// Emit lets the participant alone report a recovery, since it knows what is in doubt.
func (e *commitEffects) Emit(event spec.Event) {
	if event.Kind != spec.EventRecover || e.part == Participant {
		e.site.out.Emit(event)
	}
}

func (e *commitEffects) SetTimer(timer twopc.Timer, after time.Duration) {
	e.site.out.SetTimer(Timer{Part: e.part, Commit: timer}, after)
}

func (e *commitEffects) CancelTimer(timer twopc.Timer) {
	e.site.out.CancelTimer(Timer{Part: e.part, Commit: timer})
}

// Beside makes a node of the locking protocol, such as the central detector, a
// node of a bank.
func Beside(node locking.Node) Node { return beside{node} }

type beside struct{ node locking.Node }

func (b beside) Recover(log []Record, out Effects) {
	b.node.Recover(make([]locking.Started, len(log)), &lockingEffects{Detector, &out})
}

func (b beside) Receive(from spec.Node, message Message, out Effects) {
	b.node.Receive(from, message, &lockingEffects{Detector, &out})
}

func (b beside) Timeout(timer Timer, out Effects) {
	b.node.Timeout(timer.Locking, &lockingEffects{Detector, &out})
}
