package pattern_test

import (
	"fmt"

	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/ref/lock/pattern"
	"github.com/lockstep/lockstep/spec"
)

// victims prints who is aborted to break a deadlock.
type victims struct{ pattern string }

func (v victims) Emit(event spec.Event) {
	if event.Kind == spec.EventVictim {
		fmt.Printf("%s: %s is the victim\n", v.pattern, event.Txn)
	}
}

func ExampleAll() {
	for _, p := range pattern.All() {
		db := engine.New("db", pattern.Tables(), engine.Settings{})
		for _, step := range p.Steps {
			db.Execute(step.Txn, step.Statement, victims{p.Name})
		}
	}
	// Output:
	// opposite-order: B is the victim
	// foreign-key: B is the victim
	// gap-insert: B is the victim
	// duplicate-key: C is the victim
	// batch: B is the victim
}
