package twopc_test

import (
	"testing"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

func submitted(retries int, log ...record) (*twopc.Client[ledger.Work], *tape) {
	client, out := twopc.NewClient[ledger.Work]("alice", "tc", twopc.Timeouts{}), &tape{}
	client.Recover(log, out)
	client.Submit(transfer, retries, out)
	return client, out
}

func reply(txn spec.Txn, outcome spec.Outcome) message {
	return message{Kind: twopc.Reply, Txn: txn, Outcome: outcome, Epoch: 2}
}

func TestAnAbortIsRetriedUnderANewName(t *testing.T) {
	client, out := submitted(1)
	client.Receive("tc", reply("alice-1.1", spec.Abort), out)
	client.Receive("tc", reply("alice-1.1", spec.Abort), out)
	out.expect(t, "force epoch 1", "REQUEST alice-1.1 to tc", "REQUEST alice-1.2 to tc")
	if outcome, epoch := client.Result().Outcome, out.sent[1].Epoch; outcome != 0 || epoch != 2 {
		t.Fatalf("the retry has outcome %q and names epoch %d", outcome, epoch)
	}
	client.Receive("tc", reply("alice-1.2", spec.Abort), out)
	out.expect(t)
}

func TestATimeoutIsUnknownAndNotRetried(t *testing.T) {
	client, out := submitted(5)
	client.Timeout("alice-1.1", out)
	if got := client.Result().Outcome; got != spec.Unknown || len(out.sent) != 1 {
		t.Errorf("outcome %v after %d requests", got, len(out.sent))
	}
}

func TestARestartedClientUsesNoNameAgain(t *testing.T) {
	_, before := submitted(0)
	_, after := submitted(0, before.log...)
	after.expect(t, "force epoch 2", "REQUEST alice-2.1 to tc")
}
