package fuzz

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/jsonfile"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

const (
	scheduleFormat = "lockstep-schedule"
	// schedulePrefix is how [Schedule.Bytes] begins.
	schedulePrefix = `{"format":"` + scheduleFormat + `"`
	// Version 2 adds "length". A schedule without a length is still written as version 1.
	firstVersion, versionWithLength = 1, 2
)

// Schedule is all that decides a run: the bytes of its configuration, its length, and
// the steps of its faulty phase. The healed phase follows from them.
type Schedule struct {
	System string
	// Rule is the rule that the run broke when it was saved.
	Rule   spec.Rule
	Config []byte
	// Length is the value of [Run.Length]. With 0, that is 1 and [Run.OnSettled] does nothing.
	Length int
	Steps  []Step
}

// Step is one step of a schedule.
type Step struct {
	// Do is deliver, repeat, drop, timeout, crash, restart, cut or mend.
	Do string `json:"do"`
	// From is a message's sender, or the far end of a link. A cut without it
	// cuts Node off from all.
	From spec.Node `json:"from,omitempty"`
	Node spec.Node `json:"node,omitempty"`
	// Text is the message or timer.
	Text string `json:"text,omitempty"`
	// Behind counts the older messages in flight on the same channel.
	Behind int `json:"behind,omitempty"`
	// CrashAt crashes Node before that effect of the step, counting from 1, or
	// after the step if it has fewer.
	CrashAt int `json:"crash_at,omitempty"`
	// Keep is how many unforced records outlive the crash.
	Keep int `json:"keep,omitempty"`
}

var actionNames = []string{"deliver", "repeat", "drop", "timeout", "crash", "restart", "cut", "mend"}

type scheduleHeader struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	System  string    `json:"system"`
	Rule    spec.Rule `json:"rule,omitempty"`
	Config  string    `json:"config"`
	Length  int       `json:"length,omitempty"`
}

// Bytes is the schedule's file: one JSON object, with a step on each line.
func (s Schedule) Bytes() []byte {
	var file bytes.Buffer
	encoder := terminal.NewJSONEncoder(&file)
	encoder.SetEscapeHTML(false)
	version := firstVersion
	if s.Length > 0 {
		version = versionWithLength
	}
	// Strings and integers always encode, and a buffer takes every write.
	_ = encoder.Encode(scheduleHeader{scheduleFormat, version, s.System, s.Rule, hex.EncodeToString(s.Config), s.Length})
	file.Truncate(file.Len() - len("}\n"))
	file.WriteString(`,"steps":[`)
	for i, step := range s.Steps {
		if i > 0 {
			file.WriteByte(',')
		}
		file.WriteString("\n  ")
		_ = encoder.Encode(step)
		file.Truncate(file.Len() - len("\n"))
	}
	file.WriteString("\n]}\n")
	return file.Bytes()
}

// Save writes the schedule into dir, under a name made from its contents.
func (s Schedule) Save(dir string) (path string, err error) {
	return jsonfile.Save(dir, s.System+" "+string(s.Rule), s.Bytes())
}

func parseSchedule(data []byte) (Schedule, error) {
	var file struct {
		scheduleHeader
		Steps []Step `json:"steps"`
	}
	// The header goes first, since another version may have other fields.
	if err := json.Unmarshal(data, &file.scheduleHeader); err != nil {
		return Schedule{}, jsonfile.Locate(data, err)
	}
	if file.Format != scheduleFormat {
		return Schedule{}, fmt.Errorf(`not a schedule: it lacks "format": %q`, scheduleFormat)
	}
	if file.Version != firstVersion && file.Version != versionWithLength {
		return Schedule{}, fmt.Errorf("the schedule has version %d, and this lockstep reads versions %d and %d", file.Version, firstVersion, versionWithLength)
	}
	if file.Length < 0 || file.Length > maxLength {
		return Schedule{}, fmt.Errorf(`"length" is %d, and must be from 1 to %d`, file.Length, maxLength)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return Schedule{}, jsonfile.Locate(data, err)
	}
	if file.Steps == nil {
		return Schedule{}, errors.New(`the schedule lacks "steps"`)
	}
	config, err := hex.DecodeString(file.Config)
	if err != nil {
		return Schedule{}, fmt.Errorf(`"config": %w`, err)
	}
	for i, step := range file.Steps {
		if !slices.Contains(actionNames, step.Do) {
			return Schedule{}, fmt.Errorf(`step %d: "do" is %q, not one of %v`, i+1, step.Do, actionNames)
		}
		if min(step.Behind, step.CrashAt, step.Keep) < 0 {
			return Schedule{}, fmt.Errorf("step %d: a count is negative", i+1)
		}
	}
	if file.Version == firstVersion && (file.System == "2pc" || file.System == "strawman") {
		renameOldTimer(file.Steps)
	}
	return Schedule{file.System, file.Rule, config, file.Length, file.Steps}, nil
}

// renameOldTimer migrates the name that the first release gave to the pause of its own 2pc clients.
func renameOldTimer(steps []Step) {
	for i, step := range steps {
		if step.Do == actionNames[timeout] && step.Text == "next errand" {
			steps[i].Text = "next request"
		}
	}
}
