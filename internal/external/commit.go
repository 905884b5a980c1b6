package external

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

type commitEffects = ref.Effects[document, document, string]

// emittable are the events that a program reports. The simulator sees the rest.
var emittable = []spec.Kind{spec.EventVote, spec.EventDecide, spec.EventFinish, spec.EventForget, spec.EventRecover}

// commitNode is a coordinator or a participant in the program.
type commitNode struct {
	*incarnation
	bank *commitBank
	name spec.Node
}

func (n *commitNode) Recover(log []document, out commitEffects) {
	in := input{Role: "coordinator", Log: append([]document{}, log...)}
	if n.name != coordinatorName {
		in.Role, in.Accounts = "participant", n.bank.accountsAt(n.name)
	}
	var a answer
	n.incarnation, a = n.bank.session.start(n.name, in)
	n.perform(a, out)
}

func (n *commitNode) Receive(from spec.Node, message document, out commitEffects) {
	if call := n.bank.byRequest[message]; call != nil && from == call.client.requests.Name {
		from, call.arrived = call.from, true
		out.Emit(spec.Event{Kind: spec.EventBegin, Txn: call.txn, Participants: call.participants})
	}
	n.perform(n.ask(input{Input: "message", From: from, Message: message}), out)
}

func (n *commitNode) Timeout(timer string, out commitEffects) {
	n.perform(n.ask(input{Input: "timer", Timer: timer}), out)
}

func (n *commitNode) perform(a answer, out commitEffects) {
	for i, e := range a.Effects {
		if err := n.performOne(e, out); err != nil {
			n.abandon(fmt.Errorf("asked for what can't be done: effect %d: %w", i+1, err))
		}
	}
}

func (n *commitNode) performOne(e effect, out commitEffects) error {
	switch {
	case e.Force != "":
		out.Force(e.Force)
	case e.Append != "":
		out.Append(e.Append)
	case e.SetTimer != "":
		out.SetTimer(e.SetTimer, e.after())
	case e.CancelTimer != "":
		out.CancelTimer(e.CancelTimer)
	case e.Send != "":
		return n.send(e.To, e.Send, out)
	case e.Emit != nil:
		event, err := e.event(n.name)
		if err != nil {
			return err
		}
		if !slices.Contains(emittable, event.Kind) {
			return fmt.Errorf("a program emits only %v, not %v", emittable, event.Kind)
		}
		out.Emit(event)
	default:
		return errors.New(`"kill" is for deadlock detectors`)
	}
	return nil
}

// send judges a reply as it leaves, so that one that is lost counts too.
func (n *commitNode) send(to spec.Node, message document, out commitEffects) error {
	if to != coordinatorName && !slices.Contains(n.bank.banks, to) {
		if !n.bank.isClient(to) {
			return fmt.Errorf("there is no node named %q", to)
		}
		r, err := n.bank.readReply(message)
		if err != nil {
			return err
		}
		if !slices.Contains(r.call.client.names, to) {
			return fmt.Errorf(`the reply's "txn" is %q, which %s never requested`, r.call.txn, to)
		}
		to = r.call.client.requests.Name
		out.Emit(spec.Event{Kind: spec.EventReply, Txn: r.call.txn, Outcome: r.outcome})
	}
	out.Send(to, message)
	return nil
}
