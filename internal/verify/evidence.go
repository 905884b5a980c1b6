package verify

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlaps"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

// evidenceFor returns the work behind a protocol's statement of its evidence.
func evidenceFor(stated catalog.Evidence) Evidence {
	switch e := stated.(type) {
	case catalog.Mirrored:
		return mirrored(e.Config)
	case catalog.Proved:
		return proved(e.Module, e.Theorem)
	case catalog.Explored:
		return explored(e.Model, e.Settings, e.Symmetry, e.Size, e.Violates)
	case catalog.Fuzzed:
		return fuzzed(e.System, e.Runs, e.Breaks, e.Reaches...)
	}
	panic(fmt.Sprintf("verify: no check for %T", stated))
}

// holds stands where the name of a property that must fail could.
const holds = ""

func verdictIf(expected bool) spec.Verdict {
	if expected {
		return spec.Valid
	}
	return spec.Invalid
}

// mirrored compares the Go code's state graph with the one that TLC recorded.
func mirrored(config string) Evidence {
	return func(ctx context.Context) (Finding, error) {
		report, err := mirror.Of(protocols.All).Check(ctx, specs.Embedded(), config, true)
		finding := Finding{Verdict: report.Verdict, Text: report.Problem, Command: "lockstep tlc " + config}
		if err != nil || report.Verdict != spec.Valid {
			return finding, err
		}
		found := "holds"
		if report.Record.Violated != "" {
			found = report.Record.Violated + " fails"
		}
		switch report.Compared {
		case tlc.Graph:
			finding.Text = fmt.Sprintf("TLC and Go: %s, same graph of %s states", found, terminal.Count(report.Record.Graph.States))
		case tlc.Runs:
			finding.Text = fmt.Sprintf("TLC: %s long runs of the Go code follow the spec", terminal.Count(report.Record.Runs.Runs))
		case tlc.Counts:
			finding.Text = fmt.Sprintf("TLC and Go: %s in %s states", found, terminal.Count(report.Record.States))
		case tlc.Verdict:
			finding.Text = "TLC and Go: " + found
		default:
			finding.Text = "TLC: " + found
		}
		return finding, nil
	}
}

// proved looks a theorem up in the record of TLAPS.
func proved(module, theorem string) Evidence {
	return func(context.Context) (Finding, error) {
		report, err := tlaps.Judge(specs.Embedded(), module, tlaps.Proof.Recorded)
		finding := Finding{Verdict: report.Verdict, Text: report.Problem, Command: "lockstep prove " + module}
		if report.Verdict == spec.Valid && !slices.Contains(report.Record.Theorems, theorem) {
			finding.Verdict, finding.Text = spec.Undecided, fmt.Sprintf("TLAPS: %s has no theorem %s", module, theorem)
		} else if report.Verdict == spec.Valid {
			finding.Text, finding.EverySize = fmt.Sprintf("TLAPS: %s, proved for every size", theorem), true
		}
		return finding, err
	}
}

// explored searches a model in full, which must break the property violates.
func explored(name string, settings catalog.Settings, symmetry bool, size, violates string) Evidence {
	command := "lockstep explore " + name
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		command += fmt.Sprintf(" --set %s=%d", setting, settings[setting])
	}
	command = strings.Replace(command, "--set n=", "-n ", 1)
	if symmetry {
		command += " --symmetry"
	}
	return func(ctx context.Context) (Finding, error) {
		m, err := protocols.All.NewModel(name, settings)
		if err != nil {
			return Finding{}, err
		}
		result, err := m.Explore(ctx, model.Options{Symmetry: symmetry})
		finding := Finding{Command: command, Text: "explorer, " + size + ": "}
		switch result.Verdict {
		case spec.Undecided:
			finding.Text += result.Reason
		case spec.Valid:
			finding.Text += terminal.Count(result.States) + " states hold"
			finding.Verdict = verdictIf(violates == holds)
		case spec.Invalid:
			finding.Text += fmt.Sprintf("%s fails in %d steps", result.Violation.Property, len(result.Violation.Trace.Moves))
			finding.Verdict = verdictIf(violates == result.Violation.Property)
		}
		return finding, err
	}
}

// fuzzed runs a seeded campaign, which must break the rule breaks. One that holds
// is undecided unless its runs have reached every counter in reaches.
func fuzzed(system string, runs int64, breaks spec.Rule, reaches ...string) Evidence {
	return func(ctx context.Context) (Finding, error) {
		target, err := protocols.All.System(system)
		if err != nil {
			return Finding{}, err
		}
		result, err := fuzz.Campaign{Seed: 1, Runs: runs, Shards: 1}.Run(ctx, target)
		finding := Finding{Command: fmt.Sprintf("lockstep fuzz %s --runs %d", system, runs), Text: "fuzzer: no run was judged"}
		missed := slices.IndexFunc(reaches, func(counter string) bool { return result.Counters[counter] == 0 })
		switch {
		case result.Verdict == spec.Invalid:
			broken := result.Failure.Violations[0].Rule
			if result.Failure.Broke(breaks) {
				broken = breaks
			}
			finding.Text = fmt.Sprintf("fuzzer: run %s breaks %s", terminal.Count(result.FailedRun), broken)
			finding.Verdict = verdictIf(broken == breaks)
		case missed >= 0:
			finding.Text = fmt.Sprintf("fuzzer: no run reached %q", reaches[missed])
		case result.Verdict == spec.Valid:
			finding.Text = fmt.Sprintf("fuzzer: %s runs of %s steps hold", terminal.Count(result.Runs), terminal.Count(result.Steps))
			finding.Verdict = verdictIf(breaks == holds)
		}
		return finding, err
	}
}

// recheckedStories plays every story, writes each history out, and has it read and
// judged as a user's file would be.
func recheckedStories() Evidence {
	return func(context.Context) (Finding, error) {
		verdicts := map[spec.Verdict]int{}
		for _, scenario := range protocols.All.Scenarios() {
			name := scenario.About().Name
			verdict, err := recheck(scenario)
			if err != nil {
				return Finding{Verdict: spec.Invalid, Text: "checker: " + err.Error(), Command: "lockstep run " + name}, nil //nolint:nilerr // It is the finding.
			}
			verdicts[verdict]++
		}
		finding := Finding{
			Text:    fmt.Sprintf("checker: passes %d stories and fails %d, as each must", verdicts[spec.Valid], verdicts[spec.Invalid]),
			Command: "lockstep run --help",
		}
		if verdicts[spec.Valid] > 0 && verdicts[spec.Invalid] > 0 {
			finding.Verdict = spec.Valid
		}
		return finding, nil
	}
}

// recheck fails if the file breaks other rules than the run that wrote it.
func recheck(scenario fuzz.Playable) (spec.Verdict, error) {
	report, err := scenario.Play()
	if err != nil {
		return spec.Undecided, err
	}
	var file bytes.Buffer
	if err := eventlog.Write(&file, report.History); err != nil {
		return spec.Undecided, err
	}
	var checker spec.Checker
	if err := eventlog.ObserveAll(&checker, &file); err != nil {
		return spec.Undecided, err
	}
	for _, rule := range spec.Rules() {
		inFile := slices.ContainsFunc(checker.Violations(), func(v spec.Violation) bool { return v.Rule == rule })
		// Only a run's own events are in the file, not its clients' operations.
		if rule != spec.Linearizability && inFile != report.Broke(rule) {
			return spec.Undecided, fmt.Errorf("%s is judged otherwise on %s when read from a file", scenario.About().Name, rule)
		}
	}
	return checker.Verdict(), nil
}
