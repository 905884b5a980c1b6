package cmh

import (
	"fmt"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/spec"
)

type (
	probeStory = fuzz.Scenario[fmt.Stringer, ref.None, cmh.Process]
	probeStage = fuzz.Stage[fmt.Stringer, ref.None, cmh.Process]
)

// publishedStories are about the algorithm of 1983.
func publishedStories() []fuzz.Playable {
	return []fuzz.Playable{probeStory{
		Name:    "probe-round-trip",
		Summary: "a probe goes round a cycle over three sites and comes home; a bystander's never does",
		Script:  roundTripScript,
	}, probeStory{
		Name:    "probe-lost",
		Summary: "the textbook algorithm sends each probe once, so a lost one leaves a deadlock for ever",
		Breaks:  []spec.Rule{spec.MissedDeadlock},
		Script:  lostProbeScript,
	}}
}

// stageWaits sets up the waits, which must name each process once, and shows them.
func stageWaits(s *probeStage, sites []spec.Node, waits ...cmh.Wait) {
	layout := probeLayout{sites: sites}
	for _, wait := range waits {
		layout.processes = append(layout.processes, wait.Process)
	}
	addStaticSites(s.Cluster, layout, waits, nil)
	s.Flush()
	s.SayGraph()
}

func waitsFor(p, holder cmh.Process) cmh.Wait {
	return cmh.Wait{Process: p, For: []cmh.Process{holder}}
}

func roundTripScript(s *probeStage) {
	t1, t2, t3 := cmh.Process{Name: "T1", Site: "A"}, cmh.Process{Name: "T2", Site: "B"}, cmh.Process{Name: "T3", Site: "B"}
	t4, t5 := cmh.Process{Name: "T4", Site: "C"}, cmh.Process{Name: "T5", Site: "C"}
	stageWaits(s, []spec.Node{"A", "B", "C"},
		waitsFor(t1, t2), waitsFor(t2, t3), waitsFor(t3, t4), waitsFor(t5, t1), waitsFor(t4, t1))
	s.Say("T5 only waits on the cycle. Its probe (initiator, sender, receiver) sets out first")
	s.Timeout("C")
	s.Flush()
	s.Say("T1 has passed on T5's probe already, so it stops here: T5 is no victim")
	s.Say("T1 is on the cycle. B follows the edge from T2 to T3 by itself, with no message")
	s.Timeout("A")
	s.Flush()
	s.Say("one probe crossed each edge between sites; aborting T1 breaks the cycle")
	s.Freeze()
}

func lostProbeScript(s *probeStage) {
	t1, t2 := cmh.Process{Name: "T1", Site: "A"}, cmh.Process{Name: "T2", Site: "B"}
	stageWaits(s, []spec.Node{"A", "B"}, waitsFor(t1, t2), waitsFor(t2, t1))
	s.Say("for a moment, messages from B to A are lost")
	outage := s.Drop("B", "A", "PROBE")
	s.Timeout("A")
	s.Flush()
	s.Timeout("B")
	s.Flush()
	outage.Lift()
	s.Say("the link works again, but each has sent its one probe, and silence looks like no deadlock")
	s.Say("the validated detector, cmh, starts a new round on a timer for this reason")
}
