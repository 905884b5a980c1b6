package model

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/spec"
)

type digits [8]uint8

// counters is n interchangeable counters that rise to base-1: base^n states.
func counters(n int, base uint8) *Model[digits] {
	return &Model[digits]{
		Name: "counters", Actions: []string{"Count", "Rest", "Unused"}, Init: []digits{{}},
		Next: func(s digits, out *Successors[digits]) {
			for i := range n {
				if next := s; s[i] < base-1 {
					next[i]++
					out.Add(Step{Actor: uint16(i)}, next)
				}
			}
			out.Add(Step{Action: 1}, s)
		},
		Canonical: func(s digits) digits {
			slices.Sort(s[:n])
			return s
		},
	}
}

func (d digits) sum() (sum int) {
	for _, digit := range d {
		sum += int(digit)
	}
	return sum
}

func mustExplore(t *testing.T, m Explorable, options Options, want spec.Verdict) Result {
	t.Helper()
	result, err := m.Explore(t.Context(), options)
	if err != nil || result.Verdict != want {
		t.Fatalf("got %+v, %v; want %v", result, err, want)
	}
	return result
}

func TestSafetyAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		g := drawGraph(rt)
		bad, tails, heads := drawNodes(rt, "bad")&^g.first(), drawNodes(rt, "tails"), drawNodes(rt, "heads")
		m := g.model()
		m.Invariants = []Predicate[uint8]{{"Good", (^bad).has}}
		m.StepInvariants = []StepPredicate[uint8]{{"Allowed", func(from, to uint8) bool { return !tails.has(from) || !heads.has(to) }}}

		want, broken, length := Counts{Transitions: int64(len(g.Init))}, "", 0
		for level, seen := g.first(), g.first(); level != 0; seen |= level {
			want.States += int64(bits.OnesCount8(uint8(level)))
			if want.Depth++; broken != "" {
				break
			}
			for _, a := range g.Arcs {
				want.Transitions += int64(level >> a.From & 1)
			}
			if length++; g.image(level)&bad != 0 {
				broken = "Good"
			} else if slices.ContainsFunc(g.Arcs, func(a arc) bool { return a.From != a.To && (level & tails).has(a.From) && heads.has(a.To) }) {
				broken = "Allowed"
			}
			level = g.image(level) &^ seen
		}

		got, err := m.Explore(t.Context(), Options{})
		if err != nil || got.Counts != want || (got.Verdict == spec.Valid) != (broken == "") {
			rt.Fatalf("got %+v, %v; want %+v with %q broken", got, err, want, broken)
		}
		if broken != "" {
			if _, arcs := g.arcsOf(rt, got.Violation.Trace); len(arcs) != length || got.Violation.Property != broken {
				rt.Fatalf("got %+v, want %s in %d steps", got.Violation, broken, length)
			}
			mustReplay(rt, m, got.Violation)
		}
	})
}

func TestFirstStateMayBreakAnInvariant(t *testing.T) {
	m := graph{Init: []uint8{0, 1}}.model()
	m.Invariants = []Predicate[uint8]{{"Zero", nodes(1).has}}
	violation := mustExplore(t, m, Options{}, spec.Invalid).Violation
	if violation.Trace.Init != 1 || len(violation.Trace.Moves) != 0 {
		t.Errorf("got %+v", violation)
	}
	mustReplay(t, m, violation)
}

func TestCountsDoNotDependOnWorkers(t *testing.T) {
	const states = 8 * 8 * 8 * 8 * 8 * 8
	for _, workers := range []int{1, 2, 7} {
		got := mustExplore(t, counters(6, 8), Options{Workers: workers}, spec.Valid)
		steps := int64(6 * states / 8 * 7)
		want := Result{
			Verdict: spec.Valid, Complete: true, Counts: Counts{states, 1 + steps + states, 6*7 + 1},
			Actions: []ActionCount{{"Count", steps}, {"Rest", states}, {"Unused", 0}},
		}
		if diff := cmp.Diff(want, got); diff != "" || !slices.Equal(got.NeverTaken(), []string{"Unused"}) {
			t.Errorf("%d workers: never taken %v\n%s", workers, got.NeverTaken(), diff)
		}
	}
}

func TestViolationDoesNotDependOnWorkers(t *testing.T) {
	m := counters(6, 8)
	m.Invariants = []Predicate[digits]{
		{"Rare", func(s digits) bool { return s != digits{0, 0, 0, 1, 7, 7} }},
		{"Common", func(s digits) bool { return s.sum() < 15 }},
	}
	alone := mustExplore(t, m, Options{Workers: 1}, spec.Invalid)
	for _, workers := range []int{1, 2, 7} {
		got := mustExplore(t, m, Options{Workers: workers}, spec.Invalid)
		if got.Counts != alone.Counts || got.Violation.Property != "Rare" || len(got.Violation.Trace.Moves) != 15 || got.NeverTaken() != nil {
			t.Errorf("%d workers: got %+v, %+v", workers, got, got.Violation)
		}
		mustReplay(t, m, got.Violation)
	}
}

func TestCounterexampleUnderSymmetryIsARealPath(t *testing.T) {
	m := counters(4, 6)
	m.Init = []digits{{2, 0, 1, 0}}
	m.Invariants = []Predicate[digits]{{"NoTwoFull", func(s digits) bool { return m.Canonical(s)[2] < 5 }}}
	for _, length := range []int{7, 3} {
		violation := mustExplore(t, m, Options{Symmetry: true}, spec.Invalid).Violation
		if mustReplay(t, m, violation); len(violation.Trace.Moves) != length {
			t.Errorf("got %+v, want %d steps", violation, length)
		}
		m.StepInvariants = []StepPredicate[digits]{{"NoneFills", func(_, to digits) bool { return slices.Max(to[:]) < 5 }}}
	}
}

