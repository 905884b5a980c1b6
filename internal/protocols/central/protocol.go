// Package central puts ref/central under the explorer and the simulator, as a
// detector for package locking.
package central

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/spec"
)

// Protocol is the central deadlock detector.
var Protocol = catalog.Protocol{
	Name:      "central",
	Models:    []catalog.Model{ConfirmedReports.Model(), PlainReports.Model()},
	Mirrors:   mirrors,
	Systems:   []fuzz.Target{Confirming, Plain},
	Scenarios: stories(),
	Rules:     []catalog.SimulatedRule{{Rule: LatestReport, BrokenWhen: "the detector asks about an edge that the site's latest report lacks"}},
	Claims:    claims,
}

var mirrors = []catalog.Mirror{
	{Config: "central-ring", Model: "central", Settings: catalog.Settings{"n": 3, "aborts": 0}},
	{Config: "central-upgrade", Model: "central", Settings: catalog.Settings{"shape": 1, "aborts": 0, "liveness": 1}},
	{Config: "central-abort", Model: "central", Large: true},
	{Config: "central-loss", Model: "central", Settings: catalog.Settings{"aborts": 0, "losses": 1, "liveness": 1}, Large: true},
	{Config: "central-crash", Model: "central", Settings: catalog.Settings{"aborts": 0, "crashes": 1, "crashing": 3, "liveness": 1}, Large: true},
	{Config: "central-plain-phantom", Model: "central-plain"},
}

var claims = []catalog.Claim{
	{Subject: "central-plain", Text: "a detector that believes its reports sees a phantom", Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "central-plain-phantom"},
		catalog.Fuzzed{System: "central-plain", Runs: 100_000, Breaks: spec.FalseDeadlock},
	}},
	{Subject: "central", Text: "one that confirms each cycle sees none, though it may crash", Evidence: []catalog.Evidence{
		catalog.Proved{Module: "CentralProof", Theorem: "NoPhantomHolds"},
		catalog.Mirrored{Config: "central-upgrade"},
		catalog.Explored{Model: "central", Settings: catalog.Settings{"n": 2}, Size: "two sites and an abort"},
		catalog.Fuzzed{System: "central", Runs: 5000, Reaches: locking.RealDeadlocks},
	}},
}
