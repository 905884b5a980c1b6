package commit

import (
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

func newNode(name spec.Node, careless bool) node {
	switch name {
	case clientName:
		return newClient()
	case coordinatorName:
		return twopc.NewCoordinator[plan](name, twopc.Timeouts{})
	}
	participant := twopc.NewParticipant(name, obedient{}, twopc.Timeouts{})
	if careless {
		return carelessPeer{participant}
	}
	return participant
}

// client submits the transaction when it is prompted with its request.
type client struct{ *twopc.Client[plan] }

func newClient() client {
	return client{twopc.NewClient[plan](clientName, coordinatorName, twopc.Timeouts{})}
}

func (c client) Receive(from spec.Node, m message, out effects) {
	if m.Kind == twopc.Request {
		c.Submit(m.Branches, 0, out)
	} else {
		c.Client.Receive(from, m, out)
	}
}

// plan is the work in a PREPARE: the vote that it will get, chosen as it arrives.
type plan spec.Vote

func (p plan) String() string {
	if p == 0 {
		return ""
	}
	return "will say " + spec.Vote(p).String()
}

// obedient is a resource with no data, which votes as its work says.
type obedient struct{}

func (obedient) Prepare(_ spec.Txn, work plan) (spec.Vote, plan) { return spec.Vote(work), 0 }

func (obedient) Commit(spec.Txn, plan)  {}
func (obedient) Abort(spec.Txn)         {}
func (obedient) Redo(plan)              {}
func (obedient) Restore(spec.Txn, plan) {}

// wrapper is a node that plants a fault in another.
type wrapper interface{ unwrap() node }

// carelessPeer mirrors tla/CarelessPeer.tla.
type carelessPeer struct{ *twopc.Participant[plan] }

func (p carelessPeer) unwrap() node { return p.Participant }

func (p carelessPeer) Receive(from spec.Node, m message, out effects) {
	if m.Kind == twopc.Query && p.Phase(m.ID) == twopc.NotVoted {
		out.Send(from, message{Kind: twopc.Answer, ID: m.ID, Phase: twopc.NotVoted})
	} else {
		p.Participant.Receive(from, m, out)
	}
}
