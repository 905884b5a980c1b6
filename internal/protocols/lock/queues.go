package lock

import (
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// The rules of package spec leave the order of grants to the implementation.
// These two are what ref/lock promises besides.
const (
	// FairQueue is broken by a grant ahead of an earlier request in conflict.
	FairQueue spec.Rule = "fair-queue"
	// NeedlessWait is broken by a request left waiting with nobody in its way.
	NeedlessWait spec.Rule = "needless-wait"
)

// queues judges the queues from the history alone.
type queues struct {
	run *fuzz.Run
	// waits are the events of the waits that have not ended, oldest first.
	waits []spec.Event
	// changed says that the wait-for graph may have lost an edge or gained a waiter.
	changed bool
}

func (q *queues) observe(event spec.Event) {
	own := func(wait spec.Event) bool {
		return wait.Txn == event.Txn && (event.Lock == "" || wait.Lock == event.Lock)
	}
	switch event.Kind {
	case spec.EventWait:
		q.waits, q.changed = append(q.waits, event), true
	case spec.EventGrant:
		for i, wait := range q.waits {
			if own(wait) && wait.Mode == event.Mode {
				q.waits = slices.Delete(q.waits, i, i+1)
				return
			}
			if wait.Lock == event.Lock && event.Mode.Conflicts(wait.Mode) {
				q.run.Violate(FairQueue, "%s got %s on %s ahead of %s, which waits for %s", event.Txn, event.Mode, event.Lock, wait.Txn, wait.Mode)
			}
		}
	case spec.EventCancel, spec.EventRelease:
		q.waits, q.changed = slices.DeleteFunc(q.waits, own), true
	case spec.EventCrash:
		q.waits = nil
	}
}

// checkAtRest runs between two inputs of the server.
func (q *queues) checkAtRest() {
	if !q.changed || len(q.waits) == 0 {
		return
	}
	q.changed = false
	graph := q.run.Checker().Graph()
	for _, wait := range q.waits {
		if !slices.ContainsFunc(graph, func(edge spec.Edge) bool { return edge.Waiter == wait.Txn }) {
			q.run.Violate(NeedlessWait, "%s waits for %s on %s with nobody in its way", wait.Txn, wait.Mode, wait.Lock)
		}
	}
}
