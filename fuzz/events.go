package fuzz

import (
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// requireWhole abandons the run if a node's event lacks a field. The rules would
// pass over it: a grant with no mode conflicts with nothing.
func (r *Run) requireWhole(e *spec.Event) {
	if field := lacks(e); field != "" {
		r.Abandon(fmt.Errorf("%s can't be judged: %s emits [%s], which lacks a valid %s", r.system, e.Node, e.Action(), field))
	}
}

func lacks(e *spec.Event) (field string) {
	asksForLock := e.Kind == spec.EventWait || e.Kind == spec.EventGrant
	settles := e.Kind == spec.EventDecide || e.Kind == spec.EventFinish
	switch {
	// Only the simulator knows when a run has ended.
	case e.Kind == 0 || e.Kind >= spec.EventEnd:
		return "Kind"
	case e.Txn == "" && e.Kind != spec.EventCrash && e.Kind != spec.EventRecover:
		return "Txn"
	case e.Kind == spec.EventBegin && e.Participants == nil:
		return "list of Participants"
	case e.Kind == spec.EventVote && e.Vote == 0:
		return "Vote"
	case e.Kind == spec.EventReply && e.Outcome == 0, settles && e.Outcome != spec.Commit && e.Outcome != spec.Abort:
		return "Outcome"
	case e.Lock == "" && (asksForLock || e.Kind == spec.EventCancel):
		return "Lock"
	case asksForLock && e.Mode == 0:
		return "Mode"
	default:
		return ""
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
