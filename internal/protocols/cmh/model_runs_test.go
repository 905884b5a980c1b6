package cmh

import (
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/internal/tla/mirror/mirrortest"
	"github.com/lockstep/lockstep/ref/cmh"
	reflocking "github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// eagerProbes has sites pass on a long probe a second time, as the next round. That only
// wastes messages, and no model that can be explored has so long a path.
type eagerProbes struct{ reflocking.Detector }

func (d eagerProbes) AtSite() reflocking.Agent[reflocking.Site] {
	return eagerAgent{d.Detector.AtSite()}
}

type eagerAgent struct {
	reflocking.Agent[reflocking.Site]
}

func (a eagerAgent) Receive(site *reflocking.Site, from spec.Node, message reflocking.Message, out reflocking.Effects) {
	a.Agent.Receive(site, from, message, out)
	if probe, ok := message.(cmh.Probe); ok && len(probe.Path) > 2*locking.MaxTransactions {
		probe.Round++
		a.Agent.Receive(site, from, probe, out)
	}
}

func TestLongRunsCatchCodeThatLeavesTheSpecOnlyWhenLarge(t *testing.T) {
	mutant := ValidatedProbes
	mutant.New = func(period time.Duration) reflocking.Detector { return eagerProbes{ValidatedProbes.New(period)} }
	if result, err := (fuzz.Campaign{Seed: 1, Runs: 20, Workers: 1}).Run(t.Context(), mutant.System()); err != nil || result.Verdict != spec.Valid {
		t.Fatalf("the fuzzer finds the mutant %v: %v", result.Verdict, err)
	}
	mirrortest.WantRunsRejected(t, "cmh-long-runs", mutant.LongRuns(longRunOptions(locking.Ring)))
}
