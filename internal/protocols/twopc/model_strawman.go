package twopc

import (
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/strawman"
	"github.com/lockstep/lockstep/spec"
)

// NewStrawmanModel returns the model that mirrors tla/twopc/Strawman.tla. It fails.
func NewStrawmanModel(participants int) (*model.Model[cluster.State], error) {
	s, err := newCommitModel(config{
		NewNode: newStrawmanNode, Label: label, Choices: withEach(twopc.Commit, []spec.Vote{spec.Yes, spec.No}),
	}, participants)
	if err != nil {
		return nil, err
	}
	m, err := s.Model("strawman", allActionNames[:giveUp+1])
	if err != nil {
		return nil, err
	}
	m.Variables = s.sharedVariables
	m.Invariants = []predicate{{Name: "Agreement", Holds: s.agreement}}
	return m, nil
}

func newStrawmanNode(name spec.Node) modelNode {
	switch name {
	case clientName:
		return newClient()
	case coordinatorName:
		return strawman.NewCoordinator[plannedVote](name)
	default:
		return strawman.NewParticipant(name, scriptedResource{})
	}
}
