package spec_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

func TestCorrectRunsOfEachVariantAreNeverInvalid(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 0))
	for _, variant := range eventtest.Variants() {
		for range 40 {
			events := variant.Run(r, 1+r.IntN(6), eventtest.NoFault)
			if c := spec.Check(events); c.Verdict() != spec.Valid {
				t.Fatalf("%s: %v %s\n%q", variant.Name, c.Violations(), c.Doubt(), events)
			}
		}
	}
}

func TestRunsOfEachVariantWithAFaultAreNeverValid(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	for _, variant := range eventtest.Variants() {
		for _, fault := range variant.Faults() {
			for range 10 {
				events := variant.Run(r, 1+r.IntN(4), fault)
				if spec.Check(events).Verdict() == spec.Valid {
					t.Fatalf("%s, %s: valid\n%q", variant.Name, fault, events)
				}
			}
		}
	}
}

func TestArchiveKeepsWhatTheVariantsNeed(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 0))
	for _, variant := range eventtest.Variants() {
		for _, fault := range append(variant.Faults(), eventtest.NoFault) {
			events := variant.Run(r, 6, fault)
			var eager spec.Checker
			for i, e := range events {
				eager.Sweep(2 * i)
				eager.Observe(e, i+1)
			}
			if diff := cmp.Diff(findings(spec.Check(events)), findings(&eager)); diff != "" {
				t.Fatalf("%q\n%s", events, diff)
			}
		}
	}
}

func TestReusedNames(t *testing.T) {
	const (
		over    = done + "tc forget t;"
		aborted = voted + "tc decide t abort; K finish t abort;"
		again   = "tc begin t K S; K vote t yes;"
		commits = "S vote t yes; tc decide t commit; K finish t commit; S finish t commit;"
		victim  = "A grant t x X; A grant u y X; A wait u x X; A wait t y X; A victim t; A release t; A release u;"
		waits   = "A grant t x X; A grant v y X; A wait v x X; A wait t y X;"
	)
	checkExamples(t, []example{
		{"no vote is inherited", over + again + "tc decide t commit", "validity [8 10]"},
		{"no finish is inherited", over + voted + "end", "termination [9 11]"},
		{"over without a forget", done + again + "S vote t no; K finish t abort; end", "valid"},
		{"a branch finishes the old attempt late", aborted + again + "S finish t abort;" + commits + "end", "valid"},
		{"the old attempt's yes is counted", aborted + again + "S vote t yes; tc decide t commit", "validity [6 9]"},
		{"the old attempt's branch commits", aborted + again + "S finish t commit", "agreement [3 4 8]"},
		{"a participant hears of the old abort late", "tc begin t K S; K vote t no;" + again + "S finish t abort;" + commits, "valid"},
		{"the old reply comes late", over + again + "c reply t commit; S vote t no", "valid"},
		{"the old finish is logged on recovery", over + again + "S crash; S finish t commit; S recover []; S vote t no", "valid"},
		{"a retry or a commit with no votes", over + "tc recover; tc begin t K S; tc decide t commit", "unknown"},
		{"a new attempt or a change of mind", over + "tc recover;" + again + "S vote t no", "unknown"},
		{"it does not matter which", over + "tc recover;" + again + commits + "end", "valid"},
		{"both are wrong", aborted + "S finish t abort; tc recover;" + again + "tc decide t commit", "validity [8 10]"},
		{"other participants show a new attempt", over + "tc recover; tc begin t B; B vote t no", "valid"},
		{"a victim starts again", victim + "A grant t x X;" + done, "valid"},
		{"a victim may have started again", victim + "B grant t x X;" + done, "unknown"},
		{"its new waits are live", victim + waits + "A victim v", "valid"},
		{"and can deadlock", victim + waits + "end", "missed-deadlock [8 9 10 11 12]"},
		{"a victim after a commit", over + waits + "A victim t", "valid"},
		{"failover", decided + "tc crash; tc2 begin t K S; tc2 decide t commit; K finish t commit; tc2 forget t", "forgetting [3 4 9]"},
		{"a late joiner", "tc begin t K; K vote t yes; tc begin t S;" + commits + "end", "valid"},
	})
}

