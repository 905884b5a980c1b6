package fuzz_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

func waitForEver() { <-make(chan struct{}) }

// hangingSystem has a node that calls hang when it gets "second" before "first".
func hangingSystem(hang func(out effects)) system {
	return system{Name: "hanging", HangTimeout: 200 * time.Millisecond, Setup: func(c *cluster) {
		gotFirst := false
		c.AddSteady("A", sender("B", "first", "second"))
		c.AddSteady("B", stubNode{receive: func(message string, out effects) {
			if gotFirst = gotFirst || message == "first"; !gotFirst {
				hang(out)
			}
		}})
		c.Judged()
	}}
}

func appendForEver(out effects) {
	for {
		out.Append("")
	}
}

func TestAHandlerThatNeverReturnsIsReported(t *testing.T) {
	for function, hang := range map[string]func(effects){"waitForEver": func(effects) { waitForEver() }, "appendForEver": appendForEver} {
		t.Run(function, func(t *testing.T) {
			t.Parallel()
			target := hangingSystem(hang)
			if function == "appendForEver" {
				// The limit on effects must stop this one, however slow the machine is.
				target.HangTimeout = time.Hour
			}
			found := campaign(t, fuzz.Campaign{Runs: 200, Workers: 1}, target)
			if found.Verdict != spec.Invalid {
				t.Fatalf("verdict %v", found.Verdict)
			}
			for _, report := range []fuzz.Report{*found.Failure, replay(t, target, fuzz.Saved{Schedule: &found.Failure.Schedule})} {
				if text := report.String(); !strings.Contains(text, "hang: B has not returned from the message [second] from A") || !strings.Contains(text, function) {
					t.Errorf("want the node, the input and the stack:\n%s", text)
				}
			}
		})
	}
}

func TestAHangIsNotMissedWhenTimeRunsOut(t *testing.T) {
	t.Parallel()
	target := system{HangTimeout: 300 * time.Millisecond, Setup: func(c *cluster) {
		c.AddSteady("A", stubNode{start: func([]string, effects) { waitForEver() }})
	}}
	result := campaign(t, fuzz.Campaign{Time: 200 * time.Millisecond, Workers: 2}, target)
	if result.Failure == nil || !strings.Contains(result.Failure.String(), "A has not returned from its start") {
		t.Errorf("verdict %v\n%v", result.Verdict, result.Failure)
	}
}

func TestAHangInSetupIsAnError(t *testing.T) {
	t.Parallel()
	_, err := fuzz.Campaign{Runs: 1}.Run(t.Context(), system{HangTimeout: 100 * time.Millisecond, Setup: func(*cluster) { waitForEver() }})
	if err == nil || !strings.Contains(err.Error(), "waitForEver") {
		t.Errorf("want an error with the stack, got %v", err)
	}
}

func TestACampaignThatHangsCanBeInterrupted(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target := hangingSystem(func(effects) { cancel(); waitForEver() })
	target.HangTimeout = time.Hour
	if result, err := (fuzz.Campaign{Workers: 1}).Run(ctx, target); err != nil || result.Verdict != spec.Undecided {
		t.Errorf("verdict %v, error %v", result.Verdict, err)
	}
}

func TestARunThatOutlastsItsCampaignIsStoppedAndNotCounted(t *testing.T) {
	t.Parallel()
	endless := stubNode{
		start:   func(_ []string, out effects) { out.SetTimer("tick", 0) },
		timeout: func(_ string, out effects) { time.Sleep(time.Millisecond); out.SetTimer("tick", 0) },
	}
	result := campaign(t, fuzz.Campaign{Time: 50 * time.Millisecond, Workers: 1}, system{Setup: func(c *cluster) { c.AddSteady("A", endless); c.Judged() }})
	if result.Verdict != spec.Undecided || result.Runs != 0 {
		t.Errorf("verdict %v after %d runs", result.Verdict, result.Runs)
	}
}
