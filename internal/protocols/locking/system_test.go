package locking_test

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/central"
	"github.com/lockstep/lockstep/internal/protocols/cmh"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/spec"
)

func TestSoundDetectorsBreakNoRuleUnderAllFaults(t *testing.T) {
	for _, system := range []locking.System{cmh.Validated, central.Confirming} {
		t.Run(system.Name, func(t *testing.T) {
			result, err := fuzz.Campaign{Seed: 1, Runs: 1000, Workers: 1}.Run(t.Context(), system)
			if err != nil || result.Verdict != spec.Valid {
				t.Fatalf("verdict %v, error %v\n%v", result.Verdict, err, result.Failure)
			}
			reached := append([]string{"history: deadlock", "history: victim", "history: stale victim", "history: abort"}, system.Counters...)
			for _, counter := range reached {
				if result.Counters[counter] == 0 {
					t.Errorf("no run had a %s:\n%v", counter, result.Counters)
				}
			}
		})
	}
}

func TestFuzzingFindsThePhantomOfEachTextbookDetector(t *testing.T) {
	for _, system := range []locking.System{cmh.Plain, central.Plain} {
		for seed := range uint64(3) {
			result, err := fuzz.Campaign{Seed: seed, Runs: 20_000, Workers: 1}.Run(t.Context(), system)
			if err != nil || result.Failure == nil || !result.Failure.Broke(spec.FalseDeadlock) {
				t.Errorf("%s, seed %d: no phantom; error %v\n%v", system.Name, seed, err, result.Failure)
			}
		}
	}
}
