package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/external"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/spec"
)

const (
	defaultFuzzRuns = 10_000
	maxFuzzWorkers  = 4096
)

type fuzzFlags struct {
	campaign  fuzz.Campaign
	shard     string
	without   []string
	out       string
	histories string
	json      bool
	exec      execFlags
}

func newFuzzCommand() *cobra.Command {
	var f fuzzFlags
	cmd := &cobra.Command{
		Use:   "fuzz SYSTEM",
		Short: "Search for a failing schedule in a seeded campaign",
		Long: `Runs a system again and again in the simulator, with lost, repeated and reordered
messages, partitions and crashes, and judges every run. The first failure is
shrunk, saved and printed. A seed gives the same runs on any number of workers.

Systems:
` + aboutTable(protocols.All.Systems()),
		Example: "  lockstep fuzz 2pc --time 1m\n  lockstep fuzz strawman --out failures\n  lockstep fuzz 2pc --seed 7 --runs 1000000 --shard 0/4\n" +
			"  lockstep fuzz 2pc --exec 'python3 examples/python/commit.py'",
		Args:      oneOf("system", protocols.All.Systems()),
		ValidArgs: aboutNames(protocols.All.Systems()),
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := f.exec.system(cmd, args[0])
			if err != nil {
				return err
			}
			return f.fuzz(cmd, target)
		},
	}
	f.exec.add(cmd)
	flags := cmd.Flags()
	flags.Uint64Var(&f.campaign.Seed, "seed", 1, "the campaign's seed")
	flags.Int64Var(&f.campaign.Runs, "runs", 0, "runs in all shards together (default 10,000, or no limit with --time)")
	flags.DurationVar(&f.campaign.Time, "time", 0, "stop after this long, such as 30s or 10m")
	flags.StringVar(&f.shard, "shard", "0/1", "do part `I/N` of the campaign, with I from 0; $LOCKSTEP_SHARD sets the default")
	flags.IntVar(&f.campaign.Workers, "workers", 0, "runs at once (default one for each core)")
	flags.StringSliceVar(&f.without, "without", nil, "switch off `TECHNIQUES`: swarm, priority, aim, or all for uniform random")
	flags.StringVar(&f.out, "out", ".", "save a failing schedule in `DIR`")
	flags.StringVar(&f.histories, "histories", "", "write every run's history into `DIR`")
	flags.BoolVar(&f.json, "json", false, "print the result as one JSON object")
	return cmd
}

func (f *fuzzFlags) parse(cmd *cobra.Command) (err error) {
	c := &f.campaign
	switch changed := cmd.Flags().Changed; {
	case changed("runs") && c.Runs <= 0:
		return errors.New("--runs must be at least 1")
	case changed("time") && c.Time <= 0:
		return errors.New("--time must be more than 0")
	case c.Workers < 0 || c.Workers > maxFuzzWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", maxFuzzWorkers)
	case c.Runs == 0 && c.Time == 0:
		c.Runs = defaultFuzzRuns
	}
	source := "--shard"
	if shard := os.Getenv(fuzz.ShardVariable); shard != "" && !cmd.Flags().Changed("shard") {
		source, f.shard = "$"+fuzz.ShardVariable+" is", shard
	}
	if err := c.SetShard(f.shard); err != nil {
		return fmt.Errorf("%s %w", source, err)
	}
	if c.Without, err = fuzz.ParseTechniques(f.without...); err != nil {
		return err
	}
	if f.histories != "" {
		c.OnRun = func(run int64, history []spec.Event) error {
			return writeHistoryFile(filepath.Join(f.histories, fmt.Sprintf("run-%06d.jsonl", run)), history)
		}
		return os.MkdirAll(f.histories, 0o777)
	}
	return nil
}

