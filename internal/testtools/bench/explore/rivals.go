package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/tla/specs"

	"github.com/lockstep/lockstep/internal/tla/tlc"
)

// rival is another checker, with a model for it.
type rival interface {
	fmt.Stringer
	// search works in an empty folder.
	search(ctx context.Context, dir string) (measurement, error)
}

func execute(ctx context.Context, dir, program string, args ...string) ([]byte, measurement, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, measurement{}, fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, output)
	}
	return output, measurement{time: time.Since(start), memory: peakMemory(cmd.ProcessState)}, nil
}

//go:embed twophase.pml
var promela []byte

// spin is given every advantage: the time to generate and compile its verifier
// is not counted, it has the fastest options that keep it exact, its table is
// sized in advance, and it checks no refinement.
type spin struct{ participants int }

func (spin) String() string { return "Spin" }

var spinResult = regexp.MustCompile(`(?s)errors: 0\n.*?(\d+) states, stored`)

func (s spin) search(ctx context.Context, dir string) (measurement, error) {
	if err := os.WriteFile(filepath.Join(dir, "twophase.pml"), promela, 0o600); err != nil {
		return measurement{}, err
	}
	for _, command := range [][]string{
		// -o2 keeps variables that are never read, so that the states are the spec's.
		{"spin", "-a", "-o2", fmt.Sprint("-DN=", s.participants), "twophase.pml"},
		{"gcc", "-O2", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK", "-DNOCOMP", "-w", "-o", "pan", "pan.c"},
	} {
		if _, _, err := execute(ctx, dir, command[0], command[1:]...); err != nil {
			return measurement{}, err
		}
	}
	output, m, err := execute(ctx, dir, filepath.Join(dir, "pan"), "-n", "-w24")
	if err != nil {
		return m, err
	}
	match := spinResult.FindSubmatch(output)
	if match == nil {
		return m, fmt.Errorf("pan did not pass:\n%s", output)
	}
	m.states, err = strconv.Atoi(string(match[1]))
	return m, err
}

// tlcConfig is TLC on a configuration in tla/, whose properties must hold.
type tlcConfig string

func (c tlcConfig) String() string { return "TLC " + string(c) }

func (c tlcConfig) search(ctx context.Context, dir string) (measurement, error) {
	return runTLC(ctx, specs.Embedded(), string(c), dir)
}

// tlcTwoPhase is TLC on TwoPhase.tla. Like Spin, it is spared the refinement.
type tlcTwoPhase struct{ participants int }

func (tlcTwoPhase) String() string { return "TLC" }

func (t tlcTwoPhase) search(ctx context.Context, dir string) (measurement, error) {
	names := make([]string, t.participants)
	for i := range names {
		names[i] = fmt.Sprint("p", i+1)
	}
	config := fmt.Sprintf(`\* module: TwoPhase
\* shows: How fast TLC is.
SPECIFICATION Spec
CONSTANT Participants = {%s}
INVARIANT Agreement
`, strings.Join(names, ", "))
	suite := filepath.Join(dir, "tla")
	if err := os.CopyFS(suite, os.DirFS("tla")); err != nil {
		return measurement{}, err
	}
	if err := os.WriteFile(filepath.Join(suite, "bench.cfg"), []byte(config), 0o600); err != nil {
		return measurement{}, err
	}
	return runTLC(ctx, specs.Open(suite), "bench", dir)
}

func runTLC(ctx context.Context, suite specs.Suite, name, dir string) (measurement, error) {
	config, err := tlc.ReadConfig(suite, name)
	if err != nil {
		return measurement{}, err
	}
	// Writing out its graph would slow TLC down.
	config.Compare = tlc.Counts
	runner, err := tlc.Locate(ctx)
	if err != nil {
		return measurement{}, err
	}
	runner.Workers = runtime.GOMAXPROCS(0)
	start := time.Now()
	result, err := runner.Run(ctx, config, dir)
	if err == nil && result.Violated != "" {
		err = fmt.Errorf("TLC finds %s violated", result.Violated)
	}
	return measurement{states: result.States, time: time.Since(start)}, err
}
