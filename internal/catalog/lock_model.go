package catalog

import (
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/locktable"
)

func init() {
	registerModel(Model{
		Name:    "lock",
		Summary: "one node's S and X queues, with detection when a wait begins",
		Size:    Setting{Summary: "transactions", Default: 3, Min: 2, Max: locktable.MaxTransactions},
		Settings: []Setting{
			{Name: "locks", Summary: "locks", Default: 2, Min: 1, Max: locktable.MaxLocks},
			{Name: "detect", Summary: "0 switches detection off", Default: 1, Min: 0, Max: 1},
		},
		New: func(n int, set Settings) (model.Explorable, error) {
			return locktable.New(locktable.Config{Transactions: n, Locks: set["locks"], Detect: set["detect"] == 1})
		},
	})
	registerMirror("lock", mirror.Mirror{New: named("lock", Settings{"n": 3})})
	registerMirror("lock-queue", mirror.Mirror{New: named("lock", Settings{"n": 4, "locks": 1})})
	registerMirror("lock-progress", mirror.Mirror{New: named("lock", Settings{"n": 3}), Large: true})
	registerMirror("lock-undetected", mirror.Mirror{New: named("lock", Settings{"n": 2, "detect": 0})})
}
