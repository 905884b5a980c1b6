package twopc_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

type (
	message = twopc.Message[ledger.Work]
	record  = twopc.Record[ledger.Work]
	branch  = twopc.Branch[ledger.Work]
)

// tape notes a node's writes and sends, in order.
type tape struct {
	lines []string
	log   []record
	sent  []message
}

func (t *tape) Force(r record) {
	t.log, t.lines = append(t.log, r), append(t.lines, fmt.Sprint("force ", r))
}

func (t *tape) Append(r record) {
	t.log, t.lines = append(t.log, r), append(t.lines, fmt.Sprint("append ", r))
}

func (t *tape) Send(to spec.Node, m message) {
	t.sent, t.lines = append(t.sent, m), append(t.lines, fmt.Sprint(m, " to ", to))
}

func (*tape) SetTimer(twopc.Timer, time.Duration) {}
func (*tape) CancelTimer(twopc.Timer)             {}
func (*tape) Emit(spec.Event)                     {}

// expect compares the lines since the last call.
func (t *tape) expect(test *testing.T, want ...string) {
	test.Helper()
	if diff := cmp.Diff(want, t.lines, cmpopts.EquateEmpty()); diff != "" {
		test.Fatalf("effects differ (-want +got):\n%s", diff)
	}
	t.lines = nil
}

func change(account ledger.Account, amount int64) ledger.Work {
	return ledger.Work{Entries: []ledger.Entry{{Account: account, Change: amount}}}
}

var transfer = []branch{{Node: "K", Work: change("alice", -1000)}, {Node: "S", Work: change("bob", 1000)}}

func id(count uint64) twopc.ID {
	return twopc.ID{Txn: spec.Txn(fmt.Sprint("t", count)), Coordinator: "tc", Serial: twopc.Serial{Epoch: 1, Count: count}}
}
