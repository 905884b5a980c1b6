package twopc

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

func TestTheIsolationOfListAppendDependsOnTheReadersLocks(t *testing.T) {
	for _, test := range []struct {
		readsLock bool
		level     isolation.Level
		want      spec.Verdict
	}{
		{true, isolation.StrictSerializable, spec.Valid},
		{false, isolation.ReadCommitted, spec.Valid},
		{false, isolation.ReadAtomic, spec.Invalid},
		{false, isolation.SnapshotIsolation, spec.Invalid},
	} {
		result, err := fuzz.Campaign{Seed: 1, Runs: 500}.Run(t.Context(), listSystem("lists", "", test.readsLock, test.level))
		if err != nil || result.Verdict != test.want {
			t.Errorf("%+v: verdict %v, error %v\n%v", test, result.Verdict, err, result.Failure)
		}
	}
}
