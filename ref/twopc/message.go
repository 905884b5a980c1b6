package twopc

import (
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// MessageKind says what a Message is, and which of its fields count.
type MessageKind uint8

// The messages. All carry an ID; in a Reply only its Txn counts, and in a Request
// its serial is the client's.
const (
	// Request asks a coordinator in Epoch to commit Branches.
	Request MessageKind = iota + 1
	// Prepare asks a participant to do Work, and lists all Participants.
	Prepare
	// Vote carries Vote, and with a consent the Work as it was done.
	Vote
	Commit
	Abort
	// Ack says that a participant's commit is durable.
	Ack
	// Query asks a peer what it knows.
	Query
	// Answer gives the Phase that the query found the peer in.
	Answer
	// Reply gives a client the Outcome, the coordinator's Epoch, and on commit
	// the Branches as they were done.
	Reply
)

var messageNames = []string{"", "REQUEST", "PREPARE", "VOTE", "COMMIT", "ABORT", "ACK", "QUERY", "ANSWER", "REPLY"}

func (k MessageKind) String() string { return messageNames[k] }

// Message is what the nodes say to each other.
type Message[W any] struct {
	ID
	Kind         MessageKind
	Vote         spec.Vote
	Outcome      spec.Outcome
	Phase        Phase
	Epoch        Epoch
	Work         W
	Participants []spec.Node
	Branches     []Branch[W]
}

// String shows the work that a message asks for, if W is a fmt.Stringer.
func (m Message[W]) String() string {
	switch m.Kind {
	case Vote:
		return fmt.Sprint(m.Kind, " ", m.Txn, " ", m.Vote)
	case Answer:
		return fmt.Sprint(m.Kind, " ", m.Txn, " ", m.Phase)
	case Reply:
		return fmt.Sprint(m.Kind, " ", m.Txn, " ", m.Outcome)
	case Prepare, Commit:
		if work, ok := any(m.Work).(fmt.Stringer); ok && work.String() != "" {
			return fmt.Sprint(m.Kind, " ", m.Txn, " (", work, ")")
		}
	}
	return fmt.Sprint(m.Kind, " ", m.Txn)
}
