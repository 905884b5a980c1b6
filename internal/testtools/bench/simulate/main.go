// Command simulate compares the steps a second of the simulator, with all rules
// on, with those of `tlc -simulate`, on two-phase commit and the same cores. It
// fails below 20 times.
//
// Both choices that it makes favour TLC: its time to start is left out, and all
// the states that it generates count as steps.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/tla/specs"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/protocols/twopc"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

const (
	goal = 20
	// constants are near the simulator's mean of 3 banks and some 6 crashes a run.
	constants = `Participants = {p1, p2, p3} Votes = {"yes", "no", "read-only"} MaxCrashes = 6 MaxLosses = 9`
)

var (
	workers    = flag.Int("workers", runtime.GOMAXPROCS(0), "cores for each side")
	behaviours = flag.Int("behaviours", 20_000, "behaviours for each of TLC's workers; 1000 for a quick look")
	runs       = flag.Int64("runs", 200_000, "runs for each of the simulator's workers; 10000 for a quick look")
)

func main() {
	flag.Parse()
	if err := compare(); err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(1)
	}
}

type measurement struct {
	steps int64
	time  time.Duration
}

func (m measurement) rate() float64 { return float64(m.steps) / m.time.Seconds() }

func (m measurement) String() string {
	return fmt.Sprintf("%s\t%.1f s\t%s\t", terminal.Count(m.steps), m.time.Seconds(), terminal.Count(int64(m.rate())))
}

func compare() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	runtime.GOMAXPROCS(*workers)
	generated, theirs, err := measureTLC(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	result, err := fuzz.Campaign{Seed: 1, Runs: *runs * int64(*workers), Workers: *workers}.Run(ctx, twopc.TwoPhaseCommit)
	if err != nil {
		return err
	}
	if result.Verdict != spec.Valid {
		return fmt.Errorf("the campaign's verdict is %v", result.Verdict)
	}
	ours := measurement{result.Steps, time.Since(began)}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "2pc, workers: %d\tsteps\ttime\tsteps a second\t\n", *workers)
	fmt.Fprintf(table, "tlc -simulate\t%s\nlockstep fuzz\t%s\n", theirs, ours)
	table.Flush()
	ratio := ours.rate() / theirs.rate()
	fmt.Printf("ratio: %.1f; %.1f if all the %s states that TLC generates to choose from count as steps\n",
		ratio, ours.rate()/generated.rate(), terminal.Count(generated.steps))
	if ratio < goal {
		return fmt.Errorf("the goal is %d", goal)
	}
	return nil
}

// sample is how many behaviours of each worker show the share of TLC's states that are steps.
const sample = 1000

func measureTLC(ctx context.Context) (generated, taken measurement, err error) {
	runner, err := tlc.Locate(ctx)
	if err != nil {
		return generated, taken, err
	}
	runner.Workers = *workers
	config, err := tlc.ReadConfig(specs.Embedded(), "2pc-crash")
	if err != nil {
		return generated, taken, err
	}
	start, startErr := inEmptyFolder(func(dir string) (tlc.Simulation, error) { return runner.Simulate(ctx, config, constants, 1, dir) })
	whole, wholeErr := inEmptyFolder(func(dir string) (tlc.Simulation, error) {
		return runner.Simulate(ctx, config, constants, *behaviours, dir)
	})
	share, shareErr := inEmptyFolder(func(dir string) (float64, error) { return runner.StepsPerState(ctx, config, constants, sample, dir) })
	if err = cmp.Or(startErr, wholeErr, shareErr); err == nil && whole.Wall <= start.Wall {
		err = fmt.Errorf("%d behaviours are too few to time", *behaviours)
	}
	generated = measurement{whole.States - start.States, whole.Wall - start.Wall}
	return generated, measurement{int64(share * float64(generated.steps)), generated.time}, err
}

func inEmptyFolder[T any](run func(dir string) (T, error)) (result T, err error) {
	dir, err := os.MkdirTemp("", "lockstep-simulate-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	return run(dir)
}
