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
// found nothing. Taken as "did not say", it would hide a branch lost in a crash.
func (p *place) notePromises(e *spec.Event) {
	switch {
	case e.Kind == spec.EventVote && e.Vote == spec.Yes:
		p.votedYes = true
	case e.Kind == spec.EventRecover && p.votedYes:
		if p.listed = true; e.Prepared == nil {
			e.Prepared = []spec.Txn{}
		}
	}
}

// requireListing abandons the run if a yes-voter restarts and does not say what
// it has kept, since durability would then go unchecked.
func (r *Run) requireListing(p *place) {
	if !p.listed && !r.Halted() {
		r.Abandon(fmt.Errorf("%s can't be judged: %s has voted yes, and restarts without a recover event that lists its prepared branches", r.system, p.name))
	}
}
