package twopc

import "github.com/lockstep/lockstep/spec"

// Resource is the data behind a participant. It lives in memory: after a crash
// a new one is rebuilt from the participant's log.
type Resource[W any] interface {
	// Prepare votes. With yes, it must stay able to commit or abort, so it keeps
	// its locks; with any other vote it keeps nothing. done is the work with what
	// it read and will write: it is logged, and goes back to the client.
	Prepare(txn spec.Txn, work W) (vote spec.Vote, done W)
	// Commit applies a prepared branch and releases its locks.
	Commit(txn spec.Txn, done W)
	// Abort drops whatever the transaction has here, which may be nothing.
	Abort(txn spec.Txn)
	// Redo applies, during recovery, a branch that had committed.
	Redo(done W)
	// Restore retakes, after every Redo, the locks of a branch in doubt.
	Restore(txn spec.Txn, done W)
}

// Participant votes on transactions, and applies their outcomes to a resource.
type Participant[W any] struct {
	name     spec.Node
	timeouts Timeouts
	resource Resource[W]
	// branches holds the newest log record of each remembered transaction.
	branches map[spec.Txn]*Record[W]
	// horizon is, for each coordinator, the newest serial that was forgotten.
	horizon map[spec.Node]Serial
}

// NewParticipant returns a participant whose first input must be Recover.
func NewParticipant[W any](name spec.Node, resource Resource[W], timeouts Timeouts) *Participant[W] {
	return &Participant[W]{
		name: name, timeouts: timeouts.withDefaults(), resource: resource,
		branches: map[spec.Txn]*Record[W]{}, horizon: map[spec.Node]Serial{},
	}
}

// Recover rebuilds the resource, and votes yes again for each branch in doubt.
func (p *Participant[W]) Recover(log []Record[W], out Effects[W]) {
	for _, record := range log {
		if prepared := p.branches[record.Txn]; prepared != nil && record.Phase == Committed {
			p.resource.Redo(prepared.Work)
		}
		p.enter(record)
	}
	remembered := inOrder(p.branches)
	inDoubt := []spec.Txn{}
	for _, txn := range remembered {
		if p.branches[txn].Phase == Prepared {
			inDoubt = append(inDoubt, txn)
			continue
		}
		out.SetTimer(Timer(txn), p.timeouts.Retain)
		if p.branches[txn].Phase == Committed {
			// The crash may have come between the commit record and its event.
			out.Emit(spec.Event{Kind: spec.EventFinish, Node: p.name, Txn: txn, Outcome: spec.Commit})
		}
	}
	out.Emit(spec.Event{Kind: spec.EventRecover, Node: p.name, Prepared: inDoubt})
	for _, txn := range inDoubt {
		p.resource.Restore(txn, p.branches[txn].Work)
		p.voteYes(p.branches[txn], out)
	}
}

// enter makes the change that a log record stands for.
func (p *Participant[W]) enter(record Record[W]) {
	if record.Phase != Forgotten {
		p.branches[record.Txn] = &record
		return
	}
	delete(p.branches, record.Txn)
	if record.Serial.After(p.horizon[record.Coordinator]) {
		p.horizon[record.Coordinator] = record.Serial
	}
}

// Receive handles a message from a coordinator or a peer.
func (p *Participant[W]) Receive(from spec.Node, m Message[W], out Effects[W]) {
	switch {
	case m.Kind == Prepare:
		p.receivePrepare(m, out)
	case m.Kind == Query:
		p.answerPeer(from, m.ID, out)
	case m.Kind == Commit, m.Kind == Answer && m.Phase == Committed:
		p.receiveCommit(m.ID, out)
	case m.Kind == Abort, m.Kind == Answer && (m.Phase == Aborted || m.Phase == Refused || m.Phase == NotVoted):
		p.receiveAbort(m.ID, out)
	}
}

// Timeout asks again about a branch in doubt, or forgets a finished one.
func (p *Participant[W]) Timeout(timer Timer, out Effects[W]) {
	switch branch := p.branches[spec.Txn(timer)]; {
	case branch == nil:
	case branch.Phase == Prepared:
		p.inquire(branch, out)
	default:
		p.forget(branch.ID, out)
	}
}

