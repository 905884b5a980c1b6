package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Shrink makes a failing schedule as simple as it can while its rule stays
// broken, and reports the result. No step of that schedule can be dropped, unless
// ctx ended first or the run is a long one, which gets a limited effort.
func Shrink(ctx context.Context, target Target, schedule Schedule) (Report, error) {
	report, err := reportOn(ctx, target, func(r *Run) (Report, error) { return r.shrink(ctx, schedule) })
	if err == nil && report.Replays.Tried > 0 && report.Replays.Failed == 0 {
		err = fmt.Errorf("%w: none of %d replays of %s breaks %s", errNeverReplays, report.Replays.Tried, schedule.System, schedule.Rule)
	}
	return report, err
}

var errNeverReplays = errors.New("the schedule does not fail")

type shrinker struct {
	ctx  context.Context
	run  *Run
	best Schedule
	err  error
	// steps counts the steps of all candidates so far.
	steps int
}

// shrink returns a report with Replays.Failed of 0 if the schedule never breaks its rule.
func (r *Run) shrink(ctx context.Context, schedule Schedule) (Report, error) {
	s := shrinker{ctx: ctx, run: r, best: schedule}
	r.recordsSteps = true
	for shrunk := true; shrunk; {
		shrunk = s.lowerLength() || s.dropSteps() || s.lowerConfig() || s.removeFaults()
	}
	r.recordsSteps = false
	if s.err != nil {
		return Report{}, s.err
	}
	best := replayer{run: r, script: s.best, rule: schedule.Rule}
	if err := best.measure(); err != nil {
		return Report{}, err
	}
	// Shrinking keeps any candidate that fails once, and so can end at one that seldom does.
	if best.Failed < best.Tried {
		unshrunk := replayer{run: r, script: schedule, rule: schedule.Rule}
		if err := unshrunk.measure(); err != nil {
			return Report{}, err
		}
		if unshrunk.Failed*best.Tried > 2*best.Failed*unshrunk.Tried {
			best = unshrunk
		}
	}
	report := best.report()
	report.Schedule.Rule = schedule.Rule
	return report, nil
}

// longRunBudget is how many steps may be simulated to shrink a run whose length stays
// above 1. Trying it without each single step takes time quadratic in its size.
const longRunBudget = 500_000

// drivenBudget is the same for any run of a driver, whose steps take tens of microseconds.
const drivenBudget = 200_000

func (s *shrinker) stopped() bool {
	return s.err != nil || s.ctx.Err() != nil || s.best.Length > 1 && s.steps > longRunBudget ||
		s.run.driver != nil && s.steps > drivenBudget
}

// try adopts a candidate if it still fails, and keeps only the steps that were really taken.
func (s *shrinker) try(candidate Schedule) bool {
	if s.stopped() {
		return false
	}
	_, s.err = s.run.play(candidate)
	s.steps += s.run.steps
	if s.err != nil || !breaks(s.run.violations, s.best.Rule) {
		return false
	}
	rule := s.best.Rule
	s.best = s.run.schedule()
	s.best.Rule = rule
	return true
}

func (s *shrinker) trySteps(steps []Step) bool {
	candidate := s.best
	candidate.Steps = steps
	return s.try(candidate)
}

// lowerLength bisects for the shortest workload that still fails.
func (s *shrinker) lowerLength() (shrunk bool) {
	for passes := 0; passes+1 < s.best.Length; {
		candidate := s.best
		candidate.Length = (passes + s.best.Length) / 2
		if s.try(candidate) {
			shrunk = true
		} else {
			passes = candidate.Length
		}
	}
	return shrunk
}

// dropSteps tries removing ranges of steps, halving their size down to single steps.
func (s *shrinker) dropSteps() (shrunk bool) {
	for size := len(s.best.Steps); size > 0; size /= 2 {
		for end := len(s.best.Steps); end > 0 && !s.stopped(); {
			steps := s.best.Steps
			start := max(end-size, 0)
			shrunk = s.trySteps(slices.Concat(steps[:start], steps[end:])) || shrunk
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
		for lower := range min(s.best.Config[i], smallValues) {
			candidate := s.best
			candidate.Config = slices.Clone(s.best.Config)
			if candidate.Config[i] = lower; s.try(candidate) {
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
				shrunk = s.trySteps(steps) || shrunk
			}
		}
	}
	return shrunk
}
