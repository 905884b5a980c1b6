package twopc_test

import (
	"testing"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

type participant struct {
	*twopc.Participant[ledger.Work]
	*tape
	bank *ledger.Ledger
}

func startParticipant(balance int64, log ...record) participant {
	bank := ledger.New(map[ledger.Account]int64{"alice": balance, "carol": 0})
	p := participant{twopc.NewParticipant("K", bank, twopc.Timeouts{}), &tape{log: log}, bank}
	p.Recover(log, p.tape)
	return p
}

func (p participant) prepare(count uint64, work ledger.Work) {
	p.Receive("tc", message{Kind: twopc.Prepare, ID: id(count), Work: work, Participants: []spec.Node{"K", "S"}}, p.tape)
}

func (p participant) hear(from spec.Node, kind twopc.MessageKind, count uint64) {
	p.Receive(from, message{Kind: kind, ID: id(count)}, p.tape)
}

func (p participant) expectBalance(t *testing.T, want int64) {
	t.Helper()
	if got := p.bank.Balance("alice"); got != want {
		t.Fatalf("alice has %d, want %d", got, want)
	}
}

func prepared() participant {
	p := startParticipant(10000)
	p.prepare(1, change("alice", -1000))
	p.lines = nil
	return p
}

func TestPromisesFollowTheirRecords(t *testing.T) {
	p := startParticipant(10000)
	p.prepare(1, change("alice", -1000))
	p.hear("tc", twopc.Commit, 1)
	p.prepare(2, change("alice", -9001))
	p.prepare(3, ledger.Work{Peek: true})
	p.expect(t, "force prepared t1", "VOTE t1 yes to tc", "force committed t1", "ACK t1 to tc",
		"force refused t2", "VOTE t2 no to tc", "force left t3", "VOTE t3 read-only to tc")
}

func TestRepeatsAreAppliedOnceEvenAfterForgetting(t *testing.T) {
	p := prepared()
	p.hear("tc", twopc.Commit, 1)
	p.hear("tc", twopc.Commit, 1)
	p.Timeout("t1", p.tape)
	p = startParticipant(10000, p.log...)
	p.prepare(1, change("alice", -1000))
	p.hear("tc", twopc.Commit, 1)
	p.hear("tc", twopc.Abort, 1)
	p.hear("S", twopc.Query, 1)
	p.expect(t, "ACK t1 to tc", "ANSWER t1 forgotten to S")
	p.expectBalance(t, 9000)
}

func TestRestartRetakesLocksAndVotesAgain(t *testing.T) {
	p := startParticipant(10000, prepared().log...)
	p.prepare(2, change("alice", -1))
	p.expect(t, "VOTE t1 yes to tc", "force refused t2", "VOTE t2 no to tc")
	p.expectBalance(t, 10000)
	p.hear("tc", twopc.Commit, 1)
	p.expectBalance(t, 9000)
}

func TestCheckpointStandsForTheLog(t *testing.T) {
	p := prepared()
	p.hear("tc", twopc.Commit, 1)
	p.Timeout("t1", p.tape)
	p.prepare(2, change("alice", -1000))
	p.hear("tc", twopc.Commit, 2)
	p.prepare(3, change("alice", -1000))

	p = startParticipant(p.bank.Balance("alice"), p.Checkpoint()...)
	p.expectBalance(t, 8000)
	for count, want := range []twopc.Phase{twopc.Forgotten, twopc.Committed, twopc.Prepared, twopc.NotVoted} {
		if got := p.Phase(id(uint64(count + 1))); got != want {
			t.Errorf("t%d is %v, want %v", count+1, got, want)
		}
	}
}

func TestAnUnvotedPeerAbortsDurablyBeforeItAnswers(t *testing.T) {
	p := startParticipant(10000)
	p.hear("S", twopc.Query, 1)
	p.expect(t, "force refused t1", "VOTE t1 no to tc", "ANSWER t1 not-voted to S")
	p = startParticipant(10000, p.log...)
	p.prepare(1, change("alice", -1000))
	p.expect(t)
}

func TestWhatTheAskerDoesWithEachAnswer(t *testing.T) {
	for answer, want := range map[twopc.Phase]twopc.Phase{
		twopc.Committed: twopc.Committed, twopc.Aborted: twopc.Aborted,
		twopc.Refused: twopc.Aborted, twopc.NotVoted: twopc.Aborted,
		twopc.Prepared: twopc.Prepared, twopc.Left: twopc.Prepared, twopc.Forgotten: twopc.Prepared,
	} {
		p := prepared()
		p.Timeout("t1", p.tape)
		p.expect(t, "VOTE t1 yes to tc", "QUERY t1 to S")
		p.Receive("S", message{Kind: twopc.Answer, ID: id(1), Phase: answer}, p.tape)
		if got := p.Phase(id(1)); got != want {
			t.Errorf("told %v, the asker is %v, want %v", answer, got, want)
		}
	}
}

func TestForgettingSparesOtherCoordinatorsAndOlderBranchesInDoubt(t *testing.T) {
	p := prepared()
	p.prepare(2, change("carol", -1))
	p.Timeout("t2", p.tape)
	elsewhere := twopc.ID{Txn: "u1", Coordinator: "other", Serial: id(1).Serial}
	if older, other := p.Phase(id(1)), p.Phase(elsewhere); older != twopc.Prepared || other != twopc.NotVoted {
		t.Errorf("the older branch is %v and the other coordinator's %v", older, other)
	}
}
