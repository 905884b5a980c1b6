package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/testtools/mutants/trial"
	"github.com/lockstep/lockstep/spec"
)

// outcomes are those of one mutant's campaigns, in order of seed.
type outcomes []trial.Outcome

// check refuses outcomes that say nothing about the rules.
func (all outcomes) check() error {
	for i, o := range all {
		var err error
		switch {
		case !o.Killed:
		case slices.Contains(o.Broken, fuzz.Panic):
			err = errors.New("a node panics, which is no kill")
		case slices.Contains(o.Broken, fuzz.Hang):
			err = errors.New("a node hangs, which is no kill")
		case caughtBy(o) == "":
			err = errors.New("it never settles but breaks no other rule, which is no kill")
		}
		if err != nil {
			return fmt.Errorf("seed %d: %w", i+1, err)
		}
	}
	return nil
}

func caughtBy(o trial.Outcome) spec.Rule {
	for _, rule := range o.Broken {
		if rule != fuzz.Settling {
			return rule
		}
	}
	return ""
}

func (all outcomes) kills() outcomes {
	return slices.DeleteFunc(slices.Clone(all), func(o trial.Outcome) bool { return !o.Killed })
}

func (all outcomes) survivals() int { return len(all) - len(all.kills()) }

// meanRuns is the geometric mean. A survivor counts with the runs that it was given.
func (all outcomes) meanRuns() float64 {
	return all.geometricMean(func(o trial.Outcome) float64 { return float64(o.Runs) })
}

// meanCPU is the geometric mean, in seconds.
func (all outcomes) meanCPU() float64 {
	return all.geometricMean(func(o trial.Outcome) float64 { return o.CPU.Seconds() })
}

func (all outcomes) geometricMean(of func(trial.Outcome) float64) float64 {
	sum := 0.0
	for _, o := range all {
		sum += math.Log(of(o))
	}
	return math.Exp(sum / float64(len(all)))
}

func (all outcomes) totalCPU() (seconds float64) {
	for _, o := range all {
		seconds += o.CPU.Seconds()
	}
	return seconds
}

func (all outcomes) mostRuns() (most int64) {
	for _, o := range all {
		most = max(most, o.Runs)
	}
	return most
}

// rules lists what caught the mutant, in order of seed.
func (all outcomes) rules() (rules []string) {
	for _, o := range all.kills() {
		if rule := string(caughtBy(o)); !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// shortest is the kill that shrank to the fewest steps. There must be a kill.
func (all outcomes) shortest() trial.Outcome {
	return slices.MinFunc(all.kills(), func(a, b trial.Outcome) int { return a.Steps - b.Steps })
}
