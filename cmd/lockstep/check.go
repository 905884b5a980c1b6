package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/memory"
	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/linearize"
)

type checkFlags struct {
	options      check.Options
	limits       limitFlags
	logs         logFlags
	engine, html string
	order        string
	merge, json  bool
	total        int64
	level        string
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Judge protocol histories and clients' histories",
		Long: `Judge each history; - is standard input. A protocol history (JSON Lines of votes,
decisions, locks and victims) is held to the rules of commitment and deadlock
detection. A history of clients' operations, in any of Jepsen's forms, is checked
for linearizability, or for an isolation level if they are transactions. The kind, form and workload are inferred, and files may be
gzipped. A folder stands for the Jepsen runs in it. The time limit is for
each history.

With --merge, the files may also be PostgreSQL's statement logs, or what
mysqlbinlog prints. With --map, they may be any application's logs.

Exit status: 0 all are valid, 1 a rule is broken, 2 a file can't be read,
3 undecided. With several files, 2 beats 1 beats 3.`,
		Example: `  lockstep check run.jsonl
  lockstep check --json store/latest
  lockstep check --isolation snapshot-isolation history.edn
  lockstep check --html failure.html jepsen.log
  lockstep check --merge --skew 50ms coordinator.jsonl shard-*.jsonl
  lockstep check --merge --skew 50ms postgresql.log <(mysqlbinlog binlog.0*)
  lockstep check --map service.toml service.log`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			paths, err := check.ExpandFolders(paths)
			if err != nil {
				return err
			}
			if err := flags.parse(cmd, paths); err != nil {
				return err
			}
			return flags.check(cmd, paths)
		},
	}
	set := cmd.Flags()
	set.BoolVar(&flags.json, "json", false, "print one JSON object for each history")
	set.StringVar(&flags.html, "html", "", "draw the history, or the first invalid one of several, as a page in `FILE`")
	set.BoolVar(&flags.merge, "merge", false, "take the files as the protocol logs of one run")
	set.DurationVar(&flags.options.Skew, "skew", 0, "with --merge, the most `TIME` by which two files' clocks differ, such as 50ms, or 0 if they agree")
	set.BoolVar(&flags.options.StartsLate, "starts-late", false, "accept commits whose begin came before the protocol log starts")
	set.BoolVar(&flags.options.Ended, "ended", false, "the run had settled where the protocol log stops, so nothing may be left in doubt or waiting")
	set.StringVar(&flags.order, "order", "both", "where a protocol log's times and line order disagree, believe `WHICH`: lines, times, or both")
	set.StringVar(&flags.options.Workload, "workload", "", "the clients' workload, by `NAME`: "+strings.Join(check.Workloads(), ", "))
	set.StringVar(&flags.level, "isolation", isolation.StrictSerializable.String(), "the isolation `LEVEL` that transactions must satisfy: "+strings.Join(isolation.LevelNames(), ", "))
	set.StringVar(&flags.options.Init, "init", "", "the first `STATE` of the clients' object, in EDN or JSON")
	set.Int64Var(&flags.total, "total", 0, "the `AMOUNT` that every read of a bank must add up to")
	set.BoolVar(&flags.options.AllowNegative, "allow-negative", false, "let a bank's transfers overdraw")
	set.StringVar(&flags.engine, "engine", "fast", "the search for clients' histories, by `NAME`: fast, or porcupine for plain Porcupine alone")
	flags.logs.add(cmd)
	flags.limits.add(cmd, "a third")
	for name, choices := range map[string][]string{"workload": check.Workloads(), "isolation": isolation.LevelNames(), "order": {"lines", "times", "both"}, "engine": {"fast", "porcupine"}} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
	return cmd
}

