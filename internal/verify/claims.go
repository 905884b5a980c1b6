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
			explored("2pc", settings{"n": 2, "losses": 1}, false, "a crash and a message lost for good", holds),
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
	realDeadlocks := []string{"history: deadlock", "history: victim", "fault: crash"}
	return []Claim{
		claim("lock", "one node's table excludes, queues fairly and finds just the real cycles",
			mirrored("lock"),
			fuzzed("lock", 3000, holds, realDeadlocks...)),
		claim("cmh-static", "no false deadlock, none missed, and a probe an edge at most",
			mirrored("cmh-static"),
			explored("cmh-static", settings{"n": 4, "initiator": 1}, false, "every graph of 4", holds),
			fuzzed("cmh-static", 500, holds)),
		claim("cmh-or", "no false deadlock, none missed, and two messages an edge at most",
			mirrored("cmh-or"),
			explored("cmh-or", settings{"n": 3}, false, "every graph of 3, with letters", holds),
			fuzzed("cmh-or", 500, holds)),
		claim("cmh-plain", "the textbook probes see a phantom after one abort",
			mirrored("cmh-plain-phantom"),
			fuzzed("cmh-plain", 100_000, spec.FalseDeadlock)),
		claim("cmh", "validated probes see no phantom under aborts, timeouts and faults",
			mirrored("cmh-abort"),
			explored("cmh", settings{"n": 2, "timeouts": 1}, false, "an abort and a timeout", holds),
			fuzzed("cmh", 5000, holds, realDeadlocks...)),
		claim("central-plain", "a detector that believes its reports sees a phantom",
			mirrored("central-plain-phantom"),
			fuzzed("central-plain", 100_000, spec.FalseDeadlock)),
		claim("central", "one that confirms each cycle sees none, though it may crash",
			mirrored("central-upgrade"),
			explored("central", settings{"n": 2}, false, "two sites and an abort", holds),
			fuzzed("central", 5000, holds, realDeadlocks...)),
		claim("bank", "transfers and reads are linearizable, and no prepared branch is a victim",
			fuzzed("bank", 3000, holds, banksim.System.Counters...)),
		claim("histories", "the rules pass sound runs and fail faulty ones, read from a file",
			retold()),
	}
}
