// Package twopc puts ref/twopc and its strawman under the explorer and the
// simulator. The models run one transaction. In the simulated systems, clients
// move money between banks and read all balances.
package twopc

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/twophase"
	"github.com/lockstep/lockstep/spec"
)

// Protocol is two-phase commit, its abstract form and its strawman.
var Protocol = catalog.Protocol{
	Name:      "twopc",
	Models:    models,
	Mirrors:   mirrors,
	Systems:   []fuzz.Target{TwoPhaseCommit, Strawman, LockedReads, UnlockedReads},
	Scenarios: append(stories(), listStories...),
	Rules: []catalog.SimulatedRule{
		{Rule: workload.Conservation, BrokenWhen: "the banks end with more or less money than they began with"},
		{Rule: workload.Progress, BrokenWhen: "with all faults healed, no new transfer on some account can commit"},
	},
	Claims: claims,
}

var participantCount = catalog.Setting{Summary: "participants", Default: 2, Min: 1, Max: MaxParticipants}

var models = []catalog.Model{
	{
		Name:    "twophase",
		Summary: "Gray and Lamport's abstract two-phase commit",
		Size:    catalog.Setting{Summary: "participants", Default: 3, Min: 1, Max: twophase.MaxParticipants},
		New:     func(n int, _ catalog.Settings) (model.Explorable, error) { return twophase.New(n) },
	},
	{
		Name:    "2pc",
		Summary: "two-phase commit in full, on the code of ref/twopc",
		Size:    participantCount,
		Settings: []catalog.Setting{
			{Name: "crashes", Summary: "crashes in one behaviour", Default: 1, Max: 8},
			{Name: "losses", Summary: "messages lost for good, which only liveness notices", Max: 8},
			{Name: "read-only", Summary: "1 lets participants vote read-only", Default: 1, Max: 1},
			{Name: "torn", Summary: "1 lets a crash fall between any two effects", Max: 1},
			{Name: "liveness", Summary: "1 checks Termination and Cleanup", Default: 1, Max: 1},
			{Name: "stay-down", Summary: "1 lets the coordinator stay down, which blocks", Max: 1},
			{Name: "careless-peer", Summary: "1 has an unvoted peer answer without aborting, which is unsafe", Max: 1},
			{Name: "every-message", Summary: "1 keeps apart messages that have the same effect", Max: 1},
		},
		New: func(n int, set catalog.Settings) (model.Explorable, error) {
			return NewModel(ModelOptions{
				Participants: n, Crashes: set["crashes"], Losses: set["losses"],
				ReadOnly: set["read-only"] == 1, Torn: set["torn"] == 1, Liveness: set["liveness"] == 1,
				CoordinatorMayStayDown: set["stay-down"] == 1, CarelessPeer: set["careless-peer"] == 1,
				EveryMessage: set["every-message"] == 1,
			})
		},
	},
	{
		Name:    "strawman",
		Summary: "tell everyone to act and report success; it fails",
		Size:    participantCount,
		New:     func(n int, _ catalog.Settings) (model.Explorable, error) { return NewStrawmanModel(n) },
	},
}

var mirrors = []catalog.Mirror{
	{Config: "twophase-3", Model: "twophase", Settings: catalog.Settings{"n": 3}},
	{Config: "twophase-5", Model: "twophase", Settings: catalog.Settings{"n": 5}},
	{Config: "twophase-symmetry", Model: "twophase", Settings: catalog.Settings{"n": 3}},
	{Config: "2pc-crash", Model: "2pc"},
	{Config: "2pc-every-message", Model: "2pc", Settings: catalog.Settings{"crashes": 0, "every-message": 1}},
	{Config: "2pc-three-symmetry", Model: "2pc", Settings: catalog.Settings{"n": 3}},
	{Config: "2pc-blocking", Model: "2pc", Settings: catalog.Settings{"read-only": 0, "stay-down": 1}},
	{Config: "2pc-careless-peer", Model: "2pc", Settings: catalog.Settings{"read-only": 0, "crashes": 0, "careless-peer": 1}},
	{Config: "2pc-two-crashes", Model: "2pc", Settings: catalog.Settings{"crashes": 2}, Large: true},
	{Config: "2pc-loss", Model: "2pc", Settings: catalog.Settings{"read-only": 0, "losses": 1}, Large: true},
	{Config: "2pc-three", Model: "2pc", Settings: catalog.Settings{"n": 3, "read-only": 0}, Large: true},
	{Config: "2pc-million", Model: "2pc", Settings: catalog.Settings{"n": 3, "crashes": 2}, Large: true},
	{Config: "2pc-long-runs", Runs: longRuns(func(name spec.Node) modelNode { return newNode(name, false) })},
	{Config: "strawman", Model: "strawman"},
}

