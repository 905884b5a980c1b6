package fuzz

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

const (
	// sessionVariable tells the workers of a session where to leave their files,
	// which are named by the worker's seed and one of these suffixes.
	sessionVariable            = "LOCKSTEP_SESSION_DIR"
	resultsSuffix, crashSuffix = ".results", ".crash"

	// firstCampaign is how long a session searches before it starts its workers.
	// Starting them takes about as long, and shallow bugs show much sooner.
	firstCampaign = 100 * time.Millisecond
)

// session is the process of `go test -fuzz` that starts the workers.
type session struct {
	f      *testing.F
	target Target
	// oldCorpus lists the files that the corpus had when the session began.
	oldCorpus []string
	total     workerResults
}

func startSession(f *testing.F, target Target) {
	s := &session{f: f, target: target, oldCorpus: corpusFiles(f)}
	first, err := Campaign{Seed: rand.Uint64(), Time: firstCampaign, Shards: 1, Workers: 1, Unshrunk: true}.run(f.Context(), target)
	if err != nil {
		f.Fatal(err)
	}
	s.total = workerResults{Runs: first.Runs, Steps: first.Steps, Counters: first.Counters, Failure: first.Failure}
	if first.Failure != nil {
		s.finish()
		f.FailNow()
	}
	if first.Verdict != spec.Valid {
		requireSomethingToJudge(f, target)
	}
	// Go would spend up to a minute on minimizing each new input, and failures are shrunk anyway.
	if err := flag.Set("test.fuzzminimizetime", "0s"); err != nil {
		f.Fatal(err)
	}
	dir := f.TempDir()
	f.Setenv(sessionVariable, dir)
	f.Cleanup(func() {
		if err := s.readWorkers(dir); err != nil {
			f.Error(err)
		}
		s.finish()
	})
}

func corpusDir(f *testing.F) string { return filepath.Join("testdata", "fuzz", f.Name()) }

func corpusFiles(f *testing.F) (names []string) {
	entries, _ := os.ReadDir(corpusDir(f)) // Without the folder there is no corpus.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// readWorkers adds up the workers' results. A worker that has died is an error.
func (s *session) readWorkers(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var death error
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		if seed, ok := strings.CutSuffix(entry.Name(), crashSuffix); ok && len(data) > 0 {
			death = fmt.Errorf("a worker has died, in the input that Go names or else in a run of fuzz.Campaign{Seed: %s}:\n%s", seed, trimStack(string(data)))
		}
		if filepath.Ext(entry.Name()) != resultsSuffix {
			continue
		}
		var results workerResults
		if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&results); err != nil {
			return fmt.Errorf("a worker's results: %w", err)
		}
		s.total.Runs += results.Runs
		s.total.Steps += results.Steps
		s.total.Counters.Add(results.Counters)
		if s.total.Failure == nil {
			s.total.Failure, s.total.FromInput = results.Failure, results.FromInput
		}
	}
	return death
}

// finish prints the counters. If there is a failure, it shrinks, saves and prints that.
func (s *session) finish() {
	fmt.Printf("counters of %s runs and %s steps:\n%s", terminal.Count(s.total.Runs), terminal.Count(s.total.Steps), s.total.Counters)
	if s.total.Failure == nil {
		return
	}
	report, shrinkErr := shrinkFailure(context.Background(), s.target, *s.total.Failure)
	fmt.Printf("\n%s\n", report)
	path, saveErr := report.Schedule.Save(filepath.Join("testdata", "schedules"))
	if saveErr == nil {
		fmt.Printf("in this package's folder,\nreplay: %s=%s go test -run '^%s$'\n\n", replayVariable, filepath.ToSlash(path), s.f.Name())
		saveErr = s.addToCorpus(report.Schedule, strings.TrimSuffix(filepath.Base(path), ".json"))
	}
	violation := report.Violations[0]
	s.f.Errorf("%s: %s", terminal.Text(violation.Rule), terminal.Text(violation.Message))
	if err := errors.Join(shrinkErr, saveErr); err != nil {
		s.f.Error(err)
	}
}

// addToCorpus makes plain `go test` play a failure. If Go has saved an input, the schedule
// replaces it, since the run that failed may be a seeded one that only came after that input.
func (s *session) addToCorpus(schedule Schedule, name string) error {
	added := slices.DeleteFunc(corpusFiles(s.f), func(name string) bool { return slices.Contains(s.oldCorpus, name) })
	switch {
	case len(added) > 0:
		name = added[0]
	case s.total.FromInput && s.f.Failed():
		// The input that failed is in the corpus already.
		return nil
	default:
		fmt.Printf("Failing input written to %s\n", filepath.Join(corpusDir(s.f), name))
	}
	if err := os.MkdirAll(corpusDir(s.f), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(corpusDir(s.f), name), inputOf(schedule).corpusFile(), 0o666)
}
