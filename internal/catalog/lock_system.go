package catalog

import "github.com/lockstep/lockstep/internal/lockserver"

func init() {
	registerSystem(lockserver.System)
	registerScenarios(lockserver.Stories()...)
}
