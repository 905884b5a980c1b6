package model

import (
	"github.com/lockstep/lockstep/spec"
)

// Options tune a search. The zero value checks everything, on every core. A time
// limit is the context's.
type Options struct {
	// Workers is the number of goroutines that search; 0 means one a core.
	Workers int
	// Symmetry keeps only one of the states that Model.Canonical equates. Those
	// can't show whether a cycle is fair to each process, so Liveness then takes
	// a second search, without symmetry.
	Symmetry bool
	// SafetyOnly leaves out Liveness.
	SafetyOnly bool
	// Memory is the most bytes that the search may add to the process; 0 means
	// two thirds of what the machine or container has.
	Memory uint64
	// Progress, if set, is called often, by one worker at a time.
	Progress func(Progress)
}

// Counts measure a search as TLC does.
type Counts struct {
	// States is the number of distinct states.
	States int64
	// Transitions is TLC's "states generated": the first states and every step,
	// with repeats and steps that change nothing.
	Transitions int64
	// Depth is the number of states on the longest of the shortest paths.
	Depth int
}

// Progress says how far a search has come.
type Progress struct {
	Counts
	// Expanded is the number of states whose steps have been tried.
	Expanded int64
	// Liveness names the liveness property being checked, if the search has come
	// to those. Expanded starts again for each.
	Liveness string
}

// Result is what a search found. Unless a limit stopped it, the verdict, the
// counts, the property broken and the length of its trace are the same for any
// number of workers.
type Result struct {
	Verdict spec.Verdict
	Counts
	// Violation is set if the verdict is Invalid.
	Violation *Violation
	// Reason says why the verdict is Undecided.
	Reason string
	// Complete says that every reachable state was searched.
	Complete bool
	// Actions counts the steps of each of the model's actions.
	Actions []ActionCount
	// Properties has the verdict on each of the model's properties.
	Properties []PropertyVerdict
}

// ActionCount is how many of the transitions belong to an action.
type ActionCount struct {
	Name  string `json:"name"`
	Steps int64  `json:"steps"`
}

// NeverTaken names the actions that no reachable state enables.
func (r Result) NeverTaken() []string {
	var names []string
	for _, action := range r.Actions {
		if r.Complete && action.Steps == 0 {
			names = append(names, action.Name)
		}
	}
	return names
}

// Kind is the sort of a property.
type Kind string

// The kinds of property, one for each list in a Model.
const (
	Invariant     Kind = "invariant"
	StepInvariant Kind = "step invariant"
	Sometimes     Kind = "sometimes"
	Liveness      Kind = "liveness"
)

// PropertyVerdict is the verdict on one property. A Sometimes that was never
// met is Undecided: it shows nothing wrong, but the other verdicts may be vacuous.
type PropertyVerdict struct {
	Name    string       `json:"name"`
	Kind    Kind         `json:"kind"`
	Verdict spec.Verdict `json:"verdict"`
}

// Violation is a property and a behaviour that breaks it.
type Violation struct {
	Property string
	Kind     Kind
	Trace    Trace
}

// setVerdict judges the properties of one kind, by their index in that kind.
func (r *Result) setVerdict(kind Kind, index int, verdict spec.Verdict) {
	for i := range r.Properties {
		if r.Properties[i].Kind == kind {
			r.Properties[i+index].Verdict = verdict
			return
		}
	}
}

// blankResult lists a model's properties, with nothing decided.
func (m *Model[S]) blankResult() Result {
	var r Result
	list := func(name string, kind Kind) {
		r.Properties = append(r.Properties, PropertyVerdict{Name: name, Kind: kind})
	}
	for _, p := range m.Invariants {
		list(p.Name, Invariant)
	}
	for _, p := range m.StepInvariants {
		list(p.Name, StepInvariant)
	}
	for _, p := range m.Sometimes {
		list(p.Name, Sometimes)
	}
	for _, p := range m.Liveness {
		list(p.Name, Liveness)
	}
	return r
}
