package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/testtools/mutants/trial"
)

// rival is another way to search, measured on the same mutants.
type rival struct {
	name    string
	without fuzz.Techniques
	native  bool
}

var (
	uniformRival    = rival{name: "uniform", without: fuzz.AllTechniques}
	nativeRival     = rival{name: "go test", native: true}
	techniqueRivals = []rival{
		{name: "-swarm", without: fuzz.Swarm},
		{name: "-priority", without: fuzz.Priority},
		{name: "-aim", without: fuzz.Aim},
	}
)

// benchmark says how to try each mutant.
type benchmark struct {
	builder
	seeds           int
	runs, rivalRuns int64
	rivals          []rival
}

// result is what came of one mutant.
type result struct {
	mutant
	own outcomes
	// rivals are in the benchmark's order. A safe mutant has none.
	rivals []outcomes
	err    error
}

// passed reports whether the mutant was killed on every seed, or on none if it is safe.
func (r result) passed() bool {
	if r.safe {
		return r.err == nil && len(r.own.kills()) == 0
	}
	return r.err == nil && r.own.survivals() == 0
}

// run tries the mutants, and then their systems unchanged for as many runs as
// the slowest kill took: a false alarm would pass for a kill.
func (b benchmark) run(ctx context.Context, mutants []mutant, show func(result)) []result {
	results := tryAll(ctx, mutants, show, func(m mutant) result { return b.try(ctx, m, b.runs) })
	var originals []mutant
	needed := map[system]int64{}
	for _, r := range results {
		if runs := r.own.kills().mostRuns(); runs > 0 {
			if needed[r.system] == 0 {
				originals = append(originals, unchanged(r.system))
			}
			needed[r.system] = max(needed[r.system], runs)
		}
	}
	return slices.Concat(results, tryAll(ctx, originals, show, func(m mutant) result { return b.try(ctx, m, needed[m.system]) }))
}

// tryAll tries one mutant on each core, and shows the results in order as they come.
func tryAll(ctx context.Context, mutants []mutant, show func(result), try func(mutant) result) []result {
	done, queue := make([]chan result, len(mutants)), make(chan int, len(mutants))
	for i := range mutants {
		done[i] = make(chan result, 1)
		queue <- i
	}
	close(queue)
	var workers sync.WaitGroup
	defer workers.Wait()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := range queue {
				done[i] <- try(mutants[i])
			}
		})
	}
	results := make([]result, len(mutants))
	for i := range results {
		if results[i] = <-done[i]; ctx.Err() == nil {
			show(results[i])
		}
	}
	return results
}

func (b benchmark) try(ctx context.Context, m mutant, runs int64) result {
	r := result{mutant: m}
	built, err := b.build(ctx, m)
	if err == nil {
		r.own, err = built.campaigns(ctx, b.seeds, trial.Request{Runs: runs})
	}
	if err == nil {
		err = r.own.check()
	}
	if err == nil && !m.safe {
		r.rivals, err = b.tryRivals(ctx, built)
	}
	r.err = err
	return r
}

// tryRivals counts any failure as a rival's kill, which can only favour the rival.
func (b benchmark) tryRivals(ctx context.Context, built runner) ([]outcomes, error) {
	all := make([]outcomes, len(b.rivals))
	for i, rival := range b.rivals {
		var err error
		if rival.native {
			all[i], err = built.sessions(ctx, b.seeds)
		} else {
			all[i], err = built.campaigns(ctx, b.seeds, trial.Request{Runs: b.rivalRuns, Without: rival.without, Unshrunk: true})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", rival.name, err)
		}
	}
	return all, nil
}
