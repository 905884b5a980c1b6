package model

import (
	"fmt"
	"maps"
)

// auditedStates is how many states auditSymmetry looks at, spread over the graph.
const auditedStates = 256

// representative is the state that the store keeps for this one.
func (s *search[S]) representative(state S) S {
	if s.options.Symmetry {
		return s.model.Canonical(state)
	}
	return state
}

// auditSymmetry spot-checks the promise of Model.Canonical. One that equates
// states with different futures would hide part of the graph, and give a pass.
func (s *search[S]) auditSymmetry() error {
	m := s.model
	stride, position := s.states.Load()/auditedStates+1, int64(0)
	var out Successors[S]
	for _, state := range s.all {
		if position++; position%stride != 0 {
			continue
		}
		// Each state is checked through its first successor that is not already canonical.
		for _, e := range m.edges(state, &out) {
			kept := m.Canonical(e.to)
			if kept == e.to {
				continue
			}
			if difference := m.difference(e.to, kept); difference != "" {
				return fmt.Errorf("model %s: Canonical is no symmetry: it equates states that differ in %s", m.Name, difference)
			}
			break
		}
	}
	return nil
}

// difference names something that tells two states apart, other than names.
func (m *Model[S]) difference(a, b S) string {
	for _, property := range m.Invariants {
		if property.Holds(a) != property.Holds(b) {
			return property.Name
		}
	}
	if !maps.Equal(m.futures(a), m.futures(b)) {
		return "their steps"
	}
	return ""
}

// future is where a step leads, and whether it may.
type future[S comparable] struct {
	representative S
	allowed        bool
}

func (m *Model[S]) futures(state S) map[future[S]]bool {
	futures := map[future[S]]bool{}
	m.Each(state, func(_ Step, next S) {
		allowed := true
		for _, property := range m.StepInvariants {
			allowed = allowed && (next == state || property.Holds(state, next))
		}
		futures[future[S]{m.Canonical(next), allowed}] = true
	})
	return futures
}
