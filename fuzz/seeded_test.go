package fuzz_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// longLived fails once its node has had 40 messages. A run of length 1 sends 2.
var longLived = system{Name: "long-lived", Tolerates: fuzz.NoFaults, Setup: func(c *cluster) {
	received := 0
	c.AddSteady("A", sender("B", make([]string, 2*c.Length())...))
	c.AddSteady("B", stubNode{receive: func(string, effects) {
		if received++; received == 40 {
			c.Violate("overflow", "too many")
		}
	}})
	c.Judged()
}}

func TestALongRunIsFoundShortenedAndSaved(t *testing.T) {
	found := failure(t, longLived, "overflow")
	saved, err := fuzz.Parse(found.Schedule.Bytes())
	if err != nil || saved.Schedule.Length != 20 || !replay(t, longLived, saved).Broke("overflow") {
		t.Errorf("want a schedule of length 20 that fails again: %v\n%s", err, found.Schedule.Bytes())
	}
}

func TestLengthsHaveAHeavyTail(t *testing.T) {
	var short, long, longest int
	campaign(t, fuzz.Campaign{Runs: 10_000, Workers: 1}, system{Setup: func(c *cluster) {
		if longest = max(longest, c.Length()); c.Length() == 1 {
			short++
		} else if c.Length() >= 16 {
			long++
		}
	}})
	if short < 9000 || long < 20 || longest != 128 {
		t.Errorf("%d runs of length 1, %d of 16 or more, and the longest %d", short, long, longest)
	}
}

func TestOnlyARunWithALengthGoesOnOnceSettled(t *testing.T) {
	target := system{Setup: func(c *cluster) {
		c.AddSteady("A", stubNode{timeout: func(string, effects) { c.Violate("woken", "at last") }})
		c.OnSettled(func() bool { c.Wake("A", "more", 0); return true })
		c.Judged()
	}}
	if found := failure(t, target, "woken"); found.Schedule.Length != 1 {
		t.Errorf("length %d", found.Schedule.Length)
	}
	for _, old := range []fuzz.Saved{{}, {Schedule: &fuzz.Schedule{}}} {
		if report := replay(t, target, old); report.Verdict != spec.Valid {
			t.Errorf("a file without a length is another run:\n%s", report)
		}
	}
}

func TestAVersion1ScheduleGetsTheNewNameOfTheClientsTimer(t *testing.T) {
	saved, err := fuzz.Parse([]byte(`{"format":"lockstep-schedule","version":1,"system":"2pc","steps":[{"do":"timeout","node":"a","text":"next errand"}]}`))
	if err != nil || saved.Schedule.Steps[0].Text != "next request" {
		t.Errorf("%+v, error %v", saved.Schedule, err)
	}
}

func TestACampaignTakesItsShardFromTheEnvironment(t *testing.T) {
	target := system{Setup: func(c *cluster) { c.Judged() }}
	t.Setenv(fuzz.ShardVariable, "1/4")
	part := campaign(t, fuzz.Campaign{Runs: 100}, target).Runs
	if want := campaign(t, fuzz.Campaign{Runs: 100, Shard: 1, Shards: 4}, target).Runs; part != want || part == 100 {
		t.Errorf("%d runs, want %d", part, want)
	}
	if whole := campaign(t, fuzz.Campaign{Runs: 100, Shards: 1}, target).Runs; whole != 100 {
		t.Errorf("a campaign that names its shard made %d runs", whole)
	}
	t.Setenv(fuzz.ShardVariable, "4/4")
	if _, err := (fuzz.Campaign{Runs: 100}).Run(t.Context(), target); err == nil || !strings.Contains(err.Error(), `$LOCKSTEP_SHARD is "4/4"`) {
		t.Errorf("error %v", err)
	}
}
