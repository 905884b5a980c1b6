package spec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

const (
	voted   = "tc begin t K S; K vote t yes; S vote t yes;"
	decided = voted + "tc decide t commit;"
	done    = decided + "K finish t commit; S finish t commit;"
)

func TestAgreementAndStability(t *testing.T) {
	checkExamples(t, []example{
		{"split with no decision", voted + "K finish t commit; S finish t abort", "agreement [4 5]"},
		{"a no after yes aborts", decided + "S vote t no", "agreement [4 5]"},
		{"a victim commits", "A grant t x X; A grant u y X; A wait u x X; A wait t y X; A victim t;" + decided, "agreement [5 9]"},
		{"a participant flips", done + "K finish t abort", "stability [5 7], agreement [4 7]"},
		{"one node in two roles", "A begin t A; A vote t yes; A decide t commit; A finish t abort", "stability [3 4]"},
		{"retries after a restart", done + "tc forget t; tc recover; tc decide t commit; K finish t commit; tc forget t; end", "valid"},
		{"abort before a late no", "tc begin t K; K finish t abort; K vote t no; end", "valid"},
	})
}

func TestValidity(t *testing.T) {
	checkExamples(t, []example{
		{"a vote is missing", "tc begin t K S; K vote t yes; tc decide t commit", "validity [1 3]"},
		{"a vote is late", "tc begin t K; tc decide t commit; K vote t yes", "validity [1 2]"},
		{"a yes counted twice", "tc begin t K S; K vote t yes; K vote t yes; tc decide t commit", "validity [1 4]"},
		{"a stranger's yes", "tc begin t K; S vote t yes; tc decide t commit", "validity [1 3]"},
		{"a participant goes ahead", "tc begin t K S; K vote t yes; K finish t commit", "validity [1 3]"},
		{"the client is told too soon", "tc begin t K; tc reply t commit", "validity [1 2]"},
		{"begin comes last", "tc decide t commit; tc begin t K", "validity [1 2]"},
		{"a second begin adds a participant", voted + "tc begin t B; tc decide t commit", "validity [4 5]"},
		{"a no needs no begin", "K vote t no; tc decide t commit", "validity [1 2], agreement [1 2]"},
		{"read-only consents", "tc begin t K; K vote t read-only; tc decide t commit; tc forget t; end", "valid"},
		{"being found prepared consents", "tc begin t K; K recover [t]; tc decide t commit; K finish t commit; end", "valid"},
		{"no begin", "K vote t yes; tc decide t commit; K finish t commit", "unknown"},
		{"no begin and no commit", "K vote t yes; K finish t abort; end", "valid"},
		{"a begin that lists nobody", "tc begin t; K finish t commit", "unknown"},
		{"nothing to judge", "K crash; K recover []; end", "unknown"},
	})
}

func TestStartsLateExcusesOnlyTheBegin(t *testing.T) {
	c := spec.Checker{StartsLate: true}
	for i, e := range eventtest.History("K vote t yes; tc decide t commit; end") {
		if i == 2 && c.Verdict() != spec.Valid {
			t.Errorf("before the end: %v", c.Verdict())
		}
		c.Observe(e, i+1)
	}
	if got := summary(c.Verdict(), c.Violations()); got != "termination [1 3]" {
		t.Error(got)
	}
}

func TestDurability(t *testing.T) {
	checkExamples(t, []example{
		{"lost, with no crash logged", voted + "S recover []; K finish t commit", "durability [3 4 5]"},
		{"lost, then prepared afresh", voted + "S recover []; S vote t yes; tc decide t commit", "durability [3 4 6]"},
		{"lost, then aborted", voted + "S crash; S recover []; K finish t abort; end", "valid"},
		{"the node does not say", voted + "S crash; S recover; tc decide t commit", "valid"},
		{"finished unrecorded", decided + "K finish t commit; S crash; S recover []; tc forget t; end", "unknown"},
		{"finished on recovery", decided + "K finish t commit; S crash; S finish t commit; S recover []; tc forget t; end", "valid"},
		{"finished after recovery", decided + "K finish t commit; S crash; S recover []; S finish t commit; end", "valid"},
		{"missing after the reply, for good", voted + "tc reply t commit; S recover []; K finish t commit; end", "unknown"},
		{"down all through the decision", voted + "S crash; tc decide t commit; S recover []", "valid"},
		{"missing after the reply", voted + "tc reply t commit; S recover []; tc reply t commit; K finish t commit", "valid"},
		{"missing between a reply and the decision", voted + "tc reply t commit; S recover []; tc decide t commit", "durability [3 5 6]"},
		{"decided unrecorded", voted + "K finish t commit; S recover []; tc decide t commit", "valid"},
		{"committed, then listed", done + "S crash; S recover [t]", "durability [6 8]"},
		{"finished unrecorded, then listed", decided + "S recover []; S recover [t]", "durability [5 6]"},
	})
}

func TestForgetting(t *testing.T) {
	checkExamples(t, []example{
		{"before a late finish", decided + "K finish t commit; tc forget t; S finish t commit", "forgetting [3 4 6]"},
		{"a decision never recorded", voted + "tc forget t; K finish t commit", "forgetting [2 4 5]"},
		{"a branch known only from a restart", "tc begin t K; K recover [t]; tc decide t commit; tc forget t", "forgetting [2 3 4]"},
		{"before the yes", "tc begin t K; tc decide t commit; tc forget t; K vote t yes", "validity [1 2], forgetting [2 3 4]"},
		{"an abort may be forgotten", voted + "tc decide t abort; tc forget t", "valid"},
	})
}

