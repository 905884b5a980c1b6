package fuzz

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Scenario is one run, directed by hand to tell a story.
type Scenario[M, R any, T comparable] struct {
	Name    string
	Summary string
	// Breaks lists the rules that the story is meant to break.
	Breaks []spec.Rule
	// Script adds the nodes and directs them. When it returns, every direction
	// ends, all faults are healed, the system settles and the history ends.
	Script func(s *Stage[M, R, T])
}

// Playable is a [Scenario] of any types.
type Playable interface {
	About() About
	// Play runs the script. It is an error if a direction never applied, or if
	// the rules broken are not those meant.
	Play() (Report, error)
}

// About returns the scenario's name and summary.
func (s Scenario[M, R, T]) About() About { return About{s.Name, s.Summary} }

// Play runs the script.
func (s Scenario[M, R, T]) Play() (Report, error) {
	c := &Cluster[M, R, T]{Run: newRun(s.Name, AllFaults, nil)}
	c.typed, c.recordsStory = c, true
	stage := &Stage[M, R, T]{Cluster: c, Director: &Director{run: c.Run}}
	c.wrap = stage.intercept
	verdict, err := c.judge(func() {
		s.Script(stage)
		stage.finish()
	})
	report := c.report(verdict)
	if err != nil {
		return report, fmt.Errorf("scenario %s: %w", s.Name, err)
	}
	var broken []spec.Rule
	for _, v := range report.Violations {
		broken = append(broken, v.Rule)
	}
	slices.Sort(broken)
	if broken = slices.Compact(broken); !slices.Equal(broken, slices.Sorted(slices.Values(s.Breaks))) {
		return report, fmt.Errorf("scenario %s breaks %v, and is meant to break %v", s.Name, broken, s.Breaks)
	}
	return report, nil
}
