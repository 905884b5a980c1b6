package fuzz

import (
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// requireWhole abandons the run if a node's event lacks a field.
func (r *Run) requireWhole(e *spec.Event) {
	field := e.Lacks()
	// Only the simulator knows when a run has ended.
	if e.Kind == spec.EventEnd {
		field = "Kind"
	}
	if field != "" {
		r.Abandon(fmt.Errorf("%s can't be judged: %s emits [%s], which lacks a valid %s", r.system, e.Node, e.Action(), field))
	}
}

// notePromises takes a yes-voter's nil Prepared, Go's empty list, to mean that it
// found nothing. Taken as "did not say", it would hide a branch lost in a crash, or
// leave one in doubt that has finished. A node that lists a branch has promised
// too, though it may have crashed before it could vote.
func (p *place) notePromises(e *spec.Event) {
	if e.Kind == spec.EventVote && e.Vote == spec.Yes || e.Kind == spec.EventRecover && len(e.Prepared) > 0 {
		p.promised = true
	}
	if e.Kind == spec.EventRecover && p.promised {
		if p.listed = true; e.Prepared == nil {
			e.Prepared = []spec.Txn{}
		}
	}
}

// requireListing abandons the run if a yes-voter restarts and does not say what
// it has kept, since durability would then go unchecked.
func (r *Run) requireListing(p *place) {
	if !p.listed && !r.Halted() {
		r.Abandon(fmt.Errorf("%s can't be judged: %s has prepared a branch, and restarts without a recover event that lists its prepared branches", r.system, p.name))
	}
}
