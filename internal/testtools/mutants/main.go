// Command mutants plants faults in ref/, one at a time through Go's -overlay,
// and measures how soon the fuzzer finds each. See docs/mutants.md.
//
//	go run ./internal/testtools/mutants [flags] [MUTANT or SYSTEM...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	exitFailed = 1
	exitError  = 2
)

type options struct {
	report
	uniform, techniques, native bool
}

func main() {
	var o options
	flag.IntVar(&o.seeds, "seeds", 5, "campaigns for each mutant, on the seeds from 1")
	flag.Int64Var(&o.runs, "runs", 100_000, "most runs of a campaign")
	flag.BoolVar(&o.uniform, "uniform", false, "compare with uniform random scheduling")
	flag.BoolVar(&o.techniques, "techniques", false, "compare with each search technique left out in turn")
	flag.BoolVar(&o.native, "native", false, "compare the CPU time to a kill with that of go test -fuzz")
	flag.Int64Var(&o.rivalRuns, "cap", 10_000, "most runs of a weaker campaign that is compared")
	flag.BoolVar(&o.stories, "story", false, "draw each mutant's shortest failure")
	flag.StringVar(&o.dir, "keep", "", "keep each mutant's overlay.json and runner in a folder under this `directory`")
	flag.DurationVar(&o.timeout, "timeout", 20*time.Minute, "time after which a mutant's campaigns count as hung")
	flag.Usage = func() {
		fmt.Fprintln(flag.CommandLine.Output(), "usage: go run ./internal/testtools/mutants [flags] [MUTANT or SYSTEM...]")
		flag.PrintDefaults()
	}
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status, err := run(ctx, o, flag.Args(), os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		status = exitError
	}
	os.Exit(status)
}

func run(ctx context.Context, o options, names []string, out io.Writer) (status int, err error) {
	if o.seeds < 1 || o.runs < 1 || o.rivalRuns < 1 {
		return 0, errors.New("-seeds, -runs and -cap must be at least 1")
	}
	mutants, err := choose(names)
	if err != nil {
		return 0, err
	}
	if o.root, err = moduleRoot(ctx); err != nil {
		return 0, err
	}
	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "mutants"); err != nil {
			return 0, err
		}
		defer os.RemoveAll(o.dir)
	}
	if o.dir, err = filepath.Abs(o.dir); err != nil {
		return 0, err
	}
	o.out, o.rivals = out, o.chosenRivals()

	o.heading()
	results := o.run(ctx, mutants, o.result)
	if ctx.Err() != nil {
		return 0, errors.New("interrupted")
	}
	return o.summary(results), nil
}

func (o options) chosenRivals() (rivals []rival) {
	if o.uniform {
		rivals = append(rivals, uniformRival)
	}
	if o.techniques {
		rivals = append(rivals, techniqueRivals...)
	}
	if o.native {
		rivals = append(rivals, nativeRival)
	}
	return rivals
}

func moduleRoot(ctx context.Context) (string, error) {
	dir, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("go can't find the module %s from here: %w", module, err)
	}
	return strings.TrimSpace(string(dir)), nil
}
