package twopc

import (
	"slices"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

type (
	state     = cluster.State
	predicate = model.Predicate[state]
)

// The properties have the names and meanings of those in tla/twopc/TwoPhaseCommit.tla.
func (s commitModel) addSafety(m *model.Model[state]) {
	m.Invariants = []predicate{
		{Name: "Agreement", Holds: s.agreement},
		{Name: "Validity", Holds: s.validity},
		{Name: "Durability", Holds: s.durability},
		{Name: "Forgetting", Holds: s.forgetting},
	}
	m.StepInvariants = []model.StepPredicate[state]{{Name: "Refinement", Holds: s.refinement}}
}

func (s commitModel) addWitnesses(m *model.Model[state], options ModelOptions) {
	m.Sometimes = []predicate{
		{Name: "Aborts", Holds: s.someoneAborted},
		{Name: "CommitsAndForgets", Holds: func(at state) bool { return s.View(at, coordinatorIndex).written.has(twopc.Forgotten) }},
	}
	if options.Crashes > 0 && options.Participants > 1 {
		m.Sometimes = append(m.Sometimes, predicate{Name: "CommitsWhileCoordinatorIsDown", Holds: func(at state) bool {
			return !s.View(at, coordinatorIndex).up && s.all(at, func(v *view) bool { return v.Phase == twopc.Committed })
		}})
	}
}

func (s commitModel) addLiveness(m *model.Model[state], options ModelOptions) {
	fair := []model.Action{
		giveUp, decideAbort, resendCommit, answerInquiry, receiveAck,
		receiveCommit, receiveAbort, inquire, answerPeer, recoverParticipant,
	}
	m.Liveness = []model.LeadsTo[state]{{Name: "Termination", Eventually: func(at state) bool {
		return s.all(at, func(v *view) bool { return v.up && v.Phase != twopc.Prepared })
	}}}
	if !options.CoordinatorMayStayDown {
		fair = append(fair, recoverCoordinator)
		m.Liveness = append(m.Liveness, model.LeadsTo[state]{Name: "Cleanup", Eventually: func(at state) bool {
			return s.View(at, clientIndex).outcome != 0 && s.View(at, coordinatorIndex).Phase == twopc.Forgotten
		}})
	}
	m.Fairness = cluster.WeakFairness(s.nodes, allActionNames, fair...)
}

// all reports whether every participant passes a test.
func (s commitModel) all(at state, test func(*view) bool) bool {
	for p := firstParticipant; p < len(s.nodes); p++ {
		if !test(s.View(at, p)) {
			return false
		}
	}
	return true
}

func (s commitModel) clientIsTold(at state, outcome spec.Outcome) bool {
	return s.View(at, clientIndex).outcome == outcome ||
		slices.ContainsFunc(s.Inbox(at, clientIndex), func(e *envelope) bool { return e.Message.Outcome == outcome })
}

func (s commitModel) someoneCommitted(at state) bool {
	return s.View(at, coordinatorIndex).written.has(twopc.Committed) || s.clientIsTold(at, spec.Commit) ||
		!s.all(at, func(v *view) bool { return !v.written.has(twopc.Committed) })
}

func (s commitModel) someoneAborted(at state) bool {
	return s.clientIsTold(at, spec.Abort) || !s.all(at, func(v *view) bool { return v.written&abortPhases == 0 })
}

func (s commitModel) agreement(at state) bool {
	return !s.someoneAborted(at) || !s.someoneCommitted(at)
}

func (s commitModel) validity(at state) bool {
	return s.all(at, func(v *view) bool { return v.durable&consentPhases != 0 }) || !s.someoneCommitted(at)
}

func (s commitModel) durability(at state) bool {
	for _, e := range s.Inbox(at, coordinatorIndex) {
		promised := twopc.Committed
		if e.Message.Vote == spec.Yes {
			promised = twopc.Prepared
		} else if e.Message.Kind != twopc.Ack {
			continue
		}
		if !s.View(at, slices.Index(s.nodes, e.From)).durable.has(promised) {
			return false
		}
	}
	if s.View(at, coordinatorIndex).durable.has(twopc.Committed) {
		return true
	}
	for p := firstParticipant; p < len(s.nodes); p++ {
		if slices.ContainsFunc(s.Inbox(at, p), func(e *envelope) bool { return effectiveKind(e.Message) == twopc.Commit }) {
			return false
		}
	}
	return true
}

func (s commitModel) forgetting(at state) bool {
	coordinator := s.View(at, coordinatorIndex)
	return !coordinator.written.has(twopc.Forgotten) || s.all(at, func(v *view) bool {
		return v.durable.has(twopc.Committed) || !slices.Contains(coordinator.voters, v.name)
	})
}

// onDisk is a participant's state in tla/twopc/AtomicCommit.tla, with NotVoted for working.
func (v *view) onDisk() twopc.Phase {
	switch {
	case v.durable == 0:
		return twopc.NotVoted
	case v.durable.has(twopc.Committed):
		return twopc.Committed
	case v.durable&abortPhases != 0:
		return twopc.Aborted
	default:
		return twopc.Prepared
	}
}

// refinement holds if a step is one of tla/twopc/AtomicCommit.tla, or changes nothing
// there. A step changes the disk of one node at most.
func (s commitModel) refinement(from, to state) bool {
	for p := firstParticipant; p < len(s.nodes); p++ {
		if s.Unmoved(from, to, p) {
			continue
		}
		before, after := s.View(from, p).onDisk(), s.View(to, p).onDisk()
		switch {
		case before == after:
		case after == twopc.Prepared:
			return before == twopc.NotVoted
		case after == twopc.Committed:
			return s.all(from, func(v *view) bool { return v.onDisk() == twopc.Prepared || v.onDisk() == twopc.Committed })
		default:
			return after == twopc.Aborted && s.all(from, func(v *view) bool { return v.onDisk() != twopc.Committed })
		}
	}
	return true
}
