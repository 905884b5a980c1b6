package fuzz

import (
	"testing"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// slowTicker takes a millisecond of real time for each step, and never stops.
type slowTicker struct{}

func (slowTicker) Recover(_ []int, out ref.Effects[int, int, int])    { out.SetTimer(0, 0) }
func (slowTicker) Receive(spec.Node, int, ref.Effects[int, int, int]) {}

func (slowTicker) Timeout(_ int, out ref.Effects[int, int, int]) {
	time.Sleep(time.Millisecond)
	out.SetTimer(0, 0)
}

func TestAWorkerStopsARunBeforeGoWouldKillIt(t *testing.T) {
	r, _ := System[int, int, int]{Setup: func(c *Cluster[int, int, int]) { c.AddSteady("A", slowTicker{}) }}.open()
	w := nativeWorker{run: r, maxRunTime: time.Millisecond, results: workerResults{Counters: Counters{}}}
	if failure, err := w.play(seededRun{}); failure != nil || err != nil || w.results.Runs != 0 || w.results.Counters[stoppedRuns] != 1 {
		t.Errorf("error %v, results %+v, failure %v", err, w.results, failure)
	}
}
