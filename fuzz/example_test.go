package fuzz_test

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

type (
	node    = ref.Node[string, string, string]
	effects = ref.Effects[string, string, string]
	cluster = fuzz.Cluster[string, string, string]
	system  = fuzz.System[string, string, string]
	stage   = fuzz.Stage[string, string, string]
)

// leader commits once its one participant has said yes.
type leader struct{}

func (leader) Recover(_ []string, out effects) {
	out.Emit(spec.Event{Kind: spec.EventBegin, Txn: "t", Participants: []spec.Node{"P"}})
	out.Send("P", "PREPARE")
}

func (leader) Receive(_ spec.Node, _ string, out effects) {
	out.Emit(spec.Event{Kind: spec.EventDecide, Txn: "t", Outcome: spec.Commit})
	out.Send("P", "COMMIT")
}

func (leader) Timeout(string, effects) {}

// hasty has a bug: after its yes, it aborts if the decision is late.
type hasty struct{}

func (hasty) Recover([]string, effects) {}

func (hasty) Receive(_ spec.Node, message string, out effects) {
	if message == "PREPARE" {
		out.Force("prepared")
		out.Emit(spec.Event{Kind: spec.EventVote, Txn: "t", Vote: spec.Yes})
		out.Send("C", "YES")
		out.SetTimer("decision", time.Second)
		return
	}
	out.CancelTimer("decision")
	out.Emit(spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Commit})
}

func (hasty) Timeout(_ string, out effects) {
	out.Emit(spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Abort})
}

func addHastyNodes(c *cluster) {
	c.Add("C", func() node { return leader{} })
	c.Add("P", func() node { return hasty{} })
}

var hastyCommit = system{Name: "hasty", Tolerates: fuzz.NoFaults, Setup: addHastyNodes}

// The same system is a target for `go test -fuzz` in one line:
//
//	func FuzzHasty(f *testing.F) { fuzz.Native(f, hastyCommit) }
func ExampleCampaign() {
	result, err := fuzz.Campaign{Seed: 1, Runs: 1000}.Run(context.Background(), hastyCommit)
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Verdict, result.Failure.Schedule.Rule)
	for _, step := range result.Failure.Schedule.Steps {
		fmt.Println(step.Do, step.Node, step.Text)
	}
	// Output:
	// invalid agreement
	// deliver P PREPARE
	// timeout P decision
}

func ExampleScenario() {
	report, err := fuzz.Scenario[string, string, string]{
		Name:   "lost-commit",
		Breaks: []spec.Rule{spec.Agreement},
		Script: func(s *stage) {
			addHastyNodes(s.Cluster)
			s.Drop("C", "P", "COMMIT")
			s.Flush()
		},
	}.Play()
	if err != nil {
		panic(err)
	}
	for _, line := range report.Story[len(report.Story)-3:] {
		fmt.Println(line)
	}
	// Output:
	// C -> P, lost: COMMIT
	// P times out: decision
	// P [finish t abort]
}
