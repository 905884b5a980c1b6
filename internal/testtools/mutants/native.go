package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/mutants/trial"
	"github.com/lockstep/lockstep/spec"
)

// sessionLimit is how long `go test -fuzz` gets to kill a mutant.
const sessionLimit = 2 * time.Minute

// sessions runs `go test -fuzz` on the mutant, each time from an empty corpus.
// It takes no seed, so these figures vary.
func (r runner) sessions(ctx context.Context, count int) (outcomes, error) {
	if err := r.compile(ctx, "native.exe", "test", "-c", "-vet=off", "-fuzz=FuzzMutant"); err != nil {
		return nil, err
	}
	all := make(outcomes, count)
	for i := range all {
		var err error
		if all[i], err = r.session(ctx); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r runner) session(ctx context.Context) (trial.Outcome, error) {
	dir, err := os.MkdirTemp(r.path(""), "session")
	if err != nil {
		return trial.Outcome{}, err
	}
	defer os.RemoveAll(dir)
	output, cpu, err := r.execute(ctx, dir, "native.exe", nil, "-test.run=^$", "-test.fuzz=FuzzMutant", "-test.parallel=1",
		fmt.Sprint("-test.fuzztime=", sessionLimit), "-test.fuzzcachedir="+filepath.Join(dir, "cache"))
	outcome := readSession(string(output))
	if outcome.CPU = cpu; outcome.Killed {
		return outcome, nil
	}
	return outcome, err
}

var (
	runsLine      = regexp.MustCompile(`(?m)^counters of ([\d,]+) runs`)
	violationLine = regexp.MustCompile(`verdict: invalid\n  ([a-z-]+): `)
)

// readSession finds the runs, and the broken rule if there is one, in a session's output.
func readSession(output string) (outcome trial.Outcome) {
	if runs := runsLine.FindStringSubmatch(output); runs != nil {
		outcome.Runs, _ = strconv.ParseInt(strings.ReplaceAll(runs[1], ",", ""), 10, 64) // The pattern admits only digits.
	}
	if violation := violationLine.FindStringSubmatch(output); violation != nil && outcome.Runs > 0 {
		outcome.Killed, outcome.Broken = true, []spec.Rule{spec.Rule(violation[1])}
	}
	return outcome
}
