package twopc

import (
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

func newNode(name spec.Node, careless bool) modelNode {
	switch name {
	case clientName:
		return newClient()
	case coordinatorName:
		return twopc.NewCoordinator[plannedVote](name, twopc.Timeouts{})
	}
	participant := twopc.NewParticipant(name, scriptedResource{}, twopc.Timeouts{})
	if careless {
		return carelessPeer{participant}
	}
	return participant
}

// promptedClient submits the transaction when it is prompted with its request.
type promptedClient struct{ *twopc.Client[plannedVote] }

func newClient() promptedClient {
	return promptedClient{twopc.NewClient[plannedVote](clientName, coordinatorName, twopc.Timeouts{})}
}

func (c promptedClient) Receive(from spec.Node, m modelMessage, out modelEffects) {
	if m.Kind == twopc.Request {
		c.Submit(m.Branches, 0, out)
	} else {
		c.Client.Receive(from, m, out)
	}
}

// plannedVote is the work in a PREPARE: the vote that it will get, chosen as it arrives.
type plannedVote spec.Vote

func (p plannedVote) String() string {
	if p == 0 {
		return ""
	}
	return "will say " + spec.Vote(p).String()
}

// scriptedResource is a resource with no data, which votes as its work says.
type scriptedResource struct{}

func (scriptedResource) Prepare(_ spec.Txn, work plannedVote) (spec.Vote, plannedVote) {
	return spec.Vote(work), 0
}

func (scriptedResource) Commit(spec.Txn, plannedVote)  {}
func (scriptedResource) Abort(spec.Txn)                {}
func (scriptedResource) Redo(plannedVote)              {}
func (scriptedResource) Restore(spec.Txn, plannedVote) {}

// wrapper is a node that plants a fault in another.
type wrapper interface{ unwrap() modelNode }

// carelessPeer mirrors tla/twopc/CarelessPeer.tla.
type carelessPeer struct {
	*twopc.Participant[plannedVote]
}

func (p carelessPeer) unwrap() modelNode { return p.Participant }

func (p carelessPeer) Receive(from spec.Node, m modelMessage, out modelEffects) {
	if m.Kind == twopc.Query && p.Phase(m.ID) == twopc.NotVoted {
		out.Send(from, modelMessage{Kind: twopc.Answer, ID: m.ID, Phase: twopc.NotVoted})
	} else {
		p.Participant.Receive(from, m, out)
	}
}