var claims = []catalog.Claim{
	{Subject: "twophase", Text: "Gray and Lamport's protocol is an atomic commit", Evidence: []catalog.Evidence{
		catalog.Proved{Module: "TwoPhaseProof", Theorem: "RefinementHolds"},
		catalog.Mirrored{Config: "twophase-5"},
		catalog.Explored{Model: "twophase", Settings: catalog.Settings{"n": 7}, Size: "7 participants"},
	}},
	{Subject: "2pc", Text: "is an atomic commit, and terminates, under crashes and a bad network", Evidence: []catalog.Evidence{
		catalog.Proved{Module: "TwoPhaseCommitProof", Theorem: "AgreementHolds"},
		catalog.Proved{Module: "TwoPhaseCommitProof", Theorem: "ValidityHolds"},
		catalog.Proved{Module: "TwoPhaseCommitProof", Theorem: "DurabilityHolds"},
		catalog.Proved{Module: "TwoPhaseCommitProof", Theorem: "ForgettingHolds"},
		catalog.Proved{Module: "TwoPhaseCommitProof", Theorem: "RefinementHolds"},
		catalog.Mirrored{Config: "2pc-crash"},
		catalog.Mirrored{Config: "2pc-long-runs"},
		catalog.Explored{Model: "2pc", Settings: catalog.Settings{"n": 2, "losses": 1}, Size: "a crash and a message lost for good"},
		catalog.Explored{Model: "2pc", Settings: catalog.Settings{"n": 2, "crashes": 2, "torn": 1}, Size: "2 crashes between any effects"},
		catalog.Explored{Model: "2pc", Settings: catalog.Settings{"n": 4, "liveness": 0}, Symmetry: true, Size: "4 participants and a crash"},
		catalog.Fuzzed{System: "2pc", Runs: 20_000, Reaches: TwoPhaseCommit.Counters},
	}},
	{Subject: "2pc", Text: "blocks while everyone is prepared and the coordinator is down", Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "2pc-blocking"},
	}},
	{Subject: "2pc", Text: `breaks if a peer says "not voted" without aborting`, Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "2pc-careless-peer"},
	}},
	{Subject: "2pc", Text: "is strictly serializable if readers take locks; if not, a commit can be seen in part", Evidence: []catalog.Evidence{
		catalog.Fuzzed{System: LockedReads.Name, Runs: 2000},
		catalog.Fuzzed{System: UnlockedReads.Name, Runs: 2000, Breaks: fracturedRead},
	}},
	{Subject: "2pc-append", Text: "with locks for readers, transactions are strictly serializable", Evidence: []catalog.Evidence{
		catalog.Fuzzed{System: "2pc-append", Runs: 2000},
	}},
	{Subject: "2pc-unlocked-reads", Text: "without them, a reader sees a transaction in part", Evidence: []catalog.Evidence{
		catalog.Fuzzed{System: "2pc-unlocked-reads", Runs: 10_000, Breaks: "fractured-read"},
	}},
	{Subject: "strawman", Text: "commits without consent, and splits the outcome", Evidence: []catalog.Evidence{
		catalog.Mirrored{Config: "strawman"},
		catalog.Fuzzed{System: "strawman", Runs: 1000, Breaks: spec.Validity},
	}},
}
