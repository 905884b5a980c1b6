package locking_test

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/ref/internal/transcript"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// homeAsking returns a home at which each transaction has asked A for a lock.
func homeAsking(txns ...locking.Txn) (*locking.Home, *transcript.Transcript) {
	home, out := locking.NewHome("h", config), &transcript.Transcript{}
	for _, txn := range txns {
		home.Acquire(home.Begin(txn.Name, txn.Age), locking.Want{Site: "A", Lock: "x", Mode: spec.S}, out)
	}
	out.Lines = nil
	return home, out
}

func expectAnswers(t *testing.T, home *locking.Home, want ...locking.Answer) {
	t.Helper()
	var got []locking.Answer
	for answer, ok := home.Next(); ok; answer, ok = home.Next() {
		got = append(got, answer)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("answers %v, want %v", got, want)
	}
}

func TestASealedTransactionIsNeverAbortedByItsHome(t *testing.T) {
	home, out := homeAsking(t1, t2)
	home.Receive("A", locking.Granted{Request: request(t1, 1)}, out)
	home.Seal(t1)
	home.Kill(t1, out)
	home.Receive("A", locking.Restarted{Epoch: 1}, out)
	out.Expect(t, "decide t2 abort", "to A: RELEASE t2")
	expectAnswers(t, home, locking.Answer{Txn: t1, Result: locking.Locked}, locking.Answer{Txn: t2, Result: locking.Lost})
}

func TestATimedOutWaitEndsOnlyWhenItsSiteHasAnswered(t *testing.T) {
	home, out := homeAsking(t1)
	home.Timeout(locking.Timer{Kind: locking.WaitTimeout, Request: request(t1, 1)}, out)
	out.Expect(t, "to A: CANCEL t1#1")
	expectAnswers(t, home)
	for range 2 {
		home.Receive("A", locking.Cancelled{Request: request(t1, 1)}, out)
	}
	expectAnswers(t, home, locking.Answer{Txn: t1, Result: locking.TimedOut})
}

func TestTimeoutsKillAWaiterOnNoEvidence(t *testing.T) {
	home, out := homeAsking(t1)
	suspicion := out.Timers[len(out.Timers)-1]
	home.Timeout(suspicion, out)
	out.Expect(t, "victim t1", "to A: RELEASE t1")
	expectAnswers(t, home, locking.Answer{Txn: t1, Result: locking.Victim})
	home.Receive("A", locking.Released{Txn: t1}, out)
	if len(out.Timers) > 0 {
		t.Errorf("timers outlive the transaction: %v", out.Timers)
	}
}

func TestARestartedHomePurgesUntilEachSiteHasAnsweredThisEpoch(t *testing.T) {
	home, out := homeAsking()
	home.Start(2, out)
	out.Expect(t, "to A: PURGE epoch 2", "to B: PURGE epoch 2")
	home.Receive("A", locking.Purged{Epoch: 2}, out)
	home.Receive("B", locking.Purged{Epoch: 1}, out)
	home.Timeout(out.Timers[0], out)
	out.Expect(t, "to B: PURGE epoch 2")
}
