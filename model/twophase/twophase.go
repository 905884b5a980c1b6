// Package twophase is two-phase commit at the level of Gray and Lamport's
// "Consensus on Transaction Commit". It is tla/twopc/TwoPhase.tla, action for action.
package twophase

import (
	"fmt"
	"math/bits"

	"github.com/lockstep/lockstep/model"
)

// MaxParticipants is the most that a state has bits for.
const MaxParticipants = 63

const (
	countVote model.Action = iota
	decideCommit
	decideAbort
	prepare
	refuse
	obeyCommit
	obeyAbort
)

var actions = []string{"CountVote", "DecideCommit", "DecideAbort", "Prepare", "Refuse", "ObeyCommit", "ObeyAbort"}

// New returns the model for n participants, in the smallest state that holds them.
func New(n int) (model.Explorable, error) {
	switch {
	case n < 1 || n > MaxParticipants:
		return nil, fmt.Errorf("twophase takes 1 to %d participants, not %d", MaxParticipants, n)
	case n < 16:
		return newModel[uint16](n), nil
	case n < 32:
		return newModel[uint32](n), nil
	default:
		return newModel[uint64](n), nil
	}
}

// protocol knows who takes part. The coordinator has the bit above the participants'.
type protocol[Set set] struct {
	participants, coordinator Set
}

func newModel[Set set](n int) *model.Model[state[Set]] {
	p := protocol[Set]{participants: 1<<n - 1, coordinator: 1 << n}
	return &model.Model[state[Set]]{
		Name:           "twophase",
		Actions:        actions,
		Init:           []state[Set]{{}},
		Next:           p.next,
		Canonical:      p.canonical,
		Invariants:     []model.Predicate[state[Set]]{{Name: "Agreement", Holds: p.agreement}},
		StepInvariants: []model.StepPredicate[state[Set]]{{Name: "RefinesAtomicCommit", Holds: p.refinesAtomicCommit}},
		Sometimes: []model.Predicate[state[Set]]{
			{Name: "AllCommit", Holds: func(s state[Set]) bool { return p.all(s.committed()) }},
			{Name: "AllAbort", Holds: func(s state[Set]) bool { return p.all(s.aborted()) }},
		},
		Variables: p.variables,
		Describe:  describe[Set],
	}
}

func (p protocol[Set]) all(nodes Set) bool  { return p.participants&^nodes == 0 }
func (p protocol[Set]) none(nodes Set) bool { return p.participants&nodes == 0 }

func (p protocol[Set]) next(s state[Set], out *model.Successors[state[Set]]) {
	switch {
	case s.committed()&p.coordinator != 0:
		for rest := p.participants; rest != 0; rest &= rest - 1 {
			out.Add(stepOfLowest(obeyCommit, rest), s.commit(lowest(rest)))
		}
	case s.aborted()&p.coordinator != 0:
		for rest := p.participants; rest != 0; rest &= rest - 1 {
			out.Add(stepOfLowest(obeyAbort, rest), s.abort(lowest(rest)))
		}
	default:
		for rest := s.votes; rest != 0; rest &= rest - 1 {
			out.Add(stepOfLowest(countVote, rest), s.count(lowest(rest)))
		}
		if p.all(s.counted) {
			out.Add(stepOfLowest(decideCommit, p.coordinator), s.commit(p.coordinator))
		}
		out.Add(stepOfLowest(decideAbort, p.coordinator), s.abort(p.coordinator))
	}
	for rest := s.working() & p.participants; rest != 0; rest &= rest - 1 {
		out.Add(stepOfLowest(prepare, rest), s.prepare(lowest(rest)))
		out.Add(stepOfLowest(refuse, rest), s.abort(lowest(rest)))
	}
}

func lowest[Set set](nodes Set) Set { return nodes & -nodes }

// stepOfLowest is an action taken by the node that has the lowest bit in nodes.
func stepOfLowest[Set set](action model.Action, nodes Set) model.Step {
	return model.Step{Action: action, Actor: uint16(bits.TrailingZeros64(uint64(nodes)))}
}

func (p protocol[Set]) agreement(s state[Set]) bool {
	return p.none(s.committed()) || p.none(s.aborted())
}

// refinesAtomicCommit is [Next]_state of tla/twopc/AtomicCommit.tla.
func (p protocol[Set]) refinesAtomicCommit(from, to state[Set]) bool {
	moved := ((from.willing ^ to.willing) | (from.finished ^ to.finished)) & p.participants
	var mayCommit, mayAbort Set
	if p.none(from.working() | from.aborted()) {
		mayCommit = from.prepared()
	}
	if p.none(from.committed()) {
		mayAbort = ^from.finished
	}
	allowed := from.working()&to.prepared() | mayCommit&to.committed() | mayAbort&to.aborted()
	return moved == lowest(moved) && moved&^allowed == 0
}

// canonical sorts the participants by everything that the state says of them.
func (p protocol[Set]) canonical(s state[Set]) state[Set] {
	sets := [...]Set{s.willing, s.finished, s.counted, s.votes}
	var sorted [len(sets)]Set
	placed := 0
	for rest := p.participants; rest != 0; {
		// Find the participants that sort first: those in the first set if there are any, then
		// of those the ones in the second set, and so on.
		alike := rest
		for _, members := range sets {
			if alike&members != 0 {
				alike &= members
			}
		}
		size := bits.OnesCount64(uint64(alike))
		for i, members := range sets {
			if alike&members != 0 {
				sorted[i] |= (1<<size - 1) << placed
			}
		}
		rest, placed = rest&^alike, placed+size
	}
	return state[Set]{sorted[0] | s.willing&p.coordinator, sorted[1] | s.finished&p.coordinator, sorted[2], sorted[3]}
}
