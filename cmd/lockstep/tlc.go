package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

func init() { commands = append(commands, newTLCCommand) }

type tlcFlags struct {
	dir                                string
	workers                            int
	list, stale, recorded, trace, json bool
}

func newTLCCommand() *cobra.Command {
	var flags tlcFlags
	cmd := &cobra.Command{
		Use:   "tlc [CONFIG...]",
		Short: "Run TLC, and compare its state graph with the explorer's",
		Long: `Run TLC on the configurations named, or on all, and compare its verdict and its
state graph with what the explorer makes of the Go code. A configuration that
must fail is valid when both find the violation that it declares.

In a checkout of lockstep the files in tla/ are checked, and TLC's results are
recorded in tla/results. Elsewhere the copies built into the program are checked.

TLC needs java on the PATH. It is taken from $TLA2TOOLS_JAR, or else downloaded
once into your cache and verified.`,
		Example: `  lockstep tlc --list
  lockstep tlc 'cmh-*'
  lockstep tlc --recorded               # no Java: against the recorded results
  go run ./cmd/lockstep tlc --stale     # after changing a spec or its code`,
		RunE: flags.run,
	}
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		names, _ := flags.suite().Names()
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	set := cmd.Flags()
	set.BoolVar(&flags.list, "list", false, "list the configurations and what they show")
	set.BoolVar(&flags.stale, "stale", false, "take only those whose spec or Go code differs from TLC's record")
	set.BoolVar(&flags.recorded, "recorded", false, "compare with TLC's recorded results, without running it")
	set.BoolVar(&flags.trace, "trace", false, "print TLC's counterexample for a configuration that must fail, too")
	set.IntVar(&flags.workers, "workers", 1, "give TLC `N` threads; with one, its results are the same in every run")
	set.StringVar(&flags.dir, "dir", "", "take the specs from `DIR`, and record there")
	set.BoolVar(&flags.json, "json", false, "print one JSON object for each configuration")
	cmd.MarkFlagsMutuallyExclusive("list", "recorded", "trace")
	return cmd
}

func (f *tlcFlags) suite() tlc.Suite {
	if f.dir != "" {
		return tlc.Open(f.dir)
	}
	here, _ := os.Getwd()
	return tlc.Find(here)
}

func (f *tlcFlags) run(cmd *cobra.Command, patterns []string) error {
	if f.workers < 1 {
		return fmt.Errorf("--workers is %d: want 1 or more", f.workers)
	}
	suite := f.suite()
	configs, err := f.configs(suite, patterns)
	if err != nil {
		return err
	}
	if f.stale {
		if configs = staleOnes(cmd.Context(), suite, configs); cmd.Context().Err() != nil {
			return statusUndecided
		}
	}
	printer := newTLCPrinter(cmd.OutOrStdout(), configs, f)
	if len(configs) == 0 {
		return printer.note("every record is fresh, and the Go code agrees; only --recorded compares the large models too")
	}
	if f.list {
		return printer.list(configs)
	}
	var runner tlc.Runner
	if !f.recorded {
		if runner, err = tlc.Locate(cmd.Context()); err != nil {
			return err
		}
	}
	status := statusHolds
	for _, config := range configs {
		report, err := f.check(cmd.Context(), runner, suite, config)
		if cmd.Context().Err() != nil {
			return errors.Join(printer.report(mirror.Report{Config: config, Problem: "interrupted"}), status.and(statusUndecided))
		} else if err != nil {
			return err
		}
		if err := printer.report(report); err != nil {
			return err
		}
		status = status.and(statusOf(report.Verdict))
	}
	if !f.recorded && suite.Dir() != "" {
		if err := printer.note("recorded in " + filepath.Join(suite.Dir(), "results")); err != nil {
			return err
		}
	}
	return status
}

// configs reads all that are asked for, so that a slip in the last shows at once.
func (f *tlcFlags) configs(suite tlc.Suite, patterns []string) ([]tlc.Config, error) {
	all, err := suite.Names()
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, fmt.Errorf("%s has no .cfg files", suite.Dir())
	}
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var configs []tlc.Config
	for _, pattern := range patterns {
		// The shell completes a name to tla/NAME.cfg.
		pattern = strings.TrimSuffix(filepath.Base(pattern), ".cfg")
		names := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			matched, _ := path.Match(pattern, name)
			return !matched
		})
		if len(names) == 0 {
			names = []string{pattern}
		}
		for _, name := range names {
			config, err := suite.Config(name)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(configs, func(c tlc.Config) bool { return c.Name == name }) {
				configs = append(configs, config)
			}
		}
	}
	return configs, nil
}

// staleOnes keeps those that need TLC. A fresh record is not enough: TLC records
// even if the Go code differs, and the code can change alone.
func staleOnes(ctx context.Context, suite tlc.Suite, configs []tlc.Config) (stale []tlc.Config) {
	for _, config := range configs {
		stop := terminal.ShowProgress(func() string { return config.Name + "  against its record" })
		report, err := mirror.Of(protocols.All).Check(ctx, suite, config.Name, false)
		stop()
		if err != nil || report.Verdict != spec.Valid {
			stale = append(stale, config)
		}
	}
	return stale
}

func (f *tlcFlags) check(ctx context.Context, runner tlc.Runner, suite tlc.Suite, config tlc.Config) (mirror.Report, error) {
	var latest atomic.Pointer[string]
	latest.Store(new(""))
	defer terminal.ShowProgress(func() string { return config.Name + "  " + *latest.Load() })()
	if f.recorded {
		return mirror.Of(protocols.All).Check(ctx, suite, config.Name, true)
	}
	runner.Workers, runner.Progress = f.workers, func(line string) { latest.Store(&line) }
	return mirror.Of(protocols.All).Run(ctx, runner, suite, config.Name)
}
