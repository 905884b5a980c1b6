package protocols

import (
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlaps"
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
