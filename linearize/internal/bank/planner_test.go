package bank

import (
	"testing"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// decide has the search judge ops, and shows watch each plan that it makes.
func decide(t *testing.T, opening []int64, ops []search.Op[Op], watch func(*search.View, search.Plan)) spec.Verdict {
	model := Rules{Accounts: len(opening), Opening: Pack(opening)}.Model()
	model.Planner = func(ops []search.Op[Op]) search.Planner[State] {
		plan := newPlanner(ops)
		return func(state State, view *search.View) (search.Plan, search.PlanResult) {
			made, result := plan(state, view)
			if result == search.Planned {
				watch(view, made)
			}
			return made, result
		}
	}
	return search.NewDecision(&model, ops, search.NewGuard(t.Context(), 0), search.DefaultTuning, func(int) {}).Continue()
}

func read(call, ret int64, seen ...int64) search.Op[Op] {
	return search.Op[Op]{Call: call, Return: ret, Effect: search.Reads, Value: Op{Read: true, Seen: Pack(seen)}}
}

func TestNoPlanAimsPastAnotherReadsReturn(t *testing.T) {
	// The first read is the nearer, but needs a transfer that is called after the second returns.
	ops := []search.Op[Op]{
		read(0, 9, 8, 2),
		read(1, 4, 5, 5),
		{Call: 2, Return: 3, Value: Op{From: 0, To: 1, Amount: 5}},
		{Call: 5, Return: 6, Value: Op{From: 1, To: 0, Amount: 3}},
	}
	var goals []int32
	verdict := decide(t, []int64{10, 0}, ops, func(_ *search.View, plan search.Plan) { goals = append(goals, plan.Goal) })
	if verdict != spec.Valid || len(goals) == 0 || goals[0] != 1 {
		t.Errorf("%v, by way of the reads %v; want valid, with read 1 first", verdict, goals)
	}
}

func TestWhatTimedOutBeforeTheFirstEventIsNotRecent(t *testing.T) {
	// A window inherits all the timeouts of the past, and a plan must not go through them as if they were few.
	ops := []search.Op[Op]{
		{Return: search.Never, Need: search.Indeterminate, Value: Op{From: 0, To: 1, Amount: 5}},
		read(1, 2, 5, 5),
	}
	older := 0
	verdict := decide(t, []int64{10, 0}, ops, func(view *search.View, _ search.Plan) { older = view.Older })
	if verdict != spec.Valid || older != 1 {
		t.Errorf("%v, with %d older transfers allowed; want valid, with 1", verdict, older)
	}
}