func TestClientOutcome(t *testing.T) {
	checkExamples(t, []example{
		{"told abort first", voted + "tc reply t abort; tc decide t commit", "client-outcome [4 5]"},
		{"told commit, presumed abort", voted + "tc reply t commit; K finish t abort", "client-outcome [4 5]"},
		{"told both", voted + "tc reply t commit; tc reply t abort", "client-outcome [4 5]"},
		{"unknown fits anything", done + "c reply t unknown; tc reply t commit; c reply t unknown", "valid"},
	})
}

func TestTermination(t *testing.T) {
	const rolledBack = "K vote t yes; K finish t abort;"
	checkExamples(t, []example{
		{"the node stays down", "K vote t yes; K crash; end", "termination [1 3]"},
		{"seen only in a restart", "K recover [t]; end", "termination [1 2]"},
		{"an abort comes back", rolledBack + "K recover [t]; end", "termination [3 4]"},
		{"an abort comes back and votes", rolledBack + "K crash; K recover; K vote t yes; end", "termination [5 6]"},
		{"prepared after its abort", "K finish t abort; K vote t yes; end", "termination [2 3]"},
		{"a retried yes", rolledBack + "K vote t yes; end", "valid"},
		{"a retried yes after commit", done + "K recover; K vote t yes; end", "valid"},
		{"a retried yes after an unrecorded commit", decided + "K finish t commit; S recover []; S vote t yes; end", "unknown"},
		{"lost, then prepared afresh", "K vote t yes; K crash; K recover []; K vote t yes; end", "termination [4 5]"},
		{"each end counts", "K vote t yes; end; K finish t abort; end", "termination [1 2]"},
	})
}

func TestManyParticipants(t *testing.T) {
	begin, votes := "tc begin t", ""
	for i := range 3 * spec.FewBranches {
		begin += fmt.Sprint(" p", i)
		votes += fmt.Sprintf("p%d vote t yes;", i)
	}
	checkExamples(t, []example{
		{"all consent", begin + ";" + votes + "tc decide t commit", "valid"},
		{"one does not", begin + " last;" + votes + "tc decide t commit", "validity [1 50]"},
	})
}

func TestContradictionLongAfter(t *testing.T) {
	events := eventtest.History(done + "tc forget t")
	for i := range 20 * spec.SweepSlack {
		events = append(events, spec.Event{Kind: spec.EventDecide, Node: "tc", Txn: spec.Txn(fmt.Sprint(i)), Outcome: spec.Abort})
	}
	c := spec.Check(append(events, eventtest.History("S recover [t]")...))
	if got, want := summary(c.Verdict(), c.Violations()), fmt.Sprint("durability ", []int{6, len(events) + 1}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if live := c.Unarchived(); live > 3*spec.SweepSlack {
		t.Errorf("%d transactions are unpacked", live)
	}
}

func TestArchiveAndResetChangeNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var eager spec.Checker
	archived := 0
	for range 400 {
		var events []spec.Event
		for range 8 {
			events = append(events, eventtest.RandomCommit(r, fmt.Sprint("t", r.IntN(8)))...)
			events = append(events, eventtest.RandomLockEvent(r, 8, []spec.Mode{spec.S, spec.X}), eventtest.RandomLockEvent(r, 8, []spec.Mode{spec.S, spec.X}))
		}
		eager.Reset()
		for i, e := range events {
			eager.Sweep(2 * i)
			eager.Observe(e, i+1)
		}
		archived += eager.Archived()
		plain := spec.Check(events)
		if diff := cmp.Diff(findings(plain), findings(&eager)); diff != "" {
			t.Fatalf("%v\n%s", events, diff)
		}
	}
	if archived == 0 {
		t.Error("nothing was archived")
	}
}

func findings(c *spec.Checker) (lines []string) {
	for _, v := range c.Violations() {
		lines = append(lines, fmt.Sprint(v.Rule, v.Lines, v.Message))
	}
	return append(lines, fmt.Sprint(c.Verdict(), c.Counts(), c.Doubt()))
}

func TestViolationsAreCappedButCounted(t *testing.T) {
	var events []spec.Event
	for i := range 3 * spec.MaxPerRule {
		events = append(events, spec.Event{Kind: spec.EventVote, Node: "K", Txn: spec.Txn(fmt.Sprint(i)), Vote: spec.Yes})
	}
	c := spec.Check(append(events, eventtest.History("end; A victim v")...))
	if listed, counted := len(c.Violations()), c.Counts().Violations; listed != spec.MaxPerRule+1 || counted != 3*spec.MaxPerRule+1 {
		t.Errorf("listed %d, counted %d", listed, counted)
	}
}

var shortRun = eventtest.History("A grant t x X; B grant u y X; B wait t y X; A wait u x X; B victim u; A release u; B release u; B grant t y X;" +
	decided + "K crash; K recover [t]; K finish t commit; S finish t commit; A release t; tc forget t; end")

func observeShortRun(c *spec.Checker) {
	c.Reset()
	for i, e := range shortRun {
		c.Observe(e, i+1)
	}
}

func TestReusedCheckerDoesNotAllocate(t *testing.T) {
	var c spec.Checker
	for range 20 {
		observeShortRun(&c)
	}
	if allocs := testing.AllocsPerRun(100, func() { observeShortRun(&c) }); allocs > 0 || c.Verdict() != spec.Valid {
		t.Errorf("%v allocations a run, verdict %v", allocs, c.Verdict())
	}
}

func BenchmarkShortRun(b *testing.B) {
	var c spec.Checker
	for b.Loop() {
		observeShortRun(&c)
	}
}
