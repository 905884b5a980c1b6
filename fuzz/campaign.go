package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/spec"
)

// Campaign is a seeded search. Its runs are numbered from 0, and each depends
// only on the target, Seed, Without and its number.
type Campaign struct {
	Seed uint64
	// Runs and Time each end the campaign, unless they are 0. Runs counts the
	// runs of all shards together.
	Runs int64
	Time time.Duration
	// Shard, from 0, says which of Shards parts of the campaign to do. If both
	// are left out, they come from the environment, as in LOCKSTEP_SHARD=2/16.
	Shard, Shards int
	// Workers is how many runs go on at once. 0 is one for each core.
	Workers int
	// Without switches techniques off, to measure them.
	Without Techniques
	// Unshrunk reports a failure as it was found, for benchmarks that only count runs.
	Unshrunk bool
	// OnRun, if set, is called from the workers with each run's history, which it
	// must not keep.
	OnRun func(run int64, history []spec.Event) error
	// OnProgress, if set, is called now and then with the totals so far.
	OnProgress func(Totals)
}

// Totals is how much a campaign has done.
type Totals struct {
	Runs, Steps int64
	// States counts the distinct abstract states reached.
	States int
}

// Result is what a campaign found. Unless time ran out, it is the same on any
// number of workers: the totals stop at the failing run with the lowest number.
type Result struct {
	// Verdict is Undecided if ctx ended first, or no run had anything to judge.
	Verdict spec.Verdict
	Totals
	Counters Counters
	// Failure is the run numbered FailedRun, shrunk from StepsFound faulty steps.
	Failure    *Report
	FailedRun  int64
	StepsFound int
}

// ShardVariable is the environment variable that names a campaign's shard.
const ShardVariable = "LOCKSTEP_SHARD"

// SetShard sets Shard and Shards from text such as "2/16".
func (c *Campaign) SetShard(text string) error {
	part, whole, _ := strings.Cut(strings.TrimSpace(text), "/")
	shard, errPart := strconv.ParseInt(part, 10, 32)
	shards, errWhole := strconv.ParseInt(whole, 10, 32)
	if errPart != nil || errWhole != nil || shard < 0 || shard >= shards {
		return fmt.Errorf("%q: want I/N with I from 0 to N-1, such as 0/4", text)
	}
	c.Shard, c.Shards = int(shard), int(shards)
	return nil
}

func (c *Campaign) includes(run int64) bool { return c.Runs == 0 || run < c.Runs }

// Run searches until a run fails, the campaign is over or ctx ends. If an error
// comes while a failure is shrunk, the result still has that failure's schedule.
func (c Campaign) Run(ctx context.Context, target Target) (Result, error) {
	result, err := c.run(ctx, target)
	if driven, ok := target.(drivenTarget); ok && result.Verdict == spec.Valid {
		if err = driven.skippedChecks(); err != nil {
			result.Verdict = spec.Undecided
		}
	}
	return result, err
}

func (c Campaign) run(ctx context.Context, target Target) (Result, error) {
	if shard := os.Getenv(ShardVariable); shard != "" && c.Shard == 0 && c.Shards == 0 {
		if err := c.SetShard(shard); err != nil {
			return Result{}, fmt.Errorf("$%s is %w", ShardVariable, err)
		}
	}
	c.Shards = cmp.Or(c.Shards, 1)
	if c.Shard < 0 || c.Shard >= c.Shards {
		return Result{}, fmt.Errorf("there is no shard %d of %d: shards count from 0", c.Shard, c.Shards)
	}
	if c.Runs < 0 || c.Time < 0 || c.Workers < 0 {
		return Result{}, errors.New("runs, time and workers can't be negative")
	}
	totals := aggregator{result: Result{Counters: Counters{}}, waiting: map[int]*batch{}, onProgress: c.OnProgress}
	totals.lastWanted.Store(math.MaxInt64)
	if err := c.search(ctx, target, &totals); err != nil {
		return Result{}, err
	}
	totals.close()

	result := totals.result
	switch {
	case totals.failure != nil:
		result.Verdict, result.Failure, result.StepsFound = spec.Invalid, totals.failure, len(totals.failure.Schedule.Steps)
		if c.Unshrunk {
			return result, nil
		}
		var err error
		*result.Failure, err = shrinkFailure(ctx, target, *totals.failure)
		return result, err
	case totals.judged > 0 && ctx.Err() == nil:
		result.Verdict = spec.Valid
	}
	return result, nil
}

