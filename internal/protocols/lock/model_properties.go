package lock

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/bitgraph"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

// The properties read the state alone, and never ask the table for its opinion.
func (c ModelOptions) addProperties(m *model.Model[state]) {
	m.Invariants = []model.Predicate[state]{
		{Name: "MutualExclusion", Holds: state.mutualExclusion},
		{Name: "NoMissedDeadlock", Holds: func(s state) bool { return s.onCycles() == 0 }},
		{Name: "NoNeedlessWait", Holds: state.noNeedlessWait},
	}
	m.StepInvariants = []model.StepPredicate[state]{
		{Name: "NoFalseDeadlock", Holds: c.noFalseDeadlock},
		{Name: "FirstComeFirstServed", Holds: firstComeFirstServed},
	}
	m.Sometimes = []model.Predicate[state]{
		{Name: "Victim", Holds: func(s state) bool { return s.victims() != 0 }},
		{Name: "WaitingUpgrade", Holds: func(s state) bool {
			return slices.ContainsFunc(s[:], func(t transaction) bool { return t.waits() && t.held[t.lock] != 0 })
		}},
	}
	for t, name := range txnNames[:c.Transactions] {
		m.Liveness = append(m.Liveness, model.LeadsTo[state]{
			Name:       "EveryWaitEnds",
			Eventually: func(s state) bool { return !s[t].waits() },
		})
		m.Fairness = append(m.Fairness, model.Fairness{
			Name:   "Ends(" + string(name) + ")",
			Strong: true,
			Covers: func(step model.Step) bool { return inputOf(step) == input{action: release, txn: t, running: true} },
		})
	}
}

func (s state) victims() (set bitgraph.Set) {
	for t, txn := range s {
		if txn.victim {
			set |= bitgraph.Of(t)
		}
	}
	return set
}

func conflict(a, b spec.Mode) bool { return a != 0 && b != 0 && a.Conflicts(b) }

func (t transaction) queuedBehind(other transaction) bool {
	return t.lock == other.lock && other.place < t.place && conflict(t.wants, other.wants)
}

func (s state) blockers(t int) (set bitgraph.Set) {
	for u, other := range s {
		if u != t && conflict(s[t].wants, other.held[s[t].lock]) || s[t].queuedBehind(other) {
			set |= bitgraph.Of(u)
		}
	}
	return set
}

func (s state) onCycles() bitgraph.Set {
	var waitsFor bitgraph.Graph
	var waiting bitgraph.Set
	for t, txn := range s {
		if txn.waits() {
			waitsFor[t] = s.blockers(t)
			waiting |= bitgraph.Of(t)
		}
	}
	return waitsFor.OnCycles(waiting)
}

func (s state) mutualExclusion() bool {
	for t, txn := range s {
		for _, other := range s[:t] {
			for l := range MaxLocks {
				if conflict(txn.held[l], other.held[l]) {
					return false
				}
			}
		}
	}
	return true
}

func (s state) noNeedlessWait() bool {
	for t, txn := range s {
		if txn.waits() && s.blockers(t) == 0 {
			return false
		}
	}
	return true
}

func (c ModelOptions) noFalseDeadlock(from, to state) bool {
	killed := to.victims() &^ from.victims()
	if killed == 0 {
		return true
	}
	for in := range c.requests(from) {
		asked := from
		txn := &asked[in.txn]
		txn.wants, txn.lock, txn.place = in.mode, uint8(in.lock), MaxTransactions
		if killed&^asked.onCycles() == 0 && c.apply(from, in, silence{}) == to {
			return true
		}
	}
	return false
}

func firstComeFirstServed(from, to state) bool {
	for t, txn := range to {
		for l, mode := range txn.held {
			if mode == 0 || mode == from[t].held[l] {
				continue
			}
			granted := transaction{wants: mode, lock: uint8(l), place: MaxTransactions}
			if from[t].waits() {
				granted.place = from[t].place
			}
			for u, earlier := range from {
				if granted.queuedBehind(earlier) && to[u].waits() {
					return false
				}
			}
		}
	}
	return true
}
