package catalog

import (
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/commit"
)

func init() {
	participants := Setting{Summary: "participants", Default: 2, Min: 1, Max: commit.MaxParticipants}
	registerModel(Model{
		Name:    "2pc",
		Summary: "two-phase commit in full, on the code of ref/twopc",
		Size:    participants,
		Settings: []Setting{
			{Name: "crashes", Summary: "crashes in one behaviour", Default: 1, Max: 8},
			{Name: "losses", Summary: "messages lost for good, which only liveness notices", Max: 8},
			{Name: "read-only", Summary: "1 lets participants vote read-only", Default: 1, Max: 1},
			{Name: "torn", Summary: "1 lets a crash fall between any two effects", Max: 1},
			{Name: "liveness", Summary: "1 checks Termination and Cleanup", Default: 1, Max: 1},
			{Name: "stay-down", Summary: "1 lets the coordinator stay down, which blocks", Max: 1},
			{Name: "careless-peer", Summary: "1 has an unvoted peer answer without aborting, which is unsafe", Max: 1},
			{Name: "every-message", Summary: "1 keeps apart messages that have the same effect", Max: 1},
		},
		New: func(n int, set Settings) (model.Explorable, error) {
			return commit.TwoPhaseCommit(commit.Options{
				Participants: n, Crashes: set["crashes"], Losses: set["losses"],
				ReadOnly: set["read-only"] == 1, Torn: set["torn"] == 1, Liveness: set["liveness"] == 1,
				CoordinatorMayStayDown: set["stay-down"] == 1, CarelessPeer: set["careless-peer"] == 1,
				EveryMessage: set["every-message"] == 1,
			})
		},
	})
	registerModel(Model{
		Name:    "strawman",
		Summary: "tell everyone to act and report success; it fails",
		Size:    participants,
		New:     func(n int, _ Settings) (model.Explorable, error) { return commit.Strawman(n) },
	})
}

func init() {
	for config, settings := range map[string]Settings{
		"2pc-crash":          {},
		"2pc-every-message":  {"crashes": 0, "every-message": 1},
		"2pc-three-symmetry": {"n": 3},
		"2pc-blocking":       {"read-only": 0, "stay-down": 1},
		"2pc-careless-peer":  {"read-only": 0, "crashes": 0, "careless-peer": 1},
	} {
		registerMirror(config, mirror.Mirror{New: named("2pc", settings)})
	}
	for config, settings := range map[string]Settings{
		"2pc-two-crashes": {"crashes": 2},
		"2pc-loss":        {"read-only": 0, "losses": 1},
		"2pc-three":       {"n": 3, "read-only": 0},
		"2pc-million":     {"n": 3, "crashes": 2},
	} {
		registerMirror(config, mirror.Mirror{New: named("2pc", settings), Large: true})
	}
	registerMirror("strawman", mirror.Mirror{New: named("strawman", Settings{})})
}
