package assign

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

const testAccounts = 3

// sums returns what each segment gets if the transfers are in the given segments, or nil if one of them may not be.
func sums(p Problem, segmentOf func(transfer int) int) [][]int64 {
	got := make([][]int64, len(p.Needs))
	for segment := range got {
		got[segment] = make([]int64, testAccounts)
	}
	for i, t := range p.Transfers {
		switch segment := segmentOf(i); {
		case segment == Unused && t.Optional:
		case segment < t.First || segment > t.Last:
			return nil
		default:
			got[segment][t.From] -= t.Amount
			got[segment][t.To] += t.Amount
		}
	}
	return got
}

func hasSolution(p Problem, segments []int) bool {
	if len(segments) == len(p.Transfers) {
		return reflect.DeepEqual(sums(p, func(i int) int { return segments[i] }), p.Needs)
	}
	t := p.Transfers[len(segments)]
	for segment := t.First; segment <= t.Last; segment++ {
		if hasSolution(p, append(segments, segment)) {
			return true
		}
	}
	return t.Optional && hasSolution(p, append(segments, Unused))
}

// randomProblem makes the needs from the transfers, and then makes one transfer start later or change its amount.
// Some amounts are equal modulo 64.
func randomProblem(r *rand.Rand) Problem {
	amounts := []int64{1, 1, 2, 2, 3, 64, 65}
	p := Problem{Needs: make([][]int64, 1+r.IntN(4)), Transfers: make([]Transfer, 1+r.IntN(6))}
	final, segments := len(p.Needs)-1, make([]int, len(p.Transfers))
	for i := range p.Transfers {
		accounts := r.Perm(testAccounts)
		t := Transfer{From: accounts[0], To: accounts[1], Amount: amounts[r.IntN(len(amounts))], First: r.IntN(final + 1), Last: final, Optional: true}
		if r.IntN(5) == 0 {
			t.Last, t.Optional = t.First+r.IntN(final+1-t.First), r.IntN(2) == 0
		}
		if segments[i] = t.First + r.IntN(1+t.Last-t.First); t.Optional && r.IntN(2) == 0 {
			segments[i] = Unused
		}
		p.Transfers[i] = t
	}
	p.Needs = sums(p, func(i int) int { return segments[i] })
	if t := &p.Transfers[0]; r.IntN(2) == 0 {
		t.First = t.Last
	} else {
		t.Amount = amounts[r.IntN(len(amounts))]
	}
	return p
}

func TestOutcomesAgreeWithBruteForce(t *testing.T) {
	r, guard := rand.New(rand.NewPCG(1, 1)), search.NewGuard(t.Context(), 0)
	counts := map[Outcome]int{}
	for range 4000 {
		p := randomProblem(r)
		solver, outcome := NewSolver(p, guard), Unfinished
		for work := 1; outcome == Unfinished; work *= 2 {
			outcome = solver.Run(work)
		}
		if outcome == Solved && !reflect.DeepEqual(sums(p, solver.SegmentOf), p.Needs) {
			t.Fatalf("%v does not solve %+v", solver.placed, p)
		}
		if outcome == Impossible && hasSolution(p, nil) {
			t.Fatalf("there is a solution to %+v", p)
		}
		counts[outcome]++
	}
	if counts[Solved] < 500 || counts[Impossible] < 500 {
		t.Errorf("the problems are one-sided: %v", counts)
	}
}
