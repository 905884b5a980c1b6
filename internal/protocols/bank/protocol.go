// Package bank runs ref/bank in the simulator: under faults, as a system to fuzz,
// and without them, to compare the ways of breaking deadlocks.
package bank

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/catalog"
)

// Protocol is locking and commitment together.
var Protocol = catalog.Protocol{
	Name:    "bank",
	Systems: []fuzz.Target{System},
	Rules:   []catalog.SimulatedRule{{Rule: PreparedVictim, BrokenWhen: "a victim had begun to commit"}},
	Claims:  claims,
}

var claims = []catalog.Claim{
	{Subject: "bank", Text: "transfers and reads are linearizable, and no prepared branch is a victim", Evidence: []catalog.Evidence{
		catalog.Fuzzed{System: "bank", Runs: 3000, Reaches: System.Counters},
	}},
}
