package catalog

import (
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/probes"
)

func init() {
	processes := Setting{Summary: "processes", Default: 3, Min: 2, Max: probes.MaxProcesses}
	initiator := Setting{Name: "initiator", Summary: "the one process that may initiate; 0 for any", Max: probes.MaxProcesses}
	initiations := Setting{Name: "initiations", Summary: "initiations in one behaviour", Default: 1, Min: 1, Max: 4}
	size := func(n int, set Settings) probes.Size {
		return probes.Size{Processes: n, Initiator: set["initiator"], Initiations: set["initiations"]}
	}
	registerModel(Model{
		Name:     "cmh-static",
		Summary:  "Chandy-Misra-Haas, AND model, on every wait-for graph and placement on sites",
		Size:     processes,
		Settings: []Setting{initiator, initiations, {Name: "losses", Summary: "probes lost, which it can't survive", Max: 2}},
		New: func(n int, set Settings) (model.Explorable, error) {
			return probes.Static(size(n, set), set["losses"])
		},
	})
	registerModel(Model{
		Name:    "cmh-or",
		Summary: "Chandy-Misra-Haas, OR model, from every wait-for graph",
		Size:    processes,
		Settings: []Setting{
			initiator, initiations,
			{Name: "posts", Summary: "letters that running processes send", Default: 1, Max: 4},
			{Name: "waits", Summary: "waits that begin after the start", Default: 1, Max: 4},
			{Name: "overtaking", Summary: "1 takes away the channels' order, which it needs", Max: 1},
		},
		New: func(n int, set Settings) (model.Explorable, error) {
			return probes.Or(probes.OrOptions{Size: size(n, set), Posts: set["posts"], Waits: set["waits"], Overtaking: set["overtaking"] == 1})
		},
	})

	registerMirror("cmh-static", mirror.Mirror{New: named("cmh-static", nil)})
	registerMirror("cmh-static-concurrent", mirror.Mirror{New: named("cmh-static", Settings{"initiations": 2}), Large: true})
	registerMirror("cmh-static-loss", mirror.Mirror{New: named("cmh-static", Settings{"n": 2, "losses": 1})})
	registerMirror("cmh-or", mirror.Mirror{New: named("cmh-or", Settings{"posts": 0, "waits": 0})})
	registerMirror("cmh-or-letters", mirror.Mirror{New: named("cmh-or", nil), Large: true})
	registerMirror("cmh-or-rounds", mirror.Mirror{New: named("cmh-or", Settings{"n": 2, "initiations": 2, "posts": 2, "waits": 3})})
	registerMirror("cmh-or-overtaking", mirror.Mirror{New: named("cmh-or", Settings{"n": 2, "overtaking": 1})})
}
