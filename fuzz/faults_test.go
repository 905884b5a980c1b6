package fuzz_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// channel sends three messages, and notes in seen what befalls them.
func channel(tolerates fuzz.Faults, reliable bool, seen *fuzz.Faults) system {
	return system{Name: "channel", Tolerates: tolerates, Setup: func(c *cluster) {
		var got []string
		starts := 0
		c.Reliable = func(string) bool { return reliable }
		c.AddSteady("A", sender("B", "1", "2", "3"))
		c.Add("B", func() node {
			starts++
			return stubNode{receive: func(message string, _ effects) { got = append(got, message) }}
		})
		c.AtEnd(func() {
			distinct := len(slices.Compact(slices.Sorted(slices.Values(got))))
			for fault, happened := range map[fuzz.Faults]bool{
				fuzz.Loss: distinct < 3, fuzz.Repeats: distinct < len(got), fuzz.Reordering: !slices.IsSorted(got), fuzz.Crashes: starts > 1,
			} {
				if happened {
					*seen |= fault
				}
			}
		})
	}}
}

func TestExactlyTheToleratedFaultsHappen(t *testing.T) {
	for name, play := range schedulers {
		for _, tt := range []struct {
			tolerates, want fuzz.Faults
			reliable        bool
		}{
			{tolerates: fuzz.NoFaults},
			{tolerates: fuzz.Partitions},
			{tolerates: fuzz.Loss, want: fuzz.Loss},
			{tolerates: fuzz.Repeats, want: fuzz.Repeats},
			{tolerates: fuzz.Reordering, want: fuzz.Reordering},
			{tolerates: fuzz.Crashes, want: fuzz.Crashes},
			{want: fuzz.AllFaults &^ fuzz.Partitions},
			{reliable: true, want: fuzz.Reordering | fuzz.Crashes},
		} {
			var seen fuzz.Faults
			if play(t, channel(tt.tolerates, tt.reliable, &seen)); seen != tt.want {
				t.Errorf("%s, %+v: saw faults %05b, want %05b", name, tt, seen, tt.want)
			}
		}
	}
}

func TestPartitionLosesMessagesUntilItIsMended(t *testing.T) {
	for _, tt := range []struct {
		steps []fuzz.Step
		want  fuzz.Faults
	}{
		{[]fuzz.Step{{Do: "cut", Node: "B"}, {Do: "deliver", From: "A", Node: "B"}}, fuzz.Loss},
		{[]fuzz.Step{{Do: "cut", Node: "B", From: "A"}, {Do: "deliver", From: "A", Node: "B"}}, fuzz.Loss},
		{[]fuzz.Step{{Do: "cut", Node: "B"}, {Do: "mend"}, {Do: "deliver", From: "A", Node: "B"}}, 0},
		{[]fuzz.Step{{Do: "cut", Node: "B"}}, 0},
	} {
		var seen fuzz.Faults
		replay(t, channel(fuzz.AllFaults, false, &seen), fuzz.Saved{Schedule: &fuzz.Schedule{Steps: tt.steps}})
		if seen != tt.want {
			t.Errorf("%+v: saw faults %05b, want %05b", tt.steps, seen, tt.want)
		}
	}
}

func TestCrashFallsBetweenAnyTwoEffectsAndLosesOnlyUnforcedRecords(t *testing.T) {
	want := []string{"", "forced", "forced sent", "forced unforced sent"}
	for name, play := range schedulers {
		outcomes := map[string]bool{}
		play(t, system{Tolerates: fuzz.Crashes, Setup: func(c *cluster) {
			var sent []string
			a := sender("B", "go")
			a.receive = func(message string, _ effects) { sent = append(sent, message) }
			c.AddSteady("A", a)
			c.Add("B", stubNode{receive: func(_ string, out effects) {
				out.Force("forced")
				out.Send("A", "sent")
				out.Append("unforced")
			}}.fresh)
			c.AtEnd(func() { outcomes[strings.Join(slices.Concat(c.Log("B"), sent), " ")] = true })
		}})
		if got := slices.Sorted(maps.Keys(outcomes)); !slices.Equal(got, want) {
			t.Errorf("%s: outcomes %q, want %q", name, got, want)
		}
	}
}

func TestTimersOfOneNodeRunOutInOrderOfVirtualTime(t *testing.T) {
	for name, play := range schedulers {
		play(t, system{Setup: func(c *cluster) {
			var fired []string
			c.AddSteady("A", stubNode{
				start: func(_ []string, out effects) {
					out.SetTimer("moved", time.Second)
					out.SetTimer("cancelled", time.Second)
					out.SetTimer("early", time.Minute)
					out.SetTimer("moved", time.Hour)
					out.CancelTimer("cancelled")
				},
				timeout: func(timer string, _ effects) { fired = append(fired, fmt.Sprint(timer, " ", c.Now())) },
			})
			c.AtEnd(func() {
				if want := []string{"early 1m0s", "moved 1h0m0s"}; !slices.Equal(fired, want) {
					t.Errorf("%s: fired %q, want %q", name, fired, want)
				}
			})
		}})
	}
}

