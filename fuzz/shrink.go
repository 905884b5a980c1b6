package fuzz

import (
	"context"
	"fmt"
	"slices"
)

// Shrink makes a failing schedule as simple as it can while its rule stays
// broken, and reports the result. No step of that schedule can be dropped, unless
// ctx ended first.
func Shrink(ctx context.Context, target Target, schedule Schedule) (Report, error) {
	return withRun(target, func(r *Run) (Report, error) { return r.shrink(ctx, schedule) })
}

type shrinker struct {
	ctx  context.Context
	run  *Run
	best Schedule
	err  error
}

func (r *Run) shrink(ctx context.Context, schedule Schedule) (Report, error) {
	s := shrinker{ctx: ctx, run: r, best: schedule}
	r.recordsSteps = true
	for shrunk := true; shrunk; {
		shrunk = s.dropSteps() || s.lowerConfig() || s.removeFaults()
	}
	r.recordsSteps = false
	if s.err != nil {
		return Report{}, s.err
	}
	report, err := r.replay(s.best)
	if err == nil && !report.Broke(schedule.Rule) || err != nil && len(report.Schedule.Steps) < len(s.best.Steps) {
		return Report{}, r.nondeterministic()
	}
	report.Schedule.Rule = schedule.Rule
	return report, err
}

func (r *Run) nondeterministic() error {
	return fmt.Errorf("%s is not deterministic: the same schedule went two ways; "+
		"look for map iteration, clocks, randomness, goroutines, or state that outlives a run", r.system)
}

func (s *shrinker) stopped() bool { return s.err != nil || s.ctx.Err() != nil }

// try adopts a candidate if it still fails, and keeps only the steps that were really taken.
func (s *shrinker) try(config []byte, steps []Step) bool {
	if s.stopped() {
		return false
	}
	s.run.config.load(config, nil)
	if _, s.err = s.run.play(&stepScheduler{steps: steps}); s.err != nil || !breaks(s.run.violations, s.best.Rule) {
		return false
	}
	rule := s.best.Rule
	s.best = s.run.schedule()
	s.best.Rule = rule
	return true
}

// dropSteps tries removing ranges of steps, halving their size down to single steps.
func (s *shrinker) dropSteps() (shrunk bool) {
	for size := len(s.best.Steps); size > 0; size /= 2 {
		for end := len(s.best.Steps); end > 0; {
			steps := s.best.Steps
			start := max(end-size, 0)
			shrunk = s.try(s.best.Config, slices.Concat(steps[:start], steps[end:])) || shrunk
			end = min(start, len(s.best.Steps))
		}
	}
	return shrunk
}

// smallValues is how many of the lowest values each byte is tried at. Draw takes
// a byte modulo the number of choices, so these cover all choices of most draws.
const smallValues = 8

func (s *shrinker) lowerConfig() (shrunk bool) {
	for i := 0; i < len(s.best.Config) && !s.stopped(); i++ {
		config := slices.Clone(s.best.Config)
		for lower := range min(config[i], smallValues) {
			if config[i] = lower; s.try(config, s.best.Steps) {
				shrunk = true
				break
			}
		}
	}
	return shrunk
}

// removeFaults tries each step without its fault.
func (s *shrinker) removeFaults() (shrunk bool) {
	simplifications := []func(*Step){
		func(step *Step) { step.CrashAt, step.Keep = 0, 0 },
		func(step *Step) { step.Keep = 0 },
		func(step *Step) {
			if step.Do == actionNames[repeat] {
				step.Do = actionNames[deliver]
			}
		},
	}
	for _, simplify := range simplifications {
		for i := 0; i < len(s.best.Steps) && !s.stopped(); i++ {
			simpler := s.best.Steps[i]
			if simplify(&simpler); simpler != s.best.Steps[i] {
				steps := slices.Clone(s.best.Steps)
				steps[i] = simpler
				shrunk = s.try(s.best.Config, steps) || shrunk
			}
		}
	}
	return shrunk
}
