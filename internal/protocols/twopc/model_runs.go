package twopc

import (
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/spec"
)

// longRunOptions are the constants of tla/twopc/2pc-long-runs.cfg.
var longRunOptions = ModelOptions{Participants: 8, Crashes: 6, Losses: 6}

const maxRunSteps = 200

// longRuns simulates one transaction with more participants than a search could take.
func longRuns(newNode func(spec.Node) modelNode) catalog.Simulator {
	return func(seed uint64) (catalog.Run, error) {
		random := rand.New(rand.NewPCG(seed, 0))
		// With eight fair votes, hardly any run would commit.
		votes := slices.Concat(slices.Repeat([]spec.Vote{spec.Yes}, 20), []spec.Vote{spec.ReadOnly, spec.ReadOnly, spec.ReadOnly, spec.No})
		s, err := newCommitModel(longRunOptions.config(newNode, votes), longRunOptions.Participants)
		if err != nil {
			return catalog.Run{}, err
		}
		odds := cluster.Odds{Deliver: 100, Repeat: 5, Timeout: 1 + random.IntN(12), Crash: random.IntN(12), Restart: 40, Lose: random.IntN(12)}
		return catalog.Project(s.Simulate(random, odds), allActionNames, s.variables, maxRunSteps), nil
	}
}
