package model

import (
	"strings"
	"testing"
)

func TestReplayJudgesAfresh(t *testing.T) {
	const move, exit = 0, 1
	m := graph{Init: []uint8{0}, Arcs: []arc{{0, 1, move}, {1, 0, move}, {1, 2, exit}, {2, 3, move}, {2, 0, move}}}.model()
	m.Invariants = []Predicate[uint8]{{"NotThree", (^nodes(1 << 3)).has}}
	m.Liveness = []LeadsTo[uint8]{{Name: "Exits", Eventually: nodes(1 << 2).has}}
	m.Fairness = []Fairness{{Name: "Move", Covers: func(s Step) bool { return s.Action == move }}}
	for _, c := range []struct {
		init  int
		steps string
		loop  *int
		want  string
	}{
		{0, "0 2", nil, "holds"},
		{0, "0 2 3 never-read", nil, "breaks NotThree"},
		{0, "0 1", new(0), "breaks Exits"},
		{0, "0 2 4 0 1", new(3), "breaks Exits"},
		{0, "0 2 4", new(0), "holds"},
		{0, "0", new(1), "it neglects Move"},
		{0, "0", new(0), "does not end in the state where it began"},
		{0, "0", new(2), "loop is 2"},
		{0, "0", new(-1), "loop is -1"},
		{0, "0 0", nil, "step 2: \"0\" is not possible; the model allows:\n  1\n  2"},
		{1, "", nil, "init is 1"},
	} {
		got := "holds"
		if _, violation, err := m.Replay(Schedule{c.init, strings.Fields(c.steps), c.loop}); err != nil {
			got = err.Error()
		} else if violation != nil {
			got = "breaks " + violation.Property
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.steps, got, c.want)
		}
	}
}

func TestReplayDoesNotGuessBetweenSteps(t *testing.T) {
	m := counters(2, 2)
	m.Describe = func(digits, Step) string { return "a step" }
	if _, _, err := m.Replay(Schedule{Steps: []string{"a step"}}); err == nil || !strings.Contains(err.Error(), "more than one") {
		t.Errorf("got %v", err)
	}
}
