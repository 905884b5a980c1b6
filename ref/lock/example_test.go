package lock_test

import (
	"fmt"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

type printer struct{}

func (printer) Emit(event spec.Event) { fmt.Println(event) }

// Two transactions lock two rows in opposite order.
func Example() {
	table := lock.NewTable("db", lock.Options{Detect: true})
	table.Acquire("A", "x", spec.X, printer{})
	table.Acquire("B", "y", spec.X, printer{})
	table.Acquire("A", "y", spec.X, printer{})
	for _, victim := range table.Acquire("B", "x", spec.X, printer{}).Victims {
		table.Release(victim, printer{})
	}
	// Output:
	// db: grant A x X
	// db: grant B y X
	// db: wait A y X
	// db: wait B x X
	// db: victim B
	// db: cancel B x
	// db: release B
	// db: grant A y X
}
