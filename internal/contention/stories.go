package contention

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

type (
	stage    = fuzz.Stage[locking.Message, locking.Started, locking.Timer]
	scenario = fuzz.Scenario[locking.Message, locking.Started, locking.Timer]
)

// Stories are the tales of two transactions that take two locks in opposite order.
func Stories() []fuzz.Playable {
	phantom := []spec.Rule{spec.FalseDeadlock}
	return []fuzz.Playable{
		scenario{
			Name: "two-site-cycle", Summary: "each site sees one edge and no cycle; a probe goes round twice, and the younger dies",
			Script: twoSiteCycle(validatedProbes),
		},
		scenario{
			Name: "two-site-cycle-central", Summary: "a central detector joins the two edges, has them confirmed, and kills the younger",
			Script: twoSiteCycle(confirmedReports),
		},
		scenario{
			Name: "cmh-phantom", Summary: "a textbook probe comes home over edges that never existed together",
			Breaks: phantom, Script: probePhantom(plainProbes),
		},
		scenario{
			Name: "cmh-phantom-cured", Summary: "the same probe comes home, and its second lap finds that t1 has given up",
			Script: probePhantom(validatedProbes),
		},
		scenario{
			Name: "central-phantom", Summary: "an old report and a new one show a cycle that never existed",
			Breaks: phantom, Script: reportPhantom(plainReports),
		},
		scenario{
			Name: "central-phantom-cured", Summary: "the same two reports, but the old edge is not confirmed",
			Script: reportPhantom(confirmedReports),
		},
	}
}

func exclusive(site spec.Node, lock spec.Lock) locking.Step {
	return locking.Step{Want: locking.Want{Site: site, Lock: lock, Mode: spec.X}}
}

// opposed returns the two transactions. t1 is the older.
func opposed() (t1, t2 locking.Program) {
	x, y := exclusive("A", "x"), exclusive("B", "y")
	return locking.Program{Name: "t1", Age: 1, Steps: []locking.Step{x, y}},
		locking.Program{Name: "t2", Age: 2, Steps: []locking.Step{y, x}}
}

// cast gives each program a home of its own.
func (m method) cast(s *stage, programs ...locking.Program) {
	w := workload{sites: siteNames[:2], period: 20 * ms, resend: time.Second, crashing: everyNode}
	for i := range programs {
		w.homes = append(w.homes, home{homeNames[i], programs[i : i+1]})
	}
	m.open(s.Cluster, w)
	w.describe(s.Cluster)
}

func twoSiteCycle(m method) func(*stage) {
	return func(s *stage) {
		t1, t2 := opposed()
		m.cast(s, t1, t2)
		s.Flush()
		s.SayGraph()
		s.Say("A knows only of the wait for x, and B only of the wait for y")
		s.RunTo(fuzz.Emits("h2", "victim"))
		s.SayGraph()
	}
}

func probePhantom(m method) func(*stage) {
	return func(s *stage) {
		t1, t2 := opposed()
		t1.Patience, t1.Steps[0].Pause = 30*ms, 10*ms
		m.cast(s, t1, t2)
		slow := s.Hold("h1", "B", "")
		releases := s.Hold("h1", "", "RELEASE")
		s.RunTo(fuzz.Sends("h1", "B", "PROBE"))
		s.SayGraph()
		s.Say("t2's probe has crossed that edge; t1's request for y is still on its way to B")
		s.RunTo(fuzz.Emits("h1", "abort"))
		s.Say("t1 gives up, so the edge from t2 is dead; only now do the request and the probe arrive")
		slow.Lift()
		s.RunTo(fuzz.Emits("B", "wait"))
		s.SayGraph()
		s.Flush()
		releases.Lift()
	}
}

func reportPhantom(m method) func(*stage) {
	return func(s *stage) {
		t1, t2 := opposed()
		t1.Steps[1].Timeout, t1.Steps[1].Pause = 25*ms, 50*ms
		t2.Steps[0].Pause = 30 * ms
		m.cast(s, t1, t2)
		s.RunTo(fuzz.Receives(detectorName, "B", "REPORT"))
		s.SayGraph()
		s.Drop("B", detectorName, "REPORT").Once()
		s.RunTo(fuzz.Emits("A", "wait"))
		s.SayGraph()
		s.Say("t1's wait timed out before t2's began, but B's report of that will be lost")
		s.RunTo(fuzz.Receives(detectorName, "A", "REPORT"))
		s.Flush()
	}
}
