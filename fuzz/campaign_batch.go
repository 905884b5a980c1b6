package fuzz

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/spec"
)

// A campaign's runs come in batches. A batch depends on nothing but the seed and
// its own number, so it is the same on any worker and in any shard. Sizes double
// every batchesPerSize, so that a short campaign splits evenly too.
const (
	batchesPerSize = 4
	largestBatch   = 8 // as a power of two
)

// batchSpan returns the first run of a batch, and how many it has.
func batchSpan(number int) (first, size int64) {
	power := min(number/batchesPerSize, largestBatch)
	size = 1 << power
	return batchesPerSize*(size-1) + int64(number-power*batchesPerSize)*size, size
}

// batch is the result of one batch. It ends at its first failure.
type batch struct {
	runs, judged, steps int64
	counters            Counters
	states              stateSet
	// failure is run failedRun, as it was found.
	failure   *Report
	failedRun int64
}

// worker does the batches of a campaign, one at a time.
type worker struct {
	campaign *Campaign
	run      *Run
	coverage coverage
}

// do plays a batch, and stops early if wanted returns false.
func (w *worker) do(number int, wanted func() bool) (*batch, error) {
	r, b := w.run, &batch{}
	w.coverage.seen, r.coverage = stateSet{}, &w.coverage
	first, size := batchSpan(number)
	for run := first; run < first+size && w.campaign.includes(run) && b.failure == nil && wanted(); run++ {
		w.coverage.beginRun()
		verdict, err := r.playUnlessOutOfTime(seededRun{seed: w.campaign.Seed, number: run, without: w.campaign.Without})
		if errors.Is(err, errOutOfTime) {
			break
		}
		if err != nil {
			return nil, err
		}
		b.runs, b.steps = b.runs+1, b.steps+int64(r.steps)
		if verdict != spec.Undecided {
			b.judged++
		}
		if w.campaign.OnRun != nil {
			if err := w.campaign.OnRun(run, r.history); err != nil {
				return nil, err
			}
		}
		if verdict == spec.Invalid {
			b.counters, b.states = r.takeCounters(), w.coverage.seen
			report, err := r.recordFailure()
			b.failure, b.failedRun = &report, run
			r.takeCounters()
			return b, err
		}
	}
	b.counters, b.states = r.takeCounters(), w.coverage.seen
	return b, nil
}

// hungBatch stands in for a batch whose worker is stuck in a handler. The steps and
// counters of its earlier runs are lost with that worker.
func hungBatch(ctx context.Context, target Target, number int, stuck *hangError) (*batch, error) {
	run, ok := stuck.script.(seededRun)
	if !ok {
		return nil, stuck
	}
	report, err := stuck.report(ctx, target)
	first, _ := batchSpan(number)
	return &batch{runs: run.number - first + 1, failure: &report, failedRun: run.number}, err
}
