package locking_test

import (
	"slices"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/central"
	"github.com/lockstep/lockstep/internal/protocols/cmh"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	refcentral "github.com/lockstep/lockstep/ref/central"
	refcmh "github.com/lockstep/lockstep/ref/cmh"
	reflocking "github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The calm run is t1 at h1 and t2 at h2, in one deadlock. Each test forges messages in it.
func TestEachClaimOfTheDetectorsCanFail(t *testing.T) {
	stranger := reflocking.Request{Txn: reflocking.Txn{Name: "t9", Age: 9, Home: "h1"}, Number: 1, Site: "A"}
	probe := refcmh.Probe{Round: 1, Path: refcmh.Path{stranger, stranger, stranger}}
	for _, test := range []struct {
		rule   spec.Rule
		system locking.System
		forge  func(c *locking.Cluster)
	}{
		{locking.LeakedLock, cmh.Validated, func(c *locking.Cluster) {
			c.Send("h1", "A", reflocking.Acquire{Request: stranger, Lock: "z", Mode: spec.X})
		}},
		{cmh.ProbeOnce, cmh.Validated, func(c *locking.Cluster) { c.Send("h1", "A", probe); c.Send("h1", "A", probe) }},
		{central.LatestReport, central.Confirming, func(c *locking.Cluster) {
			c.Send(locking.DetectorNode, "A", refcentral.ConfirmEdge{Edge: reflocking.Edge{Waiter: stranger, Blocker: stranger}})
		}},
		{locking.OldestSpared, central.Confirming, func(c *locking.Cluster) {
			c.OnEvent(func(e spec.Event) {
				if e.Kind == spec.EventWait {
					c.Send(locking.DetectorNode, "h1", refcentral.Abort{Txn: reflocking.Txn{Name: "t1", Age: 1, Home: "h1"}})
				}
			})
		}},
	} {
		report, err := fuzz.Saved{Brief: true}.Replay(locking.System{Setup: func(c *locking.Cluster) {
			test.system.Setup(c)
			test.forge(c)
		}})
		if err != nil || !slices.ContainsFunc(report.Violations, func(v spec.Violation) bool { return v.Rule == test.rule }) {
			t.Errorf("%s holds: %v, %v", test.rule, report.Violations, err)
		}
	}
}
