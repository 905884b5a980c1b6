package spec_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

// It counts the vertices visited, so that the machine's speed does not matter. A
// quadratic search would visit 100 times as many, and one of n log n about 15 times.
func TestCycleSearchIsNearLinear(t *testing.T) {
	for _, shape := range eventtest.Shapes() {
		small, large := spec.Check(shape.Events(300)), spec.Check(shape.Events(3000))
		if large.Verdict() != spec.Valid || large.Counts().Stale > 0 {
			t.Errorf("%s: %v, %+v", shape.Name, large.Verdict(), large.Counts())
		}
		if large.Work() > 25*small.Work() {
			t.Errorf("%s: %d visits for 300, but %d for 3,000", shape.Name, small.Work(), large.Work())
		}
	}
}
