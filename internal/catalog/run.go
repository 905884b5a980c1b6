package catalog

import (
	"iter"
	"maps"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
)

// Run is one simulated run of the Go code, seen through the variables of its spec.
type Run struct {
	// States has the first state, and the state after each of the Actions.
	States  []value.State
	Actions []string
}

// Simulator makes the run of a seed.
type Simulator func(seed uint64) (Run, error)

// Project collects up to maxSteps of a run, whose first item is its first state. It
// leaves out the steps that change no variable, since in TLA+ those are no steps.
func Project[S comparable](steps iter.Seq2[model.Action, S], actions []string, variables func(S) value.State, maxSteps int) Run {
	var run Run
	for action, state := range steps {
		shown := variables(state)
		if len(run.States) == 0 {
			run.States = append(run.States, shown)
		} else if !maps.Equal(shown, run.States[len(run.States)-1]) {
			run.States, run.Actions = append(run.States, shown), append(run.Actions, actions[action])
		}
		if len(run.Actions) == maxSteps {
			break
		}
	}
	return run
}
