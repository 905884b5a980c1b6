// Package strawman is the protocol that two-phase commit replaces: tell every
// participant to act, and tell the client that it is done. It is wrong, and is
// here to show how. It speaks to a [twopc.Client] and uses a [twopc.Resource].
//
// Each handler has the name of its action in tla/twopc/Strawman.tla.
package strawman

import (
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// Coordinator asks nobody and logs nothing.
type Coordinator[W any] struct {
	name spec.Node
	seen map[spec.Txn]bool
}

// NewCoordinator returns a coordinator.
func NewCoordinator[W any](name spec.Node) *Coordinator[W] {
	return &Coordinator[W]{name: name, seen: map[spec.Txn]bool{}}
}

// Recover has nothing to recover.
func (c *Coordinator[W]) Recover(_ []twopc.Record[W], out twopc.Effects[W]) {
	out.Emit(spec.Event{Kind: spec.EventRecover, Node: c.name})
}

// Receive handles a request.
func (c *Coordinator[W]) Receive(from spec.Node, m twopc.Message[W], out twopc.Effects[W]) {
	if m.Kind == twopc.Request && !c.seen[m.Txn] {
		c.seen[m.Txn] = true
		c.Begin(m.Txn, from, m.Branches, out)
	}
}

// Begin sends each participant a COMMIT with its work, and reports success.
func (c *Coordinator[W]) Begin(txn spec.Txn, client spec.Node, branches []twopc.Branch[W], out twopc.Effects[W]) {
	id := twopc.ID{Txn: txn}
	var participants []spec.Node
	for _, branch := range branches {
		participants = append(participants, branch.Node)
	}
	out.Emit(spec.Event{Kind: spec.EventBegin, Node: c.name, Txn: txn, Participants: participants})
	for _, branch := range branches {
		out.Send(branch.Node, twopc.Message[W]{Kind: twopc.Commit, ID: id, Work: branch.Work})
	}
	out.Emit(spec.Event{Kind: spec.EventReply, Node: c.name, Txn: txn, Outcome: spec.Commit})
	out.Send(client, twopc.Message[W]{Kind: twopc.Reply, ID: id, Outcome: spec.Commit, Branches: branches})
}

// Timeout never happens: the strawman sets no timer.
func (*Coordinator[W]) Timeout(twopc.Timer, twopc.Effects[W]) {}

// Participant does what it is told if it can, once, and answers nothing.
type Participant[W any] struct {
	name     spec.Node
	resource twopc.Resource[W]
	phases   map[spec.Txn]twopc.Phase
}

// NewParticipant returns a participant whose first input must be Recover.
func NewParticipant[W any](name spec.Node, resource twopc.Resource[W]) *Participant[W] {
	return &Participant[W]{name: name, resource: resource, phases: map[spec.Txn]twopc.Phase{}}
}

// Phase is NotVoted, Committed or Refused.
func (p *Participant[W]) Phase(txn spec.Txn) twopc.Phase { return p.phases[txn] }

// Recover rebuilds the resource.
func (p *Participant[W]) Recover(log []twopc.Record[W], out twopc.Effects[W]) {
	for _, record := range log {
		p.phases[record.Txn] = record.Phase
		if record.Phase == twopc.Committed {
			p.resource.Redo(record.Work)
		}
	}
	out.Emit(spec.Event{Kind: spec.EventRecover, Node: p.name})
}

// Receive handles a COMMIT.
func (p *Participant[W]) Receive(_ spec.Node, m twopc.Message[W], out twopc.Effects[W]) {
	if m.Kind == twopc.Commit && p.phases[m.Txn] == twopc.NotVoted {
		p.receiveCommit(m, out)
	}
}

func (p *Participant[W]) receiveCommit(m twopc.Message[W], out twopc.Effects[W]) {
	vote, done := p.resource.Prepare(m.Txn, m.Work)
	record, outcome := twopc.Record[W]{ID: m.ID, Phase: twopc.Committed, Work: done}, spec.Commit
	if vote == spec.No {
		record.Phase, outcome = twopc.Refused, spec.Abort
	} else {
		p.resource.Commit(m.Txn, done)
	}
	p.phases[m.Txn] = record.Phase
	out.Force(record)
	out.Emit(spec.Event{Kind: spec.EventFinish, Node: p.name, Txn: m.Txn, Outcome: outcome})
}

// Timeout never happens: the strawman sets no timer.
func (*Participant[W]) Timeout(twopc.Timer, twopc.Effects[W]) {}
