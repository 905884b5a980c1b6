package locking_test

import (
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/central"
	"github.com/lockstep/lockstep/internal/protocols/cmh"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	refcmh "github.com/lockstep/lockstep/ref/cmh"
	reflocking "github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

func play(t *testing.T, script func(*locking.Stage), breaks ...spec.Rule) {
	t.Helper()
	if report, err := (locking.Scenario{Name: t.Name(), Script: script, Breaks: breaks}).Play(); err != nil {
		t.Errorf("%v\n%v", err, report)
	}
}

// amnesiac is a site that can't tell that it has crashed.
type amnesiac struct{ *reflocking.Site }

func (a amnesiac) Recover(_ []reflocking.Started, out reflocking.Effects) { a.Site.Recover(nil, out) }

// Without epochs, a resent request waits anew under its old id, and a lap from
// before the crash kills it in a wait that is on no cycle.
func TestUniqueRequestIdsAreNotEnoughWhenASiteCrashes(t *testing.T) {
	config := reflocking.Config{Sites: []spec.Node{"A", "B"}, Detector: refcmh.Validated{Period: 20 * time.Millisecond}, Resend: 100 * time.Millisecond}
	crashDuringSecondLap := func(newSite func() reflocking.Node) func(*locking.Stage) {
		return func(s *locking.Stage) {
			t1, t2 := locking.OpposedPrograms()
			t3 := reflocking.Program{Name: "t3", Age: 3, Delay: 50 * time.Millisecond, Retries: 1, Steps: []reflocking.Step{locking.Exclusive("A", "x")}}
			t3.Steps[0].Pause = time.Second
			s.Add("A", newSite)
			s.AddSteady("B", reflocking.NewSite("B", config))
			s.AddSteady("h", reflocking.NewClient("h", config, t1, t2, t3))
			s.Hold("B", "h", "VALIDATE 4/4")
			s.RunTo(fuzz.Sends("B", "h", "VALIDATE 4/4"))
			s.Crash("A")
			s.Restart("A")
			s.RunFor(200 * time.Millisecond)
		}
	}
	play(t, crashDuringSecondLap(func() reflocking.Node { return amnesiac{reflocking.NewSite("A", config)} }), spec.FalseDeadlock)
	play(t, crashDuringSecondLap(func() reflocking.Node { return reflocking.NewSite("A", config) }))
}

// t2's upgrade is queued behind t1, which waits for t2's shared lock. A holder
// conflicts with the upgrade too, but it is no part of the cycle and never leaves:
// a site that names the waiters ahead only if no holder conflicts misses this.
func TestAnUpgradeBehindAWriterIsFoundBesideAnOpenReader(t *testing.T) {
	write := locking.Exclusive("A", "x")
	read := reflocking.Step{Site: "A", Lock: "x", Mode: spec.S, Pause: 10 * time.Millisecond}
	for _, m := range []locking.Detector{cmh.ValidatedProbes, central.ConfirmedReports} {
		play(t, func(s *locking.Stage) {
			m.AddNodes(s,
				reflocking.Program{Name: "t1", Age: 1, Delay: 5 * time.Millisecond, Steps: []reflocking.Step{write}},
				reflocking.Program{Name: "t2", Age: 2, Steps: []reflocking.Step{read, write}},
				reflocking.Program{Name: "open", Age: 3, Steps: []reflocking.Step{read}, StaysOpen: true})
			s.Quiet = locking.Quiet
			s.RunTo(fuzz.Emits("h2", "victim t2"))
		})
	}
}
