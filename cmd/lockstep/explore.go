package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/model"
)

type exploreFlags struct {
	size     int
	settings map[string]int
	options  model.Options
	limits   limitFlags
	out      string
	json     bool
}

func newExploreCommand() *cobra.Command {
	var flags exploreFlags
	cmd := &cobra.Command{
		Use:   "explore MODEL",
		Short: "Search every state of a model",
		Long: `Search every reachable state of a model, and check its invariants, its refinement
and its liveness. A violation comes with a shortest counterexample. A search that
meets a limit or is interrupted is undecided.

Models, with their settings:
` + modelTable(),
		Example: `  lockstep explore twophase -n 5
  lockstep explore twophase -n 20 --symmetry
  lockstep explore 2pc -n 3 --set crashes=2 --safety-only --timeout 10m
  lockstep explore strawman --out schedules`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("explore takes one model: see `lockstep explore --help`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return flags.explore(cmd, args[0]) },
	}
	for _, m := range protocols.All.Models() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(m.Name, m.Summary))
	}
	set := cmd.Flags()
	set.IntVarP(&flags.size, "size", "n", 0, "the model's size `N`, such as its number of participants")
	set.StringToIntVar(&flags.settings, "set", nil, "give one of the model's settings a value, as `NAME=N`")
	set.Lookup("set").DefValue = ""
	set.BoolVar(&flags.options.Symmetry, "symmetry", false, "keep one of the states that differ only in the names of processes")
	set.BoolVar(&flags.options.SafetyOnly, "safety-only", false, "leave out the liveness properties")
	set.IntVar(&flags.options.Workers, "workers", 0, "search with `N` goroutines (default one a core)")
	flags.limits.add(cmd, "two thirds")
	set.StringVar(&flags.out, "out", ".", "save a counterexample in `DIR`, for lockstep replay; \"\" saves none")
	set.BoolVar(&flags.json, "json", false, "print the result as one JSON object")
	return cmd
}

func modelTable() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, m := range protocols.All.Models() {
		fmt.Fprintf(table, "  %s\t%s\n", m.Name, m.Summary)
		for _, s := range m.AllSettings() {
			fmt.Fprintf(table, "\t  %s=%d: %s (%d to %d)\n", s.Name, s.Default, s.Summary, s.Min, s.Max)
		}
	}
	table.Flush()
	return text.String()
}

func (f *exploreFlags) explore(cmd *cobra.Command, name string) error {
	settings := catalog.Settings{}
	maps.Copy(settings, f.settings)
	if cmd.Flags().Changed("size") {
		if _, twice := settings[catalog.SizeSetting]; twice {
			return errors.New("-n and --set n= are the same setting: give one")
		}
		settings[catalog.SizeSetting] = f.size
	}
	m, err := protocols.All.NewInstance(name, settings)
	if err != nil {
		return err
	}
	if err := f.limits.parse(); err != nil {
		return err
	}
	// A folder that can't be made should not come to light after hours of search.
	if f.out != "" {
		if err := os.MkdirAll(f.out, 0o777); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	result, err := f.search(cmd.Context(), m)
	if err != nil {
		return err
	}
	report := exploreReport{instance: m, options: f.options, Result: result}
	if result.Violation != nil && f.out != "" {
		// The counterexample is printed in any case, and the verdict stands.
		if report.saved, err = m.Schedule(result.Violation).Save(f.out); err != nil {
			cmd.PrintErrln("lockstep: the counterexample was not saved:", terminal.Text(err.Error()))
		}
	}
	if f.json {
		err = report.printJSON(cmd.OutOrStdout())
	} else {
		err = report.print(cmd.OutOrStdout())
	}
	if err != nil {
		return err
	}
	return statusOf(result.Verdict)
}

func (f *exploreFlags) search(ctx context.Context, m model.Explorable) (model.Result, error) {
	ctx, cancel := f.limits.start(ctx)
	defer cancel()
	var latest atomic.Pointer[model.Progress]
	latest.Store(new(model.Progress))
	options, start := f.options, time.Now()
	options.Memory = f.limits.memory
	options.Progress = func(p model.Progress) { latest.Store(&p) }
	defer terminal.ShowProgress(func() string {
		return fmt.Sprint(time.Since(start).Truncate(time.Second), "  ", progressText(*latest.Load()))
	})()
	return m.Explore(ctx, options)
}

func progressText(p model.Progress) string {
	if p.Liveness != "" {
		return fmt.Sprintf("%s states; checking %s, %s visits", terminal.Count(p.States), p.Liveness, terminal.Count(p.Expanded))
	}
	return fmt.Sprintf("%s; %s queued", countsText(p.Counts), terminal.Count(p.States-p.Expanded))
}
