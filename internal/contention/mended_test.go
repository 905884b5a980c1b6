package contention

import (
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

func play(t *testing.T, script func(*stage), breaks ...spec.Rule) {
	t.Helper()
	if report, err := (scenario{Name: t.Name(), Script: script, Breaks: breaks}).Play(); err != nil {
		t.Errorf("%v\n%v", err, report)
	}
}

// amnesiac is a site that can't tell that it has crashed.
type amnesiac struct{ *locking.Site }

func (a amnesiac) Recover(_ []locking.Started, out locking.Effects) { a.Site.Recover(nil, out) }

// Without epochs, a resent request waits anew under its old id, and a lap from
// before the crash kills it in a wait that is on no cycle.
func TestUniqueRequestIdsAreNotEnoughWhenASiteCrashes(t *testing.T) {
	config := locking.Config{Sites: siteNames[:2], Detector: cmh.Validated{Period: 20 * ms}, Resend: 100 * ms}
	crashDuringSecondLap := func(newSite func() locking.Node) func(*stage) {
		return func(s *stage) {
			t1, t2 := opposed()
			t3 := locking.Program{Name: "t3", Age: 3, Delay: 50 * ms, Retries: 1, Steps: []locking.Step{exclusive("A", "x")}}
			t3.Steps[0].Pause = time.Second
			s.Add("A", newSite)
			s.AddSteady("B", locking.NewSite("B", config))
			s.AddSteady("h", locking.NewClient("h", config, t1, t2, t3))
			s.Hold("B", "h", "VALIDATE 4/4")
			s.RunTo(fuzz.Sends("B", "h", "VALIDATE 4/4"))
			s.Crash("A")
			s.Restart("A")
			s.RunFor(200 * ms)
		}
	}
	play(t, crashDuringSecondLap(func() locking.Node { return amnesiac{locking.NewSite("A", config)} }), spec.FalseDeadlock)
	play(t, crashDuringSecondLap(func() locking.Node { return locking.NewSite("A", config) }))
}

// t2's upgrade is queued behind t1, which waits for t2's shared lock. A holder
// conflicts with the upgrade too, but it is no part of the cycle and never leaves:
// a site that names the waiters ahead only if no holder conflicts misses this.
func TestAnUpgradeBehindAWriterIsFoundBesideAnOpenReader(t *testing.T) {
	write := exclusive("A", "x")
	read := locking.Step{Want: locking.Want{Site: "A", Lock: "x", Mode: spec.S}, Pause: 10 * ms}
	for _, m := range []method{validatedProbes, confirmedReports} {
		play(t, func(s *stage) {
			m.cast(s,
				locking.Program{Name: "t1", Age: 1, Delay: 5 * ms, Steps: []locking.Step{write}},
				locking.Program{Name: "t2", Age: 2, Steps: []locking.Step{read, write}},
				locking.Program{Name: "open", Age: 3, Steps: []locking.Step{read}, StaysOpen: true})
			s.Quiet = quiet
			s.RunTo(fuzz.Emits("h2", "victim t2"))
		})
	}
}
