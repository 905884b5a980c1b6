package strawman_test

import (
	"fmt"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/ref/twopc/strawman"
	"github.com/lockstep/lockstep/spec"
)

// wire delivers each message at once, and prints the history.
type wire struct {
	// The strawman sets no timer and appends nothing, so the rest is left nil.
	twopc.Effects[ledger.Work]
	banks map[spec.Node]twopc.Node[ledger.Work]
}

func (wire) Force(twopc.Record[ledger.Work]) {}
func (wire) Emit(event spec.Event)           { fmt.Println(event) }

func (w wire) Send(to spec.Node, m twopc.Message[ledger.Work]) {
	if bank := w.banks[to]; bank != nil {
		bank.Receive("tc", m, w)
	}
}

// Alice can't pay, but Bob is paid.
func Example() {
	k := ledger.New(map[ledger.Account]int64{"alice": 0})
	s := ledger.New(map[ledger.Account]int64{"bob": 0})
	out := wire{banks: map[spec.Node]twopc.Node[ledger.Work]{
		"K": strawman.NewParticipant("K", k),
		"S": strawman.NewParticipant("S", s),
	}}
	for _, name := range []spec.Node{"K", "S"} {
		out.banks[name].Recover(nil, out)
	}
	strawman.NewCoordinator[ledger.Work]("tc").Begin("t1", "alice", []twopc.Branch[ledger.Work]{
		{Node: "K", Work: ledger.Work{Entries: []ledger.Entry{{Account: "alice", Change: -1000}}}},
		{Node: "S", Work: ledger.Work{Entries: []ledger.Entry{{Account: "bob", Change: 1000}}}},
	}, out)
	fmt.Println(k.Balance("alice"), s.Balance("bob"))
	// Output:
	// K: recover
	// S: recover
	// tc: begin t1 [K S]
	// K: finish t1 abort
	// S: finish t1 commit
	// tc: reply t1 commit
	// 0 1000
}
