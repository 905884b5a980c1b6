package probes_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/probes"
)

func ExampleStatic() {
	for losses := range 2 {
		m, err := probes.Static(probes.Size{Processes: 3, Initiations: 1}, losses)
		if err != nil {
			log.Fatal(err)
		}
		result, err := m.Explore(context.Background(), model.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d graphs and placements, %d lost: %v\n", len(m.Init), losses, result.Verdict)
	}
	// Output:
	// 320 graphs and placements, 0 lost: valid
	// 320 graphs and placements, 1 lost: invalid
}
