package commit

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Shard is a participant.
type Shard struct {
	// Full makes it vote no.
	Full bool
	// Bug makes it vote yes before its record is on disk: a missing fsync.
	Bug bool

	steps map[spec.Txn]Step
}

// Recover reports the branches in doubt. The leader will settle them.
func (s *Shard) Recover(log []Record, out effects) {
	s.steps = latest(log)
	inDoubt := []spec.Txn{} // Not nil, which would mean "I don't say".
	for _, txn := range slices.Sorted(maps.Keys(s.steps)) {
		if s.steps[txn] == Yes {
			inDoubt = append(inDoubt, txn)
		} else if outcomes[s.steps[txn]] == spec.Commit { // The crash may have come before this was reported.
			out.Emit(spec.Event{Kind: spec.EventFinish, Txn: txn, Outcome: spec.Commit})
		}
	}
	out.Emit(spec.Event{Kind: spec.EventRecover, Prepared: inDoubt})
}

// Receive answers the leader.
func (s *Shard) Receive(leader spec.Node, m Message, out effects) {
	if outcome, decided := outcomes[m.Step]; decided {
		s.steps[m.Txn] = m.Step
		out.Force(m)
		out.Emit(spec.Event{Kind: spec.EventFinish, Txn: m.Txn, Outcome: outcome})
		out.Send(leader, Message{Done, m.Txn})
	} else if s.steps[m.Txn] == "" {
		s.vote(leader, m.Txn, out)
	}
}

// Timeout is never called, since a shard sets no timer.
func (s *Shard) Timeout(Timer, effects) {}

func (s *Shard) vote(leader spec.Node, txn spec.Txn, out effects) {
	answer, vote := Message{Yes, txn}, spec.Yes
	if s.Full {
		answer, vote = Message{No, txn}, spec.No
	}
	s.steps[txn] = answer.Step
	if s.Bug {
		out.Append(answer)
	} else {
		out.Force(answer)
	}
	out.Emit(spec.Event{Kind: spec.EventVote, Txn: txn, Vote: vote})
	out.Send(leader, answer)
}
