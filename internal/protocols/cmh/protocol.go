// Package cmh puts ref/cmh under the explorer and the simulator.
//
// The two algorithms of 1983, cmh-static and cmh-or, have models and systems of
// their own, which start from every wait-for graph of a size. The probes that run
// under aborts, cmh and cmh-plain, are detectors for package locking.
package cmh

import (
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

// Protocol is Chandy-Misra-Haas probes.
var Protocol = catalog.Protocol{
	Name:      "cmh",
	Models:    models,
	Mirrors:   mirrors,
	Systems:   []fuzz.Target{Static, Or, Validated, Plain},
	Scenarios: slices.Concat(publishedStories(), detectorStories()),
	Rules: []catalog.SimulatedRule{
		{Rule: MessageBound, BrokenWhen: "a probe, query or reply crosses an edge twice, or follows no edge"},
		{Rule: ProbeOnce, BrokenWhen: "a wait passes on one round of one initiator twice"},
	},
	Claims: claims,
}

var (
	processCount    = catalog.Setting{Summary: "processes", Default: 3, Min: 2, Max: MaxProcesses}
	onlyInitiator   = catalog.Setting{Name: "initiator", Summary: "the one process that may initiate; 0 for any", Max: MaxProcesses}
	initiationCount = catalog.Setting{Name: "initiations", Summary: "initiations in one behaviour", Default: 1, Min: 1, Max: 4}
)

func modelSize(n int, set catalog.Settings) ModelSize {
	return ModelSize{Processes: n, Initiator: set["initiator"], Initiations: set["initiations"]}
}

var models = []catalog.Model{
	{
		Name:     "cmh-static",
		Summary:  "Chandy-Misra-Haas, AND model, on every wait-for graph and placement on sites",
		Size:     processCount,
		Settings: []catalog.Setting{onlyInitiator, initiationCount, {Name: "losses", Summary: "probes lost, which it can't survive", Max: 2}},
		New: func(n int, set catalog.Settings) (model.Explorable, error) {
			return NewStaticModel(modelSize(n, set), set["losses"])
		},
	},
	{
		Name:    "cmh-or",
		Summary: "Chandy-Misra-Haas, OR model, from every wait-for graph",
		Size:    processCount,
		Settings: []catalog.Setting{
			onlyInitiator, initiationCount,
			{Name: "posts", Summary: "letters that running processes send", Default: 1, Max: 4},
			{Name: "waits", Summary: "waits that begin after the start", Default: 1, Max: 4},
			{Name: "overtaking", Summary: "1 takes away the channels' order, which it needs", Max: 1},
		},
		New: func(n int, set catalog.Settings) (model.Explorable, error) {
			return NewOrModel(OrModelOptions{ModelSize: modelSize(n, set), Posts: set["posts"], Waits: set["waits"], Overtaking: set["overtaking"] == 1})
		},
	},
	ValidatedProbes.Model(catalog.Setting{Name: "rounds", Summary: "rounds of probes that each wait may start", Default: 1, Min: 1, Max: 4}),
	PlainProbes.Model(),
}

// longRunOptions are the constants of tla/deadlock/cmh-long-runs*.cfg.
func longRunOptions(shape locking.Shape) locking.ModelOptions {
	return locking.ModelOptions{Transactions: 8, Shape: shape, Retries: 1, Rounds: 2, Aborts: 1, Timeouts: 1, Crashes: 2, Losses: 3}
}

var mirrors = []catalog.Mirror{
	{Config: "cmh-static", Model: "cmh-static"},
	{Config: "cmh-static-concurrent", Model: "cmh-static", Settings: catalog.Settings{"initiations": 2}, Large: true},
	{Config: "cmh-static-loss", Model: "cmh-static", Settings: catalog.Settings{"n": 2, "losses": 1}},
	{Config: "cmh-or", Model: "cmh-or", Settings: catalog.Settings{"posts": 0, "waits": 0}},
	{Config: "cmh-or-letters", Model: "cmh-or", Large: true},
	{Config: "cmh-or-rounds", Model: "cmh-or", Settings: catalog.Settings{"n": 2, "initiations": 2, "posts": 2, "waits": 3}},
	{Config: "cmh-or-overtaking", Model: "cmh-or", Settings: catalog.Settings{"n": 2, "overtaking": 1}},
	{Config: "cmh-abort", Model: "cmh", Settings: catalog.Settings{"rounds": 2}},
	{Config: "cmh-timeout", Model: "cmh", Settings: catalog.Settings{"aborts": 0, "timeouts": 1}},
	{Config: "cmh-retry", Model: "cmh", Settings: catalog.Settings{"aborts": 0, "retries": 1, "liveness": 1}},
	{Config: "cmh-upgrade", Model: "cmh", Settings: catalog.Settings{"shape": 1, "liveness": 1}},
	{Config: "cmh-queue", Model: "cmh", Settings: catalog.Settings{"n": 3, "shape": 2, "aborts": 0, "liveness": 1}},
	{Config: "cmh-three", Model: "cmh", Settings: catalog.Settings{"n": 3}, Large: true},
	{Config: "cmh-loss", Model: "cmh", Settings: catalog.Settings{"aborts": 0, "losses": 1, "liveness": 1}, Large: true},
	{Config: "cmh-site-crash", Model: "cmh", Settings: catalog.Settings{"aborts": 0, "crashes": 1, "crashing": 2, "liveness": 1}, Large: true},
	{Config: "cmh-home-crash", Model: "cmh", Settings: catalog.Settings{"aborts": 0, "crashes": 1, "crashing": 1}, Large: true},
	{Config: "cmh-million", Model: "cmh", Settings: catalog.Settings{"n": 3, "aborts": 2, "crashes": 1, "crashing": 2}, Large: true},
	{Config: "cmh-long-runs", Runs: ValidatedProbes.LongRuns(longRunOptions(locking.Ring))},
	{Config: "cmh-long-runs-queue", Runs: ValidatedProbes.LongRuns(longRunOptions(locking.Queue))},
	{Config: "cmh-long-runs-upgrade", Runs: ValidatedProbes.LongRuns(longRunOptions(locking.Upgrade))},
	{Config: "cmh-plain-static", Model: "cmh-plain", Settings: catalog.Settings{"aborts": 0, "liveness": 1}},
	{Config: "cmh-plain-phantom", Model: "cmh-plain"},
	{Config: "cmh-plain-lost-probes", Model: "cmh-plain", Settings: catalog.Settings{"aborts": 0, "losses": 2, "liveness": 1}},
}

var claims = []catalog.Claim{
	{Subject: "cmh-static", Text: "no false deadlock, none missed, and a probe an edge at most", Evidence: []catalog.Evidence{
		catalog.Proved{Module: "CMHStaticProof", Theorem: "NoFalseDeadlockHolds"},
		catalog.Proved{Module: "CMHStaticProof", Theorem: "NoMissedDeadlockWithoutLoss"},
		catalog.Mirrored{Config: "cmh-static"},
		catalog.Explored{Model: "cmh-static", Settings: catalog.Settings{"n": 4, "initiator": 1}, Size: "every graph of 4"},
		catalog.Fuzzed{System: "cmh-static", Runs: 500},
	}},
	{Subject: "cmh-or", Text: "no false deadlock, none missed, and two messages an edge at most", Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "cmh-or"},
		catalog.Explored{Model: "cmh-or", Settings: catalog.Settings{"n": 3}, Size: "every graph of 3, with letters"},
		catalog.Fuzzed{System: "cmh-or", Runs: 500},
	}},
	{Subject: "cmh-plain", Text: "the textbook probes see a phantom after one abort", Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "cmh-plain-phantom"},
		catalog.Fuzzed{System: "cmh-plain", Runs: 100_000, Breaks: spec.FalseDeadlock},
	}},
	{Subject: "cmh", Text: "validated probes see no phantom under aborts, timeouts and faults", Evidence: []catalog.Evidence{
		catalog.Proved{Module: "CMHProof", Theorem: "NoPhantomHolds"},
		catalog.Mirrored{Config: "cmh-abort"},
		catalog.Mirrored{Config: "cmh-long-runs"},
		catalog.Explored{Model: "cmh", Settings: catalog.Settings{"n": 2, "timeouts": 1}, Size: "an abort and a timeout"},
		catalog.Fuzzed{System: "cmh", Runs: 5000, Reaches: locking.RealDeadlocks},
	}},
}
