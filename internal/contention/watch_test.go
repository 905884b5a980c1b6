package contention

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The calm run is t1 at h1 and t2 at h2, in one deadlock. Each test forges messages in it.
func TestEachClaimOfTheDetectorsCanFail(t *testing.T) {
	stranger := locking.Request{Txn: locking.Txn{Name: "t9", Age: 9, Home: "h1"}, Number: 1, Site: "A"}
	probe := cmh.Probe{Round: 1, Path: cmh.Path{stranger, stranger, stranger}}
	for _, test := range []struct {
		rule   spec.Rule
		system System
		forge  func(c *cluster)
	}{
		{LeakedLock, CMH, func(c *cluster) { c.Send("h1", "A", locking.Acquire{Request: stranger, Lock: "z", Mode: spec.X}) }},
		{ProbeOnce, CMH, func(c *cluster) { c.Send("h1", "A", probe); c.Send("h1", "A", probe) }},
		{LatestReport, Central, func(c *cluster) {
			c.Send(detectorName, "A", central.ConfirmEdge{Edge: locking.Edge{Waiter: stranger, Blocker: stranger}})
		}},
		{OldestSpared, Central, func(c *cluster) {
			c.OnEvent(func(e spec.Event) {
				if e.Kind == spec.EventWait {
					c.Send(detectorName, "h1", central.Abort{Txn: locking.Txn{Name: "t1", Age: 1, Home: "h1"}})
				}
			})
		}},
	} {
		violations, err := fuzz.Calm(System{Setup: func(c *cluster) {
			test.system.Setup(c)
			test.forge(c)
		}})
		if err != nil || !slices.ContainsFunc(violations, func(v spec.Violation) bool { return v.Rule == test.rule }) {
			t.Errorf("%s holds: %v, %v", test.rule, violations, err)
		}
	}
}
