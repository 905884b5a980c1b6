package catalog

import "github.com/lockstep/lockstep/internal/contention"

func init() {
	registerSystem(contention.CMH)
	registerSystem(contention.CMHPlain)
	registerSystem(contention.Central)
	registerSystem(contention.CentralPlain)
	registerScenarios(contention.Stories()...)
}
