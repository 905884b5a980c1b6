package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/mutants/trial"
)

const (
	module = "github.com/lockstep/lockstep"
	// runnerPackage exists only in the overlay.
	runnerPackage = "internal/testtools/mutants/runner"

	runnerMain = `package main

import (
	"` + module + `/internal/testtools/mutants/trial"
	system "` + module + `/%s"
)

func main() { trial.Main(system.%s) }
`
	runnerTest = `package main

import (
	"testing"

	"` + module + `/fuzz"
	system "` + module + `/%s"
)

func FuzzMutant(f *testing.F) { fuzz.Native(f, system.%s) }
`
)

// builder builds mutants of the module in root, each in a folder of its own under dir.
type builder struct {
	root, dir string
	// timeout ends a runner that hangs.
	timeout time.Duration
}

// runner is a mutant that has been built.
type runner struct {
	builder
	mutant mutant
}

func (r runner) path(name string) string { return filepath.Join(r.dir, r.mutant.name, name) }

func (w builder) build(ctx context.Context, m mutant) (runner, error) {
	r := runner{w, m}
	if err := r.writeOverlay(); err != nil {
		return r, err
	}
	return r, r.compile(ctx, "runner.exe", "build")
}

func (r runner) writeOverlay() error {
	s := r.mutant.system
	sources := map[string]string{
		runnerPackage + "/main.go":      fmt.Sprintf(runnerMain, s.pkg, s.value),
		runnerPackage + "/main_test.go": fmt.Sprintf(runnerTest, s.pkg, s.value),
	}
	if r.mutant.file != "" {
		edited, err := r.mutant.apply(r.root)
		if err != nil {
			return err
		}
		sources[r.mutant.file] = edited
	}
	if err := os.MkdirAll(r.path(""), 0o777); err != nil {
		return err
	}
	replace := map[string]string{}
	// The explorer's generic code takes most of the time to compile, and a runner needs none of it.
	for _, pattern := range []string{"model*.go", "protocol.go"} {
		unused, _ := filepath.Glob(filepath.Join(r.root, s.pkg, pattern)) // The patterns are well formed.
		for _, file := range unused {
			replace[file] = ""
		}
	}
	for file, source := range sources {
		// With another ending, no tool takes the copy for a package.
		copied := r.path(filepath.Base(file) + ".txt")
		if err := os.WriteFile(copied, []byte(source), 0o666); err != nil {
			return err
		}
		replace[filepath.Join(r.root, file)] = copied
	}
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // Strings always encode.
	return os.WriteFile(r.path("overlay.json"), overlay, 0o666)
}

func (r runner) compile(ctx context.Context, binary string, goArgs ...string) error {
	goArgs = append(goArgs, "-overlay", r.path("overlay.json"), "-ldflags=-s -w", "-o", r.path(binary), "./"+runnerPackage)
	cmd := exec.CommandContext(ctx, "go", goArgs...)
	cmd.Dir = r.root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("does not compile: %w\n%s", err, bytes.TrimSpace(output))
	}
	return nil
}

// execute runs one of the mutant's binaries, and returns its output even if it fails.
// The CPU time includes that of the processes that it has started.
func (r runner) execute(ctx context.Context, dir, binary string, input []byte, args ...string) (output []byte, cpu time.Duration, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("is still running after %v, and a hang is no kill", r.timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, r.path(binary), args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, bytes.NewReader(input), time.Second
	output, err = cmd.CombinedOutput()
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	if state := cmd.ProcessState; state != nil {
		cpu = state.UserTime() + state.SystemTime()
	}
	if err != nil {
		err = fmt.Errorf("its runner failed: %w\n%s", err, bytes.TrimSpace(output))
	}
	return output, cpu, err
}

// campaigns runs one process for each seed from 1, so that each is timed as a session of `go test -fuzz` is.
func (r runner) campaigns(ctx context.Context, seeds int, request trial.Request) (outcomes, error) {
	all := make(outcomes, seeds)
	for i := range all {
		request.Seed = uint64(i + 1)
		input, _ := json.Marshal(request) // Numbers always encode.
		output, cpu, err := r.execute(ctx, r.path(""), "runner.exe", input)
		if err == nil {
			err = json.Unmarshal(output, &all[i])
		}
		if err != nil {
			return nil, err
		}
		all[i].CPU = cpu
	}
	return all, nil
}
