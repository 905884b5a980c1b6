// Package spec says what correct means: the events of a protocol history, and
// the named rules that judge them as they stream by.
package spec

// Node names a process: a coordinator, a participant, a lock site or a client.
type Node string

// Txn names one attempt at a transaction. A retry has a new name.
type Txn string

// Lock names a lock on one node.
type Lock string

// Kind says what an Event reports.
type Kind uint8

// The kinds of event. docs/histories.md gives their fields and meanings.
const (
	EventBegin Kind = iota + 1
	EventVote
	EventDecide
	EventFinish
	EventReply
	EventForget
	EventCrash
	EventRecover
	EventWait
	EventGrant
	EventCancel
	EventRelease
	EventVictim
	EventEnd
)

// Vote is a participant's answer to PREPARE.
type Vote uint8

// The votes. ReadOnly consents and takes no further part.
const (
	Yes Vote = iota + 1
	No
	ReadOnly
)

// Outcome is how a transaction ends.
type Outcome uint8

// The outcomes. Only a reply may be Unknown.
const (
	Commit Outcome = iota + 1
	Abort
	Unknown
)

// Mode is the strength of a lock.
type Mode uint8

// The lock modes: shared, exclusive, and the intention to take either below.
const (
	S Mode = iota + 1
	X
	IS
	IX
)

// Conflicts reports whether two transactions can't hold m and other together.
func (m Mode) Conflicts(other Mode) bool {
	return m == X || other == X || m == S && other == IX || m == IX && other == S
}

// Event is one line of a protocol history. Kind says which fields count.
type Event struct {
	Kind    Kind
	Vote    Vote
	Outcome Outcome
	Mode    Mode
	Node    Node
	Txn     Txn
	// Lock is empty on a release of everything that Txn has on Node.
	Lock         Lock
	Participants []Node
	// Prepared lists the branches that a recovering node found in doubt. Nil
	// means that the node did not say; empty, that it found none.
	Prepared []Txn
}
