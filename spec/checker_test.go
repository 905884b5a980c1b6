package spec

import (
	"strings"
	"testing"
)

func TestEventThatLacksAFieldIsNoPass(t *testing.T) {
	for _, test := range []struct {
		lacks string
		event Event
	}{
		{"Kind", Event{Txn: "t"}},
		{"Kind", Event{Kind: EventEnd + 1, Txn: "t"}},
		{"Txn", Event{Kind: EventVictim}},
		{"Participants", Event{Kind: EventBegin, Txn: "u"}},
		{"Vote", Event{Kind: EventVote, Txn: "t"}},
		{"Vote", Event{Kind: EventVote, Txn: "t", Vote: ReadOnly + 1}},
		{"Outcome", Event{Kind: EventDecide, Txn: "t"}},
		{"Outcome", Event{Kind: EventFinish, Txn: "t", Outcome: Unknown}},
		{"Outcome", Event{Kind: EventReply, Txn: "t"}},
		{"Lock", Event{Kind: EventWait, Txn: "t", Mode: X}},
		{"Lock", Event{Kind: EventCancel, Txn: "t"}},
		{"Mode", Event{Kind: EventGrant, Txn: "t", Lock: "x"}},
		{"Mode", Event{Kind: EventGrant, Txn: "t", Lock: "x", Mode: lastMode + 1}},
	} {
		// What follows would be a false alarm if the event was meant as the vote.
		c := Check(append(append(history("tc begin t K"), test.event), history("tc decide t commit")...))
		if c.Verdict() != Undecided || !strings.Contains(c.Doubt(), "line 2") || !strings.HasSuffix(c.Doubt(), test.lacks) {
			t.Errorf("without a %s: %v, %q", test.lacks, c.Verdict(), c.Doubt())
		}
	}
}

// The rules compare lines, and take line 0 to mean "never".
func TestLinesThatDoNotRiseAreNoPass(t *testing.T) {
	var c Checker
	for name, line := range map[string]func(i int) int{
		"from 0":    func(i int) int { return i },
		"all alike": func(int) int { return 1 },
	} {
		for i, e := range history("K vote t yes; end") {
			c.Observe(e, line(i))
		}
		if c.Verdict() != Undecided || !strings.Contains(c.Doubt(), "rise") {
			t.Errorf("%s: %v, %q", name, c.Verdict(), c.Doubt())
		}
		if observeShortRun(&c); c.Verdict() != Valid {
			t.Errorf("%s, then Reset: %v, %q", name, c.Verdict(), c.Doubt())
		}
		c.Reset()
	}
}

func TestHistoryCutShortIsNoPass(t *testing.T) {
	for text, want := range map[string]Verdict{
		`{"node":"K","event":"vote","txn":"t","vote":"no"}`: Undecided,
		`{"node":"K","event":"victim","txn":"t"}`:           Invalid,
	} {
		var c Checker
		if err := c.ObserveAll(strings.NewReader(text + "\n{")); err == nil || c.Verdict() != want {
			t.Errorf("%s: %v, error %v; want %v", text, c.Verdict(), err, want)
		}
	}
}

func TestOnlyOurRulesSayWhatBreaksThem(t *testing.T) {
	if Agreement.BrokenWhen() == "" || Rule("leaked-lock").BrokenWhen() != "" {
		t.Fail()
	}
}
