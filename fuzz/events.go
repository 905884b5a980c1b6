package fuzz

import (
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// requireFields abandons the run if a node's event lacks a field.
func (r *Run) requireFields(e *spec.Event) {
	field := e.Lacks()
	// Only the simulator knows when a run has ended.
	if e.Kind == spec.EventEnd {
		field = "Kind"
	}
	if field != "" {
		r.Abandon(fmt.Errorf("%s can't be judged: %s emits [%s], which lacks a valid %s", r.system, e.Node, e.Action(), field))
	}
}

// trackPrepared notes whether a node has prepared a branch, and from then on reads a nil Prepared
// in its recover events as an empty list. Reading it as "not reported" would hide a branch
// lost in a crash, or leave a finished one in doubt. Listing a branch counts as preparing it,
// because the node may have crashed before it could emit its vote.
func (p *nodeState) trackPrepared(e *spec.Event) {
	if e.Kind == spec.EventVote && e.Vote == spec.Yes || e.Kind == spec.EventRecover && len(e.Prepared) > 0 {
		p.hasPrepared = true
	}
	if e.Kind == spec.EventRecover && p.hasPrepared {
		if p.listedPrepared = true; e.Prepared == nil {
			e.Prepared = []spec.Txn{}
		}
	}
}

// requireRecoverEvent abandons the run if a yes-voter restarts and does not say what
// it has kept, since durability would then go unchecked.
func (r *Run) requireRecoverEvent(p *nodeState) {
	if !p.listedPrepared && !r.Halted() {
		r.Abandon(fmt.Errorf("%s can't be judged: %s has prepared a branch, and restarts without a recover event that lists its prepared branches", r.system, p.name))
	}
}
