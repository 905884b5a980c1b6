package cmh

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/cmh/static"
	"github.com/lockstep/lockstep/spec"
)

func TestProbesAreExactAndTheSearchIsNotVacuous(t *testing.T) {
	for _, system := range []probeSystem{Static, Or} {
		t.Run(system.Name, func(t *testing.T) {
			result, err := fuzz.Campaign{Seed: 1, Runs: 500, Workers: 1}.Run(t.Context(), system)
			if err != nil || result.Verdict != spec.Valid {
				t.Fatalf("got %v, %v\n%v", result.Verdict, err, result.Failure)
			}
			for _, counter := range system.Counters {
				if result.Counters[counter] == 0 {
					t.Errorf("no run reached %q", counter)
				}
			}
		})
	}
}

func TestProbeOraclesCatchAChannelThatIsWorseThanAssumed(t *testing.T) {
	for _, test := range []struct {
		system probeSystem
		faults fuzz.Faults
		breaks spec.Rule
	}{
		{Static, fuzz.Loss, spec.MissedDeadlock},
		{Or, fuzz.Reordering, spec.FalseDeadlock},
	} {
		t.Run(test.system.Name, func(t *testing.T) {
			test.system.Tolerates = test.faults
			result, err := fuzz.Campaign{Seed: 1, Runs: 20_000, Workers: 1}.Run(t.Context(), test.system)
			if err != nil || result.Failure == nil || !result.Failure.Broke(test.breaks) {
				t.Fatalf("got %v, %v; want %s broken\n%v", result.Verdict, err, test.breaks, result.Failure)
			}
		})
	}
}

func TestMessageBoundIsBrokenByASecondProbeAndByAStray(t *testing.T) {
	for name, onAnEdge := range map[string][]bool{"second": {true, true}, "stray": {false}} {
		report, err := fuzz.Saved{Brief: true}.Replay(probeSystem{Setup: func(c *probeCluster) {
			oracle := newProbeOracle(c, nil)
			for _, onAnEdge := range onAnEdge {
				oracle.sends(static.Probe{}, onAnEdge)
			}
		}})
		if err != nil || len(report.Violations) != 1 || report.Violations[0].Rule != MessageBound {
			t.Errorf("%s: %v, %v", name, report.Violations, err)
		}
	}
}
