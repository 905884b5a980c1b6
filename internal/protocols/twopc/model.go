package twopc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

type (
	modelMessage = twopc.Message[plannedVote]
	modelRecord  = twopc.Record[plannedVote]
	modelNode    = twopc.Node[plannedVote]
	modelEffects = twopc.Effects[plannedVote]
	envelope     = cluster.Envelope[modelMessage]
	input        = cluster.Input[modelMessage, twopc.Timer]
	config       = cluster.Config[modelMessage, modelRecord, twopc.Timer, view]
)

// The indexes of the nodes.
const (
	clientIndex = iota
	coordinatorIndex
	firstParticipant
)

// MaxParticipants is the size of the largest model.
const MaxParticipants = cluster.MaxNodes - firstParticipant

const (
	clientName      spec.Node = "client"
	coordinatorName spec.Node = "tc"
)

// onlyTransaction is what the nodes will call the one transaction.
var onlyTransaction = twopc.ID{Txn: "client-1.1", Coordinator: coordinatorName, Serial: twopc.Serial{Epoch: 1, Count: 1}}

// ModelOptions size the 2pc model, as the constants of its spec do.
type ModelOptions struct {
	Participants    int
	Crashes, Losses int
	// ReadOnly lets participants vote read-only, besides yes and no.
	ReadOnly bool
	// Torn lets a crash fall between any two effects of a handler, too.
	Torn bool
	// Liveness adds the properties Termination and Cleanup.
	Liveness bool
	// CoordinatorMayStayDown drops the assumption that the coordinator restarts,
	// and so shows blocking.
	CoordinatorMayStayDown bool
	// CarelessPeer makes a peer that has not voted say so without aborting.
	CarelessPeer bool
	// EveryMessage keeps apart messages that their receiver treats alike. The
	// model grows, and shows the same behaviours.
	EveryMessage bool
}

// commitModel is a cluster of a client, a coordinator and participants.
type commitModel struct {
	*cluster.Cluster[modelMessage, modelRecord, twopc.Timer, view]
	nodes []spec.Node
}

// NewModel returns the model 2pc, which mirrors tla/twopc/TwoPhaseCommit.tla.
func NewModel(options ModelOptions) (*model.Model[cluster.State], error) {
	return buildModel(options, func(name spec.Node) modelNode { return newNode(name, options.CarelessPeer) })
}

func buildModel(options ModelOptions, newNode func(spec.Node) modelNode) (*model.Model[cluster.State], error) {
	votes := []spec.Vote{spec.Yes, spec.No}
	if options.ReadOnly {
		votes = append(votes, spec.ReadOnly)
	}
	s, err := newCommitModel(options.config(newNode, votes), options.Participants)
	if err != nil {
		return nil, err
	}
	m, err := s.Model("2pc", actionNames(options))
	if err != nil {
		return nil, err
	}
	m.Variables = s.variables
	s.addSafety(m)
	s.addWitnesses(m, options)
	if options.Liveness || options.CoordinatorMayStayDown {
		s.addLiveness(m, options)
	}
	return m, nil
}

// config describes the cluster, in which a participant may cast any of the votes.
func (o ModelOptions) config(newNode func(spec.Node) modelNode, votes []spec.Vote) config {
	c := config{
		NewNode: newNode, Label: label, Choices: withEach(twopc.Prepare, votes),
		MaxCrashes: o.Crashes, MaxLosses: o.Losses, Torn: o.Torn,
	}
	// The careless answer must not be told as the coordinator's.
	if !o.EveryMessage && !o.CarelessPeer {
		c.Normalize = normalize
	}
	return c
}

// newCommitModel adds to c what the protocols share.
func newCommitModel(c config, participants int) (commitModel, error) {
	if participants < 1 {
		return commitModel{}, fmt.Errorf("%d participants: there must be at least 1", participants)
	}
	c.Nodes = []spec.Node{clientName, coordinatorName}
	var branches []twopc.Branch[plannedVote]
	for i := range participants {
		name := spec.Node(fmt.Sprint("p", i+1))
		c.Nodes = append(c.Nodes, name)
		branches = append(branches, twopc.Branch[plannedVote]{Node: name})
	}
	c.Starts = [][]envelope{{{To: clientName, Message: modelMessage{Kind: twopc.Request, Branches: branches}}}}
	c.View = newView
	c.Symmetry = &cluster.Symmetry[modelMessage, twopc.Timer]{Groups: [][]spec.Node{c.Nodes[firstParticipant:]}, Message: rename}
	return commitModel{cluster.New(c), c.Nodes}, nil
}

// withEach lets a message of one kind carry any of the votes as its work.
func withEach(kind twopc.MessageKind, votes []spec.Vote) func(modelMessage) []modelMessage {
	return func(m modelMessage) []modelMessage {
		if m.Kind != kind {
			return []modelMessage{m}
		}
		choices := make([]modelMessage, len(votes))
		for i, vote := range votes {
			choices[i] = m
			choices[i].Work = plannedVote(vote)
		}
		return choices
	}
}

// normalize turns a peer's answer into the coordinator's word of the same effect,
// or drops it, and takes from a reply what only later transactions need.
func normalize(e envelope) (envelope, bool) {
	switch m := &e.Message; m.Kind {
	case twopc.Reply:
		m.Epoch, m.Branches = 0, nil
	case twopc.Answer:
		e.From, e.Message = coordinatorName, modelMessage{Kind: effectiveKind(*m), ID: m.ID}
	}
	return e, e.Message.Kind != twopc.Answer
}

// effectiveKind is a message's kind, with an answer that settles the matter taken as
// COMMIT or ABORT.
func effectiveKind(m modelMessage) twopc.MessageKind {
	if m.Kind == twopc.Answer {
		switch m.Phase {
		case twopc.Committed:
			return twopc.Commit
		case twopc.Aborted, twopc.Refused, twopc.NotVoted:
			return twopc.Abort
		}
	}
	return m.Kind
}

func rename(m modelMessage, renaming cluster.Renaming) modelMessage {
	m.Participants, m.Branches = slices.Clone(m.Participants), slices.Clone(m.Branches)
	for i, name := range m.Participants {
		m.Participants[i] = renaming.Node(name)
	}
	for i, branch := range m.Branches {
		m.Branches[i].Node = renaming.Node(branch.Node)
	}
	slices.Sort(m.Participants)
	slices.SortFunc(m.Branches, func(a, b twopc.Branch[plannedVote]) int { return cmp.Compare(a.Node, b.Node) })
	return m
}