func TestAReadOnlyVoterMayFinishAfterTheNextBegin(t *testing.T) {
	const (
		first   = "tc begin t K S; K vote t yes; S vote t read-only; tc decide t commit; K finish t commit; tc forget t;"
		again   = "tc begin t K S;"
		commits = "K vote t yes; tc decide t commit; K finish t commit;"
	)
	checkExamples(t, []example{
		{"it rolls back, and only reads again", first + again + "S finish t abort; S vote t read-only;" + commits + "end", "valid"},
		{"it rolls back, and is left out", first + "tc begin t K; S finish t abort;" + commits + "end", "valid"},
		{"the rollback may be of the new writes", first + again + "S finish t abort; S vote t yes;" + commits, "unknown"},
		{"the rollback is no consent", first + again + "S finish t abort;" + commits, "validity [7 10]"},
		{"the commit may be too early", first + again + "S finish t commit; S vote t yes;" + commits, "unknown"},
		{"it commits, and only reads again", first + again + "S finish t commit; S vote t read-only;" + commits + "end", "valid"},
		{"it commits as the last resource", first + again + "K vote t yes; S finish t commit; K finish t commit; end", "valid"},
		{"it had finished already", first + "S finish t commit;" + again + "S finish t commit", "validity [8 9]"},
	})
}

func TestWhatLooksLikeReuseButMayNotBe(t *testing.T) {
	const (
		over   = done + "tc forget t;"
		victim = "A grant t x X; B grant t z X; A grant u y X; A wait u x X; A wait t y X; A victim t; A release t; A release u;"
		again  = "A grant t y X; tc begin t A B; A vote t yes; B vote t yes; tc decide t commit"
		joiner = "tc begin t S; S vote t yes; tc decide t commit"
	)
	checkExamples(t, []example{
		{"a late joiner after a no", "tc begin t K; K vote t no;" + joiner, "unknown"},
		{"a new attempt after a logged abort", "tc begin t K; K vote t no; tc decide t abort;" + joiner, "valid"},
		{"a failover with no crash logged", done + "tc2 begin t K S; tc2 decide t commit", "unknown"},
		{"a crash before the forget", done + "tc recover; tc forget t; tc begin t K S; K vote t no", "valid"},
		{"a victim goes on at another node", victim + again, "unknown"},
		{"a victim starts again everywhere", victim + "B release t;" + again, "valid"},
		{"an old wait is granted", "K grant h x X; K wait t x X; tc begin t S; tc decide t abort; K release h; K grant t x X; K wait u x X; end", "stuck-wait [4 6 7 8]"},
		{"an old grant is repeated", "K grant t x X;" + done + "K grant t x X; K wait u x X; end", "stuck-wait [1 5 9 10]"},
		{"a late request or a new attempt", "tc begin t K; K vote t no; K grant t x X; K wait u x X; end", "unknown"},
		{"a new attempt's lock before a recover", over + "K crash; K grant t x X; K recover []; K recover []; K grant u x X;" + decided, "early-release [9 11 12 14 16]"},
		{"an old commit comes back unlisted", over + "tc begin t S; K recover [t]; K finish t abort", "unknown"},
		{"an old commit comes back listed", over + "tc begin t K S; K recover [t]; K finish t commit", "validity [8 10]"},
	})
}

func TestCommitsThatARestartLogs(t *testing.T) {
	const (
		over     = done + "tc forget t;"
		onePhase = "tc begin t L; L finish t commit; tc decide t commit; tc forget t;"
		lost     = "L grant t x X; tc begin t L; L crash; L grant u x X; L finish t commit;"
	)
	checkExamples(t, []example{
		{"with no crash logged", over + "tc begin t K S; K finish t commit; K recover []; K vote t no", "valid"},
		{"after a no in the next attempt", over + "tc begin t K; K vote t no; K crash; K finish t commit; K recover []", "valid"},
		{"two attempts later", over + onePhase + "tc begin t L; K crash; K finish t commit; K recover []; L finish t abort", "valid"},
		{"after the recover it is this attempt's", over + "K crash; K recover []; tc begin t K S; K finish t commit", "validity [10 11]"},
		{"and so it is before the crash", over + "tc begin t K S; K finish t commit; K crash; K recover []", "validity [8 9]"},
		{"and may be its decision", over + "K crash; K recover []; tc begin t K; K finish t commit; tc decide t commit", "valid"},
		{"a last resource's old decision", onePhase + "tc begin t L; L crash; L finish t commit; L recover []; tc decide t abort", "valid"},
		{"or its new one", onePhase + "tc begin t L; L crash; L finish t commit; L recover []; tc decide t commit", "valid"},
		{"too early for the new one", onePhase + "tc begin t K L; L crash; L finish t commit; L recover []; K vote t yes; tc decide t commit", "validity [5 6 7 9 10]"},
		{"it decided before it lost its locks", lost + "L recover []; tc decide t commit", "valid"},
		{"no recover confirms that", lost + "tc decide t commit", "unknown"},
		{"it decided before a vote", "tc begin t K L; L crash; K vote t yes; L finish t commit; L recover []", "validity [1 2 3 4 5]"},
	})
}

