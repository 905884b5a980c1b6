package model

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/spec"
)

// condition is fairness of a set of actions.
type condition struct {
	Actions nodes
	Strong  bool
}

func (c condition) counts(a arc) bool { return a.From != a.To && c.Actions.has(uint8(a.Action)) }

// fair is TLA+'s definition, for a behaviour that visits these states and takes
// these arcs infinitely often.
func (g graph) fair(conditions []condition, visited nodes, taken []arc) bool {
	for _, c := range conditions {
		var enabled nodes
		for _, a := range g.Arcs {
			if c.counts(a) {
				enabled |= 1 << a.From
			}
		}
		owed := visited&^enabled == 0 || c.Strong && visited&enabled != 0
		if owed && !slices.ContainsFunc(taken, c.counts) {
			return false
		}
	}
	return true
}

// fairCycles tries every set of states as the end of a behaviour, and returns
// the union of those that will do.
func (g graph) fairCycles(conditions []condition, avoid nodes) (union nodes) {
	for set := nodes(1); set < 1<<g.Size; set++ {
		inside := graph{Arcs: slices.DeleteFunc(slices.Clone(g.Arcs), func(a arc) bool { return !set.has(a.From) || !set.has(a.To) })}
		connected := true
		for state := range g.Size {
			reached := nodes(1) << state
			for range g.Size {
				reached |= inside.image(reached)
			}
			connected = connected && (!set.has(state) || reached == set)
		}
		if connected && set&avoid == 0 && g.fair(conditions, set, inside.Arcs) {
			union |= set
		}
	}
	return union
}

// shortestStem is the fewest steps to be in a fair cycle while waiting, or -1.
func (g graph) shortestStem(conditions []condition, whenever, eventually nodes) int {
	cycles := g.fairCycles(conditions, eventually)
	reached, waiting := g.first(), nodes(0)
	for steps := range 2 * int(g.Size) {
		if waiting = (waiting | reached&whenever) &^ eventually; waiting&cycles != 0 {
			return steps
		}
		reached, waiting = g.image(reached), g.image(waiting)
	}
	return -1
}

func TestLivenessAgreesWithBruteForce(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		g := drawGraph(rt)
		conditions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) condition {
			return condition{drawNodes(t, "actions"), rapid.Bool().Draw(t, "strong")}
		}), 2, 6).Draw(rt, "fairness")
		whenever, eventually := ^drawNodes(rt, "not whenever"), drawNodes(rt, "eventually")
		m := g.model()
		m.Liveness = []LeadsTo[uint8]{{Name: "Leads", Whenever: whenever.has, Eventually: eventually.has}}
		if whenever == ^nodes(0) {
			m.Liveness[0].Whenever = nil
		}
		for i, c := range conditions {
			m.Fairness = append(m.Fairness, Fairness{fmt.Sprint(i), c.Strong, func(s Step) bool { return c.Actions.has(uint8(s.Action)) }})
		}

		result, err := m.Explore(t.Context(), Options{})
		stem := g.shortestStem(conditions, whenever, eventually)
		if err != nil || (result.Verdict == spec.Valid) != (stem < 0) {
			rt.Fatalf("got %v, %v; the shortest stem is %d", result.Verdict, err, stem)
		}
		weakened := slices.Clone(conditions)
		for i := range weakened {
			weakened[i].Strong = false
		}
		if g.shortestStem(weakened, whenever, eventually) != stem {
			seen["strong fairness matters"]++
		}
		if stem < 0 {
			seen["holds"]++
			return
		}

		trace := result.Violation.Trace
		states, arcs := g.arcsOf(rt, trace)
		if *trace.Loop != stem || states[stem] != top(states) {
			rt.Fatalf("lasso %v loops at %d, want %d", states, *trace.Loop, stem)
		}
		var cycle nodes
		waiting := false
		for i, state := range states {
			waiting = (waiting || whenever.has(state)) && !eventually.has(state)
			if i >= stem {
				cycle |= 1 << state
			}
		}
		if !waiting || cycle&eventually != 0 || !g.fair(conditions, cycle, arcs[stem:]) {
			rt.Fatalf("lasso %v from %d is no counterexample", states, stem)
		}
		mustReplay(rt, m, result.Violation)
		seen[fmt.Sprint("stutters: ", stem == len(arcs))]++
	})
	t.Log(seen)
	if !t.Failed() && len(seen) != 4 {
		t.Errorf("the graphs cover only %v", seen)
	}
}

