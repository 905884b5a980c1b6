package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Schedule is the choices that make up a Trace. It names steps as Model.Describe
// does, since a model's own numbers may differ from run to run.
type Schedule struct {
	Init  int      `json:"init"`
	Steps []string `json:"steps"`
	Loop  *int     `json:"loop,omitempty"`
}

// Schedule returns what Replay needs to repeat the trace.
func (t Trace) Schedule() Schedule {
	schedule := Schedule{Init: t.Init, Steps: make([]string, len(t.Moves)), Loop: t.Loop}
	for i, move := range t.Moves {
		schedule.Steps[i] = move.Description
	}
	return schedule
}

// Replay takes a schedule's steps and judges them afresh. It stops at the first
// violation, and returns nil for that if there is none. An error means that the
// schedule is no behaviour of this model.
func (m *Model[S]) Replay(schedule Schedule) (_ Trace, _ *Violation, err error) {
	defer catchPanic(&err)
	if err := m.validate(Options{}); err != nil {
		return Trace{}, nil, err
	}
	if schedule.Init < 0 || schedule.Init >= len(m.Init) {
		return Trace{}, nil, fmt.Errorf("init is %d, but the first states are numbered 0 to %d", schedule.Init, len(m.Init)-1)
	}
	p := path[S]{states: []S{m.Init[schedule.Init]}}
	violation := m.judgeEnd(p)
	for i := 0; violation == nil && i < len(schedule.Steps); i++ {
		if err := m.take(&p, schedule.Steps[i]); err != nil {
			return Trace{}, nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		violation = m.judgeEnd(p)
	}
	if violation == nil && schedule.Loop != nil {
		p.loop = schedule.Loop
		if violation, err = m.judgeLasso(p); err != nil {
			return Trace{}, nil, err
		}
	}
	trace := m.trace(p)
	if violation != nil {
		violation.Trace = trace
	}
	return trace, violation, nil
}

// take extends a path by the step with this description.
func (m *Model[S]) take(p *path[S], description string) error {
	var possible []string
	var chosen *edge[S]
	for _, e := range m.edges(p.last(), new(Successors[S])) {
		text := m.describe(p.last(), e.step)
		possible = append(possible, text)
		switch {
		case text != description:
		case chosen == nil:
			chosen = &e
		case chosen.to != e.to:
			return fmt.Errorf("%q describes more than one step", description)
		}
	}
	if chosen == nil {
		return fmt.Errorf("%q is not possible; the model allows:\n  %s", description, listOrNothing(possible))
	}
	p.extend(*chosen)
	return nil
}

func listOrNothing(steps []string) string {
	if len(steps) == 0 {
		return "nothing"
	}
	return strings.Join(steps, "\n  ")
}

// judgeEnd checks a path's last state and the step that led to it.
func (m *Model[S]) judgeEnd(p path[S]) *Violation {
	for _, property := range m.Invariants {
		if !property.Holds(p.last()) {
			return &Violation{Property: property.Name, Kind: Invariant}
		}
	}
	from := p.states[max(0, len(p.steps)-1)]
	for _, property := range m.StepInvariants {
		if from != p.last() && !property.Holds(from, p.last()) {
			return &Violation{Property: property.Name, Kind: StepInvariant}
		}
	}
	return nil
}

func (m *Model[S]) judgeLasso(p path[S]) (*Violation, error) {
	loop := *p.loop
	if loop < 0 || loop > len(p.steps) {
		return nil, fmt.Errorf("loop is %d, but there are %d steps", loop, len(p.steps))
	}
	if p.states[loop] != p.last() {
		return nil, errors.New("the loop does not end in the state where it began")
	}
	if brokenFairness := m.brokenFairness(p); brokenFairness != nil {
		return nil, fmt.Errorf("the loop is not fair: it neglects %s", brokenFairness.Name)
	}
	for _, property := range m.Liveness {
		// The property can be broken only by a Whenever state after the last Eventually
		// state.
		since := len(p.states)
		for since > 0 && !property.Eventually(p.states[since-1]) {
			since--
		}
		if since <= loop && slices.ContainsFunc(p.states[since:], property.triggeredBy) {
			return &Violation{Property: property.Name, Kind: Liveness}, nil
		}
	}
	return nil, nil
}
