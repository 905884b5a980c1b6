package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/report/explain"
)

// fewDeadlocks is how many are always printed one by one.
const fewDeadlocks = 3

type explainRun struct {
	json, all bool
	html      string

	out    *bufio.Writer
	groups explain.Groups
	// held are the deadlocks that will be printed one by one, unless they turn out to be many and alike.
	held    []explainResult
	grouped bool
}

// explainResult is a deadlock, or else what is wrong with a file.
type explainResult struct {
	path     string
	deadlock *explain.Deadlock
	problem  string
	status   exitStatus
}

func newExplainCommand() *cobra.Command {
	var run explainRun
	cmd := &cobra.Command{
		Use:   "explain FILE...",
		Short: "Turn a server's deadlock report into the cycle, its cause and the cure",
		Long: `Explain each deadlock in SHOW ENGINE INNODB STATUS, a MySQL or MariaDB error log,
or a PostgreSQL log. Reports may stand inside other text. "-" is standard input.
More than three deadlocks are grouped by shape, the commonest first.

Exit status: 0 explained, 2 unreadable, 3 no deadlock in a file.`,
		Example: "  lockstep explain postgresql.log\n  mysql -e 'SHOW ENGINE INNODB STATUS' | lockstep explain -",
		Args:    cobra.MinimumNArgs(1),
		RunE:    run.explain,
	}
	cmd.Flags().BoolVar(&run.json, "json", false, "print one JSON object for each deadlock")
	cmd.Flags().BoolVar(&run.all, "all", false, "print each deadlock as it is read, and do not group them")
	cmd.Flags().StringVar(&run.html, "html", "", "also chart the shapes over time, as a page in `FILE`")
	return cmd
}

func (r *explainRun) explain(cmd *cobra.Command, paths []string) error {
	if err := checkPagePath(r.html, paths); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	// The files are read on another goroutine, so that Ctrl-C works while a pipe is silent.
	results := make(chan explainResult, 256)
	go func() {
		defer close(results)
		for _, path := range paths {
			readDeadlocks(ctx, path, cmd.InOrStdin(), results)
		}
	}()
	r.out = bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	status := statusHolds
	for {
		select {
		case <-ctx.Done():
			cmd.PrintErrln("lockstep: interrupted before the end of the input")
			return cmp.Or(r.finish(), error(status.and(statusUndecided)))
		case result, more := <-results:
			if !more {
				return cmp.Or(r.finish(), error(status))
			}
			if status = status.and(result.status); result.deadlock == nil {
				cmd.PrintErrln(terminal.Text(result.problem))
			} else {
				r.add(result)
			}
		}
		if len(results) == 0 {
			if err := r.out.Flush(); err != nil {
				return err
			}
		}
	}
}

func readDeadlocks(ctx context.Context, path string, in io.Reader, results chan<- explainResult) {
	send := func(result explainResult) (sent bool) {
		select {
		case results <- result:
			return true
		case <-ctx.Done():
			return false
		}
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			send(explainResult{problem: "lockstep: " + err.Error(), status: statusBadInput})
			return
		}
		defer file.Close()
		in = file
	}
	reader, found := explain.NewReader(in), false
	for deadlock, err := range reader.Deadlocks() {
		if err != nil {
			send(explainResult{problem: "lockstep: " + path + ": " + err.Error(), status: statusBadInput})
			return
		}
		if found = found || !deadlock.Avoided; !send(explainResult{path: path, deadlock: deadlock}) {
			return
		}
	}
	if !found {
		send(explainResult{problem: path + ": no deadlock report found. " + reader.Advice(), status: statusUndecided})
	}
}

// add leaves it to Flush to report a failed write.
func (r *explainRun) add(result explainResult) {
	if !r.json || r.html != "" {
		r.groups.Add(result.deadlock, result.path)
	}
	switch {
	case r.json && !result.deadlock.Avoided:
		encoder := terminal.NewJSONEncoder(r.out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(result.deadlock.Summary(result.path))
	case r.json || r.grouped:
	case r.all:
		r.print(result)
	case len(r.held) >= fewDeadlocks && r.groups.HasRepeats():
		r.held, r.grouped = nil, true
	default:
		r.held = append(r.held, result)
	}
}

func (r *explainRun) print(result explainResult) {
	fmt.Fprintf(r.out, "%s:%d: %s\n", terminal.Text(result.path), result.deadlock.Line, result.deadlock.Text())
}

func (r *explainRun) finish() error {
	for _, result := range r.held {
		r.print(result)
	}
	if r.grouped {
		fmt.Fprint(r.out, r.groups.Text())
	} else if !r.json && r.groups.Total() > 1 {
		fmt.Fprintln(r.out, r.groups.Counts())
	}
	if err := r.out.Flush(); err != nil || r.html == "" || r.groups.Total() == 0 {
		return err
	}
	var page bytes.Buffer
	if err := r.groups.WriteHTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(r.html, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}
