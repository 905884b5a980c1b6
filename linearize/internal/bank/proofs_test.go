package bank

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// randomHistory has each operation take effect at a time of its own. A few transfers that time
// out take effect twice, so the total is always right, but some histories have no order.
func randomHistory(r *rand.Rand, accounts int) []search.Op[Op] {
	balances := make([]int64, accounts)
	var ops, timedOut []search.Op[Op]
	apply := func(t Op) {
		balances[t.From] -= t.Amount
		balances[t.To] += t.Amount
	}
	for now, call := int64(0), int64(0); now < 24; now++ {
		call = max(call, now-r.Int64N(3))
		op := search.Op[Op]{Call: call, Return: now + r.Int64N(3), Value: Op{From: int16(r.IntN(accounts)), To: int16(r.IntN(accounts)), Amount: 1 + r.Int64N(3)}}
		switch draw := r.IntN(8); {
		case draw < 4:
			op.Effect, op.Value = search.Reads, Op{Read: true, Seen: Pack(balances)}
		case draw < 6:
			apply(op.Value)
		default:
			op.Need, op.Return = search.Indeterminate, search.Never
			timedOut = append(timedOut, op)
		}
		if ops = append(ops, op); len(timedOut) > 0 && r.IntN(6) == 0 {
			k := r.IntN(len(timedOut))
			if apply(timedOut[k].Value); r.IntN(3) > 0 {
				timedOut = slices.Delete(timedOut, k, k+1)
			}
		}
	}
	return ops
}

func TestTheHeuristicAndTheCountingProofsAgreeWithTheSearch(t *testing.T) {
	r, guard := rand.New(rand.NewPCG(1, 1)), search.NewGuard(t.Context(), 0)
	var valid, guessed, shortfalls, relaxed int
	for range 600 {
		rules := Rules{Accounts: 2 + r.IntN(4), AllowNegative: true}
		model, ops := rules.Model(), randomHistory(r, rules.Accounts)
		decision, verdict := search.NewDecision(&model, ops, guard, search.DefaultTuning, func(int) {}), spec.Undecided
		for verdict == spec.Undecided {
			verdict = decision.Continue()
		}
		_, short := rules.FindShortfall(ops, guard)
		refuted := false
		if relaxation := rules.NewRelaxation(ops, guard); relaxation != nil {
			_, refuted = relaxation.Refute(40)
		}
		switch {
		case verdict == spec.Valid && (short || refuted):
			t.Fatalf("shortfall %v, relaxation %v, but this has an order: %+v", short, refuted, ops)
		case verdict == spec.Valid:
			valid++
			if order := model.Heuristic(ops, guard)(1000).Order; order != nil && model.Replays(ops, order) {
				guessed++
			}
		}
		if short {
			shortfalls++
		}
		if refuted {
			relaxed++
		}
	}
	t.Logf("%d of %d valid ones guessed; %d shortfalls, and %d refuted by the relaxation", guessed, valid, shortfalls, relaxed)
	if guessed < valid*95/100 || shortfalls == 0 || relaxed == 0 {
		t.Error("too few")
	}
}
