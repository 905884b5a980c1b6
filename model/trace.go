package model

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/model/value"
)

// Trace is a behaviour of a model, as people read it.
type Trace struct {
	// Init is the index of the first state in Model.Init.
	Init int
	// Start is the first state, if the model has Variables.
	Start value.State
	Moves []Move
	// Loop, if set, makes the behaviour endless: Moves[*Loop:] repeat for ever. If
	// there are no such moves, it stays in its last state.
	Loop *int
}

// Move is one step of a Trace.
type Move struct {
	Action      string
	Description string
	// Lines tell the step, if the model has Narrate.
	Lines []story.Line
	// After is the state that the step leads to, if the model has Variables.
	After value.State
}

// path is a behaviour: steps[i] leads from states[i] to states[i+1].
type path[S comparable] struct {
	states []S
	steps  []Step
	loop   *int
}

func (p *path[S]) last() S { return p.states[len(p.states)-1] }

func (p *path[S]) extend(e edge[S]) {
	p.states, p.steps = append(p.states, e.to), append(p.steps, e.step)
}

func (m *Model[S]) trace(p path[S]) Trace {
	t := Trace{Init: slices.Index(m.Init, p.states[0]), Start: m.variables(p.states[0]), Loop: p.loop}
	for i, step := range p.steps {
		move := Move{
			Action:      m.Actions[step.Action],
			Description: m.describe(p.states[i], step),
			After:       m.variables(p.states[i+1]),
		}
		if m.Narrate != nil {
			move.Lines = m.Narrate(p.states[i], step)
		}
		t.Moves = append(t.Moves, move)
	}
	return t
}

func (m *Model[S]) variables(state S) value.State {
	if m.Variables == nil {
		return nil
	}
	return m.Variables(state)
}

func (m *Model[S]) describe(from S, step Step) string {
	switch {
	case m.Describe != nil:
		return m.Describe(from, step)
	case step.Detail == 0:
		return fmt.Sprintf("%s(%d)", m.Actions[step.Action], step.Actor)
	default:
		return fmt.Sprintf("%s(%d, %d)", m.Actions[step.Action], step.Actor, step.Detail)
	}
}

// follow extends a path by the first step from its end that is wanted.
func (m *Model[S]) follow(p *path[S], wanted func(edge[S]) bool) bool {
	edges := m.edges(p.last(), new(Successors[S]))
	i := slices.IndexFunc(edges, wanted)
	if i >= 0 {
		p.extend(edges[i])
	}
	return i >= 0
}

// pathTo retraces the parents of a safetyFailure. Under symmetry they are only
// representatives, so it takes real steps to states that they stand for.
func (s *search[S]) pathTo(b safetyFailure) (path[S], error) {
	m := s.model
	var trail []S
	for id := b.state; id != 0; id = s.seen.parents.items[id] {
		trail = append(trail, s.seen.states.items[id])
	}
	slices.Reverse(trail)

	first := slices.IndexFunc(m.Init, func(state S) bool { return s.representative(state) == trail[0] })
	p, ok := path[S]{states: []S{m.Init[first]}}, true
	for _, stop := range trail[1:] {
		ok = ok && m.follow(&p, func(e edge[S]) bool { return s.representative(e.to) == stop })
	}
	if b.rank < len(m.Invariants) {
		ok = ok && !m.Invariants[b.rank].Holds(p.last())
	} else {
		holds, from := m.StepInvariants[b.rank-len(m.Invariants)].Holds, p.last()
		ok = ok && m.follow(&p, func(e edge[S]) bool { return e.to != from && !holds(from, e.to) })
	}
	if !ok {
		return p, fmt.Errorf("model %s: a counterexample can't be retraced: Next or a property "+
			"changes its answer, or tells apart states that Canonical equates", m.Name)
	}
	return p, nil
}
