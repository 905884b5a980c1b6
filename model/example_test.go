package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/model"
)

// Two processes each look at a lock and then take it, which is a race.
func Example() {
	const look, take model.Action = 0, 1
	type state struct{ sawFree, holds [2]bool }
	m := &model.Model[state]{
		Name:    "lock",
		Actions: []string{"Look", "Take"},
		Init:    []state{{}},
		Next: func(s state, out *model.Successors[state]) {
			for p := range uint16(2) {
				if next := s; s.sawFree[p] {
					next.holds[p] = true
					out.Add(model.Step{Action: take, Actor: p}, next)
				} else if !s.holds[1-p] {
					next.sawFree[p] = true
					out.Add(model.Step{Action: look, Actor: p}, next)
				}
			}
		},
		Invariants: []model.Predicate[state]{
			{Name: "Exclusion", Holds: func(s state) bool { return !s.holds[0] || !s.holds[1] }},
		},
	}
	result, err := m.Explore(context.Background(), model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Violation.Property, result.Violation.Trace.Schedule().Steps)
	// Output: invalid Exclusion [Look(0) Look(1) Take(0) Take(1)]
}
