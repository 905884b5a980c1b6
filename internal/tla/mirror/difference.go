package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model/value"
)

// difference is a state that both graphs reach, and from which their steps
// differ. With an empty path it is their first states that differ.
type difference struct {
	path             []step
	specOnly, goOnly []step
}

const initAction = "Init"

// firstDifference searches breadth first, so no difference has a shorter path.
func firstDifference(spec, code *graph) *difference {
	type visit struct {
		step
		parent *visit
	}
	seen := map[key]bool{}
	for queue := []*visit{nil}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		var specSteps, goSteps []step
		if at == nil {
			specSteps, goSteps = spec.starts(), code.starts()
		} else {
			specSteps, goSteps = spec.steps[at.to], code.steps[at.to]
		}
		if !slices.Equal(specSteps, goSteps) {
			d := &difference{specOnly: without(specSteps, goSteps), goOnly: without(goSteps, specSteps)}
			for ; at != nil; at = at.parent {
				d.path = append(d.path, at.step)
			}
			slices.Reverse(d.path)
			return d
		}
		for _, s := range specSteps {
			if !seen[s.to] {
				seen[s.to] = true
				queue = append(queue, &visit{s, at})
			}
		}
	}
	return nil
}

func (g *graph) starts() []step {
	steps := make([]step, len(g.initial))
	for i, state := range g.initial {
		steps[i] = step{initAction, state}
	}
	return steps
}

func without(steps, others []step) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		_, found := slices.BinarySearchFunc(others, s, step.compare)
		return found
	})
}

// maxShown is how many differing steps are printed for each side.
const maxShown = 3

// explain prints the path and the steps that only one side takes, each with
// the variables that it changes.
func (d *difference) explain(spec, code *graph) (string, error) {
	shown := func(steps []step) []step { return steps[:min(len(steps), maxShown)] }
	states := map[key]value.State{}
	for _, s := range slices.Concat(d.path, shown(d.specOnly), shown(d.goOnly)) {
		states[s.to] = nil
	}
	if err := errors.Join(spec.fill(states), code.fill(states)); err != nil {
		return "", err
	}
	var text strings.Builder
	var current value.State
	write := func(heading string, s step) {
		fmt.Fprintln(&text, heading, s.action)
		writeChanges(&text, current, states[s.to])
	}
	for i, s := range d.path {
		write(fmt.Sprintf("%3d.", i), s)
		current = states[s.to]
	}
	writeSide := func(side string, steps []step) {
		for _, s := range shown(steps) {
			write("only "+side+":", s)
		}
		if len(steps) > maxShown {
			fmt.Fprintf(&text, "only %s: %d more\n", side, len(steps)-maxShown)
		}
	}
	writeSide("the spec", d.specOnly)
	writeSide("the Go code", d.goOnly)
	return text.String(), nil
}

func (d *difference) String() string {
	if len(d.path) == 0 {
		return "the spec and the Go code have different first states"
	}
	return fmt.Sprintf("the spec and the Go code differ in step %d", len(d.path))
}

// fill finds the variables of those of the states that the graph has.
func (g *graph) fill(states map[key]value.State) error {
	return g.source(func(_ int64, _ bool, variables value.State) {
		k := keyOf(variables)
		if _, wanted := states[k]; wanted {
			states[k] = variables
		}
	}, func(int64, int64, string) {})
}

// contrast says what can be told of two unequal graphs from their summaries.
func contrast(spec, code *tlc.Summary) string {
	var text strings.Builder
	row := func(what string, inSpec, inGo int) {
		if inSpec != inGo {
			fmt.Fprintf(&text, "%s: %d in the spec, %d in the Go code\n", what, inSpec, inGo)
		}
	}
	row("first states", spec.Initial, code.Initial)
	row("states", spec.States, code.States)
	actions := maps.Clone(code.Actions)
	maps.Copy(actions, spec.Actions)
	for _, action := range slices.Sorted(maps.Keys(actions)) {
		row(action+" steps", spec.Actions[action], code.Actions[action])
	}
	return cmp.Or(text.String(), "the counts are the same, but not the states and steps\n")
}
