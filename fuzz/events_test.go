package fuzz_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

func emitter(events ...spec.Event) stubNode {
	return stubNode{start: func(_ []string, out effects) {
		for _, event := range events {
			out.Emit(event)
		}
	}}
}

func TestEventThatLacksAFieldIsAnErrorNotAPass(t *testing.T) {
	for _, test := range []struct {
		lacks string
		event spec.Event
	}{
		{"Kind", spec.Event{Txn: "t"}},
		{"Kind", spec.Event{Kind: spec.EventEnd}},
		{"Txn", spec.Event{Kind: spec.EventVictim}},
		{"Participants", spec.Event{Kind: spec.EventBegin, Txn: "t"}},
		{"Vote", spec.Event{Kind: spec.EventVote, Txn: "t", Outcome: spec.Commit}},
		{"Outcome", spec.Event{Kind: spec.EventDecide, Txn: "t"}},
		{"Outcome", spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Unknown}},
		{"Outcome", spec.Event{Kind: spec.EventReply, Txn: "t"}},
		{"Lock", spec.Event{Kind: spec.EventWait, Txn: "t", Mode: spec.X}},
		{"Lock", spec.Event{Kind: spec.EventCancel, Txn: "t"}},
		{"Mode", spec.Event{Kind: spec.EventGrant, Txn: "t", Lock: "x"}},
	} {
		result, err := fuzz.Campaign{Runs: 1}.Run(t.Context(), system{Setup: func(c *cluster) { c.AddSteady("A", emitter(test.event)) }})
		if err == nil || !strings.HasSuffix(err.Error(), test.lacks) {
			t.Errorf("%+v: verdict %v, error %v", test.event, result.Verdict, err)
		}
	}
}

func TestCommitWithNoBeginIsNotCoveredByWhatWasJudged(t *testing.T) {
	decide := func(outcome spec.Outcome) stubNode {
		return emitter(spec.Event{Kind: spec.EventDecide, Txn: "t", Outcome: outcome})
	}
	for judged, setup := range map[string]func(*cluster){
		"other runs":         func(c *cluster) { c.AddSteady("C", decide([]spec.Outcome{spec.Abort, spec.Commit}[c.Draw(2)])) },
		"a check of its own": func(c *cluster) { c.AddSteady("C", decide(spec.Commit)); c.Judged() },
	} {
		result, err := fuzz.Campaign{Runs: 40}.Run(t.Context(), system{Setup: setup})
		if err == nil || !strings.Contains(err.Error(), "begin") {
			t.Errorf("%s: verdict %v, error %v", judged, result.Verdict, err)
		}
	}
}