// shrinkFailure returns a failure shrunk. After an error it returns it as it was found, and
// so it does for a hang, since each candidate that hangs would leave a goroutine behind.
func shrinkFailure(ctx context.Context, target Target, found Report) (Report, error) {
	if found.Broke(Hang) || found.Replays.Tried > 0 && found.Replays.Failed == 0 {
		return found, nil
	}
	switch shrunk, err := Shrink(ctx, target, found.Schedule); {
	case errors.Is(err, errNeverReplays):
		found.Replays.Tried += shrunk.Replays.Tried
		found.Replays.FirstDifference = cmp.Or(found.Replays.FirstDifference, shrunk.Replays.FirstDifference, "(not known)")
		return found, nil
	case err != nil:
		return found, err
	default:
		return shrunk, nil
	}
}

// Nodes allocate a lot and keep almost nothing, so the garbage collector would run hundreds
// of times a second. A heap ballast makes it run less often without changing GOGC.
const (
	ballast      = 32 << 20
	longCampaign = 2000
)

func (c *Campaign) search(ctx context.Context, target Target, totals *aggregator) error {
	if c.Runs == 0 || c.Runs >= longCampaign {
		defer runtime.KeepAlive(make([]byte, ballast))
	}
	workers, ctx := errgroup.WithContext(ctx)
	// When time is up the runs stop, but a handler that hangs is still waited for and reported.
	searching := ctx
	if c.Time > 0 {
		var cancel context.CancelFunc
		searching, cancel = context.WithTimeout(ctx, c.Time)
		defer cancel()
	}
	var taken atomic.Int64
	for range cmp.Or(c.Workers, runtime.GOMAXPROCS(0)) {
		workers.Go(func() error {
			// index counts the batches of this shard, and is that of the one under way.
			var index atomic.Int64
			number := func() int { return c.Shard + int(index.Load())*c.Shards }
			wanted := func() bool { return index.Load() <= totals.lastWanted.Load() && searching.Err() == nil }
			err := withOpenTarget(ctx, target, func(r *Run) error {
				defer context.AfterFunc(searching, func() { r.outOfTime.Store(true) })()
				for w := (&worker{campaign: c, run: r}); ; {
					index.Store(taken.Add(1) - 1)
					if first, _ := batchSpan(number()); !c.includes(first) || !wanted() {
						return nil
					}
					b, err := w.do(number(), wanted)
					if err != nil {
						return err
					}
					totals.enter(int(index.Load()), b)
				}
			})
			if stuck, ok := errors.AsType[*hangError](err); ok {
				var b *batch
				if b, err = hungBatch(ctx, target, number(), stuck); err == nil {
					totals.enter(int(index.Load()), b)
				}
			}
			if errors.Is(err, errInterrupted) {
				return nil
			}
			return err
		})
	}
	return workers.Wait()
}

// aggregator sums the results of batches in order of their numbers, whatever order they finish in.
type aggregator struct {
	// lastWanted is the earliest batch known to fail.
	lastWanted atomic.Int64
	onProgress func(Totals)

	mutex   sync.Mutex
	waiting map[int]*batch
	added   int
	result  Result
	judged  int64
	states  stateSet
	failure *Report
}

func (l *aggregator) enter(index int, b *batch) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if b.failure != nil {
		l.lastWanted.Store(min(l.lastWanted.Load(), int64(index)))
	}
	for l.waiting[index] = b; l.waiting[l.added] != nil; l.added++ {
		l.add(l.waiting[l.added])
		delete(l.waiting, l.added)
	}
	if l.onProgress != nil {
		l.onProgress(l.result.Totals)
	}
}

// close adds the batches that still wait for an earlier one, which a stopped campaign never finished.
func (l *aggregator) close() {
	for _, index := range slices.Sorted(maps.Keys(l.waiting)) {
		l.add(l.waiting[index])
	}
}

func (l *aggregator) add(b *batch) {
	if l.failure != nil {
		return
	}
	l.result.Runs += b.runs
	l.result.Steps += b.steps
	l.result.States = l.states.merge(&b.states)
	l.result.Counters.Add(b.counters)
	l.judged += b.judged
	l.failure, l.result.FailedRun = b.failure, b.failedRun
}
