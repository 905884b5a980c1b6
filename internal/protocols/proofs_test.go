package protocols

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlaps"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

func proofs(t *testing.T) []string {
	t.Helper()
	names, err := tlaps.Names(specs.Embedded())
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestEveryProofHasAFreshRecordOfSuccess(t *testing.T) {
	for _, name := range proofs(t) {
		report, err := tlaps.Judge(specs.Embedded(), name, tlaps.Proof.Recorded)
		if err != nil || report.Verdict != spec.Valid {
			t.Errorf("%s: %s %v\n%s", name, report.Problem, err, report.Detail)
		}
	}
}

// From assumptions that contradict each other, or that are about variables, anything can be
// proved. TLC refuses both, so one configuration has to have all the assumptions of a proof.
func TestTLCHasMetTheAssumptionsOfEveryProof(t *testing.T) {
	for _, name := range proofs(t) {
		p, err := tlaps.ReadProof(specs.Embedded(), name)
		if err != nil {
			t.Fatal(err)
		}
		meetsAll := func(name string) bool {
			config, err := tlc.ReadConfig(specs.Embedded(), name)
			if err != nil {
				t.Fatal(err)
			}
			_, err = config.Record()
			return err == nil && p.AssumesOnly(config.Sources)
		}
		if !slices.ContainsFunc(configurations(t), meetsAll) {
			t.Errorf("TLC has run no configuration with the assumptions of %s: %q", name, p.Assumes)
		}
	}
}