func TestFalseSymmetryIsAnErrorAndNoPass(t *testing.T) {
	for name, spoil := range map[string]func(*Model[digits]){
		"an invariant names a process": func(m *Model[digits]) {
			m.Invariants = []Predicate[digits]{{"Sorted", func(s digits) bool { return s[0] <= s[1] }}}
		},
		"a step invariant names a process": func(m *Model[digits]) {
			m.StepInvariants = []StepPredicate[digits]{{"Behind", func(from, _ digits) bool { return from[0] <= from[1] }}}
		},
		"one process differs": func(m *Model[digits]) { m.Next = counters(2, 4).Next },
	} {
		m := counters(3, 4)
		spoil(m)
		if result, err := m.Explore(t.Context(), Options{Symmetry: true}); err == nil || !strings.Contains(err.Error(), "no symmetry") {
			t.Errorf("%s: got %v, %v", name, result.Verdict, err)
		}
	}
}

func TestSometimesNeverMetIsNotValid(t *testing.T) {
	m := counters(2, 3)
	m.Sometimes = []Predicate[digits]{{"Full", func(s digits) bool { return s.sum() == 4 }}}
	mustExplore(t, m, Options{}, spec.Valid)
	m.Sometimes = append(m.Sometimes, Predicate[digits]{"Overfull", func(s digits) bool { return s.sum() == 5 }})
	if reason := mustExplore(t, m, Options{}, spec.Undecided).Reason; !strings.Contains(reason, "meets Overfull,") {
		t.Errorf("reason: %s", reason)
	}
}

func TestMemoryLimitIsUndecided(t *testing.T) {
	const limit = 6_000_000
	for _, workers := range []int{1, 3} {
		got := mustExplore(t, counters(8, 100), Options{Memory: limit, Workers: workers}, spec.Undecided)
		// A state takes 8 bytes, its parent 4 and its slot at least 8.
		if got.Complete || !strings.HasPrefix(got.Reason, "out of memory") || got.States < 20_000 || got.States > limit/20 {
			t.Errorf("%d workers: got %+v", workers, got)
		}
	}
}

func TestEndOfContextIsUndecided(t *testing.T) {
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if got, err := counters(2, 2).Explore(expired, Options{}); err != nil || got.Verdict != spec.Undecided || got.Reason != "out of time" {
		t.Errorf("got %+v, %v", got, err)
	}

	m := counters(4, 8)
	m.Liveness = []LeadsTo[digits]{{Name: "Full", Eventually: func(s digits) bool { return s.sum() == 28 }}}
	m.Fairness = []Fairness{{Name: "Count", Covers: func(Step) bool { return true }}}
	mustExplore(t, m, Options{}, spec.Valid)
	for _, during := range []string{"", "Full"} {
		ctx, interrupt := context.WithCancel(t.Context())
		got, err := m.Explore(ctx, Options{Progress: func(p Progress) {
			if p.States > 100 && p.Liveness == during {
				interrupt()
			}
		}})
		if err != nil || got.Verdict != spec.Undecided || got.Reason != "interrupted" || got.States <= 100 || got.Complete != (during != "") {
			t.Errorf("during %q: got %+v, %v", during, got, err)
		}
		interrupt()
	}
}

func TestPanicInAModelIsAnError(t *testing.T) {
	m := counters(6, 8)
	m.Invariants = []Predicate[digits]{{"Panics", func(s digits) bool { return 1/(15-s.sum()) >= 0 }}}
	if _, err := m.Explore(t.Context(), Options{Workers: 4}); !errors.Is(err, ErrPanicked) || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("got %v", err)
	}
}

func TestUnusableModelsAndOptionsAreErrors(t *testing.T) {
	empty, plain := graph{}.model(), graph{Init: []uint8{0}}.model()
	for want, explore := range map[string]func() (Result, error){
		"needs Init":  func() (Result, error) { return empty.Explore(t.Context(), Options{}) },
		"no symmetry": func() (Result, error) { return plain.Explore(t.Context(), Options{Symmetry: true}) },
		"-1 workers":  func() (Result, error) { return plain.Explore(t.Context(), Options{Workers: -1}) },
	} {
		if _, err := explore(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	m := counters(6, 8)
	var result Result
	allocations := testing.AllocsPerRun(1, func() { result = mustExplore(t, m, Options{Workers: 1}, spec.Valid) })
	if allocations > float64(result.Transitions)/1000 {
		t.Errorf("%v allocations for %d transitions", allocations, result.Transitions)
	}
}

func TestWalkGivesEveryStateAndEdge(t *testing.T) {
	m := graph{Init: []uint8{5, 5}, Arcs: []arc{{5, 5, 0}, {5, 2, 1}, {5, 2, 2}, {2, 5, 3}, {4, 2, 0}}}.model()
	m.Invariants = []Predicate[uint8]{{"Ignored", nodes(0).has}}
	var got []Node
	err := m.Walk(t.Context(), Options{}, func(n Node) error {
		got = append(got, n)
		return nil
	})
	want := []Node{
		{ID: 0, Initial: true, Edges: []Edge{{"A0", 0}, {"A1", 1}, {"A2", 1}}},
		{ID: 1, Edges: []Edge{{"A3", 0}}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
