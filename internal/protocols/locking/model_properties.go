package locking

import (
	"github.com/lockstep/lockstep/internal/base/bitgraph"
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The layout of the history variables in a Ghost. The lowest bits mark the transactions
// that have been on a real cycle during their present wait.
const (
	cycled     cluster.Ghost = 1<<maxSimulatedTransactions - 1
	someVictim cluster.Ghost = 1 << maxSimulatedTransactions
	phantom                  = someVictim << 1
	oneAbort   cluster.Ghost = 1 << 16
	oneTimeout cluster.Ghost = 1 << 24
)

func aborts(g cluster.Ghost) int   { return int(uint8(g / oneAbort)) }
func timeouts(g cluster.Ghost) int { return int(uint8(g / oneTimeout)) }

func (s *lockingModel) observe(from, to state, m *move) (cluster.Ghost, bool) {
	ghost := from.Ghost
	if from == to || m.After.round > m.Before.round && m.After.round > s.maxRound(from) {
		return ghost, false
	}
	if m.Input.Kind == cluster.Timeout {
		switch m.Input.Timer.Kind {
		case locking.GiveUp:
			ghost += oneAbort
		case locking.WaitTimeout:
			ghost += oneTimeout
		}
		if aborts(ghost) > s.Aborts || timeouts(ghost) > s.Timeouts {
			return ghost, false
		}
	}
	if m.Before.homeState != m.After.homeState {
		own := cluster.Ghost(1) << m.Node
		if len(m.Events) > 0 && m.Events[0].Kind == spec.EventVictim {
			ghost |= someVictim
			if ghost&own == 0 {
				ghost |= phantom
			}
		}
		ghost &^= own
	}
	// A new edge always comes with an event at a site that has edges.
	if len(m.Events) > 0 && len(m.After.edges) > 0 {
		ghost |= s.onCycle(to)
	}
	return ghost, true
}

func (s *lockingModel) maxRound(at state) int {
	if !s.Liveness {
		return s.Rounds
	}
	return s.Rounds + aborts(at.Ghost) + timeouts(at.Ghost) + int(at.Crashes+at.Losses)
}

// onCycle is the set of waiting transactions that are on a cycle of live edges.
func (s *lockingModel) onCycle(at state) cluster.Ghost {
	var homes [maxSimulatedTransactions]homeState
	var waiting bitgraph.Set
	for t := range s.homes {
		homes[t] = s.View(at, t).homeState
		if homes[t].waiting {
			waiting |= bitgraph.Of(t)
		}
	}
	var waitsFor bitgraph.Graph
	for site := range s.sites {
		for _, edge := range s.View(at, len(s.homes)+site).edges {
			if waiter, blocker := edge[0], edge[1]; homes[waiter.txn].live == waiter && homes[blocker.txn].live == blocker {
				waitsFor[waiter.txn] |= bitgraph.Of(int(blocker.txn))
			}
		}
	}
	return cluster.Ghost(waitsFor.OnCycles(waiting))
}

func (s *lockingModel) mutualExclusion(at state) bool {
	for site := range s.sites {
		if s.View(at, len(s.homes)+site).holdersConflict {
			return false
		}
	}
	return true
}

func (s *lockingModel) settled(at state) bool {
	for node := range s.nodes {
		if !s.View(at, node).settled {
			return false
		}
	}
	return true
}

func (s *lockingModel) addProperties(m *model.Model[state]) {
	m.Invariants = []model.Predicate[state]{
		{Name: "MutualExclusion", Holds: s.mutualExclusion},
		{Name: "NoPhantom", Holds: func(at state) bool { return at.Ghost&phantom == 0 }},
	}
	m.Sometimes = []model.Predicate[state]{
		{Name: "Deadlock", Holds: func(at state) bool { return at.Ghost&cycled != 0 }},
		{Name: "Victim", Holds: func(at state) bool { return at.Ghost&someVictim != 0 }},
		{Name: "Settled", Holds: s.settled},
	}
	if !s.Liveness {
		return
	}
	m.Liveness = []model.LeadsTo[state]{{Name: "Termination", Eventually: s.settled}}
	optional := make([]bool, len(m.Actions))
	for _, name := range []string{"GiveUp", "TimeOut", "Crash", "Lose"} {
		if action, allowed := s.actions[name]; allowed {
			optional[action] = true
		}
	}
	m.Fairness = []model.Fairness{{Name: "Progress", Covers: func(step model.Step) bool { return !optional[step.Action] }}}
}
