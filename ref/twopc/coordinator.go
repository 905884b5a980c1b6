package twopc

import (
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Coordinator decides transactions. It logs only commits: a transaction that it
// has no record of is aborted.
type Coordinator[W any] struct {
	name     spec.Node
	timeouts Timeouts
	serial   Serial
	// latest is each client's newest request in this epoch.
	latest map[spec.Node]Serial
	txns   map[spec.Txn]*transaction[W]
}

// transaction is the commit record so far, and the nodes that the coordinator still waits
// for.
type transaction[W any] struct {
	Record[W]
	// awaited are the nodes that owe a vote, and after a commit an acknowledgement.
	awaited []spec.Node
}

// NewCoordinator returns a coordinator whose first input must be Recover.
func NewCoordinator[W any](name spec.Node, timeouts Timeouts) *Coordinator[W] {
	return &Coordinator[W]{
		name: name, timeouts: timeouts.withDefaults(),
		latest: map[spec.Node]Serial{}, txns: map[spec.Txn]*transaction[W]{},
	}
}

// Recover opens a new epoch, and resumes each commit that was not forgotten.
func (c *Coordinator[W]) Recover(log []Record[W], out Effects[W]) {
	c.serial = startEpoch(log, out)
	for _, record := range log {
		switch record.Phase {
		case Committed:
			c.txns[record.Txn] = &transaction[W]{Record: record}
		case Forgotten:
			delete(c.txns, record.Txn)
		}
	}
	out.Emit(spec.Event{Kind: spec.EventRecover, Node: c.name})
	for _, txn := range inOrder(c.txns) {
		c.announceCommit(c.txns[txn], out)
	}
}

// Receive handles a request, a vote or an acknowledgement.
func (c *Coordinator[W]) Receive(from spec.Node, m Message[W], out Effects[W]) {
	t := c.txns[m.Txn]
	switch {
	case m.Kind == Request && t == nil:
		c.receiveRequest(from, m, out)
	case m.Kind == Vote && t != nil && t.Phase == Collecting:
		c.receiveVote(t, from, m, out)
	case m.Kind == Vote && m.Vote == spec.Yes:
		c.answerInquiry(t, from, m.ID, out)
	case m.Kind == Ack && t != nil && t.Phase == Committed:
		c.receiveAck(t, from, out)
	}
}

// Timeout gives up on late votes, or repeats an unacknowledged COMMIT.
func (c *Coordinator[W]) Timeout(timer Timer, out Effects[W]) {
	switch t := c.txns[spec.Txn(timer)]; {
	case t == nil:
	case t.Phase == Collecting:
		c.decideAbort(t, out)
	default:
		c.resendCommit(t, out)
	}
}

// receiveRequest begins a transaction at most once, however often its request
// arrives. One from an earlier epoch may have run before the crash.
func (c *Coordinator[W]) receiveRequest(client spec.Node, m Message[W], out Effects[W]) {
	if m.Epoch != c.serial.Epoch {
		out.Send(client, Message[W]{Kind: Reply, Txn: m.Txn, Outcome: spec.Unknown, Epoch: c.serial.Epoch})
		return
	}
	if m.Serial.After(c.latest[client]) {
		c.latest[client] = m.Serial
		c.Begin(m.Txn, client, m.Branches, out)
	}
}

// Begin starts to commit a transaction, and will send the Reply to client. The
// name txn must be new to every node, as one made from Serial is.
// Two branches on one node abort the transaction.
func (c *Coordinator[W]) Begin(txn spec.Txn, client spec.Node, branches []Branch[W], out Effects[W]) {
	c.serial.Count++
	t := &transaction[W]{
		Txn: txn, Coordinator: c.name, Serial: c.serial, Phase: Collecting,
		Client: client, Branches: slices.Clone(branches),
	}
	c.txns[txn] = t
	participants := make([]spec.Node, 0, len(branches))
	for _, branch := range branches {
		if !slices.Contains(participants, branch.Node) {
			participants = append(participants, branch.Node)
		}
	}
	out.Emit(spec.Event{Kind: spec.EventBegin, Node: c.name, Txn: txn, Participants: participants})
	switch {
	case len(participants) < len(branches):
		c.decideAbort(t, out)
	case len(participants) == 0:
		c.decideCommit(t, out)
	default:
		t.awaited = slices.Clone(participants)
		for _, branch := range branches {
			out.Send(branch.Node, Message[W]{Kind: Prepare, ID: t.ID, Work: branch.Work, Participants: participants})
		}
		out.SetTimer(Timer(txn), c.timeouts.Votes)
	}
}

func (c *Coordinator[W]) receiveVote(t *transaction[W], voter spec.Node, m Message[W], out Effects[W]) {
	if !t.heardFrom(voter) {
		return
	}
	if m.Vote != spec.Yes && m.Vote != spec.ReadOnly {
		c.decideAbort(t, out)
		return
	}
	t.Branches[slices.IndexFunc(t.Branches, func(b Branch[W]) bool { return b.Node == voter })].Work = m.Work
	if m.Vote == spec.Yes {
		at, _ := slices.BinarySearch(t.Participants, voter)
		t.Participants = slices.Insert(t.Participants, at, voter)
	}
	if len(t.awaited) == 0 {
		c.decideCommit(t, out)
	}
}

// heardFrom removes a node from those awaited, and reports whether it was among them.
func (t *transaction[W]) heardFrom(node spec.Node) bool {
	at := slices.Index(t.awaited, node)
	if at >= 0 {
		t.awaited = slices.Delete(t.awaited, at, at+1)
	}
	return at >= 0
}

func (c *Coordinator[W]) decideCommit(t *transaction[W], out Effects[W]) {
	t.Phase = Committed
	// If all were read-only, nobody will ever ask.
	if len(t.Participants) == 0 {
		c.decide(t, spec.Commit, out)
		c.drop(t, out)
		return
	}
	out.Force(t.Record)
	c.announceCommit(t, out)
}

func (c *Coordinator[W]) announceCommit(t *transaction[W], out Effects[W]) {
	t.awaited = slices.Clone(t.Participants)
	c.decide(t, spec.Commit, out)
	c.resendCommit(t, out)
}

func (c *Coordinator[W]) resendCommit(t *transaction[W], out Effects[W]) {
	for _, participant := range t.awaited {
		out.Send(participant, Message[W]{Kind: Commit, ID: t.ID})
	}
	out.SetTimer(Timer(t.Txn), c.timeouts.Resend)
}

// decideAbort sends ABORT once. Whoever misses it will ask, and hear the same.
func (c *Coordinator[W]) decideAbort(t *transaction[W], out Effects[W]) {
	c.decide(t, spec.Abort, out)
	for _, participant := range slices.Concat(t.Participants, t.awaited) {
		out.Send(participant, Message[W]{Kind: Abort, ID: t.ID})
	}
	c.drop(t, out)
}

func (c *Coordinator[W]) decide(t *transaction[W], outcome spec.Outcome, out Effects[W]) {
	reply := Message[W]{Kind: Reply, Txn: t.Txn, Outcome: outcome, Epoch: c.serial.Epoch}
	if outcome == spec.Commit {
		reply.Branches = t.Branches
	}
	out.Emit(spec.Event{Kind: spec.EventDecide, Node: c.name, Txn: t.Txn, Outcome: outcome})
	out.Emit(spec.Event{Kind: spec.EventReply, Node: c.name, Txn: t.Txn, Outcome: outcome})
	out.Send(t.Client, reply)
}

// answerInquiry tells a participant that repeats its yes what was decided. No
// record means abort: a commit is forgotten only when nobody is in doubt.
func (c *Coordinator[W]) answerInquiry(t *transaction[W], asker spec.Node, id ID, out Effects[W]) {
	if t == nil {
		out.Send(asker, Message[W]{Kind: Abort, ID: id})
	} else {
		out.Send(asker, Message[W]{Kind: Commit, ID: id})
	}
}

func (c *Coordinator[W]) receiveAck(t *transaction[W], participant spec.Node, out Effects[W]) {
	if t.heardFrom(participant) && len(t.awaited) == 0 {
		out.Emit(spec.Event{Kind: spec.EventForget, Node: c.name, Txn: t.Txn})
		out.Append(Record[W]{ID: t.ID, Phase: Forgotten})
		c.drop(t, out)
	}
}

func (c *Coordinator[W]) drop(t *transaction[W], out Effects[W]) {
	delete(c.txns, t.Txn)
	out.CancelTimer(Timer(t.Txn))
}