func TestLastResourcesAndTrees(t *testing.T) {
	checkExamples(t, []example{
		{"two last resources", "tc begin t K L; K finish t commit; L finish t commit", "validity [1 2]"},
		{"the coordinator decides for it", "tc begin t L; tc decide t commit; L finish t commit", "validity [1 2]"},
		{"it votes after all", "tc begin t L; L finish t commit; L vote t yes", "validity [1 2 3]"},
		{"the coordinator is the last resource", "A begin t A K; K vote t yes; A decide t commit; A finish t commit; K finish t commit; end", "valid"},
		{"and never applies it", "A begin t A K; K vote t yes; A decide t commit; K finish t commit; end", "termination [3 5]"},
		{"the decision is handed down", "tc begin t S; S begin t L; L finish t commit; S finish t commit; tc decide t commit; end", "valid"},
		{"past an unprepared resource", "tc begin t S; S begin t S L; L finish t commit", "validity [1 3]"},
		{"an unlisted vote is late", "tc begin t K; K vote t yes; tc decide t commit; B vote t yes", "validity [3 4]"},
		{"a yes over a no", "tc begin t S; S begin t K; K vote t no; S vote t yes", "validity [2 3 4]"},
		{"a joiner below a promise", "tc begin t S; S vote t yes; S begin t K", "validity [2 3]"},
		{"a subordinate hears late", "tc begin t K S; K vote t no; S begin t B; B vote t yes; B finish t commit", "validity [1 2 5], agreement [2 5]"},
		{"only the client hears of an abort", "tc begin t K presume-commit; K vote t yes; tc reply t abort; tc forget t", "forgetting [2 3 4]"},
		{"an abort comes back under presumed commit", "tc begin t K presume-commit; K vote t yes; K finish t abort; tc forget t; K recover [t]", "forgetting [3 4 5]"},
	})
}

func TestEarlyReleaseAndStuckWait(t *testing.T) {
	const released, taken = "K grant t x X;" + voted + "K release t;", "K grant u x S;"
	checkExamples(t, []example{
		{"taken before the decision", released + taken + "tc decide t commit", "early-release [1 3 5 6 7]"},
		{"taken after it", released + "tc decide t commit;" + taken, "valid"},
		{"it aborts", released + taken + "tc decide t abort", "valid"},
		{"no decision is logged", released + taken + "K finish t commit", "unknown"},
		{"a shared lock", "K grant t x S;" + voted + "K release t; K grant u x X; tc decide t commit", "valid"},
		{"lost and retaken", "K grant t x X; K recover;" + taken + "K release u; K grant t x X;" + decided, "valid"},
		{"lost by a reader", "K grant t x X; K recover;" + taken + "tc begin t K; K vote t read-only; tc decide t commit", "valid"},
		{"behind a live holder", "A grant t x X; A wait u x X; end", "valid"},
		{"behind a commit", "K grant t x X; K wait u x X;" + done + "end", "stuck-wait [1 2 6 9]"},
		{"behind a branch in doubt", "K grant t x X; K wait u x X;" + decided + "S finish t commit; end", "termination [4 8]"},
		{"behind an abort that nobody logged", "K grant t x X; K wait u x X; tc begin t K; tc forget t; end", "stuck-wait [1 2 4 5]"},
		{"behind an abort that only the client heard of", "K grant t x X; K wait u x X; tc reply t abort; end", "stuck-wait [1 2 3 4]"},
		{"behind itself", "A grant t x S; A wait t x X; end", "stuck-wait [2 3]"},
		{"in a strict queue", "A grant t x IX; A wait u x S; A wait v x IS; end", "unknown"},
		{"a grant before a recover that keeps the lock", "K grant t x X; K vote t yes; K crash; K grant u x X; K recover [t]", "mutual-exclusion [1 4 5]"},
		{"with no recover", "K grant t x X; K vote t yes; K crash; K grant u x X", "unknown"},
		{"with no crash", "K grant t x X; K grant u x X; K recover []", "unknown"},
		{"with no crash, and the lock is kept", "K grant t x X; K vote t yes; K grant u x X; K recover [t]", "mutual-exclusion [1 3]"},
	})
}
