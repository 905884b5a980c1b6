package cmh

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/spec"
)

// detectorStories are about two transactions that take two locks in opposite order.
func detectorStories() []fuzz.Playable {
	return []fuzz.Playable{
		locking.Scenario{
			Name: "two-site-cycle", Summary: "each site sees one edge and no cycle; a probe goes round twice, and the younger dies",
			Script: ValidatedProbes.TwoSiteCycle(),
		},
		locking.Scenario{
			Name: "cmh-phantom", Summary: "a textbook probe comes home over edges that never existed together",
			Breaks: []spec.Rule{spec.FalseDeadlock}, Script: probePhantom(PlainProbes),
		},
		locking.Scenario{
			Name: "cmh-phantom-cured", Summary: "the same probe comes home, and its second lap finds that t1 has given up",
			Script: probePhantom(ValidatedProbes),
		},
	}
}

func probePhantom(d locking.Detector) func(*locking.Stage) {
	return func(s *locking.Stage) {
		t1, t2 := locking.OpposedPrograms()
		t1.Patience, t1.Steps[0].Pause = 30*time.Millisecond, 10*time.Millisecond
		d.AddNodes(s, t1, t2)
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
