package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/protocols/bank"
)

const (
	maxComparedSites     = 1024
	maxComparedTransfers = 1_000_000
	maxComparedWait      = time.Minute
)

// comparison is one row of lockstep compare.
type comparison struct {
	Sites      int         `json:"sites"`
	Hot        bool        `json:"hot"`
	Method     bank.Method `json:"method"`
	Commits    int         `json:"commits"`
	Victims    int         `json:"victims"`
	Innocent   int         `json:"innocent"`
	Stale      int         `json:"stale"`
	Messages   int         `json:"messages"`
	Detection  int         `json:"detection_messages"`
	Resolve    float64     `json:"resolve_ms"`
	Throughput float64     `json:"commits_per_second"`
}

func newCompareCommand() *cobra.Command {
	var (
		workload bank.Workload
		sites    []int
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Measure probes, a central detector and timeouts on the same workloads",
		Long: `Runs the same seeded transfers on the simulated bank with each way of breaking
deadlocks, first spread evenly and then with one hot account. All times are
virtual, so the figures are the same on every machine.`,
		Example: "  lockstep compare\n  lockstep compare --sites 8 --timeout 20ms",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case len(sites) == 0 || slices.Min(sites) < 1 || slices.Max(sites) > maxComparedSites:
				return fmt.Errorf("--sites must be from 1 to %d", maxComparedSites)
			case workload.Transfers < 1 || workload.Transfers > maxComparedTransfers:
				return fmt.Errorf("--transfers must be from 1 to %d", maxComparedTransfers)
			case min(workload.Period, workload.Timeout) < time.Millisecond:
				return errors.New("--period and --timeout must be at least 1ms, which a message takes")
			case max(workload.Period, workload.Timeout) > maxComparedWait:
				return fmt.Errorf("--period and --timeout must be at most %v", maxComparedWait)
			}
			return compare(cmd, workload, sites, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&sites, "sites", []int{2, 16, 256}, "the numbers of sites")
	flags.IntVar(&workload.Transfers, "transfers", 2560, "transfers in each run, shared out among the clients")
	flags.Uint64Var(&workload.Seed, "seed", 1, "the workload's seed")
	flags.DurationVar(&workload.Period, "period", 10*time.Millisecond, "time between rounds of probes, and between reports")
	flags.DurationVar(&workload.Timeout, "timeout", 100*time.Millisecond, "the longest wait, for the method timeouts")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}

const comparisonRow = "%-8s %5v  %-8s %8v %8v %8v %5v %10v %10v %10v %9v\n"

func compare(cmd *cobra.Command, workload bank.Workload, sites []int, asJSON bool) error {
	out := cmd.OutOrStdout()
	if !asJSON {
		fmt.Fprintf(out, comparisonRow, "workload", "sites", "method",
			"commits", "victims", "innocent", "stale", "messages", "detection", "resolve", "commits/s")
	}
	for _, workload.Hot = range []bool{false, true} {
		for _, workload.Sites = range sites {
			for _, method := range bank.Methods {
				m, err := workload.Measure(cmd.Context(), method)
				if cmd.Context().Err() != nil {
					return statusUndecided
				}
				if errors.Is(err, bank.ErrBroken) {
					cmd.PrintErrln("lockstep:", err)
					return statusViolation
				}
				if err != nil {
					return err
				}
				row := comparison{
					workload.Sites, workload.Hot, method, m.Commits, m.Victims, m.Innocent, m.Stale,
					m.Messages, m.Detection, m.Resolve.Seconds() * 1000, m.Throughput(),
				}
				if err := row.print(out, asJSON); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c comparison) print(out io.Writer, asJSON bool) error {
	if asJSON {
		return terminal.NewJSONEncoder(out).Encode(c)
	}
	workload := "even"
	if c.Hot {
		workload = "hot"
	}
	count := terminal.Count[int]
	_, err := fmt.Fprintf(out, comparisonRow, workload, c.Sites, c.Method, count(c.Commits), count(c.Victims), count(c.Innocent),
		count(c.Stale), count(c.Messages), count(c.Detection), fmt.Sprintf("%.1f ms", c.Resolve), count(int(c.Throughput)))
	return err
}
