package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/spec"
)

// The screen gets this much; --json has the rest.
const (
	shownPerRule = 5
	shownLines   = 24
	shownWidth   = 600
)

// checkReport prints each result as it comes, under a progress line.
type checkReport struct {
	out, diagnostics io.Writer
	json             bool
	progress         func() string
	stopProgress     func()

	status  exitStatus
	results int
	tally   [statusUndecided + 1]int
}

func newCheckReport(cmd *cobra.Command, asJSON bool, progress func() string) *checkReport {
	return &checkReport{
		out: cmd.OutOrStdout(), diagnostics: cmd.ErrOrStderr(), json: asJSON,
		progress: progress, stopProgress: terminal.ShowProgress(progress),
	}
}

func (r *checkReport) add(result *check.Result) (err error) {
	r.stopProgress()
	defer func() { r.stopProgress = terminal.ShowProgress(r.progress) }()

	status := statusOf(result.Verdict)
	if r.json {
		err = terminal.NewJSONEncoder(r.out).Encode(result)
	} else if result.Error == "" || len(result.Violations) > 0 {
		_, err = io.WriteString(r.out, checkedText(result))
	}
	if result.Note != "" {
		r.tell(result, result.Note)
	}
	if result.Error != "" {
		r.tell(result, result.Error)
		status = statusBadInput
	}
	r.status = r.status.and(status)
	r.results++
	r.tally[status]++
	return err
}

func (r *checkReport) tell(result *check.Result, text string) {
	// What is said of merged logs names its own file.
	if result.Files == nil {
		text = result.File + ": " + text
	}
	fmt.Fprintln(r.diagnostics, "lockstep:", terminal.Text(text))
}

func (r *checkReport) finish() error {
	r.stopProgress()
	if r.json || r.results == 1 {
		return nil
	}
	var parts []string
	for status, word := range []string{"valid", "invalid", "unreadable", "undecided"} {
		if r.tally[status] > 0 {
			parts = append(parts, terminal.Count(r.tally[status])+" "+word)
		}
	}
	_, err := fmt.Fprintf(r.out, "%s histories: %s\n", terminal.Count(r.results), strings.Join(parts, ", "))
	return err
}

func (r *checkReport) pageWritten(result *check.Result, path string) {
	if r.results > 1 {
		r.tell(result, "drawn in "+path)
	}
}

func checkedText(result *check.Result) string {
	var text strings.Builder
	line := func(indent, words string) {
		fmt.Fprintln(&text, indent+runewidth.Truncate(terminal.Text(words), shownWidth, "…"))
	}
	title := result.File
	if len(result.Files) > 3 {
		title = fmt.Sprintf("%s + %d more logs", result.Files[0], len(result.Files)-1)
	}
	verdict := terminal.Verdict(result.Verdict)
	if result.IsolationResult != nil {
		verdict += " at " + result.Isolation.String()
	}
	fmt.Fprintf(&text, "%s: %s%s\n", terminal.Text(title), verdict, checkedSize(result))
	if result.Reason != "" {
		line("  ", result.Reason)
	}
	for _, doubt := range result.Doubts[:min(len(result.Doubts), 1)] {
		if doubt.Message != result.Reason {
			line("  perhaps "+string(doubt.Rule)+": ", doubt.Message)
		}
		for _, words := range firstAndLast(quoteLines(doubt.Quotes)) {
			line("    ", words)
		}
	}
	for _, finding := range result.Findings {
		line("  ", finding)
	}
	for _, unchecked := range result.Unchecked {
		line("  not checked: ", unchecked)
	}
	shown, perRule := 0, map[spec.Rule]int{}
	for _, v := range result.Violations {
		if perRule[v.Rule]++; perRule[v.Rule] > shownPerRule {
			continue
		}
		shown++
		line("  "+terminal.Paint(spec.Invalid, string(v.Rule))+": ", v.Message)
		for _, words := range slices.Concat(firstAndLast(quoteLines(v.Quotes)), firstAndLast(v.Graph.Lines()), v.Explanation) {
			line("    ", words)
		}
	}
	if result.IsolationResult != nil && result.Holds != "" {
		line("  ", result.Holds)
	}
	if result.Counts != nil && result.Counts.Violations > shown {
		line("  ", "more violations, not shown: "+terminal.Count(result.Counts.Violations-shown))
	}
	return text.String()
}

func checkedSize(result *check.Result) string {
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, terminal.Count(n)+" "+many)
		}
	}
	add(result.Operations, result.Workload+" operation", result.Workload+" operations")
	if o := result.Outcomes; o != nil {
		parts[0] += fmt.Sprintf(": %s ok, %s info, %s fail", terminal.Count(o.OK), terminal.Count(o.Info), terminal.Count(o.Fail))
	}
	if result.Total != nil {
		parts = append(parts, fmt.Sprintf("total %d", *result.Total))
	}
	if c := result.Counts; c != nil {
		add(c.Events, "event", "events")
		add(c.Commits, "commit", "commits")
		add(c.Aborts, "abort", "aborts")
		add(c.Deadlocks, "deadlock", "deadlocks")
		add(c.Victims, "victim", "victims")
		add(c.Stale, "of them stale", "of them stale")
		add(c.InDoubt, "branch left in doubt", "branches left in doubt")
		add(c.Waiting, "request left waiting", "requests left waiting")
	}
	add(result.Skipped, "line skipped", "lines skipped")
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func quoteLines(quotes []check.Quote) []string {
	width := 0
	for _, q := range quotes {
		width = max(width, runewidth.StringWidth(q.Where))
	}
	lines := make([]string, len(quotes))
	for i, q := range quotes {
		lines[i] = strings.TrimSpace(runewidth.FillRight(q.Where, width) + "  " + q.Text)
		if q.Culprit {
			lines[i] += "  <- no order allows this"
		}
	}
	return lines
}

func firstAndLast(lines []string) []string {
	const half = shownLines / 2
	if len(lines) <= shownLines+1 {
		return lines
	}
	gap := fmt.Sprintf("... %s more ...", terminal.Count(len(lines)-shownLines))
	return append(append(lines[:half:half], gap), lines[len(lines)-half:]...)
}
