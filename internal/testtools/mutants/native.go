package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/lockstep/lockstep/internal/testtools/mutants/trial"
	"github.com/lockstep/lockstep/spec"
)

// sessions runs `go test -fuzz` on the mutant, each time from an empty corpus.
// Go takes no seed, so these figures vary.
func (r runner) sessions(ctx context.Context, count int, executions int64) (outcomes, error) {
	if err := r.compile(ctx, "native.exe", "test", "-c", "-vet=off", "-fuzz=FuzzMutant"); err != nil {
		return nil, err
	}
	all := make(outcomes, count)
	for i := range all {
		var err error
		if all[i], err = r.session(ctx, executions); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r runner) session(ctx context.Context, executions int64) (trial.Outcome, error) {
	dir, err := os.MkdirTemp(r.path(""), "session")
	if err != nil {
		return trial.Outcome{}, err
	}
	defer os.RemoveAll(dir)
	// Go would count the executions that minimize an input with those that search.
	output, err := r.execute(ctx, dir, "native.exe", nil, "-test.run=^$", "-test.fuzz=FuzzMutant", "-test.parallel=1",
		fmt.Sprintf("-test.fuzztime=%dx", executions), "-test.fuzzminimizetime=0s", "-test.fuzzcachedir="+filepath.Join(dir, "cache"))
	if err == nil {
		return trial.Outcome{Runs: executions}, nil
	}
	if outcome, killed := readKill(string(output)); killed {
		return outcome, nil
	}
	return trial.Outcome{}, err
}

var (
	executionsLine = regexp.MustCompile(`fuzz: elapsed: \S+ execs: (\d+)`)
	violationLine  = regexp.MustCompile(`native\.go:\d+: ([a-z-]+): "`)
)

// readKill finds the broken rule and the executions in a failed session's output.
func readKill(output string) (outcome trial.Outcome, killed bool) {
	violation, counts := violationLine.FindStringSubmatch(output), executionsLine.FindAllStringSubmatch(output, -1)
	if violation == nil || counts == nil {
		return outcome, false
	}
	runs, _ := strconv.ParseInt(counts[len(counts)-1][1], 10, 64) // The pattern admits only digits.
	return trial.Outcome{Killed: true, Runs: runs, Broken: []spec.Rule{spec.Rule(violation[1])}}, runs > 0
}
