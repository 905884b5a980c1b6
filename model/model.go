// Package model is an explicit-state model checker for any system that can list
// its first states and the steps from each state.
package model

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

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

// Explorable is a *Model of any type of state.
type Explorable interface {
	Explore(ctx context.Context, options Options) (Result, error)
	Replay(schedule Schedule) (Trace, *Violation, error)
	Walk(ctx context.Context, options Options, visit func(Node) error) error
}

// Model is a state machine and the properties that it should have. Its functions
// are called from many goroutines, and give the same answer every time.
//
// States are compared with ==. The search is fastest when S is a small value
// with no pointers, strings or padding.
type Model[S comparable] struct {
	Name string
	// Actions names the kinds of step, as the TLA+ spec does.
	Actions []string
	Init    []S
	// Next adds every step that is possible in a state.
	Next func(state S, out *Successors[S])
	// Canonical, if set, maps all states that are equal up to a renaming of
	// processes to one of them. Next and every property but Liveness must treat
	// such states alike.
	Canonical func(state S) S

	// Invariants hold in every state.
	Invariants []Predicate[S]
	// StepInvariants hold of every step that changes the state, as [][A]_vars does.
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
	edges []edge[S]
	// from is the state being expanded, when the steps of several are collected.
	from stateID
}

type edge[S comparable] struct {
	to   S
	step Step
	from stateID
}

// Add records that step leads to next.
func (s *Successors[S]) Add(step Step, next S) {
	s.edges = append(s.edges, edge[S]{next, step, s.from})
}

// Each calls visit for every step from a state.
func (m *Model[S]) Each(state S, visit func(step Step, next S)) {
	for _, e := range m.edges(state, new(Successors[S])) {
		visit(e.step, e.to)
	}
}

// edges lists the steps from a state. The list lasts until out is used again.
func (m *Model[S]) edges(state S, out *Successors[S]) []edge[S] {
	out.edges = out.edges[:0]
	m.Next(state, out)
	return out.edges
}

func (m *Model[S]) validate(options Options) error {
	switch {
	case len(m.Init) == 0 || m.Next == nil || len(m.Actions) == 0:
		return fmt.Errorf("model %s needs Init, Next and Actions", m.Name)
	case options.Symmetry && m.Canonical == nil:
		return fmt.Errorf("model %s has no symmetry", m.Name)
	case options.Workers < 0 || options.Workers > maxWorkers:
		return fmt.Errorf("%d workers: want 1 to %d", options.Workers, maxWorkers)
	}
	return nil
}

// ErrPanicked is the cause of an error that reports a panic in a model's code.
var ErrPanicked = errors.New("the model panicked")

// catchPanic is deferred wherever a model's code runs. A caller could not
// recover a panic on a worker's goroutine.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n\n%s", ErrPanicked, cause, debug.Stack())
	}
}