// A cycle that keeps away from a strongly fair exit hides inside a component
// whose tour would have to take it.
func TestFairCycleInsideAnUnfairComponent(t *testing.T) {
	const move, exit = 0, 1
	m := graph{Init: []uint8{0}, Arcs: []arc{{0, 1, move}, {1, 2, move}, {2, 1, move}, {2, 0, move}, {0, 3, exit}}}.model()
	m.Liveness = []LeadsTo[uint8]{{Name: "Exits", Eventually: nodes(1 << 3).has}}
	m.Fairness = []Fairness{
		{"move", false, func(s Step) bool { return s.Action == move }},
		{"exit", true, func(s Step) bool { return s.Action == exit }},
	}
	got := mustExplore(t, m, Options{}, spec.Invalid).Violation.Trace.Schedule()
	if !slices.Equal(got.Steps, []string{"0", "1", "2"}) || *got.Loop != 1 {
		t.Errorf("got steps %v, loop %d", got.Steps, *got.Loop)
	}
}

// Two lamps, and a property of the first alone. Among the representatives, which
// light the first lamp first, it would seem to hold.
func TestSymmetryHidesNoLivenessViolation(t *testing.T) {
	type lamps [2]bool
	m := &Model[lamps]{
		Name: "lamps", Actions: []string{"Light"}, Init: []lamps{{}},
		Next: func(s lamps, out *Successors[lamps]) {
			if s == (lamps{}) {
				out.Add(Step{Actor: 0}, lamps{true, false})
				out.Add(Step{Actor: 1}, lamps{false, true})
			}
		},
		Canonical: func(s lamps) lamps { return lamps{s[0] || s[1], s[0] && s[1]} },
		Fairness:  []Fairness{{Name: "Light", Covers: func(Step) bool { return true }}},
		Liveness: []LeadsTo[lamps]{
			{Name: "AnyLit", Eventually: func(s lamps) bool { return s[0] || s[1] }},
			{Name: "FirstLit", Eventually: func(s lamps) bool { return s[0] }},
			{Name: "SecondLit", Eventually: func(s lamps) bool { return s[1] }},
		},
	}
	for workers := 1; workers <= 3; workers++ {
		result := mustExplore(t, m, Options{Symmetry: true, Workers: workers}, spec.Invalid)
		mustReplay(t, m, result.Violation)
		want := []PropertyVerdict{{"AnyLit", Liveness, spec.Valid}, {"FirstLit", Liveness, spec.Invalid}, {"SecondLit", Liveness, spec.Undecided}}
		if result.States != 2 || !slices.Equal(result.Properties, want) {
			t.Errorf("%d workers: got %+v", workers, result)
		}
	}
	if p := mustExplore(t, m, Options{SafetyOnly: true}, spec.Valid).Properties[0]; p.Verdict != spec.Undecided {
		t.Errorf("a property left out is %v", p.Verdict)
	}
}

func TestLassoIsTheSameForAnyWorkers(t *testing.T) {
	m := counters(5, 8)
	m.Liveness = []LeadsTo[digits]{{Name: "Overflows", Eventually: func(s digits) bool { return s[0] > 8 }}}
	m.Fairness = []Fairness{{Name: "Count", Covers: func(Step) bool { return true }}}
	alone := mustExplore(t, m, Options{Workers: 1}, spec.Invalid).Violation.Trace.Schedule()
	shared := mustExplore(t, m, Options{Workers: 4}, spec.Invalid).Violation.Trace.Schedule()
	if len(alone.Steps) != 5*7 || !slices.Equal(alone.Steps, shared.Steps) {
		t.Errorf("one worker: %v\nfour: %v", alone.Steps, shared.Steps)
	}
}
