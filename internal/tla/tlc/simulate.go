package tlc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Simulation is a run of `tlc -simulate`.
type Simulation struct {
	// States is TLC's count of the states generated. A step generates every
	// successor by one action, so it is at least the number of steps.
	States int64
	Wall   time.Duration
}

// simulatedStates finds the last report of progress, which is the total.
var simulatedStates = regexp.MustCompile(`(?s).*Progress: (\d+) states checked`)

// Simulate has each worker make random behaviours of c's module, of up to 100
// steps, and check c's invariants on them. It leaves its files in the empty folder dir.
func (t Runner) Simulate(ctx context.Context, c Config, constants string, behaviours int, dir string) (Simulation, error) {
	return t.simulate(ctx, c, constants, "num="+strconv.Itoa(behaviours), dir)
}

// StepsPerState is the share of a simulation's States that are steps taken. It has
// TLC write out every behaviour, which is too slow for a run that is timed.
func (t Runner) StepsPerState(ctx context.Context, c Config, constants string, behaviours int, dir string) (float64, error) {
	run, err := t.simulate(ctx, c, constants, "file=behaviour,num="+strconv.Itoa(behaviours), dir)
	if err != nil {
		return 0, err
	}
	files, err := fs.Glob(os.DirFS(dir), "behaviour_*")
	if want := behaviours * max(t.Workers, 1); err != nil || len(files) != want {
		return 0, errors.Join(err, fmt.Errorf("tlc -simulate wrote %d behaviours, not %d", len(files), want))
	}
	steps := 0
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return 0, err
		}
		// Counting the first state too makes up for a last step that the depth limit leaves unwritten.
		steps += bytes.Count(text, []byte("\nSTATE_"))
	}
	return float64(steps) / float64(run.States), nil
}

func (t Runner) simulate(ctx context.Context, c Config, constants, options, dir string) (Simulation, error) {
	const file = "simulate.cfg"
	if err := c.Sources.CopyTo(dir); err != nil {
		return Simulation{}, err
	}
	text := fmt.Sprintf("CONSTANTS %s\nSPECIFICATION Spec\nINVARIANTS %s\n", constants, strings.Join(c.Invariants, " "))
	if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
		return Simulation{}, err
	}
	cmd := t.command(ctx, dir,
		"-simulate", options, "-workers", strconv.Itoa(max(t.Workers, 1)),
		"-deadlock", "-seed", "1", "-config", file, c.Module)
	began := time.Now()
	output, err := cmd.CombinedOutput()
	wall := time.Since(began)
	if err != nil {
		return Simulation{}, fmt.Errorf("tlc -simulate: %w\n%s", err, output)
	}
	count := simulatedStates.FindSubmatch(output)
	if count == nil {
		return Simulation{}, fmt.Errorf("tlc -simulate gave no count of states:\n%s", output)
	}
	states, err := strconv.ParseInt(string(count[1]), 10, 64)
	return Simulation{states, wall}, err
}
