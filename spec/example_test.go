package spec_test

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

func ExampleCheck() {
	checker := spec.Check([]spec.Event{
		{Kind: spec.EventBegin, Node: "tc", Txn: "t1", Participants: []spec.Node{"K", "S"}},
		{Kind: spec.EventVote, Node: "K", Txn: "t1", Vote: spec.Yes},
		{Kind: spec.EventDecide, Node: "tc", Txn: "t1", Outcome: spec.Commit},
	})
	for _, v := range checker.Violations() {
		fmt.Println(v.Rule, v.Lines, v.Message)
	}
	// Output: validity [1 3] t1 commits before its participant S has voted
}

func ExampleChecker_Graph() {
	checker := spec.Check([]spec.Event{
		{Kind: spec.EventGrant, Node: "A", Txn: "t1", Lock: "x", Mode: spec.S},
		{Kind: spec.EventGrant, Node: "B", Txn: "t2", Lock: "y", Mode: spec.X},
		{Kind: spec.EventWait, Node: "B", Txn: "t1", Lock: "y", Mode: spec.X},
		{Kind: spec.EventWait, Node: "A", Txn: "t2", Lock: "x", Mode: spec.X},
		{Kind: spec.EventWait, Node: "A", Txn: "t3", Lock: "x", Mode: spec.S},
	})
	fmt.Println(strings.Join(checker.Graph().Lines(), "\n"))
	// Output:
	// t1 ==> t2  wants X on y at B, held in X  (on a cycle)
	// t2 ==> t1  wants X on x at A, held in S  (on a cycle)
	// t3 --> t2  wants S on x at A, queued behind X
}
