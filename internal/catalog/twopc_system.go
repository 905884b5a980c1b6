package catalog

import "github.com/lockstep/lockstep/internal/transfers"

func init() {
	registerSystem(transfers.TwoPhaseCommit)
	registerSystem(transfers.Strawman)
	registerScenarios(transfers.Stories()...)
}
