package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

type tlcFlags struct {
	specFlags
	workers int
	trace   bool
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
recorded there. Elsewhere the copies built into the program are checked. The Go
side is the code that this program was built from: in a checkout, use go run.

TLC checks the long runs again only if they are named, or with --stale.

TLC needs java on the PATH. It is taken from $TLA2TOOLS_JAR, or else downloaded
once into your cache and verified.`,
		Example: `  lockstep tlc --list
  lockstep tlc 'cmh-*'
  lockstep tlc --recorded               # no Java: against the recorded results
  go run ./cmd/lockstep tlc --stale     # after changing a spec or its code`,
		RunE: flags.run,
	}
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		names, _ := tlc.Names(flags.suite())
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

// mirrors returns the Go side of the comparison. That is the code built into this
// program, so in a checkout whose code is different it compares nothing.
func (f *tlcFlags) mirrors(suite specs.Suite) mirror.Registry {
	mirrors := mirror.Of(protocols.All)
	if root := suite.Checkout(); root != "" {
		return mirrors.OutdatedBy(mirror.FirstChange(lockstep.MirroredSources, os.DirFS(root)))
	}
	return mirrors
}

func (f *tlcFlags) run(cmd *cobra.Command, patterns []string) error {
	if f.workers < 1 {
		return fmt.Errorf("--workers is %d: want 1 or more", f.workers)
	}
	suite := f.suite()
	mirrors := f.mirrors(suite)
	configs, err := f.configs(suite, patterns)
	if err != nil {
		return err
	}
	if f.stale {
		if configs = staleOnes(cmd.Context(), mirrors, suite, configs); cmd.Context().Err() != nil {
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
	runner.Workers = f.workers
	status := statusHolds
	for _, config := range configs {
		// Simulated runs take longer than all the searches together, so they have to be asked for.
		recorded := f.recorded || config.Compare == tlc.Runs && len(patterns) == 0 && !f.stale
		report, err := checkConfig(cmd.Context(), mirrors, runner, suite, config, recorded)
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
		if err := printer.note("recorded under " + suite.Dir()); err != nil {
			return err
		}
	}
	return status
}

// configs reads all that are asked for, so that a slip in the last shows at once.
func (f *tlcFlags) configs(suite specs.Suite, patterns []string) ([]tlc.Config, error) {
	all, err := tlc.Names(suite)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, fmt.Errorf("%s has no .cfg files", suite.Dir())
	}
	var configs []tlc.Config
	for _, name := range matchNames(all, patterns, ".cfg") {
		config, err := tlc.ReadConfig(suite, name)
		if err != nil {
			return nil, err
		}
		configs = append(configs, config)
	}
	return configs, nil
}

// staleOnes keeps those that need TLC. A fresh record is not enough: TLC records
// even if the Go code differs, and the code can change alone.
func staleOnes(ctx context.Context, mirrors mirror.Registry, suite specs.Suite, configs []tlc.Config) (stale []tlc.Config) {
	for _, config := range configs {
		stop := terminal.ShowProgress(func() string { return config.Name + "  against its record" })
		report, err := mirrors.Check(ctx, suite, config.Name, false)
		stop()
		if err != nil || report.Verdict != spec.Valid {
			stale = append(stale, config)
		}
	}
	return stale
}

func checkConfig(ctx context.Context, mirrors mirror.Registry, runner tlc.Runner, suite specs.Suite, config tlc.Config, recorded bool) (mirror.Report, error) {
	var latest atomic.Pointer[string]
	latest.Store(new(""))
	defer terminal.ShowProgress(func() string { return config.Name + "  " + *latest.Load() })()
	if recorded {
		return mirrors.Check(ctx, suite, config.Name, true)
	}
	runner.Progress = func(line string) { latest.Store(&line) }
	return mirrors.Run(ctx, runner, suite, config.Name)
}
