package fuzz_test

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/protocols/twopc"
	"github.com/lockstep/lockstep/spec"
)

// recorded runs a campaign of two-phase commit, and adds its histories to all.
func recorded(t *testing.T, c fuzz.Campaign, all map[int64]string) fuzz.Result {
	t.Helper()
	var mutex sync.Mutex
	c.OnRun = func(run int64, history []spec.Event) error {
		var file bytes.Buffer
		err := eventlog.Write(&file, history)
		mutex.Lock()
		defer mutex.Unlock()
		if _, done := all[run]; done {
			t.Errorf("run %d was made twice", run)
		}
		all[run] = file.String()
		return err
	}
	return campaign(t, c, twopc.TwoPhaseCommit)
}

func TestSeedGivesTheSameHistoriesOnAnyWorkersAndInAnyShards(t *testing.T) {
	const runs, shards = 301, 3
	alone, together, sharded, reseeded := map[int64]string{}, map[int64]string{}, map[int64]string{}, map[int64]string{}
	whole := recorded(t, fuzz.Campaign{Seed: 7, Runs: runs, Workers: 1}, alone)
	if diff := cmp.Diff(whole, recorded(t, fuzz.Campaign{Seed: 7, Runs: runs, Workers: 5}, together)); diff != "" {
		t.Errorf("the result depends on the workers:\n%s", diff)
	}
	var steps int64
	counters := fuzz.Counters{}
	for shard := range shards {
		part := recorded(t, fuzz.Campaign{Seed: 7, Runs: runs, Shard: shard, Shards: shards}, sharded)
		steps += part.Steps
		counters.Add(part.Counters)
	}
	if len(alone) != runs || steps != whole.Steps || !cmp.Equal(counters, whole.Counters) {
		t.Errorf("%d runs; the shards take %d steps, and the whole %d", len(alone), steps, whole.Steps)
	}
	if !cmp.Equal(alone, together) || !cmp.Equal(alone, sharded) {
		t.Error("the histories differ")
	}
	if recorded(t, fuzz.Campaign{Seed: 8, Runs: 1}, reseeded); reseeded[0] == alone[0] {
		t.Error("another seed gives the same history")
	}
}

// lock opens if 3 arrives twice, then 1, after a restart and with the right key.
var lock = system{Name: "lock", Setup: func(c *cluster) {
	var plan struct {
		Noise [4]uint8
		Key   uint8
	}
	c.Fill(&plan)
	c.AddSteady("A", sender("B", "1", "2", "3", "4"))
	starts := 0
	c.Add("B", func() node {
		starts++
		var got []string
		return stubNode{receive: func(message string, _ effects) {
			if got = append(got, message); starts > 1 && plan.Key%4 == 3 && slices.Equal(got[max(len(got)-3, 0):], []string{"3", "3", "1"}) {
				c.Violate("opened", "the lock is open")
			}
		}}
	})
	c.Judged()
}}

func TestFirstFailureIsTheSameOnAnyWorkers(t *testing.T) {
	first := campaign(t, fuzz.Campaign{Seed: 3, Runs: 100_000, Workers: 1}, lock)
	if first.Failure == nil || first.Runs != first.FailedRun+1 {
		t.Fatalf("%+v", first)
	}
	if diff := cmp.Diff(first, campaign(t, fuzz.Campaign{Seed: 3, Runs: 100_000, Workers: 8}, lock)); diff != "" {
		t.Error(diff)
	}
}

func TestNoStepOfAShrunkScheduleCanBeDropped(t *testing.T) {
	for seed := range uint64(5) {
		found := campaign(t, fuzz.Campaign{Seed: seed, Runs: 100_000}, lock).Failure
		if found == nil {
			t.Fatalf("seed %d finds nothing", seed)
		}
		schedule := found.Schedule
		if again := replay(t, lock, fuzz.Saved{Schedule: &schedule}); again.String() != found.String() {
			t.Errorf("the replay differs:\n%s\n%s", found, again)
		}
		if config := bytes.ReplaceAll(schedule.Config, []byte{0}, nil); !bytes.Equal(config, []byte{3}) {
			t.Errorf("configuration %v, want zeros but for the key", schedule.Config)
		}
		for i := range schedule.Steps {
			shorter := schedule
			shorter.Steps = slices.Delete(slices.Clone(schedule.Steps), i, i+1)
			if report, _ := (fuzz.Saved{Schedule: &shorter}).Replay(lock); report.Broke("opened") {
				t.Errorf("step %d can be dropped from\n%s", i+1, schedule.Bytes())
			}
		}
	}
}

