package twopc

import (
	"testing"

	"github.com/lockstep/lockstep/internal/tla/mirror/mirrortest"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// slowToCommit sends a COMMIT to the last participant only when asked, or when it sends
// them all again. That breaks no rule, and no model that can be explored has a p8.
type slowToCommit struct{ modelNode }

func (n slowToCommit) unwrap() modelNode { return n.modelNode }

func (n slowToCommit) Receive(from spec.Node, m modelMessage, out modelEffects) {
	if coordinator, ok := n.modelNode.(*twopc.Coordinator[plannedVote]); ok && coordinator.Status(onlyTransaction.Txn).Phase == twopc.Collecting {
		out = withoutLastCommit{out}
	}
	n.modelNode.Receive(from, m, out)
}

type withoutLastCommit struct{ modelEffects }

func (e withoutLastCommit) Send(to spec.Node, m modelMessage) {
	if m.Kind != twopc.Commit || to != "p8" {
		e.modelEffects.Send(to, m)
	}
}

func TestLongRunsCatchCodeThatLeavesTheSpecOnlyWhenLarge(t *testing.T) {
	mutant := func(name spec.Node) modelNode { return slowToCommit{newNode(name, false)} }
	m, err := buildModel(ModelOptions{Participants: 2, Crashes: 1, Liveness: true}, mutant)
	if err != nil {
		t.Fatal(err)
	}
	if result, err := m.Explore(t.Context(), model.Options{}); err != nil || result.Verdict != spec.Valid {
		t.Fatalf("the explorer finds the mutant %v: %v", result.Verdict, err)
	}
	mirrortest.WantRunsRejected(t, "2pc-long-runs", longRuns(mutant))
}
