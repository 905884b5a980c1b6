package catalog

import "github.com/lockstep/lockstep/internal/probing"

func init() {
	registerSystem(probing.Static)
	registerSystem(probing.Or)
	registerScenarios(probing.Stories()...)
}
