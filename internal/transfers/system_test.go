package transfers

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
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
