package tla

import (
	"context"
	"fmt"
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
func (t TLC) Simulate(ctx context.Context, c Config, constants string, behaviours int, dir string) (Simulation, error) {
	const file = "simulate.cfg"
	if err := c.writeSources(dir); err != nil {
		return Simulation{}, err
	}
	text := fmt.Sprintf("CONSTANTS %s\nSPECIFICATION Spec\nINVARIANTS %s\n", constants, strings.Join(c.Invariants, " "))
	if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
		return Simulation{}, err
	}
	cmd := t.command(ctx, dir,
		"-simulate", "num="+strconv.Itoa(behaviours), "-workers", strconv.Itoa(max(t.Workers, 1)),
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
