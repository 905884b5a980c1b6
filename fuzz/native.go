package fuzz

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockstep/lockstep/spec"
)

const (
	// replayVariable names a schedule file for Native to replay.
	replayVariable = "LOCKSTEP_REPLAY"
	// smokeRuns is how many seeded runs a target gets to show that it has something to judge.
	smokeRuns = 100
)

// Native makes a system the target of `go test -fuzz`:
//
//	func FuzzMine(f *testing.F) { fuzz.Native(f, system) }
//
// A session ends by printing the counters, summed over its worker processes. If
// it finds a failure, it shrinks it, saves it under testdata/schedules, and
// prints its story and the command that replays it.
//
// Without -fuzz, the target plays the corpus in testdata/fuzz. With
// $LOCKSTEP_REPLAY naming a schedule file, it plays only that.
func Native(f *testing.F, target Target) {
	f.Helper()
	r, err := target.open()
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() {
		if err := r.close(); err != nil {
			f.Error(err)
		}
	})
	if path := os.Getenv(replayVariable); path != "" {
		replayInTest(f, r, path)
	}

	inWorker := testFlag("fuzzworker") == "true"
	check := func(t *testing.T, input Input) { checkAndShrink(t, r, input) }
	switch {
	case inWorker:
		counters := startCounterFile(f, r)
		check = func(t *testing.T, input Input) {
			checkInWorker(t, r, input)
			counters.ran()
		}
	case testFlag("fuzz") != "":
		superviseSession(f, r)
		fallthrough
	default:
		requireSomethingToJudge(f, r)
	}
	f.Fuzz(func(t *testing.T, config, schedule []byte) { check(t, Input{config, schedule}) })
}

func testFlag(name string) string {
	if found := flag.Lookup("test." + name); found != nil {
		return found.Value.String()
	}
	return ""
}

// requireSomethingToJudge fails a system that would pass for ever only because
// it emits no events. It looks for no violation: that is the fuzzer's work.
func requireSomethingToJudge(f *testing.F, r *Run) {
	w := newWorker(&Campaign{}, r)
	for run := range int64(smokeRuns) {
		verdict, err := w.play(run)
		if err != nil {
			f.Fatal(err)
		}
		if verdict != spec.Undecided {
			return
		}
	}
	f.Fatalf("%d runs of %s gave the rules nothing to judge: its nodes must Emit history events", smokeRuns, r.system)
}

// checkInWorker leaves the story to the session's first process, since Go calls a
// worker many times more with a failing input, to minimize it.
func checkInWorker(t *testing.T, r *Run, input Input) {
	verdict, err := r.play(r.load(input))
	if err != nil {
		t.Fatal(err)
	}
	if verdict == spec.Invalid {
		t.Fatalf("%s: %q", r.violations[0].Rule, r.violations[0].Message)
	}
}

func checkAndShrink(t *testing.T, r *Run, input Input) {
	report, err := r.explain(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	if report.Verdict == spec.Invalid {
		t.Fatalf("\n%s\nreplay: go test -run '^%s$'", report, t.Name())
	}
}

// explain reports the run of an input, shrunk if it fails.
func (r *Run) explain(ctx context.Context, input Input) (Report, error) {
	report, err := r.playRecorded(r.load(input))
	if err != nil || report.Verdict != spec.Invalid {
		return report, err
	}
	return r.shrink(ctx, report.Schedule)
}

func replayInTest(f *testing.F, r *Run, path string) {
	saved, err := ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	if saved.Schedule != nil && saved.Schedule.System != r.system {
		f.Skipf("%s is a schedule of %q", path, saved.Schedule.System)
	}
	report, err := r.replaySaved(saved)
	switch {
	case err != nil:
		f.Fatalf("%s: %v", path, err)
	case report.Verdict != spec.Valid:
		f.Fatalf("\n%s", report)
	}
	f.Skipf("%s breaks no rule:\n%s", path, report)
}

// superviseSession does the work of the process that starts the workers.
func superviseSession(f *testing.F, r *Run) {
	began := time.Now()
	counters := f.TempDir()
	f.Setenv(countersVariable, counters)
	f.Cleanup(func() {
		if err := printCounters(counters); err != nil {
			f.Error(err)
		}
		if f.Failed() {
			if err := explainCrasher(f, r, began); err != nil {
				f.Error(err)
			}
		}
	})
}

// explainCrasher shrinks, saves and prints the input that a session has just written.
func explainCrasher(f *testing.F, r *Run, began time.Time) error {
	corpus := filepath.Join("testdata", "fuzz", f.Name())
	entries, _ := os.ReadDir(corpus) // Without the folder there is no crasher.
	for _, entry := range entries {
		// A file's time may be rounded down by as much as two seconds.
		if info, err := entry.Info(); err != nil || info.ModTime().Before(began.Add(-2*time.Second)) {
			continue
		}
		saved, err := ReadFile(filepath.Join(corpus, entry.Name()))
		if err != nil {
			return err
		}
		report, err := r.explain(context.Background(), saved.Input)
		if err != nil {
			return err
		}
		if report.Verdict != spec.Invalid {
			continue
		}
		path, err := report.Schedule.Save(filepath.Join("testdata", "schedules"))
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\nin this package's folder,\nreplay: %s=%s go test -run '^%s$'\n\n", report, replayVariable, path, f.Name())
	}
	return nil
}
