// Package lock puts ref/lock under the explorer and the simulator. In the model,
// transactions ask for any locks in any order. In the simulated system, clients
// send statements to a server that runs ref/lock/engine.
package lock

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/model"
)

// Protocol is one node's lock table.
var Protocol = catalog.Protocol{
	Name:      "lock",
	Models:    models,
	Mirrors:   mirrors,
	Systems:   []fuzz.Target{System},
	Scenarios: stories(),
	Rules: []catalog.SimulatedRule{
		{Rule: FairQueue, BrokenWhen: "a lock is granted ahead of an earlier request in conflict"},
		{Rule: NeedlessWait, BrokenWhen: "a request waits with nobody in its way"},
	},
	Claims: claims,
}

var models = []catalog.Model{
	{
		Name:    "lock",
		Summary: "one node's S and X queues, with detection when a wait begins",
		Size:    catalog.Setting{Summary: "transactions", Default: 3, Min: 2, Max: MaxTransactions},
		Settings: []catalog.Setting{
			{Name: "locks", Summary: "locks", Default: 2, Min: 1, Max: MaxLocks},
			{Name: "detect", Summary: "0 switches detection off", Default: 1, Min: 0, Max: 1},
		},
		New: func(n int, set catalog.Settings) (model.Explorable, error) {
			return NewModel(ModelOptions{Transactions: n, Locks: set["locks"], Detect: set["detect"] == 1})
		},
	},
}

var mirrors = []catalog.Mirror{
	{Config: "lock", Model: "lock", Settings: catalog.Settings{"n": 3}},
	{Config: "lock-queue", Model: "lock", Settings: catalog.Settings{"n": 4, "locks": 1}},
	{Config: "lock-progress", Model: "lock", Settings: catalog.Settings{"n": 3}, Large: true},
	{Config: "lock-undetected", Model: "lock", Settings: catalog.Settings{"n": 2, "detect": 0}},
}

var claims = []catalog.Claim{
	{Subject: "lock", Text: "one node's table excludes, queues fairly and finds just the real cycles", Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "lock"},
		catalog.Fuzzed{System: "lock", Runs: 3000, Reaches: []string{"history: deadlock", "history: victim", "fault: crash"}},
	}},
}
