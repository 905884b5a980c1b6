package model

import "slices"

func (l LeadsTo[S]) triggeredBy(state S) bool { return l.Whenever == nil || l.Whenever(state) }

// changes lists the steps that change a state, the only ones that fairness counts.
func (m *Model[S]) changes(state S, out *Successors[S]) []edge[S] {
	edges, kept := m.edges(state, out), 0
	for i := range edges {
		if edges[i].to != state {
			edges[kept] = edges[i]
			kept++
		}
	}
	return edges[:kept]
}

// enables says whether f covers any of a state's changes.
func enables[S comparable](changes []edge[S], f *Fairness) bool {
	for i := range changes {
		if f.Covers(changes[i].step) {
			return true
		}
	}
	return false
}

// mayStutter says whether a behaviour may stay for ever in a state with these changes.
func (m *Model[S]) mayStutter(changes []edge[S]) bool {
	for i := range changes {
		for j := range m.Fairness {
			if m.Fairness[j].Covers(changes[i].step) {
				return false
			}
		}
	}
	return true
}

// brokenFairness returns a fairness condition that the path's loop breaks, if any.
func (m *Model[S]) brokenFairness(p path[S]) *Fairness {
	states, steps := p.states[*p.loop:], p.steps[*p.loop:]
	var out Successors[S]
	for i := range m.Fairness {
		f := &m.Fairness[i]
		taken := false
		for j, step := range steps {
			taken = taken || states[j] != states[j+1] && f.Covers(step)
		}
		enabled := func(state S) bool { return enables(m.changes(state, &out), f) }
		disabled := func(state S) bool { return !enabled(state) }
		switch {
		case taken:
		case f.Strong && slices.ContainsFunc(states, enabled), !slices.ContainsFunc(states, disabled):
			return f
		}
	}
	return nil
}
