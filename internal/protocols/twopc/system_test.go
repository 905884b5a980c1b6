package twopc

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

func TestTwoPhaseCommitHoldsAndReachesEveryPath(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: 1500}.Run(t.Context(), TwoPhaseCommit)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("verdict %v, error %v\n%v", result.Verdict, err, result.Failure)
	}
	for _, name := range append([]string{"history: commit", "history: abort"}, counterNames...) {
		if result.Counters[name] == 0 {
			t.Errorf("no run reached %q", name)
		}
	}
}

func TestStrawmanBreaksValidityWithNoFaultAtAll(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: 100}.Run(t.Context(), Strawman)
	if err != nil || result.Failure == nil {
		t.Fatalf("verdict %v, error %v", result.Verdict, err)
	}
	if failure := result.Failure; !failure.Broke(spec.Validity) || len(failure.Schedule.Steps) != 0 {
		t.Errorf("want validity broken in 0 steps:\n%s", failure)
	}
}

func BenchmarkTwoPhaseCommit(b *testing.B) {
	b.ReportAllocs()
	result, err := fuzz.Campaign{Seed: 1, Runs: int64(b.N), Workers: 1}.Run(b.Context(), TwoPhaseCommit)
	if err != nil || result.Failure != nil {
		b.Fatal(err, result.Failure)
	}
	b.ReportMetric(float64(result.Steps)/b.Elapsed().Seconds(), "steps/s")
}

// forgetsLocks is a ledger whose recovery drops the locks of prepared branches.
type forgetsLocks struct{ resource }

func (forgetsLocks) Restore(spec.Txn, ledger.Work) {}

// redoesTwice is a ledger whose recovery applies each commit twice.
type redoesTwice struct{ resource }

func (l redoesTwice) Redo(work ledger.Work) { l.resource.Redo(work); l.resource.Redo(work) }

func TestFaultyResourceIsCaught(t *testing.T) {
	for rule, wrap := range map[spec.Rule]func(resource) resource{
		spec.MutualExclusion: func(l resource) resource { return forgetsLocks{l} },
		spec.Linearizability: func(l resource) resource { return redoesTwice{l} },
	} {
		faulty := twoPhase
		faulty.participant = func(name spec.Node, l resource, t twopc.Timeouts) node {
			return twopc.NewParticipant(name, wrap(l), t)
		}
		system := TwoPhaseCommit
		system.Setup = func(c *simulatedCluster) { c.OnSend = drawWorld(c, faulty).checkLocks }
		result, err := fuzz.Campaign{Seed: 1, Runs: 1500}.Run(t.Context(), system)
		if err != nil || result.Failure == nil || !result.Failure.Broke(rule) {
			t.Errorf("want %s broken; error %v\n%v", rule, err, result.Failure)
		}
	}
}
