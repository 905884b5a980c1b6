// Command service measures the runs a second of fuzz/service on the services in
// examples/services, beside the HTTP bank as real processes under kill -9, and under gosim.
// It fails if the bank makes fewer than 2,000, or fewer than twice gosim's. Run it from
// the root of the repository.
//
// $LOCKSTEP_GOSIM is a shell command that runs the same bank under gosim, once for each
// seed in the range, such as 1-100, that is added to it. Without it that row is left out.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	module        = "examples/services"
	gosimVariable = "LOCKSTEP_GOSIM"
	goalRate      = 2000
	goalRatio     = 2
)

var (
	rows    = flag.String("rows", "http,http-shards,http-events,grpc,processes,gosim", "the rows to measure")
	workers = flag.Int("workers", runtime.GOMAXPROCS(0), "cores for each row")
	scale   = flag.Float64("scale", 1, "a factor for the number of runs; 0.2 for a quick look")
)

// row makes some runs. prepare builds what it needs into dir, and returns the part that is timed.
type row struct {
	runs    int
	prepare func(ctx context.Context, dir string) (func(runs int) error, error)
}

var allRows = map[string]row{
	"http":        {20_000, campaign("httpbank", false)},
	"http-shards": {20_000, shardedCampaign("httpbank")},
	"http-events": {20_000, campaign("httpbank", true)},
	"grpc":        {2000, campaign("grpclocks", true)},
	"processes":   {40, realProcesses},
	"gosim":       {200, underGosim},
}

var errNoGosim = errors.New("$" + gosimVariable + " is not set")

func main() {
	flag.Parse()
	if err := compare(); err != nil {
		fmt.Fprintln(os.Stderr, "service:", err)
		os.Exit(1)
	}
}

func compare() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "lockstep-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	rates := map[string]float64{}
	for name := range strings.SplitSeq(*rows, ",") {
		r, known := allRows[name]
		if !known {
			return fmt.Errorf("there is no row %q", name)
		}
		play, err := r.prepare(ctx, dir)
		if errors.Is(err, errNoGosim) {
			fmt.Printf("%-12s left out: %v\n", name, err)
			continue
		}
		runs, began := max(int(float64(r.runs)**scale), *workers), time.Now()
		if err == nil {
			err = play(runs)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		took := time.Since(began).Seconds()
		rates[name] = float64(runs) / took
		fmt.Printf("%-12s %6d runs in %5.1f s on %d cores: %7.1f a second\n", name, runs, took, *workers, rates[name])
	}
	if rate, measured := rates["http"]; measured && rate < max(goalRate, goalRatio*rates["gosim"]) {
		return fmt.Errorf("the goal for http is %d runs a second, and %d times gosim", goalRate, goalRatio)
	}
	return nil
}

func run(ctx context.Context, dir string, command ...string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, output)
	}
	return nil
}

// campaign times an example's own test, with the start of its process.
func campaign(name string, events bool) func(context.Context, string) (func(int) error, error) {
	return func(ctx context.Context, dir string) (func(int) error, error) {
		folder, test := filepath.Join(module, name), filepath.Join(dir, name+".test")
		return func(runs int) error {
			return run(ctx, folder, test, "-test.run=Campaign", fmt.Sprint("-test.cpu=", *workers), fmt.Sprint("-runs=", runs), fmt.Sprint("-events=", events))
		}, run(ctx, folder, "go", "test", "-c", "-o", test)
	}
}

// shardedCampaign gives each core a process of its own, so that no goroutine is woken from another core.
func shardedCampaign(name string) func(context.Context, string) (func(int) error, error) {
	return func(ctx context.Context, dir string) (func(int) error, error) {
		folder, test := filepath.Join(module, name), filepath.Join(dir, name+".test")
		return func(runs int) error {
			var group errgroup.Group
			for worker := range *workers {
				shard := fmt.Sprintf("LOCKSTEP_SHARD=%d/%d", worker, *workers)
				group.Go(func() error {
					return run(ctx, folder, "env", shard, "GOMAXPROCS=1", test, "-test.run=Campaign", fmt.Sprint("-runs=", runs), "-events=false")
				})
			}
			return group.Wait()
		}, run(ctx, folder, "go", "test", "-c", "-o", test)
	}
}

// underGosim starts a process for each core, since gosim runs on one.
func underGosim(ctx context.Context, _ string) (func(int) error, error) {
	command := os.Getenv(gosimVariable)
	if command == "" {
		return nil, errNoGosim
	}
	return func(runs int) error {
		var group errgroup.Group
		for worker := range *workers {
			first, last := 1 + runs*worker / *workers, runs*(worker+1) / *workers
			group.Go(func() error { return run(ctx, ".", "sh", "-c", fmt.Sprintf("%s %d-%d", command, first, last)) })
		}
		return group.Wait()
	}, nil
}
