package mirror

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/spec"
)

// sampleSize is how many runs are made again to compare the Go code with a record.
const sampleSize = 10

// sampleDigest identifies the first runs of a configuration.
func sampleDigest(simulate catalog.Simulator, config tlc.Config) (string, error) {
	sum := sha256.New()
	for seed := range min(config.Runs, sampleSize) {
		run, err := simulate(uint64(seed))
		if err != nil {
			return "", err
		}
		for _, state := range run.States {
			fmt.Fprintln(sum, state)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// compareRuns holds the Go code to the runs that TLC has accepted.
func compareRuns(simulate catalog.Simulator, report Report) error {
	digest, err := sampleDigest(simulate, report.Config)
	if err != nil || digest == report.Record.Runs.Sample {
		return err
	}
	return &finding{spec.Invalid, "the Go code's runs are not those that TLC accepted", rerun(report.Config.Name) + " checks the new ones\n"}
}

// checkRuns has TLC check the configuration's runs, and records them if it accepts all.
func checkRuns(ctx context.Context, runner tlc.Runner, config tlc.Config, simulate catalog.Simulator, dir string) (record tlc.Record, err error) {
	summary := &tlc.RunsSummary{Runs: config.Runs, Actions: map[string]int{}}
	if summary.Sample, err = sampleDigest(simulate, config); err != nil {
		return record, err
	}
	// The sample is a batch of its own, so that most faults show within seconds.
	for first, end := 0, min(sampleSize, config.Runs); first < config.Runs; end = config.Runs {
		var batch tlc.Batch
		states := 0
		for seed := first; seed < end && !batch.Full(); seed++ {
			run, err := simulate(uint64(seed))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return record, err
			}
			batch.Add(run.States, run.Actions)
			states, summary.Steps = states+len(run.States), summary.Steps+len(run.Actions)
			for _, action := range run.Actions {
				summary.Actions[action]++
			}
		}
		found, departure, err := runner.CheckRuns(ctx, config, &batch, dir)
		switch {
		case err != nil:
			return record, err
		case departure != nil:
			return record, explainDeparture(simulate, first+departure.Run, departure.Step, found.Violated)
		case found.States != states:
			return record, fmt.Errorf("TLC checked %d states of the runs' %d", found.States, states)
		}
		found.States, found.Transitions, found.Depth = found.States+record.States, found.Transitions+record.Transitions, 0
		record, first = found, first+batch.Len()
	}
	record.Runs = summary
	return record, config.Save(record)
}

// explainDeparture shows the step that TLC refused, and the state before it.
func explainDeparture(simulate catalog.Simulator, seed, step int, violated string) error {
	run, err := simulate(uint64(seed))
	if err != nil {
		return err
	}
	var text strings.Builder
	var before value.State
	for i := max(step-1, 0); i <= step; i++ {
		action := initAction
		if i > 0 {
			action = run.Actions[i-1]
		}
		fmt.Fprintf(&text, "%3d. %s\n", i, action)
		writeChanges(&text, before, run.States[i])
		before = run.States[i]
	}
	return &finding{spec.Invalid, fmt.Sprintf("step %d of run %d breaks %s", step, seed, violated), text.String()}
}

// writeChanges lists the variables that differ in a state from the one before.
func writeChanges(text *strings.Builder, before, after value.State) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] {
			fmt.Fprintf(text, "     %s = %s\n", name, after[name])
		}
	}
}