func (p *Participant[W]) receivePrepare(m Message[W], out Effects[W]) {
	if p.Phase(m.ID) != NotVoted {
		return
	}
	switch vote, done := p.resource.Prepare(m.Txn, m.Work); vote {
	case spec.Yes:
		prepared := Record[W]{ID: m.ID, Phase: Prepared, Work: done, Participants: m.Participants}
		out.Force(prepared)
		p.enter(prepared)
		p.voteYes(&prepared, out)
	case spec.ReadOnly:
		// Without this record a crash would turn the consent into "not voted",
		// and a peer who asked would abort a transaction that commits.
		out.Force(p.settle(m.ID, Left, out))
		p.vote(Message[W]{ID: m.ID, Vote: spec.ReadOnly, Work: done}, out)
	default:
		p.refuse(m.ID, out)
	}
}

func (p *Participant[W]) voteYes(prepared *Record[W], out Effects[W]) {
	p.vote(Message[W]{ID: prepared.ID, Vote: spec.Yes, Work: prepared.Work}, out)
	out.SetTimer(Timer(prepared.Txn), p.timeouts.Resend)
}

func (p *Participant[W]) vote(m Message[W], out Effects[W]) {
	m.Kind = Vote
	out.Emit(spec.Event{Kind: spec.EventVote, Node: p.name, Txn: m.Txn, Vote: m.Vote})
	out.Send(m.Coordinator, m)
}

// refuse votes no, durably, so that no late PREPARE can get a yes.
func (p *Participant[W]) refuse(id ID, out Effects[W]) {
	out.Force(p.settle(id, Refused, out))
	p.vote(Message[W]{ID: id, Vote: spec.No}, out)
	p.resource.Abort(id.Txn)
}

// receiveCommit acknowledges every time, even what it has forgotten: the
// coordinator may have lost the earlier acknowledgements.
func (p *Participant[W]) receiveCommit(id ID, out Effects[W]) {
	if p.Phase(id) == Prepared {
		work := p.branches[id.Txn].Work
		out.Force(p.settle(id, Committed, out))
		out.Emit(spec.Event{Kind: spec.EventFinish, Node: p.name, Txn: id.Txn, Outcome: spec.Commit})
		p.resource.Commit(id.Txn, work)
	}
	out.Send(id.Coordinator, Message[W]{Kind: Ack, ID: id})
}

func (p *Participant[W]) receiveAbort(id ID, out Effects[W]) {
	switch p.Phase(id) {
	case NotVoted:
		p.refuse(id, out)
	case Prepared:
		// If this record is lost, the branch is in doubt again and asks again.
		out.Append(p.settle(id, Aborted, out))
		out.Emit(spec.Event{Kind: spec.EventFinish, Node: p.name, Txn: id.Txn, Outcome: spec.Abort})
		p.resource.Abort(id.Txn)
	}
}

// settle enters a final phase, and returns its record for the caller to log.
func (p *Participant[W]) settle(id ID, phase Phase, out Effects[W]) Record[W] {
	record := Record[W]{ID: id, Phase: phase}
	p.enter(record)
	out.SetTimer(Timer(id.Txn), p.timeouts.Retain)
	return record
}

// inquire is all that a participant in doubt may do: it can't decide alone.
func (p *Participant[W]) inquire(prepared *Record[W], out Effects[W]) {
	p.voteYes(prepared, out)
	for _, peer := range prepared.Participants {
		if peer != p.name {
			out.Send(peer, Message[W]{Kind: Query, ID: prepared.ID})
		}
	}
}

func (p *Participant[W]) answerPeer(asker spec.Node, id ID, out Effects[W]) {
	phase := p.Phase(id)
	if phase == NotVoted {
		p.refuse(id, out) // The asker will abort on this answer, so it must stay true.
	}
	out.Send(asker, Message[W]{Kind: Answer, ID: id, Phase: phase})
}

func (p *Participant[W]) forget(id ID, out Effects[W]) {
	record := Record[W]{ID: id, Phase: Forgotten}
	out.Append(record)
	p.enter(record)
}
