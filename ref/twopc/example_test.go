package twopc_test

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// process carries out one node's effects. A real one would write a file, use a
// socket and keep timers.
type process struct {
	name  spec.Node
	nodes map[spec.Node]twopc.Node[ledger.Work]
	queue *[]func()
}

func (p process) Force(r twopc.Record[ledger.Work]) { fmt.Println(p.name, "forces", r) }

func (p process) Send(to spec.Node, m twopc.Message[ledger.Work]) {
	*p.queue = append(*p.queue, func() { p.nodes[to].Receive(p.name, m, process{to, p.nodes, p.queue}) })
}

func (process) Append(twopc.Record[ledger.Work])    {}
func (process) SetTimer(twopc.Timer, time.Duration) {}
func (process) CancelTimer(twopc.Timer)             {}
func (process) Emit(spec.Event)                     {}

func Example() {
	k := ledger.New(map[ledger.Account]int64{"alice": 10000})
	s := ledger.New(map[ledger.Account]int64{"bob": 10000})
	alice := twopc.NewClient[ledger.Work]("alice", "tc", twopc.Timeouts{})
	nodes := map[spec.Node]twopc.Node[ledger.Work]{
		"alice": alice,
		"tc":    twopc.NewCoordinator[ledger.Work]("tc", twopc.Timeouts{}),
		"K":     twopc.NewParticipant("K", k, twopc.Timeouts{}),
		"S":     twopc.NewParticipant("S", s, twopc.Timeouts{}),
	}
	var queue []func()
	for _, name := range []spec.Node{"alice", "tc", "K", "S"} {
		nodes[name].Recover(nil, process{name, nodes, &queue})
	}

	alice.Submit([]twopc.Branch[ledger.Work]{
		{Node: "K", Work: ledger.Work{Entries: []ledger.Entry{{Account: "alice", Change: -1000}}}},
		{Node: "S", Work: ledger.Work{Entries: []ledger.Entry{{Account: "bob", Change: 1000}}}},
	}, 0, process{"alice", nodes, &queue})
	for ; len(queue) > 0; queue = queue[1:] {
		queue[0]()
	}
	fmt.Println(alice.Result().Outcome, k.Balance("alice"), s.Balance("bob"))
	// Output:
	// alice forces epoch 1
	// tc forces epoch 1
	// K forces prepared alice-1.1
	// S forces prepared alice-1.1
	// tc forces committed alice-1.1
	// K forces committed alice-1.1
	// S forces committed alice-1.1
	// commit 9000 11000
}
