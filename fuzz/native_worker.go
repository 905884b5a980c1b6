package fuzz

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/lockstep/lockstep/spec"
)

const (
	// A worker saves its counters as it goes, since Go kills one that is slow to stop.
	saveCountersEvery = time.Second

	// After each of Go's inputs, a worker plays seeded runs for seededShare times as long
	// as that input took, within these bounds. Seeded runs find most bugs several times
	// sooner, and Go's own work for one input costs as much as a run.
	seededShare                  = 8
	minSeededTime, maxSeededTime = 2 * time.Millisecond, time.Second

	// maxRunTime ends a run of a slow system, or the replays of its failure. Go kills
	// a worker that spends a minute on one input, and blames that input.
	maxRunTime = 20 * time.Second
	// stoppedRuns names the counter of such runs.
	stoppedRuns = "search: run stopped for taking too long"
)

// workerResults is what a worker process leaves for the session's first process.
type workerResults struct {
	Runs, Steps int64
	Counters    Counters
	Failure     *Report
	// FromInput says that the failure is that of one of Go's inputs.
	FromInput bool
}

// nativeWorker is one worker process of `go test -fuzz`.
type nativeWorker struct {
	target     Target
	run        *Run
	maxRunTime time.Duration
	// next is its next seeded run.
	next seededRun
	// corpusLeft counts down the inputs that may be files of the corpus, which Go plays first.
	// Go would blame such a file for a seeded run that failed beside it.
	corpusLeft int

	path    string
	saved   time.Time
	results workerResults
	// ballast makes garbage collections rarer, as in a campaign.
	ballast []byte
}

func startNativeWorker(f *testing.F, target Target) *nativeWorker {
	r, err := target.open()
	if err != nil {
		f.Fatal(err)
	}
	w := &nativeWorker{
		target: target, run: r, maxRunTime: maxRunTime, next: seededRun{seed: rand.Uint64()}, corpusLeft: len(corpusFiles(f)),
		saved: time.Now(), results: workerResults{Counters: Counters{}}, ballast: make([]byte, ballast),
	}
	w.path = filepath.Join(os.Getenv(sessionVariable), fmt.Sprint(w.next.seed))
	// Go discards what a worker prints as it dies, as of a stack overflow.
	crashOutput, err := os.Create(w.path + crashSuffix)
	if err == nil {
		err = errors.Join(debug.SetCrashOutput(crashOutput, debug.CrashOptions{}), crashOutput.Close())
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() {
		w.save()
		if err := r.close(); err != nil {
			f.Error(err)
		}
	})
	return w
}

func (w *nativeWorker) check(t *testing.T, input Input) {
	if w.results.Failure != nil || w.run.givenUp.Load() {
		// The session is about to end.
		return
	}
	began := time.Now()
	w.results.FromInput = true
	w.watch(t, func() (*Report, error) { return w.play(input) })
	if w.corpusLeft--; w.corpusLeft >= 0 || t.Failed() {
		return
	}
	share := min(max(seededShare*time.Since(began), minSeededTime), maxSeededTime)
	// Go takes an input's coverage before the cleanups, so the seeded runs do not blur it.
	t.Cleanup(func() {
		w.results.FromInput = false
		w.watch(t, func() (*Report, error) { return w.playSeeded(share) })
	})
}

func (w *nativeWorker) playSeeded(share time.Duration) (failure *Report, err error) {
	for began := time.Now(); failure == nil && err == nil && time.Since(began) < share; w.next.number++ {
		if failure, err = w.play(w.next); err != nil {
			err = fmt.Errorf("run %d of fuzz.Campaign{Seed: %d}: %w", w.next.number, w.next.seed, err)
		}
	}
	return failure, err
}

// play returns a report if the run fails.
func (w *nativeWorker) play(s script) (*Report, error) {
	w.run.outOfTime.Store(false)
	defer time.AfterFunc(w.maxRunTime, func() { w.run.outOfTime.Store(true) }).Stop()
	verdict, err := w.run.playUnlessOutOfTime(s)
	if errors.Is(err, errOutOfTime) {
		w.results.Counters[stoppedRuns]++
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	w.results.Runs++
	w.results.Steps += int64(w.run.steps)
	if verdict != spec.Invalid {
		return nil, nil
	}
	w.results.Counters.Add(w.run.takeCounters())
	report, err := w.run.recordFailure()
	w.run.takeCounters()
	return &report, err
}

// watch fails t if work finds a failure or hangs. It leaves the shrinking to the session's
// first process, which has no deadline, and so it says nothing that shrinking could change.
func (w *nativeWorker) watch(t *testing.T, work func() (*Report, error)) {
	failures := make(chan *Report, 1)
	err := w.run.watch(context.Background(), func() error {
		failure, err := work()
		failures <- failure
		return err
	})
	if stuck, ok := errors.AsType[*hangError](err); ok {
		var report Report
		if report, err = stuck.report(context.Background(), w.target); err == nil {
			w.results.Failure = &report
		}
	} else if err == nil {
		w.results.Failure = <-failures
	}
	if w.results.Failure != nil || time.Since(w.saved) > saveCountersEvery {
		w.save()
	}
	if err != nil {
		t.Error(err)
	} else if w.results.Failure != nil {
		t.Error("a run breaks a rule")
	}
}

// save drops its errors: they would be taken for failures of the input at hand,
// and the sum of the counters says how many runs it covers.
func (w *nativeWorker) save() {
	w.saved = time.Now()
	if !w.run.givenUp.Load() {
		w.results.Counters.Add(w.run.takeCounters())
	}
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(w.results)
	_ = maybe.WriteFile(w.path+resultsSuffix, data.Bytes(), 0o600)
}
