package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/db/inspect"
	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/internal/format/xid"
)

type inspectFlags struct {
	options     inspect.Options
	txn, html   string
	json, watch bool
	interval    time.Duration
}

func newDBInspectCommand() *cobra.Command {
	var flags inspectFlags
	cmd := &cobra.Command{
		Use:   "inspect DSN...",
		Short: "Find deadlocks across servers, orphaned prepared transactions and blocking chains",
		Long: `Read the locks and sessions of live servers, for any application, and change nothing.
Report each deadlock that a second reading confirms, with the statement that would end it;
each prepared transaction; and the head of each blocking chain.

Sessions on different servers belong to one transaction if they share an XID, a comment such
as /* txn=NAME */, a connection attribute txn, or an application_name such as order-17.
A cycle through sessions that could not be joined is shown as possible, and is undecided.
` + dbAddressHelp + `

Exit status: 0 clean, 1 a deadlock or an old prepared transaction, 2 bad usage,
3 undecided, as when a server is down or a privilege is missing.`,
		Example: "  lockstep db inspect " + dbExampleServers + "\n  lockstep db inspect --watch --txn 'order-\\d+' " + dbExampleServers,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dsns []string) error {
			if err := flags.complete(dsns); err != nil {
				return err
			}
			return flags.run(cmd)
		},
	}
	set := cmd.Flags()
	set.StringVar(&flags.txn, "txn", "", "pick a transaction's name out of XIDs, comments and attributes: the first group of `REGEX`, or its match")
	set.DurationVar(&flags.options.OlderThan, "older-than", 5*time.Minute, "exit with 1 for a prepared transaction of this age")
	set.DurationVar(&flags.options.Timeout, "timeout", 10*time.Second, "give up on a server that takes this long to connect or to be read")
	set.BoolVar(&flags.json, "json", false, "print the report as one JSON object")
	set.StringVar(&flags.html, "html", "", "also write the report as a page in `FILE`")
	set.BoolVar(&flags.watch, "watch", false, "report again and again, until Ctrl-C")
	set.DurationVar(&flags.interval, "interval", 2*time.Second, "the pause between reports of --watch")
	return cmd
}

func (f *inspectFlags) complete(dsns []string) (err error) {
	switch {
	case strings.Contains(f.html, "://") || strings.Contains(f.txn, "://"):
		return errors.New("--html takes a file and --txn a regular expression, not a DSN")
	case f.options.OlderThan < 0 || f.options.Timeout <= 0 || f.interval <= 0:
		return errors.New("--older-than, --timeout and --interval must be positive")
	}
	if _, err := time.ParseDuration(dsns[0]); err == nil {
		return errors.New("expected a DSN. To set the pause of --watch, give --interval " + dsns[0])
	}
	if f.options.TxnPattern, err = xid.Compile(f.txn); err != nil {
		return err
	}
	if f.options.Servers, err = parseAddresses(dsns, server.ParseServerAddress); err != nil {
		return err
	}
	return checkPagePath(f.html, nil)
}

// run ends with the status of the last whole report.
func (f *inspectFlags) run(cmd *cobra.Command) error {
	inspector := inspect.New(f.options)
	defer inspector.Close()
	ctx, status := cmd.Context(), statusUndecided
	for ctx.Err() == nil {
		report, err := inspector.Inspect(ctx)
		if err != nil {
			break
		}
		if err := f.write(cmd, report); err != nil {
			return err
		}
		if status = statusOf(report.Verdict); !f.watch {
			break
		}
		select {
		case <-time.After(f.interval):
		case <-ctx.Done():
		}
	}
	return status
}

func (f *inspectFlags) write(cmd *cobra.Command, report *inspect.Report) (err error) {
	var refresh time.Duration
	if f.watch {
		refresh = f.interval
	}
	switch out := cmd.OutOrStdout(); {
	case f.json:
		encoder := terminal.NewJSONEncoder(out)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(report)
	case f.watch:
		_, err = fmt.Fprintf(out, "== %s\n%s\n", report.Time.Format(time.DateTime), report.Text())
	default:
		_, err = fmt.Fprint(out, report.Text())
	}
	if err != nil || f.html == "" {
		return err
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page, refresh); err != nil {
		return err
	}
	// A browser that reloads the page must never get half of it.
	if err := maybe.WriteFile(f.html, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}
