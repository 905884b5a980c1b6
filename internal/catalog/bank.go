package catalog

import "github.com/lockstep/lockstep/internal/banksim"

func init() { registerSystem(banksim.System) }
