package bank

import (
	"context"
	"errors"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// stage is where a branch stands on its server.
type stage uint8

const (
	working stage = iota
	// aborting means that the branch is aborted, but may still have a statement that
	// waits.
	aborting
	preparing
	prepared
	finishing
)

// branch is one transaction on one server.
type branch struct {
	txn   spec.Txn
	link  *link
	stage stage
	// attempt is nil for a branch that was found prepared.
	attempt    *attempt
	locked     []int
	wait       *wait
	cancelling bool
}

// attach starts using a new session. It votes yes again for each prepared branch, which
// makes the coordinator repeat its decision.
func (s *site) attach(fresh *session) {
	s.session = fresh
	s.Emit(spec.Event{Kind: spec.EventRecover, Node: s.name, Prepared: fresh.prepared})
	for _, txn := range fresh.prepared {
		s.session.branches[txn] = &branch{txn: txn, link: fresh.admin(), stage: prepared}
		if s.Strawman { // With a binary log, a crash in a one-phase commit can leave a branch prepared.
			s.finish(s.session.branches[txn], twopc.ID{Txn: txn}, spec.Commit)
		} else {
			s.vote(twopc.ID{Txn: txn}, spec.Yes, s.workOf(txn))
		}
	}
}

// workOf returns this site's part of an attempt that is under way. A repeated yes vote
// must carry it: the first vote may have been lost, and the commit record is built from
// the vote that arrives.
func (s *site) workOf(txn spec.Txn) change {
	if a := s.attemptNamed(txn); a != nil {
		for _, b := range s.branchesOf(a.op) {
			if b.Node == s.name {
				return b.Work
			}
		}
	}
	return change{}
}

func (s *site) emit(event spec.Event, txn spec.Txn) {
	event.Node, event.Txn = s.name, txn
	s.Emit(event)
}

func (s *site) answer(m message) { s.later(func() { s.coordinator.Receive(s.name, m, s.runner) }) }

func (s *site) vote(id twopc.ID, vote spec.Vote, done change) {
	s.emit(spec.Event{Kind: spec.EventVote, Vote: vote}, id.Txn)
	s.answer(message{Kind: twopc.Vote, ID: id, Vote: vote, Work: done})
}

// receive handles a message from the coordinator. One to a server that is down is lost.
func (s *site) receive(m message) {
	if s.Strawman {
		s.receiveAsStrawman(m)
		return
	}
	if s.session == nil {
		return
	}
	switch b := s.session.branches[m.Txn]; {
	case b == nil && m.Kind == twopc.Commit:
		// It voted yes, the server no longer lists it, and it was never told to abort. So it has
		// committed, but a crash may have come before the event. The final audit would show otherwise.
		s.emit(spec.Event{Kind: spec.EventFinish, Outcome: spec.Commit}, m.Txn)
		s.answer(message{Kind: twopc.Ack, ID: m.ID})
	case b == nil:
	case m.Kind == twopc.Prepare:
		s.prepare(b, m)
	// An ABORT in any other stage can be missed: a late yes is answered with another.
	case b.stage == prepared && m.Kind == twopc.Commit:
		s.finish(b, m.ID, spec.Commit)
	case b.stage == prepared && m.Kind == twopc.Abort:
		s.finish(b, m.ID, spec.Abort)
	}
}

func (b *branch) overdraws(c change) bool { return b.attempt.seen[c.Account]+c.Amount < 0 }

func (s *site) prepare(b *branch, m message) {
	b.stage = preparing
	switch {
	case m.Work.Amount == 0:
		// That the connection still answers proves that it has held its locks until now.
		s.rollback(b, func() { s.vote(m.ID, spec.ReadOnly, m.Work) })
		return
	case b.overdraws(m.Work):
		b.attempt.overdrawn = true
		s.rollback(b, func() { s.vote(m.ID, spec.No, m.Work) })
		return
	}
	s.do(b.link, func(ctx context.Context) error {
		if err := b.link.Add(ctx, b.txn, m.Work.Account, m.Work.Amount); err != nil {
			return err
		}
		return b.link.Prepare(ctx, b.txn)
	}, func(err error) {
		if err != nil {
			s.noteFailure(err)
			s.rollback(b, func() { s.vote(m.ID, spec.No, m.Work) })
			return
		}
		b.stage = prepared
		s.vote(m.ID, spec.Yes, m.Work)
	})
}

// noteFailure ends the run, unless the statement only ran out of time.
func (s *site) noteFailure(err error) {
	if s.lastError = err; errors.Is(err, server.ErrGaveUp) {
		s.report.Timeouts++
	} else {
		s.refuse(s.withName(err))
	}
}

// end runs the last statement of a branch, and forgets the branch.
func (s *site) end(b *branch, statement func(context.Context) error, then func()) {
	if b.stage != aborting {
		s.emit(spec.Event{Kind: spec.EventRelease}, b.txn)
	}
	b.stage = finishing
	s.must(b.link, statement, func() {
		delete(s.session.branches, b.txn)
		then()
	})
}

func (s *site) rollback(b *branch, then func()) {
	s.end(b, func(ctx context.Context) error { return b.link.Rollback(ctx, b.txn) }, then)
}

func (s *site) finish(b *branch, id twopc.ID, outcome spec.Outcome) {
	s.end(b, func(ctx context.Context) error { return b.link.Finish(ctx, b.txn, outcome) }, func() {
		s.emit(spec.Event{Kind: spec.EventFinish, Outcome: outcome}, b.txn)
		if outcome == spec.Commit {
			s.answer(message{Kind: twopc.Ack, ID: id})
		}
		if b.attempt == nil {
			s.report.Recovered.add(outcome)
			s.lastProgress = time.Now()
		}
	})
}

// abortBranch cancels an aborted branch's wait, then rolls it back. It first lets any
// cancel finish, which could otherwise interrupt a later statement. A cancel that
// arrives before the wait has begun is repeated at the next tick.
func (s *site) abortBranch(b *branch) {
	switch admin := s.session.admin(); {
	case b.cancelling:
	case b.wait == nil:
		s.rollback(b, func() {})
	default:
		b.cancelling = true
		s.must(admin, func(ctx context.Context) error { return admin.Cancel(ctx, b.link.Conn) }, func() {
			if b.cancelling = false; b.wait == nil {
				s.abortBranch(b)
			}
		})
	}
}

// receiveAsStrawman is the strawman's participant. It commits if it can, and sends no
// reply.
func (s *site) receiveAsStrawman(m message) {
	finished := func(outcome spec.Outcome) func() {
		return func() { s.emit(spec.Event{Kind: spec.EventFinish, Outcome: outcome}, m.Txn) }
	}
	if m.Work.Amount == 0 {
		s.rollback(s.session.branches[m.Txn], finished(spec.Commit))
		return
	}
	b := s.branchOf(s.attemptNamed(m.Txn))
	s.lock(b, m.Work.Account, func(err error) {
		if err != nil || b.overdraws(m.Work) {
			s.rollback(b, finished(spec.Abort))
			return
		}
		s.must(b.link, func(ctx context.Context) error { return b.link.Add(ctx, b.txn, m.Work.Account, m.Work.Amount) }, func() {
			s.end(b, func(ctx context.Context) error { return b.link.CommitAlone(ctx, b.txn) }, finished(spec.Commit))
		})
	})
}
