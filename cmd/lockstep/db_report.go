package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/db/bank"
	"github.com/lockstep/lockstep/spec"
)

func describeBank(r *bank.Report) string {
	var page strings.Builder
	row := func(label, format string, args ...any) {
		fmt.Fprintf(&page, "%-10s "+format+"\n", append([]any{label}, args...)...)
	}
	finding := func(label, subject string, f bank.Finding) {
		row(label, "%s: %s", terminal.Verdict(f.Verdict), terminal.Text(subject))
		shown := map[spec.Rule]bool{}
		for _, v := range f.Violations {
			if !shown[v.Rule] {
				row("", "  %s: %s", v.Rule, terminal.Text(v.Message))
			}
			shown[v.Rule] = true
		}
		switch {
		case f.Verdict == spec.Undecided:
			row("", "  %s", terminal.Text(f.Reason))
		case f.Verdict == spec.Invalid && f.File != "":
			row("", "  for the lines that prove it: lockstep check %s", terminal.Text(f.File))
		}
	}
	row("transfers", "%s committed, %s attempts aborted", terminal.Count(r.Transfers), terminal.Count(r.Counts.Aborts))
	row("deadlocks", "%s victims, %s of them false", terminal.Count(r.Counts.Victims), terminal.Count(r.Counts.Innocent))
	if r.SlowestBreak > 0 {
		row("", "the slowest of this run was broken in %v", r.SlowestBreak.Round(time.Millisecond))
	}
	if r.Timeouts > 0 {
		row("", "%s waits were ended by a server", terminal.Count(r.Timeouts))
	}
	row("recovery", "%d branches committed, %d rolled back, %d reconnections", r.Recovered.Committed, r.Recovered.Aborted, r.Reconnects)
	row("tables", "%s", strings.Join(r.Tables, ", "))
	finding("protocol", r.Protocol.File, r.Protocol)
	finding("clients", r.Clients.File, r.Clients)
	finding("audit", fmt.Sprintf("%s in the accounts, %s at first; %d branches left prepared",
		terminal.Count(r.Total), terminal.Count(r.Opening), r.Prepared), r.Audit)
	return page.String()
}
