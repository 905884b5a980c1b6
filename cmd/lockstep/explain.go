package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/report/explain"
)

func init() { commands = append(commands, newExplainCommand) }

func newExplainCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain FILE...",
		Short: "Turn a server's deadlock report into the cycle, its cause and the cure",
		Long: `Explain each deadlock in SHOW ENGINE INNODB STATUS, a MySQL or MariaDB error log,
or a PostgreSQL log. Reports may stand inside other text. "-" is standard input.

Exit status: 0 explained, 2 unreadable, 3 no deadlock in a file.`,
		Example: "  lockstep explain postgresql.log\n  mysql -e 'SHOW ENGINE INNODB STATUS' | lockstep explain -",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			status := statusHolds
			for _, path := range paths {
				switch count, err := explainFile(cmd, path, asJSON); {
				case err != nil:
					cmd.PrintErrln("lockstep:", terminal.Text(err.Error()))
					status = status.and(statusBadInput)
				case count == 0:
					cmd.PrintErrf("%s: no deadlock report found. It takes InnoDB's or PostgreSQL's own lines, "+
						"in English and with their line breaks.\n", terminal.Text(path))
					status = status.and(statusUndecided)
				}
			}
			return status
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each deadlock")
	return cmd
}

func explainFile(cmd *cobra.Command, path string, asJSON bool) (count int, err error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		in = file
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	patterns := map[explain.Pattern]int{}
	for deadlock, err := range explain.Read(in) {
		if err != nil {
			return count, fmt.Errorf("%s: %w", path, err)
		}
		if !deadlock.Avoided {
			count++
			patterns[deadlock.Pattern]++
		}
		switch {
		case !asJSON:
			fmt.Fprintf(out, "%s:%d: %s\n", terminal.Text(path), deadlock.Line, deadlock.Text())
		case !deadlock.Avoided:
			_ = encoder.Encode(deadlock.Summary(path)) // Flush reports a failed write.
		}
		if err := cmp.Or(out.Flush(), cmd.Context().Err()); err != nil {
			return count, err
		}
	}
	if count > 1 && !asJSON {
		writePatternCounts(out, count, patterns)
	}
	return count, out.Flush()
}

func writePatternCounts(out io.Writer, total int, patterns map[explain.Pattern]int) {
	var counts []string
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		counts = append(counts, terminal.Count(patterns[pattern])+" "+string(pattern))
	}
	fmt.Fprintf(out, "%s deadlocks: %s\n", terminal.Count(total), strings.Join(counts, ", "))
}
