package catalog

import (
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/twophase"
)

func init() {
	registerModel(Model{
		Name:    "twophase",
		Summary: "Gray and Lamport's abstract two-phase commit",
		Size:    Setting{Summary: "participants", Default: 3, Min: 1, Max: twophase.MaxParticipants},
		New:     func(n int, _ Settings) (model.Explorable, error) { return twophase.New(n) },
	})
	registerMirror("twophase-3", mirror.Mirror{New: named("twophase", Settings{"n": 3})})
	registerMirror("twophase-5", mirror.Mirror{New: named("twophase", Settings{"n": 5})})
	registerMirror("twophase-symmetry", mirror.Mirror{New: named("twophase", Settings{"n": 3})})
}