// forgetful acknowledges its thirtieth message before the record is durable.
var forgetful = system{Tolerates: fuzz.Crashes, Setup: func(c *cluster) {
	acknowledged := 0
	a := sender("B", "write")
	a.receive = func(_ string, out effects) {
		if acknowledged++; acknowledged < 30 {
			out.Send("B", "write")
		}
	}
	c.AddSteady("A", a)
	c.Add("B", stubNode{receive: func(message string, out effects) {
		if acknowledged < 29 {
			out.Force(message)
		}
		out.Send("A", "written")
		if acknowledged == 29 {
			out.Force(message)
		}
	}}.fresh)
	c.AtEnd(func() {
		if c.Judged(); len(c.Log("B")) < acknowledged {
			c.Violate("lost-write", "an acknowledged write is gone")
		}
	})
}}

func TestSearchFindsALateFaultInFewerRunsThanChance(t *testing.T) {
	total := func(without fuzz.Techniques) (runs int64) {
		for seed := range uint64(5) {
			runs += campaign(t, fuzz.Campaign{Seed: seed, Runs: 500, Without: without}, forgetful).Runs
		}
		return runs
	}
	if search, chance := total(0), total(fuzz.AllTechniques); 3*search > chance {
		t.Errorf("the search takes %d runs, and chance %d", search, chance)
	}
}

func TestOnlyACampaignThatJudgedSomethingAndEndedAsPlannedIsValid(t *testing.T) {
	sound := heartbeat(time.Second)
	if result := campaign(t, fuzz.Campaign{Runs: 10}, system{Setup: func(*cluster) {}}); result.Verdict != spec.Undecided {
		t.Errorf("nothing to judge: verdict %v", result.Verdict)
	}
	if result := campaign(t, fuzz.Campaign{Runs: 1, Shard: 1, Shards: 2}, sound); result.Verdict != spec.Undecided {
		t.Errorf("an empty shard: verdict %v", result.Verdict)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result, err := fuzz.Campaign{OnProgress: func(totals fuzz.Totals) {
		if totals.Runs > 10 {
			interrupt()
		}
	}}.Run(ctx, sound)
	if err != nil || result.Verdict != spec.Undecided || result.Runs <= 10 {
		t.Errorf("interrupted: verdict %v after %d runs, error %v", result.Verdict, result.Runs, err)
	}
}

func TestEachWorkerOpensOnceAndCloses(t *testing.T) {
	var opened, closed atomic.Int32
	campaign(t, fuzz.Campaign{Runs: 50, Workers: 3}, system{Open: func() (func(*cluster), func() error, error) {
		opened.Add(1)
		return func(*cluster) {}, func() error { closed.Add(1); return nil }, nil
	}})
	if opened.Load() != 3 || closed.Load() != 3 {
		t.Errorf("opened %d times and closed %d, want 3", opened.Load(), closed.Load())
	}
}

func TestLargeClusterPassesATokenRound(t *testing.T) {
	const size = 40
	result := campaign(t, fuzz.Campaign{Runs: 20}, system{Tolerates: fuzz.Reordering | fuzz.Partitions, Setup: func(c *cluster) {
		c.AddSteady("0", sender("1", "token"))
		for i := 1; i < size; i++ {
			c.AddSteady(spec.Node(strconv.Itoa(i)), stubNode{receive: func(message string, out effects) {
				c.Count("hop")
				out.Send(spec.Node(strconv.Itoa((i+1)%size)), message)
			}})
		}
	}})
	if hops := result.Counters["hop"]; hops != 20*(size-1) {
		t.Errorf("%d hops, want %d", hops, 20*(size-1))
	}
}
