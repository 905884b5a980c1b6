package twopc

import (
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/strawman"
	"github.com/lockstep/lockstep/spec"
)

// phases is a set of phases.
type phases uint16

func setOf(members ...twopc.Phase) phases {
	var set phases
	for _, phase := range members {
		set |= 1 << phase
	}
	return set
}

func (s phases) has(phase twopc.Phase) bool { return s&(1<<phase) != 0 }

var (
	abortPhases   = setOf(twopc.Aborted, twopc.Refused)
	consentPhases = setOf(twopc.Prepared, twopc.Left)
)

// view is what the spec's variables say of one node.
type view struct {
	name spec.Node
	up   bool
	// outcome is the client's.
	outcome spec.Outcome
	twopc.Status
	// begun and voters are the coordinator's.
	begun  bool
	voters []spec.Node

	records          []twopc.Phase
	unforced         int
	written, durable phases
}

func newView(machine cluster.Machine[modelMessage, modelRecord, twopc.Timer]) view {
	v := view{name: machine.Name, up: machine.Node != nil, unforced: machine.Unforced}
	for _, r := range machine.Log {
		v.records = append(v.records, r.Phase)
		if r.Phase == twopc.Committed {
			v.voters = r.Participants
		}
	}
	v.written, v.durable = setOf(v.records...), setOf(v.records[:len(v.records)-v.unforced]...)
	inner := machine.Node
	if w, ok := inner.(wrapper); ok {
		inner = w.unwrap()
	}
	switch node := inner.(type) {
	case promptedClient:
		v.outcome = node.Result().Outcome
	case *twopc.Coordinator[plannedVote]:
		v.Status, v.begun = node.Status(onlyTransaction.Txn), node.Serial().Count > 0
	case *twopc.Participant[plannedVote]:
		v.Phase = node.Phase(onlyTransaction)
	case *strawman.Participant[plannedVote]:
		v.Phase = node.Phase(onlyTransaction.Txn)
	}
	return v
}
