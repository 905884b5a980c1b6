package fuzz

import (
	"flag"
	"os"
	"regexp"
	"testing"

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
// Each worker process plays the inputs that Go mutates, and between them the runs
// of a campaign with a random seed. A session ends by printing the counters of all
// workers. If it finds a failure, it shrinks it, saves it in testdata/schedules and
// in the corpus, and prints its story and the command that replays it.
//
// Without -fuzz, the target plays the corpus in testdata/fuzz. With
// $LOCKSTEP_REPLAY naming a schedule file, it plays only that.
func Native(f *testing.F, target Target) {
	f.Helper()
	if path := os.Getenv(replayVariable); path != "" {
		replayInTest(f, target, path)
	}
	check := func(t *testing.T, input Input) { checkAndShrink(t, target, input) }
	switch {
	case testFlag("fuzzworker") == "true":
		check = startNativeWorker(f, target).check
	case isBeingFuzzed(f):
		startSession(f, target)
	default:
		requireSomethingToJudge(f, target)
	}
	f.Fuzz(func(t *testing.T, config, schedule []byte) { check(t, Input{config, schedule}) })
}

func testFlag(name string) string {
	if found := flag.Lookup("test." + name); found != nil {
		return found.Value.String()
	}
	return ""
}

// isBeingFuzzed tells the target that -fuzz names from the package's others, which only play their corpus.
func isBeingFuzzed(f *testing.F) bool {
	pattern := testFlag("fuzz")
	matches, _ := regexp.MatchString(pattern, f.Name()) // Go has already refused a pattern that is wrong.
	return pattern != "" && matches
}

// requireSomethingToJudge fails a system that would pass for ever only because
// it emits no events. It looks for no violation: that is the fuzzer's work.
func requireSomethingToJudge(f *testing.F, target Target) {
	report, err := reportOn(f.Context(), target, func(r *Run) (Report, error) {
		for number := range int64(smokeRuns) {
			if verdict, err := r.play(seededRun{number: number}); err != nil || verdict != spec.Undecided {
				return Report{Verdict: verdict}, err
			}
		}
		return Report{Verdict: spec.Undecided}, nil
	})
	switch {
	case err != nil:
		f.Fatal(err)
	case report.Broke(Hang):
		f.Fatalf("\n%s", report)
	case report.Verdict == spec.Undecided:
		f.Fatalf("%d runs of %s gave the rules nothing to judge: its nodes must Emit history events", smokeRuns, target.About().Name)
	}
}

func checkAndShrink(t *testing.T, target Target, input Input) {
	report, err := Saved{Input: input}.Replay(target)
	if err != nil {
		t.Fatal(err)
	}
	if report.Verdict != spec.Invalid {
		return
	}
	if report, err = shrinkFailure(t.Context(), target, report); err != nil {
		t.Error(err)
	}
	t.Fatalf("\n%s\nreplay: go test -run '^%s$'", report, t.Name())
}

func replayInTest(f *testing.F, target Target, path string) {
	saved, err := ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	if saved.Schedule != nil && saved.Schedule.System != target.About().Name {
		f.Skipf("%s is a schedule of %q", path, saved.Schedule.System)
	}
	report, err := saved.Replay(target)
	switch {
	case err != nil:
		f.Fatalf("%s: %v", path, err)
	case report.Verdict != spec.Valid:
		f.Fatalf("\n%s", report)
	}
	f.Skipf("%s breaks no rule:\n%s", path, report)
}
