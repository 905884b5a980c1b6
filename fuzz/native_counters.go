package fuzz

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

// countersVariable tells the workers of a session where to leave their counters.
const countersVariable = "LOCKSTEP_COUNTERS_DIR"

// A worker saves as it goes, since Go kills one that is slow to stop.
const saveCountersEvery = time.Second

// workerCounts is the file of one worker process.
type workerCounts struct {
	Runs, Steps int64
	Counters    Counters
}

type counterFile struct {
	run    *Run
	path   string
	saved  time.Time
	counts workerCounts
}

func startCounterFile(f *testing.F, r *Run) *counterFile {
	name := fmt.Sprintf("%d-%d.json", os.Getpid(), time.Now().UnixNano())
	file := &counterFile{run: r, path: filepath.Join(os.Getenv(countersVariable), name), counts: workerCounts{Counters: Counters{}}}
	f.Cleanup(file.save)
	return file
}

func (c *counterFile) ran() {
	c.counts.Runs++
	c.counts.Steps += int64(c.run.steps)
	if time.Since(c.saved) > saveCountersEvery {
		c.save()
	}
}

// save drops its errors: they would be taken for failures of the input at hand,
// and the sum says how many runs it covers.
func (c *counterFile) save() {
	c.saved = time.Now()
	c.counts.Counters.Add(c.run.takeCounters())
	data, _ := json.Marshal(c.counts)
	_ = maybe.WriteFile(c.path, data, 0o600)
}

func printCounters(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	sum, workers := workerCounts{Counters: Counters{}}, 0
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		var counts workerCounts
		if err := json.Unmarshal(data, &counts); err != nil {
			return fmt.Errorf("a worker's counters: %w", err)
		}
		sum.Runs, sum.Steps, workers = sum.Runs+counts.Runs, sum.Steps+counts.Steps, workers+1
		sum.Counters.Add(counts.Counters)
	}
	if sum.Runs > 0 {
		fmt.Printf("counters of %s runs and %s steps (worker processes: %d):\n%s",
			terminal.Count(sum.Runs), terminal.Count(sum.Steps), workers, sum.Counters)
	}
	return nil
}
