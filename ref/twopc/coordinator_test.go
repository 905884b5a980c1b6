package twopc_test

import (
	"testing"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

type coordinator struct {
	*twopc.Coordinator[ledger.Work]
	*tape
}

func startCoordinator(log ...record) coordinator {
	c := coordinator{twopc.NewCoordinator[ledger.Work]("tc", twopc.Timeouts{}), &tape{log: log}}
	c.Recover(log, c.tape)
	return c
}

func collecting(txns ...spec.Txn) coordinator {
	c := startCoordinator()
	for _, txn := range txns {
		c.Begin(txn, "alice", transfer, c.tape)
	}
	c.lines = nil
	return c
}

func (c coordinator) vote(count uint64, vote spec.Vote, voters ...spec.Node) {
	for _, voter := range voters {
		c.Receive(voter, message{Kind: twopc.Vote, ID: id(count), Vote: vote}, c.tape)
	}
}

func TestCommitIsForcedBeforeAnyoneHearsOfIt(t *testing.T) {
	c := collecting("t1")
	c.vote(1, spec.Yes, "S", "K")
	c.expect(t, "force committed t1", "REPLY t1 commit to alice", "COMMIT t1 to K", "COMMIT t1 to S")
}

func TestOnlyTheFirstVoteOfEachParticipantCounts(t *testing.T) {
	c := collecting("t1")
	c.vote(1, spec.Yes, "K", "K", "stranger")
	c.expect(t)
}

func TestAVoteThatIsNoConsentAborts(t *testing.T) {
	for _, vote := range []spec.Vote{spec.No, 0} {
		c := collecting("t1")
		c.vote(1, vote, "K")
		c.expect(t, "REPLY t1 abort to alice", "ABORT t1 to S")
	}
}

func TestReadOnlyVotersHearNoMore(t *testing.T) {
	c := collecting("t1", "t2")
	c.vote(1, spec.ReadOnly, "K")
	c.vote(2, spec.ReadOnly, "K", "S")
	c.expect(t, "REPLY t2 commit to alice")
	c.vote(1, spec.Yes, "S")
	c.expect(t, "force committed t1", "REPLY t1 commit to alice", "COMMIT t1 to S")
}

func TestCommitIsForgottenOnlyAfterEveryAcknowledgement(t *testing.T) {
	c := collecting("t1")
	c.vote(1, spec.Yes, "K", "S")
	c.lines = nil
	for range 2 {
		c.Receive("K", message{Kind: twopc.Ack, ID: id(1)}, c.tape)
	}
	c.Timeout("t1", c.tape)
	c.expect(t, "COMMIT t1 to S")
	c.Receive("S", message{Kind: twopc.Ack, ID: id(1)}, c.tape)
	c.expect(t, "append forgotten t1")
	if c.Pending() != 0 {
		t.Errorf("%d transactions are still held", c.Pending())
	}
}

func TestRestartResumesCommitsAndPresumesTheRestAborted(t *testing.T) {
	before := collecting("t1", "t2")
	before.vote(1, spec.Yes, "K")
	before.vote(2, spec.Yes, "K", "S")
	for name, log := range map[string][]record{"log": before.log, "checkpoint": before.Checkpoint()} {
		t.Run(name, func(t *testing.T) {
			c := startCoordinator(log...)
			c.expect(t, "force epoch 2", "REPLY t2 commit to alice", "COMMIT t2 to K", "COMMIT t2 to S")
			c.vote(1, spec.Yes, "K")
			c.expect(t, "ABORT t1 to K")
		})
	}
}

func TestARepeatedRequestNeverBeginsAgain(t *testing.T) {
	request := message{Kind: twopc.Request, ID: id(1), Epoch: 1, Branches: transfer}
	c := collecting()
	c.Receive("alice", request, c.tape)
	c.Timeout("t1", c.tape)
	c.Receive("alice", request, c.tape)
	c.expect(t, "PREPARE t1 (alice -1000) to K", "PREPARE t1 (bob +1000) to S",
		"REPLY t1 abort to alice", "ABORT t1 to K", "ABORT t1 to S")

	c = startCoordinator(c.log...)
	c.Receive("alice", request, c.tape)
	c.expect(t, "force epoch 2", "REPLY t1 unknown to alice")
}

func TestOddListsOfBranches(t *testing.T) {
	c := collecting()
	c.Begin("empty", "alice", nil, c.tape)
	c.Begin("twice", "alice", []branch{transfer[0], transfer[0]}, c.tape)
	c.expect(t, "REPLY empty commit to alice", "REPLY twice abort to alice")
}
