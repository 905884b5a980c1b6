package twophase

import (
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

func explore(tb testing.TB, n int, options model.Options) model.Result {
	tb.Helper()
	m, err := New(n)
	if err != nil {
		tb.Fatal(err)
	}
	result, err := m.Explore(tb.Context(), options)
	if err != nil || result.Verdict != spec.Valid {
		tb.Fatalf("got %+v, %v; want valid", result, err)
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

func BenchmarkExplore(b *testing.B) {
	for _, n := range []int{3, 8, 9} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			for b.Loop() {
				explore(b, n, model.Options{})
			}
		})
	}
}
