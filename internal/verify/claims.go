package verify

import (
	"slices"

	"github.com/lockstep/lockstep/internal/banksim"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/transfers"
	"github.com/lockstep/lockstep/spec"
)

type settings = catalog.Settings

func claim(protocol, text string, evidence ...Evidence) Claim { return Claim{protocol, text, evidence} }

// Claims lists what lockstep verify checks, sized to take well under a minute.
func Claims() []Claim { return slices.Concat(commitClaims(), deadlockClaims()) }

// Protocols names the protocols of the Claims.
func Protocols() []string {
	var names []string
	for _, c := range Claims() {
		names = append(names, c.Protocol)
	}
	return slices.Compact(names)
}

func commitClaims() []Claim {
	return []Claim{
		claim("twophase", "Gray and Lamport's protocol is an atomic commit",
			mirrored("twophase-5"),
			explored("twophase", settings{"n": 7}, false, "7 participants", holds)),
		claim("2pc", "is an atomic commit, and terminates, under crashes and a bad network",
			mirrored("2pc-crash"),
			explored("2pc", settings{"n": 2, "crashes": 2, "torn": 1}, false, "2 crashes between any effects", holds),
			explored("2pc", settings{"n": 4, "liveness": 0}, true, "4 participants and a crash", holds),
			fuzzed("2pc", 20_000, holds, transfers.TwoPhaseCommit.Counters...)),
		claim("2pc", "blocks while everyone is prepared and the coordinator is down",
			mirrored("2pc-blocking")),
		claim("2pc", "breaks if a peer says \"not voted\" without aborting",
			mirrored("2pc-careless-peer")),
		claim("strawman", "commits without consent, and splits the outcome",
			mirrored("strawman"),
			fuzzed("strawman", 1000, spec.Validity)),
	}
}

func deadlockClaims() []Claim {
	return []Claim{
		claim("lock", "one node's table excludes, queues fairly and finds just the real cycles",
			mirrored("lock"),
			fuzzed("lock", 3000, holds, "history: deadlock", "history: victim")),
		claim("bank", "transfers and reads are linearizable, and no prepared branch is a victim",
			fuzzed("bank", 3000, holds, banksim.System.Counters...)),
		claim("histories", "the rules pass sound runs and fail faulty ones, read from a file",
			retold()),
	}
}
