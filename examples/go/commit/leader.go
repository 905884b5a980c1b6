package commit

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Leader runs each of Txns on all of Shards.
type Leader struct {
	Txns   []spec.Txn
	Shards []spec.Node

	steps   map[spec.Txn]Step
	awaited map[spec.Txn][]spec.Node
}

// Recover begins what is new, aborts what was undecided, and repeats decisions.
func (l *Leader) Recover(log []Record, out effects) {
	l.steps, l.awaited = latest(log), map[spec.Txn][]spec.Node{}
	for _, txn := range l.Txns {
		switch step := l.steps[txn]; step {
		case "":
			out.Emit(spec.Event{Kind: spec.EventBegin, Txn: txn, Participants: l.Shards})
			l.advance(txn, Prepare, out)
		case Prepare:
			l.advance(txn, Abort, out)
		case Commit, Abort:
			l.advance(txn, step, out)
		}
	}
}

// Receive counts votes and acknowledgements.
func (l *Leader) Receive(from spec.Node, m Message, out effects) {
	_, decided := outcomes[l.steps[m.Txn]]
	voting := l.steps[m.Txn] == Prepare
	switch {
	case voting && m.Step == No:
		l.advance(m.Txn, Abort, out)
	case voting && m.Step == Yes && l.isLast(from, m.Txn):
		l.advance(m.Txn, Commit, out)
	case decided && m.Step == Done && l.isLast(from, m.Txn):
		l.steps[m.Txn] = Done
		out.CancelTimer(m.Txn)
		out.Append(Record{Done, m.Txn})
		out.Emit(spec.Event{Kind: spec.EventForget, Txn: m.Txn})
	}
}

// Timeout gives up on missing votes, but never on missing acknowledgements.
func (l *Leader) Timeout(txn Timer, out effects) {
	if l.steps[txn] == Prepare {
		l.advance(txn, Abort, out)
	} else {
		l.ask(txn, out)
	}
}

// advance logs a step, and only then lets anyone know of it.
func (l *Leader) advance(txn spec.Txn, step Step, out effects) {
	l.steps[txn], l.awaited[txn] = step, slices.Clone(l.Shards)
	out.Force(Record{step, txn})
	if outcome, decided := outcomes[step]; decided {
		out.Emit(spec.Event{Kind: spec.EventDecide, Txn: txn, Outcome: outcome})
	}
	l.ask(txn, out)
}

func (l *Leader) ask(txn spec.Txn, out effects) {
	for _, shard := range l.awaited[txn] {
		out.Send(shard, Message{l.steps[txn], txn})
	}
	out.SetTimer(txn, time.Second)
}

// isLast ticks off a shard's answer, and reports whether all have now answered.
func (l *Leader) isLast(shard spec.Node, txn spec.Txn) bool {
	l.awaited[txn] = slices.DeleteFunc(l.awaited[txn], func(n spec.Node) bool { return n == shard })
	return len(l.awaited[txn]) == 0
}
