package deadlock

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Monitor aborts one transaction on each cycle of waits. The queues that it has
// are out of date, but that does no harm: nothing ends a wait on a cycle except
// an abort, and it leaves its own victims out.
type Monitor struct {
	passive
	queues  map[spec.Node]Queue
	victims map[spec.Node]bool
}

// NewMonitor returns a monitor that has heard nothing yet.
func NewMonitor() *Monitor {
	return &Monitor{queues: map[spec.Node]Queue{}, victims: map[spec.Node]bool{}}
}

// Receive takes a lock's latest queue, and looks for cycles.
func (d *Monitor) Receive(lock spec.Node, m Message, out effects) {
	d.queues[lock] = m.(Queue)
	waitsFor := d.edges()
	for _, txn := range slices.Sorted(maps.Keys(waitsFor)) {
		if onCycle(txn, waitsFor) {
			d.victims[txn] = true
			delete(waitsFor, txn)
			out.Emit(spec.Event{Kind: spec.EventVictim, Txn: spec.Txn(txn)})
			out.Send(txn, Abort)
		}
	}
}

func (d *Monitor) edges() map[spec.Node]spec.Node {
	waitsFor := map[spec.Node]spec.Node{}
	for _, lock := range slices.Sorted(maps.Keys(d.queues)) {
		for place, txn := range d.queues[lock] {
			if place > 0 && !d.victims[txn] {
				waitsFor[txn] = d.queues[lock][0]
			}
		}
	}
	return waitsFor
}

func onCycle(txn spec.Node, waitsFor map[spec.Node]spec.Node) bool {
	blocker := txn
	for range len(waitsFor) {
		if blocker = waitsFor[blocker]; blocker == txn {
			return true
		}
	}
	return false
}
