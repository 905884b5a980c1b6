package cmh_test

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Two transactions take two locks, on two sites, in opposite order. The younger
// is the victim, and gets both locks when it is retried.
func ExampleValidated() {
	config := locking.Config{
		Sites: []spec.Node{"A", "B"}, Resend: time.Second,
		Detector: cmh.Validated{Period: 10 * time.Millisecond},
	}
	x := locking.Step{Site: "A", Lock: "x", Mode: spec.X}
	y := locking.Step{Site: "B", Lock: "y", Mode: spec.X}
	script := func(s *fuzz.Stage[locking.Message, locking.Started, locking.Timer]) {
		s.AddSteady("A", locking.NewSite("A", config))
		s.AddSteady("B", locking.NewSite("B", config))
		s.AddSteady("home", locking.NewClient("home", config,
			locking.Program{Name: "old", Age: 1, Steps: []locking.Step{x, y}},
			locking.Program{Name: "young", Age: 2, Steps: []locking.Step{y, x}, Retries: 1}))
		s.OnEvent(func(e spec.Event) {
			if e.Kind == spec.EventGrant || e.Kind == spec.EventVictim {
				fmt.Println(e)
			}
		})
	}
	if _, err := (fuzz.Scenario[locking.Message, locking.Started, locking.Timer]{Script: script}).Play(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// A: grant old x X
	// B: grant young y X
	// home: victim young
	// B: grant old y X
	// B: grant young.2 y X
	// A: grant young.2 x X
}
