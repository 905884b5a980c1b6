// Package model is an explicit-state model checker for any system that can list
// its first states and the steps from each state.
package model

import (
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/model/value"
)

// Action is an index into a model's Actions.
type Action uint16

// Step labels an edge of the state graph.
type Step struct {
	Action Action
	// Actor is the process that takes the step, for fairness.
	Actor uint16
	// Detail is the model's own, to describe the step by.
	Detail uint32
}

// Model is a state machine and the properties that it should have. A state S is
// a small value without pointers. Its functions are called from many goroutines.
type Model[S comparable] struct {
	Name string
	// Actions names the kinds of step, as the TLA+ spec does.
	Actions []string
	Init    []S
	// Next adds every step that is possible in a state.
	Next func(state S, out *Successors[S])
	// Canonical, if set, maps all states that are equal up to a renaming of
	// processes to one of them.
	Canonical func(state S) S

	// Invariants hold in every state.
	Invariants []Predicate[S]
	// StepInvariants hold of every step, as a refinement does.
	StepInvariants []StepPredicate[S]
	// Sometimes each hold in some state, which shows that a pass is not vacuous.
	Sometimes []Predicate[S]
	// Liveness holds of every behaviour that respects Fairness.
	Liveness []LeadsTo[S]
	Fairness []Fairness

	// Variables, if set, shows a state as the variables of its TLA+ spec.
	Variables func(state S) value.State
	// Describe, if set, says on one line what a step does. It tells apart all
	// steps from one state, and is the same in every run.
	Describe func(from S, step Step) string
	// Narrate, if set, tells a step as lines of a message sequence.
	Narrate func(from S, step Step) []story.Line
}

// Predicate is a named property of one state.
type Predicate[S comparable] struct {
	Name  string
	Holds func(state S) bool
}

// StepPredicate is a named property of one step.
type StepPredicate[S comparable] struct {
	Name  string
	Holds func(from, to S) bool
}

// LeadsTo is Whenever ~> Eventually. With a nil Whenever, Eventually must hold
// again and again.
type LeadsTo[S comparable] struct {
	Name       string
	Whenever   func(state S) bool
	Eventually func(state S) bool
}

// Fairness is WF or SF of the steps that it covers. As in TLA+, only steps that
// change the state count, and a behaviour may stutter for ever unless fairness
// forbids it.
type Fairness struct {
	Name   string
	Strong bool
	Covers func(step Step) bool
}

// Successors collects the steps from one state.
type Successors[S comparable] struct {
	steps  []Step
	states []S
}

// Add records that step leads to next.
func (s *Successors[S]) Add(step Step, next S) {
	s.steps = append(s.steps, step)
	s.states = append(s.states, next)
}

// Each calls visit for every step from a state.
func (m *Model[S]) Each(state S, visit func(step Step, next S)) {
	var out Successors[S]
	m.Next(state, &out)
	for i, step := range out.steps {
		visit(step, out.states[i])
	}
}
