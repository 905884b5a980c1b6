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

// batch is what came of one batch. It ends at its first failure.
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

// do plays a batch for as long as it is wanted.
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
			schedule, err := w.nameFailure()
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
	r.tape.load(nil, s.random)
	w.coverage.beginRun()
	return r.play(s)
}

// nameFailure plays the run that just failed again, to get its schedule.
func (w *worker) nameFailure() (Schedule, error) {
	r := w.run
	rule := r.violations[0].Rule
	r.tape.load(r.tape.bytes, nil)
	r.naming, r.coverage = true, nil
	defer func() { r.naming = false }()
	_, err := r.play(&trailScheduler{slices.Clone(r.trail)})
	if err == nil && !breaks(r.violations, rule) {
		err = r.nondeterministic()
	}
	return r.schedule(), err
}

// trailScheduler makes the moves of an earlier run again.
type trailScheduler struct{ moves []move }

func (s *trailScheduler) next(r *Run) (move, bool) {
	if len(r.trail) >= len(s.moves) {
		return move{}, false
	}
	m := s.moves[len(r.trail)]
	if m.hasPacket() && m.packet >= len(r.flight) || max(m.node, m.peer) >= len(r.nodes) || !r.legal(&m) {
		r.Abandon(r.nondeterministic())
	}
	return m, true
}
