package fuzz_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

func TestAViolationThatDoesNotAlwaysReplayIsStillReported(t *testing.T) {
	for want, fails := range map[string]func(run int) bool{
		"not deterministic: 0 of 100 replays":  func(run int) bool { return run == 1 },
		"not deterministic: 25 of 100 replays": func(run int) bool { return run%4 == 1 },
	} {
		runs := 0
		result, err := fuzz.Campaign{Runs: 10, Workers: 1}.Run(t.Context(), system{Setup: func(c *cluster) {
			if runs++; fails(runs) {
				c.Violate("luck", "only now and then")
			}
		}})
		if err != nil || result.Verdict != spec.Invalid {
			t.Fatalf("verdict %v, error %v", result.Verdict, err)
		}
		for _, part := range []string{want, "luck: only now and then", "the run breaks luck"} {
			if !strings.Contains(result.Failure.String(), part) {
				t.Errorf("want %q in\n%v", part, result.Failure)
			}
		}
	}
}
