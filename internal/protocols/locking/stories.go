package locking

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

type (
	// Stage is where a story of homes and sites is played.
	Stage = fuzz.Stage[locking.Message, locking.Started, locking.Timer]
	// Scenario is such a story.
	Scenario = fuzz.Scenario[locking.Message, locking.Started, locking.Timer]
)

// Exclusive is a step that asks for a lock in mode X.
func Exclusive(site spec.Node, lock spec.Lock) locking.Step {
	return locking.Step{Site: site, Lock: lock, Mode: spec.X}
}

// OpposedPrograms returns two transactions that take two locks in opposite order.
// t1 is the older.
func OpposedPrograms() (t1, t2 locking.Program) {
	x, y := Exclusive("A", "x"), Exclusive("B", "y")
	return locking.Program{Name: "t1", Age: 1, Steps: []locking.Step{x, y}},
		locking.Program{Name: "t2", Age: 2, Steps: []locking.Step{y, x}}
}

// AddNodes sets up a story with two sites, and a home for each program.
func (d Detector) AddNodes(s *Stage, programs ...locking.Program) {
	w := workload{sites: siteNames[:2], period: 20 * ms, resend: time.Second, crashing: everyNode}
	for i := range programs {
		w.homes = append(w.homes, home{homeNames[i], programs[i : i+1]})
	}
	d.open(s.Cluster, w)
	w.describe(s.Cluster)
}

// TwoSiteCycle is the story of a deadlock of which each site sees one edge.
func (d Detector) TwoSiteCycle() func(*Stage) {
	return func(s *Stage) {
		t1, t2 := OpposedPrograms()
		d.AddNodes(s, t1, t2)
		s.Flush()
		s.SayGraph()
		s.Say("A knows only of the wait for x, and B only of the wait for y")
		s.RunTo(fuzz.Emits("h2", "victim"))
		s.SayGraph()
	}
}
