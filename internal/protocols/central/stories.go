package central

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/spec"
)

// stories are about two transactions that take two locks in opposite order.
func stories() []fuzz.Playable {
	return []fuzz.Playable{
		locking.Scenario{
			Name: "two-site-cycle-central", Summary: "a central detector joins the two edges, has them confirmed, and kills the younger",
			Script: ConfirmedReports.TwoSiteCycle(),
		},
		locking.Scenario{
			Name: "central-phantom", Summary: "an old report and a new one show a cycle that never existed",
			Breaks: []spec.Rule{spec.FalseDeadlock}, Script: reportPhantom(PlainReports),
		},
		locking.Scenario{
			Name: "central-phantom-cured", Summary: "the same two reports, but the old edge is not confirmed",
			Script: reportPhantom(ConfirmedReports),
		},
	}
}

func reportPhantom(d locking.Detector) func(*locking.Stage) {
	return func(s *locking.Stage) {
		t1, t2 := locking.OpposedPrograms()
		t1.Steps[1].Timeout, t1.Steps[1].Pause = 25*time.Millisecond, 50*time.Millisecond
		t2.Steps[0].Pause = 30 * time.Millisecond
		d.AddNodes(s, t1, t2)
		s.RunTo(fuzz.Receives(locking.DetectorNode, "B", "REPORT"))
		s.SayGraph()
		s.Drop("B", locking.DetectorNode, "REPORT").Once()
		s.RunTo(fuzz.Emits("A", "wait"))
		s.SayGraph()
		s.Say("t1's wait timed out before t2's began, but B's report of that will be lost")
		s.RunTo(fuzz.Receives(locking.DetectorNode, "A", "REPORT"))
		s.Flush()
	}
}
