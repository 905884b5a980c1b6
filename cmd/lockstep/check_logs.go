package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/format/logmap"
	"github.com/lockstep/lockstep/internal/format/xid"
)

// logFlags are check's flags for the logs that servers and applications write by themselves.
type logFlags struct {
	mapPath, txn string
	events       bool
}

func (f *logFlags) add(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.mapPath, "map", "", "turn an application's log lines into events by the map in `FILE`, or by the shipped map dtm")
	set.StringVar(&f.txn, "txn", "", "in servers' logs, the `REGEX` that picks a transaction's name out of a branch's")
	set.BoolVar(&f.events, "events", false, "print the events that the logs hold, and judge nothing")
}

func (f *logFlags) parse(cmd *cobra.Command) (options check.LogOptions, err error) {
	if f.events && cmd.Flags().Changed("html") {
		return options, errors.New("--events judges nothing, so --html has nothing to draw")
	}
	if options.Txn, err = xid.Compile(f.txn); err != nil || f.mapPath == "" {
		return options, err
	}
	if options.Map, err = logmap.Load(f.mapPath); err != nil {
		err = fmt.Errorf("--map: %w", err)
	}
	return options, err
}

// printEvents puts the events on standard output, and all else that the readers found on standard error.
func printEvents(cmd *cobra.Command, run *check.Run, paths []string) error {
	caveats, err := run.WriteEvents(cmd.Context(), paths, cmd.OutOrStdout())
	if errors.Is(context.Cause(cmd.Context()), err) && err != nil {
		return statusUndecided
	} else if err != nil {
		return err
	}
	remarks := slices.Concat(caveats.Notes, []string{"lines skipped: " + terminal.Count(caveats.Skipped)})
	for _, doubt := range caveats.Doubts {
		remarks = append(remarks, doubt.Reason)
	}
	for _, remark := range remarks {
		fmt.Fprintln(cmd.ErrOrStderr(), "lockstep:", terminal.Text(remark))
	}
	return nil
}
