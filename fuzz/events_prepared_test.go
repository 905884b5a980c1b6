package fuzz_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// promiseBreaker votes yes with no record, and commits whatever it is told to.
func promiseBreaker(emitsRecover bool) fuzz.Target {
	return fuzz.System[string, string, string]{Tolerates: fuzz.Crashes, Setup: func(c *fuzz.Cluster[string, string, string]) {
		c.AddSteady("tc", stubNode{
			start: func(_ []string, out effects) {
				out.Emit(spec.Event{Kind: spec.EventBegin, Txn: "t", Participants: []spec.Node{"K"}})
				out.Send("K", "prepare")
			},
			receive: func(_ string, out effects) {
				out.Emit(spec.Event{Kind: spec.EventDecide, Txn: "t", Outcome: spec.Commit})
				out.Send("K", "commit")
			},
		})
		c.Add("K", stubNode{
			start: func(_ []string, out effects) {
				if emitsRecover {
					out.Emit(spec.Event{Kind: spec.EventRecover})
				}
			},
			receive: func(message string, out effects) {
				if message == "prepare" {
					out.Emit(spec.Event{Kind: spec.EventVote, Txn: "t", Vote: spec.Yes})
					out.Send("tc", "yes")
				} else {
					out.Emit(spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Commit})
				}
			},
		}.fresh)
	}}
}

func TestANilListOfPreparedBranchesHidesNoLoss(t *testing.T) {
	failure(t, promiseBreaker(true), spec.Durability)
}

func TestAYesVoterMustSayWhatItKept(t *testing.T) {
	_, err := fuzz.Campaign{Seed: 1, Runs: 2000}.Run(t.Context(), promiseBreaker(false))
	if err == nil || !strings.Contains(err.Error(), "without a recover event") {
		t.Errorf("got %v", err)
	}
}

func TestANilListEndsTheDoubtOfABranchThatNeverVoted(t *testing.T) {
	// K is found prepared on its second start, and its abort goes unrecorded.
	k := stubNode{start: func(log []string, out effects) {
		var inDoubt []spec.Txn
		if len(log) == 1 {
			inDoubt = append(inDoubt, "t")
		}
		out.Emit(spec.Event{Kind: spec.EventRecover, Prepared: inDoubt})
		out.Force("start")
		if len(log) == 1 {
			out.Emit(spec.Event{Kind: spec.EventFinish, Txn: "t", Outcome: spec.Abort})
		}
	}}
	result := campaign(t, fuzz.Campaign{Seed: 1, Runs: 2000}, system{Tolerates: fuzz.Crashes, Setup: func(c *cluster) { c.Add("K", k.fresh) }})
	if result.Verdict != spec.Valid {
		t.Errorf("verdict %v:\n%v", result.Verdict, result.Failure)
	}
}
