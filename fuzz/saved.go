package fuzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/jsonfile"
)

const corpusHeader = "go test fuzz v1"

// Saved is a run in a file: a schedule, or if that is nil, an input of
// `go test -fuzz`. The zero Input is the simplest configuration, with no faults.
type Saved struct {
	Schedule *Schedule
	Input    Input
	// Brief leaves the story and the steps out of the report of an Input, which makes a long run much faster.
	Brief bool
}

// ReadFile reads a schedule or a file of Go's fuzz corpus.
func ReadFile(path string) (Saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return Saved{}, err
	}
	defer file.Close()
	data, err := jsonfile.Read(file)
	var saved Saved
	if err == nil {
		saved, err = Parse(data)
	}
	if err != nil {
		return Saved{}, fmt.Errorf("%s: %w", path, err)
	}
	return saved, nil
}

// Parse reads the text of a schedule or of a file of Go's fuzz corpus.
func Parse(data []byte) (Saved, error) {
	switch start := bytes.TrimSpace(data); {
	case len(start) == 0:
		return Saved{}, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("go test fuzz")):
		input, err := parseInput(string(data))
		return Saved{Input: input}, err
	default:
		schedule, err := parseSchedule(data)
		return Saved{Schedule: &schedule}, err
	}
}

// corpusFile returns the input as a file of Go's fuzz corpus.
func (input Input) corpusFile() []byte {
	return fmt.Appendf(nil, "%s\n[]byte(%q)\n[]byte(%q)\n", corpusHeader, input.Config, input.Schedule)
}

func parseInput(file string) (Input, error) {
	var values [][]byte
	headed := false
	for i, line := range strings.Split(file, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case !headed && line != corpusHeader:
			return Input{}, fmt.Errorf("line %d: want %q", i+1, corpusHeader)
		case !headed:
			headed = true
		default:
			literal, opened := strings.CutPrefix(line, "[]byte(")
			literal, closed := strings.CutSuffix(literal, ")")
			value, err := strconv.Unquote(literal)
			if !opened || !closed || err != nil {
				return Input{}, fmt.Errorf(`line %d: want []byte("...")`, i+1)
			}
			values = append(values, []byte(value))
		}
	}
	if len(values) != 2 {
		return Input{}, fmt.Errorf("an input has 2 values, a configuration and a schedule, and this has %d", len(values))
	}
	return Input{values[0], values[1]}, nil
}

// Replay repeats a saved run exactly. A schedule's step that is impossible is an
// error, and a run in which one has turned into another is never Valid.
func (s Saved) Replay(target Target) (Report, error) {
	return reportOn(context.Background(), target, func(r *Run) (Report, error) { return r.replaySaved(s) })
}

func (r *Run) replaySaved(s Saved) (Report, error) {
	if r.driver != nil && !s.Brief {
		var saved script = s.Input
		if s.Schedule != nil {
			saved = *s.Schedule
		}
		if report, deterministic, err := r.replayDriven(saved); err != nil || !deterministic {
			return report, err
		}
	}
	if s.Schedule != nil {
		return r.replay(*s.Schedule)
	}
	if s.Brief {
		verdict, err := r.play(s.Input)
		return r.report(verdict), err
	}
	return r.playRecorded(s.Input)
}
