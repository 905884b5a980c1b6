package spec_test

import (
	"fmt"
	"log"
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
	var checker spec.Checker
	err := checker.ObserveAll(strings.NewReader(`
		{"node":"A","event":"grant","txn":"t1","lock":"x","mode":"S"}
		{"node":"B","event":"grant","txn":"t2","lock":"y","mode":"X"}
		{"node":"B","event":"wait","txn":"t1","lock":"y","mode":"X"}
		{"node":"A","event":"wait","txn":"t2","lock":"x","mode":"X"}
		{"node":"A","event":"wait","txn":"t3","lock":"x","mode":"S"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(checker.Graph().Lines(), "\n"))
	// Output:
	// t1 ==> t2  wants X on y at B, held in X  (on a cycle)
	// t2 ==> t1  wants X on x at A, held in S  (on a cycle)
	// t3 --> t2  wants S on x at A, queued behind X
}