func (f *fuzzFlags) fuzz(cmd *cobra.Command, target fuzz.Target) error {
	if err := f.parse(cmd); err != nil {
		return err
	}
	var progress atomic.Pointer[fuzz.Totals]
	progress.Store(&fuzz.Totals{})
	f.campaign.OnProgress = func(totals fuzz.Totals) { progress.Store(&totals) }
	began := time.Now()
	stop := terminal.ShowProgress(func() string {
		totals, elapsed := *progress.Load(), time.Since(began)
		return fmt.Sprintf("%s, %s steps a second, %s", totalsText(totals),
			terminal.Count(int64(float64(totals.Steps)/elapsed.Seconds())), elapsed.Round(time.Second))
	})
	result, err := f.campaign.Run(cmd.Context(), target)
	stop()
	if err != nil && result.Failure != nil {
		return f.saveUnshrunk(result, err)
	}
	// An outside program that hangs is killed on an interrupt.
	if err != nil && cmd.Context().Err() == nil {
		return err
	}
	var inconclusive string
	if protocol, isExternal := external.Protocol(target.About().Name); isExternal && result.Verdict == spec.Valid {
		if inconclusive = external.Inconclusive(protocol, result.Counters); inconclusive != "" {
			result.Verdict = spec.Undecided
		}
	}

	report := fuzzReport{
		System: target.About().Name, Verdict: result.Verdict, Runs: result.Runs, Steps: result.Steps, Violations: []spec.Violation{},
		Seed: f.campaign.Seed, Shard: f.shard, States: result.States, Counters: result.Counters,
	}
	// A failure that can't be saved is still printed.
	var saveErr error
	switch {
	case result.Failure != nil:
		report.Violations, report.FailedRun = result.Failure.Violations, &result.FailedRun
		report.Schedule, saveErr = result.Failure.Schedule.Save(f.out)
	case result.Verdict == spec.Valid:
	case inconclusive != "":
		report.Reason = inconclusive
	case cmd.Context().Err() != nil:
		report.Reason = "interrupted, with no violation so far"
	case result.Runs == 0:
		report.Reason = "no run was made"
	default:
		report.Reason = "no run had anything to judge"
	}
	if f.json {
		err = terminal.NewJSONEncoder(cmd.OutOrStdout()).Encode(report)
	} else {
		err = report.print(cmd.OutOrStdout(), result, f.exec.Command)
	}
	if err = errors.Join(err, saveErr); err != nil {
		return err
	}
	return statusOf(result.Verdict)
}

// saveUnshrunk saves a failure whose shrinking has ended in an error.
func (f *fuzzFlags) saveUnshrunk(result fuzz.Result, cause error) error {
	schedule := result.Failure.Schedule
	path, err := schedule.Save(f.out)
	if err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("run %d breaks %s, and is saved as %s, but can't be shrunk: %w", result.FailedRun, schedule.Rule, path, cause)
}

type fuzzReport struct {
	System     string           `json:"system"`
	Verdict    spec.Verdict     `json:"verdict"`
	Runs       int64            `json:"runs"`
	Steps      int64            `json:"steps"`
	Violations []spec.Violation `json:"violations"`
	Reason     string           `json:"reason,omitempty"`
	Seed       uint64           `json:"seed"`
	Shard      string           `json:"shard"`
	States     int              `json:"states"`
	FailedRun  *int64           `json:"failed_run,omitempty"`
	Schedule   string           `json:"schedule,omitempty"`
	Counters   fuzz.Counters    `json:"counters"`
}

func (r fuzzReport) print(out io.Writer, result fuzz.Result, command string) error {
	var page strings.Builder
	if failure := result.Failure; failure != nil {
		fmt.Fprintf(&page, "run %d fails; shrunk from %d to %s:\n\n%s\n",
			result.FailedRun, result.StepsFound, stepsText(len(failure.Schedule.Steps)), failure)
	} else {
		fmt.Fprintf(&page, "%s\n", r.Counters)
	}
	fmt.Fprintf(&page, "%s, seed %d", r.System, r.Seed)
	if r.Shard != "0/1" {
		fmt.Fprintf(&page, ", shard %s", r.Shard)
	}
	fmt.Fprintf(&page, ": %s: %s\n", terminal.Verdict(r.Verdict), strings.TrimSuffix(totalsText(result.Totals)+"; "+r.Reason, "; "))
	if r.Schedule != "" {
		words := []string{r.Schedule}
		if command != "" {
			words = append(words, "--exec", command)
		}
		fmt.Fprintf(&page, "replay: lockstep replay %s\n", terminal.Text(shellquote.Join(words...)))
	}
	_, err := io.WriteString(out, page.String())
	return err
}

func totalsText(t fuzz.Totals) string {
	return fmt.Sprintf("%s runs, %s steps, %s abstract states", terminal.Count(t.Runs), terminal.Count(t.Steps), terminal.Count(t.States))
}
