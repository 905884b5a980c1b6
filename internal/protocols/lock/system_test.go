package lock

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

func TestACampaignFindsNothingAndReachesEverything(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: 2000, Workers: 1}.Run(t.Context(), System)
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != spec.Valid {
		t.Fatalf("%v at run %d:\n%v", result.Verdict, result.FailedRun, result.Failure)
	}
	for _, name := range append([]string{"history: deadlock", "history: victim", "fault: crash"}, System.Counters...) {
		if result.Counters[name] == 0 {
			t.Errorf("never reached: %s", name)
		}
	}
}

// reciter emits a history on any message.
type reciter struct {
	listener
	history []spec.Event
	atRest  func()
}

func (r reciter) Receive(_ spec.Node, _ message, out effects) {
	for _, event := range r.history {
		out.Emit(event)
	}
	r.atRest()
}

func TestTheQueueRulesCanFail(t *testing.T) {
	event := func(kind spec.Kind, txn spec.Txn, mode spec.Mode) spec.Event {
		return spec.Event{Kind: kind, Txn: txn, Lock: "x", Mode: mode}
	}
	reader, writer := event(spec.EventGrant, "A", spec.S), event(spec.EventWait, "W", spec.X)
	for rule, history := range map[spec.Rule][]spec.Event{
		FairQueue:    {reader, writer, event(spec.EventGrant, "B", spec.S)},
		NeedlessWait: {reader, writer, event(spec.EventWait, "B", spec.S), event(spec.EventCancel, "W", 0)},
	} {
		breaks := []spec.Rule{rule}
		if rule == NeedlessWait {
			breaks = append(breaks, spec.StuckWait)
		}
		_, err := scenario{Name: string(rule), Breaks: breaks, Script: func(s *stage) {
			judge := &queues{run: s.Run}
			s.OnEvent(judge.observe)
			s.AddSteady(serverName, reciter{history: history, atRest: judge.checkAtRest})
			s.Send(serverName, serverName, message{})
		}}.Play()
		if err != nil {
			t.Error(err)
		}
	}
}
