package fuzz

import (
	"math/rand/v2"
)

// seededRun is one run of a campaign.
type seededRun struct {
	seed    uint64
	number  int64
	without Techniques
}

// seededSearch is a search with its random source, which a Run reuses for all its seeded runs.
type seededSearch struct {
	source rand.PCG
	search search
}

func (s seededRun) load(r *Run) scheduler {
	search := &r.seeded.search
	if search.random == nil {
		search.random = rand.New(&r.seeded.source)
	}
	search.uses = AllTechniques &^ s.without
	high, low := mix(mix(1, s.seed), uint64(s.number)), mix(mix(2, uint64(s.number)), s.seed)
	// The length has its own random stream, so that it changes nothing in a system that ignores it.
	r.seeded.source.Seed(low, ^high)
	r.length = drawLength(search.random)
	r.seeded.source.Seed(high, low)
	r.config.load(nil, search.random)
	return search
}

const (
	maxLength = 128
	// One run in longRunOdds*n has a length of n or more, for n from 2 to maxLength. In this
	// Pareto distribution, each doubling of the length gets the same share of a campaign's steps.
	longRunOdds = 16
)

func drawLength(random *rand.Rand) int {
	uniform := 1 - random.Float64()
	return int(min(max(1/(longRunOdds*uniform), 1), maxLength))
}

// Length says how many times its usual workload this run should have. It is 1 in most
// runs, and has a heavy tail up to 128, for the bugs that need a long life: in checkpoints,
// bounded caches and leaks. Shrinking lowers it, so draw the extra work last, in the
// order in which it is done.
func (r *Run) Length() int {
	r.usesLength = true
	return r.scale()
}

// scale is the factor for the limits on this run's steps.
func (r *Run) scale() int {
	if !r.usesLength {
		return 1
	}
	return max(r.length, 1)
}
