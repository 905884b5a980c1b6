package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/spec"
)

func newRunCommand() *cobra.Command {
	var output storyFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Play one named story and draw it",
		Long: `Plays one story on the reference code, and prints its message sequence and its
verdict. A story that shows a protocol failing exits with status 1.

In the lanes: F forces a record, a appends one unforced, * is a history event,
T a timeout, X a crash, R a restart, and . a message that arrives later or never.

Scenarios:
` + aboutTable(protocols.All.Scenarios()),
		Example:   "  lockstep run transfer\n  lockstep run blocking --history blocking.jsonl",
		Args:      oneOf("scenario", protocols.All.Scenarios()),
		ValidArgs: aboutNames(protocols.All.Scenarios()),
		RunE: func(cmd *cobra.Command, args []string) error {
			scenario, err := protocols.All.Scenario(args[0])
			if err != nil {
				return err
			}
			report, err := scenario.Play()
			if err != nil {
				return err
			}
			return output.tell(cmd.OutOrStdout(), args[0]+": "+scenario.About().Summary, storyResult{Scenario: args[0]}, report)
		},
	}
	output.add(cmd)
	return cmd
}

// storyFlags are those of the commands that tell one run.
type storyFlags struct {
	json    bool
	history string
}

type storyResult struct {
	Scenario   string           `json:"scenario,omitempty"`
	File       string           `json:"file,omitempty"`
	System     string           `json:"system,omitempty"`
	Verdict    spec.Verdict     `json:"verdict"`
	Steps      int              `json:"steps"`
	Violations []spec.Violation `json:"violations"`
	Reason     string           `json:"reason,omitempty"`
}

func (f *storyFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as one JSON object")
	cmd.Flags().StringVar(&f.history, "history", "", "write the protocol history to `FILE`, for lockstep check")
}

func (f *storyFlags) tell(out io.Writer, title string, result storyResult, report fuzz.Report) (err error) {
	if f.history != "" {
		if err := writeHistoryFile(f.history, report.History); err != nil {
			return err
		}
	}
	if f.json {
		result.Verdict, result.Reason, result.Steps = report.Verdict, report.Reason, report.Steps
		result.Violations = append([]spec.Violation{}, report.Violations...)
		err = terminal.NewJSONEncoder(out).Encode(result)
	} else {
		_, err = fmt.Fprintf(out, "%s\n\n%s", title, report)
	}
	if err != nil {
		return err
	}
	return statusOf(report.Verdict)
}

func writeHistoryFile(path string, history []spec.Event) error {
	var file bytes.Buffer
	if err := eventlog.Write(&file, history); err != nil {
		return err
	}
	return maybe.WriteFile(path, file.Bytes(), 0o666)
}

type introduced interface{ About() fuzz.About }

func aboutNames[V introduced](all []V) (names []string) {
	for _, item := range all {
		names = append(names, item.About().Name)
	}
	return names
}

func aboutTable[V introduced](all []V) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, item := range all {
		fmt.Fprintf(table, "  %s\t%s\n", item.About().Name, item.About().Summary)
	}
	table.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

// oneOf wants one argument, and lists the choices if it is missing.
func oneOf[V introduced](kind string, all []V) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one %s:\n%s", kind, aboutTable(all))
		}
		return nil
	}
}
