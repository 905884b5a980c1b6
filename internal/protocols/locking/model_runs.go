package locking

import (
	"math/rand/v2"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/cluster"
)

const maxRunSteps = 150

// LongRuns simulates a model that has more transactions than a search could take.
func (d Detector) LongRuns(options ModelOptions) catalog.Simulator {
	return func(seed uint64) (catalog.Run, error) {
		s, err := newLockingModel(d, options, maxSimulatedTransactions)
		if err != nil {
			return catalog.Run{}, err
		}
		actions := s.connect(s.newNode)
		random := rand.New(rand.NewPCG(seed, 0))
		odds := cluster.Odds{Deliver: 200, Repeat: 5, Timeout: 5 + random.IntN(30), Restart: 40}
		// A fault anywhere on a cycle breaks it, so half the runs have none and get to a victim.
		if random.IntN(2) == 0 {
			odds.Crash, odds.Lose = random.IntN(3), random.IntN(4)
		} else {
			s.Aborts = 0
		}
		return catalog.Project(s.Simulate(random, odds), actions, s.variables, maxRunSteps), nil
	}
}
