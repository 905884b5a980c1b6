package deadlock_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/deadlock"
)

func ExampleNew() {
	m, err := deadlock.New(deadlock.CMH, deadlock.Options{Transactions: 3, Rounds: 1, Aborts: 1})
	if err != nil {
		log.Fatal(err)
	}
	result, err := m.Explore(context.Background(), model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.States)
	// Output: valid 8076
}
