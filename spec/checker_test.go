package spec_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

func TestEventThatLacksAFieldIsNoPass(t *testing.T) {
	for _, test := range []struct {
		lacks string
		event spec.Event
	}{
		{"Kind", spec.Event{Txn: "t"}},
		{"Kind", spec.Event{Kind: spec.EventEnd + 1, Txn: "t"}},
		{"Txn", spec.Event{Kind: spec.EventVictim}},
		{"Participants", spec.Event{Kind: spec.EventBegin, Txn: "u"}},
		{"Vote", spec.Event{Kind: spec.EventVote, Txn: "t"}},
		{"Vote", spec.Event{Kind: spec.EventVote, Txn: "t", Vote: spec.ReadOnly + 1}},
		{"Outcome", spec.Event{Kind: spec.EventDecide, Txn: "t"}},
		{"Outcome", spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Unknown}},
		{"Outcome", spec.Event{Kind: spec.EventReply, Txn: "t"}},
		{"Lock", spec.Event{Kind: spec.EventWait, Txn: "t", Mode: spec.X}},
		{"Lock", spec.Event{Kind: spec.EventCancel, Txn: "t"}},
		{"Mode", spec.Event{Kind: spec.EventGrant, Txn: "t", Lock: "x"}},
		{"Mode", spec.Event{Kind: spec.EventGrant, Txn: "t", Lock: "x", Mode: spec.Insert + 1}},
	} {
		// What follows would be a false alarm if the event was meant as the vote.
		c := spec.Check(append(append(eventtest.History("tc begin t K"), test.event), eventtest.History("tc decide t commit")...))
		if c.Verdict() != spec.Undecided || !strings.Contains(c.Doubt(), "line 2") || !strings.HasSuffix(c.Doubt(), test.lacks) {
			t.Errorf("without a %s: %v, %q", test.lacks, c.Verdict(), c.Doubt())
		}
	}
}

// The rules compare lines, and take line 0 to mean "never".
func TestLinesThatDoNotRiseAreNoPass(t *testing.T) {
	var c spec.Checker
	for name, line := range map[string]func(i int) int{
		"from 0":    func(i int) int { return i },
		"all alike": func(int) int { return 1 },
	} {
		for i, e := range eventtest.History("K vote t yes; end") {
			c.Observe(e, line(i))
		}
		if c.Verdict() != spec.Undecided || !strings.Contains(c.Doubt(), "rise") {
			t.Errorf("%s: %v, %q", name, c.Verdict(), c.Doubt())
		}
		if observeShortRun(&c); c.Verdict() != spec.Valid {
			t.Errorf("%s, then Reset: %v, %q", name, c.Verdict(), c.Doubt())
		}
		c.Reset()
	}
}

func TestOnlyOurRulesSayWhatBreaksThem(t *testing.T) {
	if spec.Agreement.BrokenWhen() == "" || spec.Rule("leaked-lock").BrokenWhen() != "" {
		t.Fail()
	}
}
