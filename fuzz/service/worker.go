package service

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/internal/driver"
)

// shutdownGrace is how much virtual time goroutines get to notice that a run is over.
const shutdownGrace = time.Minute

// worker plays one run after another, each in a synctest bubble of its own.
type worker struct {
	// world is the run under way. It has the methods of the driver that take a step.
	*world

	run   *fuzz.Run
	sim   driver.Simulator
	setup func(*Cluster)
	maps  *logMaps
	// bubble identifies the goroutines of the run under way.
	bubble atomic.Pointer[bubble]
}

func (w *worker) Build() {
	previous := w.world
	w.world = newWorld(w.run, w.sim, w.maps)
	if previous != nil {
		clear(previous.messages)
		clear(previous.transcript)
		w.messages, w.transcript = previous.messages[:0], previous.transcript[:0]
	}
	w.setup(w.cluster)
	w.finishSetup()
}

func (w *worker) Stacks() string { return w.bubble.Load().goroutines().String() }

func (w *worker) Enclose(run func()) {
	leaked := inBubble(func() {
		w.bubble.Store(currentBubble())
		run()
		w.shutDown()
	})
	if leaked && !w.cluster.AllowLeaks {
		left := w.bubble.Load().goroutines()
		w.run.Violate(Leak, "a goroutine is still blocked %v after the context of every node has ended: %s", shutdownGrace, left.summary())
		w.sim.ShowStacks(left.String())
	}
}

// inBubble calls body in a new bubble, and reports whether it left goroutines blocked for ever.
func inBubble(body func()) (leaked bool) {
	done := make(chan bool)
	// synctest.Test ends its goroutine if the race detector has spoken, so it gets one of its own.
	go func() {
		defer func() {
			value := recover()
			if value != nil && !strings.HasPrefix(fmt.Sprint(value), "deadlock: ") {
				panic(value)
			}
			done <- value != nil
		}()
		// A campaign has no T, and a bubble needs nothing from one. The test that
		// runs the campaign hears of a race from the detector itself.
		synctest.Test(new(testing.T), func(*testing.T) { body() })
	}()
	return <-done
}
