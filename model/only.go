package model

import "slices"

// Only returns the model with just the named properties, as a TLC configuration
// picks them from a spec, and those of the names that the model does not have.
func (m *Model[S]) Only(names []string) (only Explorable, missing []string) {
	missing = slices.Clone(names)
	unwanted := func(name string) bool {
		missing = slices.DeleteFunc(missing, func(other string) bool { return other == name })
		return !slices.Contains(names, name)
	}
	picked := *m
	picked.Invariants = slices.DeleteFunc(slices.Clone(m.Invariants), func(p Predicate[S]) bool { return unwanted(p.Name) })
	picked.StepInvariants = slices.DeleteFunc(slices.Clone(m.StepInvariants), func(p StepPredicate[S]) bool { return unwanted(p.Name) })
	picked.Liveness = slices.DeleteFunc(slices.Clone(m.Liveness), func(p LeadsTo[S]) bool { return unwanted(p.Name) })
	picked.Sometimes = nil
	return &picked, missing
}
