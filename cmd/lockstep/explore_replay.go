package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/spec"
)

// isExploreSchedule tells the explorer's schedules from the fuzzer's.
func isExploreSchedule(data []byte) bool {
	var header struct{ Model json.RawMessage }
	return json.Unmarshal(data, &header) == nil && header.Model != nil
}

func replayExplored(cmd *cobra.Command, path string, data []byte, asJSON bool) error {
	schedule, err := catalog.ParseModelSchedule(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	m, err := protocols.All.NewInstance(schedule.Model, schedule.Settings)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	trace, violation, err := m.Replay(schedule.Schedule)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	verdict, outcome := spec.Valid, "this schedule breaks no property"
	if violation != nil {
		verdict, outcome = spec.Invalid, violationText(violation)
	}
	out := cmd.OutOrStdout()
	if asJSON {
		err = terminal.NewJSONEncoder(out).Encode(struct {
			File      string             `json:"file"`
			Model     string             `json:"model"`
			Verdict   spec.Verdict       `json:"verdict"`
			Steps     int                `json:"steps"`
			Violation *exploredViolation `json:"violation,omitempty"`
		}{path, schedule.Model, verdict, len(trace.Moves), newExploredViolation(violation)})
	} else {
		_, err = fmt.Fprintf(out, "%s\n%s: %s: %s\n", traceText(trace), m.Title, terminal.Verdict(verdict), outcome)
	}
	if err != nil {
		return err
	}
	return statusOf(verdict)
}