func heartbeat(quiet time.Duration) system {
	return system{Setup: func(c *cluster) {
		beat := func(out effects) { out.SetTimer("beat", time.Second) }
		c.Quiet, c.Patience = quiet, 500
		c.AddSteady("A", stubNode{start: func(_ []string, out effects) { beat(out) }, timeout: func(_ string, out effects) { beat(out) }})
		c.Judged()
	}}
}

func TestSettlingIsBrokenByEndlessWorkUnlessItIsDeclaredQuiet(t *testing.T) {
	if report := failure(t, heartbeat(0), fuzz.Settling); !strings.Contains(report.String(), "lines are left out") {
		t.Errorf("the endless story is told in full:\n%s", report)
	}
	if result := campaign(t, fuzz.Campaign{Runs: 20}, heartbeat(time.Minute)); result.Verdict != spec.Valid {
		t.Errorf("verdict %v with Quiet set", result.Verdict)
	}
}

func TestPanicOfANodeIsAViolationThatNamesItsLine(t *testing.T) {
	report := failure(t, system{Setup: func(c *cluster) {
		var missing map[string]int
		c.AddSteady("A", sender("B", "boom"))
		c.Add("B", stubNode{receive: func(message string, _ effects) { missing[message]++ }}.fresh)
	}}, fuzz.Panic)
	if message := report.Violations[0].Message; !strings.HasPrefix(message, "B panics") || !strings.Contains(message, "faults_test.go:") {
		t.Errorf("message %q", message)
	}
}

func TestFaultsOutsideTheProtocolAreErrorsNotViolations(t *testing.T) {
	for want, setup := range map[string]func(*cluster){
		"panics outside any node": func(*cluster) { panic("typo") },
		"name of its own":         func(c *cluster) { c.AddSteady("A", stubNode{}); c.AddSteady("A", stubNode{}) },
		"process died": func(c *cluster) {
			c.AddSteady("A", stubNode{start: func([]string, effects) { c.Abandon(errors.New("process died")) }})
		},
	} {
		_, err := fuzz.Campaign{Runs: 10, Workers: 1}.Run(t.Context(), system{Setup: setup})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestLinearizabilityIsBrokenByAStaleRead(t *testing.T) {
	bank := func(outcome spec.Outcome) system {
		return system{Setup: func(c *cluster) {
			history := c.Bank([]int64{5, 5})
			history.Return(history.Call(linearize.BankOp{From: 0, To: 1, Amount: 2}), outcome, nil)
			history.Read([]int64{5, 5})
		}}
	}
	failure(t, bank(spec.Commit), spec.Linearizability)
	for _, outcome := range []spec.Outcome{spec.Abort, spec.Unknown} {
		if result := campaign(t, fuzz.Campaign{Runs: 1}, bank(outcome)); result.Verdict != spec.Valid {
			t.Errorf("verdict %v after a transfer that ended in %v", result.Verdict, outcome)
		}
	}
}

func TestFalseDeadlockIsBrokenByADetectorThatGuesses(t *testing.T) {
	lock := func(kind spec.Kind, txn spec.Txn) spec.Event {
		return spec.Event{Kind: kind, Txn: txn, Lock: "x", Mode: spec.X}
	}
	report := failure(t, system{Tolerates: fuzz.NoFaults, Setup: func(c *cluster) {
		c.AddSteady("home", sender("site", "release"))
		c.AddSteady("site", stubNode{
			start: func(_ []string, out effects) {
				out.Emit(lock(spec.EventGrant, "t1"))
				out.Emit(lock(spec.EventWait, "t2"))
				out.SetTimer("guess", time.Second)
			},
			receive: func(_ string, out effects) {
				out.CancelTimer("guess")
				out.Emit(spec.Event{Kind: spec.EventRelease, Txn: "t1"})
				out.Emit(lock(spec.EventGrant, "t2"))
			},
			timeout: func(_ string, out effects) { out.Emit(spec.Event{Kind: spec.EventVictim, Txn: "t2"}) },
		})
	}}, spec.FalseDeadlock)
	if steps := report.Schedule.Steps; len(steps) != 1 || steps[0].Do != "timeout" {
		t.Errorf("shrunk to %+v, want the one timeout", steps)
	}
}

func TestOneByteCanStartASearchThatTheBytesBeforeItDecide(t *testing.T) {
	var seen fuzz.Faults
	for config := range byte(100) {
		input := fuzz.Input{Config: []byte{config}, Schedule: []byte("A")}
		if _, err := (fuzz.Saved{Input: input}).Replay(channel(fuzz.AllFaults, false, &seen)); err != nil {
			t.Fatal(err)
		}
	}
	if want := fuzz.AllFaults &^ fuzz.Partitions; seen != want {
		t.Errorf("saw faults %05b, want %05b", seen, want)
	}
}
