package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/db/listappend"
	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/isolation"
)

// maxAppendKeys keeps every key of a long run within SQL's INT.
const maxAppendKeys = 10_000

type appendFlags struct {
	options              listappend.Options
	report               checkFlags
	level, sqlLevel, out string
}

func newDBAppendCommand() *cobra.Command {
	var flags appendFlags
	cmd := &cobra.Command{
		Use:   "append DSN...",
		Short: "Record list-append transactions on servers, and judge their isolation",
		Long: `Run transactions that append to lists and read them, on one server or across several
by two-phase commit. Save the history, and judge it as "lockstep check --isolation" does.
The run makes one table on each server, and drops it at the end.
` + dbRunHelp,
		Example: `  lockstep db append --isolation snapshot-isolation postgres://me@pg.example/test
  lockstep db append --isolation serializable ` + dbExampleServers,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dsns []string) error {
			if err := flags.parse(dsns); err != nil {
				return err
			}
			return flags.run(cmd)
		},
	}
	set := cmd.Flags()
	set.StringVar(&flags.level, "isolation", isolation.Serializable.String(), "the `LEVEL` to judge the history at: "+strings.Join(isolation.LevelNames(), ", "))
	set.StringVar(&flags.sqlLevel, "sql-isolation", "", "the SQL `LEVEL` that the transactions run at (default: the one that goes with --isolation)")
	set.IntVar(&flags.options.Txns, "txns", 3000, "transactions to run, those that fail included")
	set.IntVar(&flags.options.Clients, "clients", 6, "concurrent clients")
	set.IntVar(&flags.options.Keys, "keys", 10, "lists in use at a time; fewer conflict more often")
	set.Uint64Var(&flags.options.Seed, "seed", 1, "seed of the transactions")
	set.DurationVar(&flags.options.Patience, "patience", 2*time.Minute, "give up if a transaction takes this long")
	set.StringVar(&flags.out, "out", "", "save the history in `FILE` (default lockstep-append-TIME.edn)")
	set.StringVar(&flags.report.html, "html", "", "draw the anomalies as a page in `FILE`")
	set.BoolVar(&flags.report.json, "json", false, "print the report as one JSON object")
	return cmd
}

// sqlLevelFor returns the level that a user would ask a server for, to get the given one.
func sqlLevelFor(level isolation.Level) server.Isolation {
	switch {
	case level == isolation.ReadUncommitted:
		return server.ReadUncommitted
	case level == isolation.ReadCommitted:
		return server.ReadCommitted
	case level != isolation.RepeatableRead && level.Implies(isolation.Serializable):
		return server.Serializable
	default:
		return server.RepeatableRead
	}
}

func (f *appendFlags) parse(dsns []string) (err error) {
	// A flag that lacks its value takes the DSN after it, which must not be shown.
	if strings.Contains(f.level+f.sqlLevel+f.out+f.report.html, "://") {
		return errors.New("a DSN stands where the value of a flag should be")
	}
	level, err := isolation.ParseLevel(f.level)
	if err != nil {
		return err
	}
	sqlLevel, err := isolation.ParseLevel(cmp.Or(f.sqlLevel, f.level))
	inSQL := []isolation.Level{isolation.ReadUncommitted, isolation.ReadCommitted, isolation.RepeatableRead, isolation.Serializable}
	switch o := f.options; {
	case err != nil || f.sqlLevel != "" && !slices.Contains(inSQL, sqlLevel):
		return fmt.Errorf("--sql-isolation is %q: want one of %v", f.sqlLevel, inSQL)
	case o.Txns < 1:
		return errors.New("--txns must be at least 1")
	case o.Clients < 1 || o.Clients > listappend.MaxClients:
		return fmt.Errorf("--clients must be from 1 to %d", listappend.MaxClients)
	case o.Keys < len(dsns) || o.Keys > maxAppendKeys:
		return fmt.Errorf("--keys must be from %d, the number of servers, to %d", len(dsns), maxAppendKeys)
	case o.Patience <= 0:
		return errors.New("--patience must be a time such as 30s")
	}
	f.report.options.Isolation, f.options.Level = &level, sqlLevelFor(sqlLevel)
	f.out = cmp.Or(f.out, time.Now().Format("lockstep-append-20060102-150405.000.edn"))
	if _, err := os.Stat(filepath.Dir(f.out)); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if filepath.Clean(f.out) == filepath.Clean(f.report.html) {
		return errors.New("--out and --html name the same file")
	}
	if f.options.Servers, err = parseAddresses(dsns, server.ParseAddress); err != nil {
		return err
	}
	return checkPagePath(f.report.html, []string{f.out})
}

func (f *appendFlags) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	f.options.Finished = new(atomic.Int64)
	stop := terminal.ShowProgress(func() string { return terminal.Count(f.options.Finished.Load()) + " transactions" })
	history, failure := listappend.Record(ctx, f.options)
	stop()
	if len(history) == 0 {
		return cmp.Or(failure, context.Cause(ctx))
	}
	file, err := os.Create(f.out)
	if err != nil {
		return err
	}
	if err := errors.Join(isolation.WriteEDN(file, history), file.Close()); err != nil {
		return err
	}
	if failure != nil {
		cmd.PrintErrln("lockstep:", terminal.Lines(failure.Error()))
	}
	// What was recorded before Ctrl-C is still judged.
	cmd.SetContext(context.WithoutCancel(ctx))
	status := f.report.check(cmd, []string{f.out})
	if len(history) < f.options.Txns {
		cmd.PrintErrf("lockstep: the run stopped after %s of its %s transactions\n", terminal.Count(len(history)), terminal.Count(f.options.Txns))
	}
	if judged, ok := errors.AsType[exitStatus](status); ok && failure != nil {
		return judged.and(statusUndecided)
	}
	return status
}
