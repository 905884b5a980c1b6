package locktable_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/locktable"
)

// Without detection, a reader that upgrades behind a waiting writer waits for ever.
func ExampleNew() {
	m, err := locktable.New(locktable.Config{Transactions: 2, Locks: 1})
	if err != nil {
		log.Fatal(err)
	}
	result, err := m.Explore(context.Background(), model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Violation.Property, "fails in", len(result.Violation.Trace.Moves), "steps")
	// Output: NoMissedDeadlock fails in 3 steps
}
