package fuzz

import (
	"math/rand/v2"
	"slices"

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
	// failure is the schedule of run failedRun.
	failure   *Schedule
	failedRun int64
}

// worker does the batches of a campaign, one at a time.
type worker struct {
	campaign *Campaign
	run      *Run
	seed     rand.PCG
	search   search
	coverage coverage
}

func newWorker(c *Campaign, r *Run) *worker {
	w := &worker{campaign: c, run: r}
	w.search = search{uses: AllTechniques &^ c.Without, random: rand.New(&w.seed)}
	return w
}

// do plays a batch, and stops early if wanted returns false.
func (w *worker) do(number int, wanted func() bool) (*batch, error) {
	r, b := w.run, &batch{}
	w.coverage.seen, r.coverage = stateSet{}, &w.coverage
	first, size := batchSpan(number)
	for run := first; run < first+size && w.campaign.includes(run) && b.failure == nil && wanted(); run++ {
		verdict, err := w.play(run)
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
			schedule, err := w.recordFailure()
			b.failure, b.failedRun = &schedule, run
			r.takeCounters()
			return b, err
		}
	}
	b.counters, b.states = r.takeCounters(), w.coverage.seen
	return b, nil
}

func (w *worker) play(run int64) (spec.Verdict, error) {
	r, s := w.run, &w.search
	w.seed.Seed(mix(mix(1, w.campaign.Seed), uint64(run)), mix(mix(2, uint64(run)), w.campaign.Seed))
	r.config.load(nil, s.random)
	w.coverage.beginRun()
	return r.play(s)
}

// recordFailure plays the run that just failed again, to get its schedule.
func (w *worker) recordFailure() (Schedule, error) {
	r := w.run
	rule := r.violations[0].Rule
	r.config.load(r.config.bytes, nil)
	r.recordsSteps, r.coverage = true, nil
	defer func() { r.recordsSteps = false }()
	_, err := r.play(&moveScheduler{slices.Clone(r.moves)})
	if err == nil && !breaks(r.violations, rule) {
		err = r.nondeterministic()
	}
	return r.schedule(), err
}

// moveScheduler makes the moves of an earlier run again.
type moveScheduler struct{ moves []move }

func (s *moveScheduler) next(r *Run) (move, bool) {
	if len(r.moves) >= len(s.moves) {
		return move{}, false
	}
	m := s.moves[len(r.moves)]
	if m.hasPacket() && m.packet >= len(r.inFlight) || max(m.node, m.peer) >= len(r.nodes) || !r.legal(&m) {
		r.Abandon(r.nondeterministic())
	}
	return m, true
}
