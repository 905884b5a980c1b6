package twophase

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/spec"
)

func explore(t *testing.T, n int, options model.Options) model.Result {
	t.Helper()
	m, err := New(n)
	if err != nil {
		t.Fatal(err)
	}
	result, err := m.Explore(t.Context(), options)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("got %+v, %v; want valid", result, err)
	}
	return result
}

func TestCountsAreTLCs(t *testing.T) {
	for _, c := range []struct {
		n        int
		symmetry bool
		want     model.Counts
	}{
		{3, false, model.Counts{States: 288, Transitions: 1146, Depth: 11}},
		{5, false, model.Counts{States: 8832, Transitions: 58146, Depth: 17}},
		{3, true, model.Counts{States: 80, Transitions: 318, Depth: 11}},
	} {
		if got := explore(t, c.n, model.Options{Symmetry: c.symmetry}).Counts; got != c.want {
			t.Errorf("n=%d, symmetry %t: got %+v, want %+v", c.n, c.symmetry, got, c.want)
		}
	}
}

// With the participants sorted, a state is how many are in each situation: there
// are 4 before a decision, 6 after an abort and 2 after a commit.
func TestSymmetryIsExact(t *testing.T) {
	for _, n := range []int{1, 2, 15, 16, 20} {
		ways := func(situations int) int64 {
			ways := int64(1)
			for i := 1; i < situations; i++ {
				ways = ways * int64(n+i) / int64(i)
			}
			return ways
		}
		if got, want := explore(t, n, model.Options{Symmetry: true}).States, ways(4)+ways(6)+ways(2); got != want {
			t.Errorf("n=%d: %d states, want %d", n, got, want)
		}
	}
}

func TestEveryWidthOfStateHasRoomToCommit(t *testing.T) {
	for _, n := range []int{15, 16, 31, 32, MaxParticipants} {
		var schedule model.Schedule
		for p := 1; p <= n; p++ {
			schedule.Steps = append(schedule.Steps, fmt.Sprintf("Prepare(p%d)", p), fmt.Sprintf("CountVote(p%d)", p))
		}
		schedule.Steps = append(schedule.Steps, "DecideCommit", fmt.Sprintf("ObeyCommit(p%d)", n))
		m, err := New(n)
		if err != nil {
			t.Fatal(err)
		}
		if _, violation, err := m.Replay(schedule); err != nil || violation != nil {
			t.Errorf("n=%d: got %v, %v", n, violation, err)
		}
	}
}

func TestRefinementIsTheAbstractNext(t *testing.T) {
	const n = 3
	p := protocol[uint16]{participants: 1<<n - 1, coordinator: 1 << n}
	phases := func(s state[uint16]) (all []value.Value) {
		for i := range n {
			all = append(all, s.phase(1<<i, [...]string{"working", "prepared", "committed", "aborted"}))
		}
		return all
	}
	const working, prepared, committed, aborted = `"working"`, `"prepared"`, `"committed"`, `"aborted"`
	for pair := range uint16(1 << (4 * n)) {
		from := state[uint16]{willing: pair & 7, finished: pair >> 3 & 7}
		to := state[uint16]{willing: pair >> 6 & 7, finished: pair >> 9}
		before, after := phases(from), phases(to)
		some := func(phase value.Value) bool { return slices.Contains(before, phase) }
		want := slices.Equal(before, after)
		for i, phase := range before {
			becomes := func(next value.Value) bool {
				return slices.Equal(after, slices.Replace(slices.Clone(before), i, i+1, next))
			}
			want = want || phase == working && becomes(prepared) ||
				phase == prepared && !some(working) && !some(aborted) && becomes(committed) ||
				(phase == working || phase == prepared) && !some(committed) && becomes(aborted)
		}
		if p.refinesAtomicCommit(from, to) != want {
			t.Errorf("%v to %v: want %t", before, after, want)
		}
	}
}

func TestPropertiesCatchAHastyCoordinator(t *testing.T) {
	m := newModel[uint16](2)
	next := m.Next
	m.Next = func(s state[uint16], out *model.Successors[state[uint16]]) {
		if next(s, out); s.working()&(1<<2) != 0 && s.counted != 0 {
			out.Add(model.Step{Action: decideCommit}, s.commit(1<<2))
		}
	}
	for _, want := range []struct {
		property string
		steps    []string
	}{
		{"RefinesAtomicCommit", []string{"Prepare(p1)", "CountVote(p1)", "DecideCommit", "ObeyCommit(p1)"}},
		{"Agreement", []string{"Prepare(p1)", "CountVote(p1)", "Refuse(p2)", "DecideCommit", "ObeyCommit(p1)"}},
	} {
		result, err := m.Explore(t.Context(), model.Options{})
		if err != nil || result.Violation == nil {
			t.Fatalf("got %v, %v", result.Verdict, err)
		}
		if got := result.Violation; got.Property != want.property || !slices.Equal(got.Trace.Schedule().Steps, want.steps) {
			t.Errorf("got %s by %v, want %v", got.Property, got.Trace.Schedule().Steps, want)
		}
		m.StepInvariants = nil
	}
}
