package twophase_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/twophase"
)

// Three participants have the 288 states that TLC counts.
func ExampleNew() {
	m, err := twophase.New(3)
	if err != nil {
		log.Fatal(err)
	}
	result, err := m.Explore(context.Background(), model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.States)
	// Output: valid 288
}
