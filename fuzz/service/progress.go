package service

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// progress decides when a run is over. A service's tickers never stop, so the
// simulator can't wait for it to come to rest.
type progress struct {
	quiet    time.Duration
	patience int
	// healedAt is the step at which the healed phase began.
	healedAt int
	// lastProgress is when a client last did something.
	lastProgress time.Time
	// idleWaits counts the timeout steps of the faulty phase after the clients have returned.
	idleWaits int
	failed    bool
}

// maxIdleWaits lets background work meet faults, and then keeps tickers from filling the faulty phase.
const maxIdleWaits = 4

func (w *world) Heal() {
	w.healed.Store(true)
	w.healedAt, w.lastProgress = w.cluster.Steps(), time.Now()
	w.sim.SetClock(true)
}

// renewPatience leaves the simulator's limit on steps to catch only messages that go round without a pause.
func (w *world) renewPatience() { w.cluster.Patience = w.patience + w.cluster.Steps() - w.healedAt }

func (w *world) progressed() {
	w.lastProgress = time.Now()
	w.renewPatience()
}

// maxHealedRecords ends the run of a client that retries for ever, and records each attempt.
// The longest run of a built-in workload has a tenth as many.
const maxHealedRecords = 20_000

func (w *world) clientRecorded(m *machine) {
	w.progressed()
	if w.healed.Load() {
		m.healedRecords++
	}
}

func (w *world) timePassed(eventful bool) {
	w.renewPatience()
	if !w.healed.Load() && w.firstBusy(roleClient) == nil {
		w.idleWaits++
		w.sim.SetClock(eventful && w.idleWaits < maxIdleWaits)
	}
}

func (w *world) firstBusy(role role) *machine {
	for _, m := range w.machines {
		if m.role == role && !m.returned {
			return m
		}
	}
	return nil
}

// endStep starts the next audit or ends the run, if it is time.
func (w *world) endStep() {
	if !w.healed.Load() || w.restarting() {
		return
	}
	busy := w.firstBusy(roleClient)
	if busy == nil {
		busy = w.runningAudit()
	}
	endless := w.endlessClient()
	switch waited, limit := time.Since(w.lastProgress), w.cluster.ProgressTimeout; {
	case endless != nil:
		w.violateProgress(fmt.Sprintf("%s has called Record %d times with all faults healed, and has still not returned", endless.name, maxHealedRecords))
		w.sim.Stop()
	case busy != nil && waited > limit:
		w.violateProgress(fmt.Sprintf("%s has waited for %v with all faults healed", busy.name, limit))
		if w.recordsStory {
			w.sim.ShowStacks(currentBubble().goroutines().inService().String())
		}
		w.sim.Stop()
	case busy == nil && waited >= w.quiet && (waited > limit || !w.sim.Unsettled()):
		w.sim.Stop()
	}
}

func (w *world) endlessClient() *machine {
	for _, m := range w.machines {
		if m.healedRecords >= maxHealedRecords && !m.returned {
			return m
		}
	}
	return nil
}

// runningAudit starts the audits in turn, and returns nil once all are done. A
// run that has failed already starts none, which keeps its story short.
func (w *world) runningAudit() *machine {
	for {
		audit := w.firstBusy(roleAudit)
		if audit == nil || audit.node != nil {
			return audit
		}
		if w.failed || w.cluster.Checker().Verdict() == spec.Invalid {
			return nil
		}
		w.progressed()
		w.boot(audit)
	}
}

// restarting reports whether the healed phase has yet to restart a server that crashed.
func (w *world) restarting() bool {
	return slices.ContainsFunc(w.machines, func(m *machine) bool { return m.role == roleServer && m.node == nil && m.restartAt.IsZero() })
}

// violateProgress fails the run, and names the servers that can't start.
func (w *world) violateProgress(why string) {
	reasons := []string{why}
	for _, m := range w.machines {
		if !m.restartAt.IsZero() {
			reasons = append(reasons, fmt.Sprintf("%s exits with: %v", m.name, m.lastExit))
		}
	}
	w.failed = true
	w.cluster.Violate(workload.Progress, "%s", strings.Join(reasons, "; "))
}

// mainReturned is the effect of the return of a node's main.
func (w *world) mainReturned(m *machine, err error) {
	switch {
	case m.role != roleServer:
		m.returned = true
		w.progressed()
		if err != nil {
			w.tell(story.Note, m, lazy(func() string { return "fails: " + err.Error() }))
			w.violateProgress(fmt.Sprintf("%s fails: %v", m.name, err))
		}
	case err != nil:
		m.node.exitErr = err
	}
}

// mainPanicked is the effect of a panic in a node's main, which ends its process.
func (w *world) mainPanicked(m *machine) {
	if m.role == roleServer {
		m.node.exitErr = errors.New("a panic")
	} else {
		m.returned = true
	}
}