func (f *checkFlags) parse(cmd *cobra.Command, paths []string) (err error) {
	f.options.Workload = strings.ToLower(strings.TrimSpace(f.options.Workload))
	stdin := slices.Index(paths, check.Stdin)
	switch {
	case len(paths) == 0:
		return errors.New("check takes one or more files, or - for standard input: see `lockstep check --help`")
	case stdin >= 0 && slices.Contains(paths[stdin+1:], check.Stdin):
		return errors.New("standard input can be read only once")
	case cmd.Flags().Changed("skew") && !f.merge:
		return errors.New("--skew needs --merge: it is about the clocks of separate files")
	case f.options.Skew < 0:
		return fmt.Errorf("--skew is %v: want a time such as 50ms", f.options.Skew)
	case f.options.Workload != "" && !slices.Contains(check.Workloads(), f.options.Workload):
		return fmt.Errorf("--workload is %q: want one of %s", f.options.Workload, strings.Join(check.Workloads(), ", "))
	}
	if cmd.Flags().Changed("isolation") {
		level, err := isolation.ParseLevel(f.level)
		if err != nil {
			return err
		}
		f.options.Isolation = &level
	}
	f.options.SkewUnknown = !cmd.Flags().Changed("skew")
	order, known := map[string]check.Order{"both": check.ByBoth, "lines": check.ByLines, "times": check.ByTimes}[strings.ToLower(f.order)]
	if f.options.Order = order; !known {
		return fmt.Errorf("--order is %q: want lines, times or both", f.order)
	}
	if cmd.Flags().Changed("total") {
		f.options.Total = &f.total
	}
	if f.options.Engine, err = linearize.ParseEngine(f.engine); err != nil {
		return err
	}
	if f.options.LogOptions, err = f.logs.parse(cmd); err != nil {
		return err
	}
	if err := f.limits.parse(); err != nil {
		return err
	}
	f.options.Timeout, f.options.Memory = f.limits.timeout, cmp.Or(f.limits.memory, memory.DefaultLimit())
	if f.merge {
		if err := checkDistinct(paths); err != nil {
			return err
		}
	}
	return checkPagePath(f.html, paths)
}

func checkDistinct(paths []string) error {
	given := map[string]bool{}
	for _, path := range paths {
		clean := filepath.Clean(path)
		if given[clean] {
			return fmt.Errorf("--merge is given %s twice, which would repeat its events", path)
		}
		given[clean] = true
	}
	return nil
}

// checkPagePath refuses what `--html *.jsonl` would destroy, and a missing
// folder before the check rather than after it.
func checkPagePath(page string, histories []string) error {
	if page == "" {
		return nil
	}
	existing, err := os.Stat(page)
	if err != nil {
		if _, err := os.Stat(filepath.Dir(page)); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
		return nil
	}
	isHistory := slices.ContainsFunc(histories, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, existing)
	})
	isPage := slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(page)))
	if isHistory || !isPage && existing.Size() > 0 {
		return fmt.Errorf("--html would overwrite %s: name a new file, or an .html file that is not being checked", page)
	}
	return nil
}

func (f *checkFlags) check(cmd *cobra.Command, paths []string) error {
	memory.PutOffFirstCollection()
	ctx, run := cmd.Context(), &check.Run{Options: f.options}
	if f.logs.events {
		return printEvents(cmd, run, paths)
	}
	results := run.Each(ctx, paths)
	if f.merge {
		results = func(yield func(*check.Result) bool) { yield(run.Merge(ctx, paths)) }
	}
	report := newCheckReport(cmd, f.json, run.Status)
	defer func() { report.stopProgress() }()
	var drawn *check.Result
	for result := range results {
		if err := report.add(result); err != nil {
			return err
		}
		if f.html != "" && result.WritePage != nil && (drawn == nil || len(drawn.Violations) == 0 && len(result.Violations) > 0) {
			drawn = result
		}
	}
	if err := report.finish(); err != nil {
		return err
	}
	if drawn != nil {
		if err := writePage(ctx, f.html, drawn); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
		report.pageWritten(drawn, f.html)
	}
	return report.status
}

// writePage leaves the whole page or, if it fails, what was there before.
func writePage(ctx context.Context, path string, result *check.Result) error {
	var page bytes.Buffer
	if err := result.WritePage(ctx, &page); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// A link, a pipe or a device must be written through, not replaced.
		return os.WriteFile(path, page.Bytes(), 0o666)
	}
	return maybe.WriteFile(path, page.Bytes(), 0o666)
}
