// Package spec defines the events of a protocol history, and a Checker that holds
// a stream of them to the rules of atomic commitment, locking and deadlock detection.
package spec

// Node names a process: a coordinator, a participant, a lock site or a client.
type Node string

// Txn names a transaction. A name may be used again once its attempt is over.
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
// Then InnoDB's: the gap before a record, a record with that gap (a next-key
// lock), and the intention to insert into the gap.
const (
	S Mode = iota + 1
	X
	IS
	IX
	Gap
	SGap
	XGap
	Insert

	lastMode = Insert
)

// Conflicts reports whether a request in m must wait for another transaction's
// in other. Only Insert makes this one-sided: it waits for a lock on the gap,
// and nothing waits for it.
func (m Mode) Conflicts(other Mode) bool { return waitsFor[m]&(1<<other) != 0 }

const (
	shared    = 1<<S | 1<<SGap
	exclusive = 1<<X | 1<<XGap
)

var waitsFor = [lastMode + 1]uint16{
	S:      exclusive | 1<<IX,
	SGap:   exclusive | 1<<IX,
	X:      exclusive | shared | 1<<IS | 1<<IX,
	XGap:   exclusive | shared | 1<<IS | 1<<IX,
	IS:     exclusive,
	IX:     exclusive | shared,
	Insert: 1<<Gap | 1<<SGap | 1<<XGap,
}

// Event is one line of a protocol history. Kind says which fields count.
type Event struct {
	Kind    Kind
	Vote    Vote
	Outcome Outcome
	Mode    Mode
	// Presume, on a begin, is what the coordinator answers about a transaction that
	// it has forgotten. Zero means Abort.
	Presume Outcome
	Node    Node
	Txn     Txn
	// Lock is empty on a release of everything that Txn has on Node.
	Lock         Lock
	Participants []Node
	// Prepared lists the branches that a recovering node found in doubt. Nil
	// means that the node did not say; empty, that it found none.
	Prepared []Txn
}

// Lacks returns the name of a required field that is missing or invalid, or "".
// The rules would miss faults in such an event: a grant with no mode conflicts
// with nothing.
func (e *Event) Lacks() (field string) {
	if e.Kind == EventCrash || e.Kind == EventRecover || e.Kind == EventEnd {
		return ""
	}
	asksForLock := e.Kind == EventWait || e.Kind == EventGrant
	needsOutcome := e.Kind == EventDecide || e.Kind == EventFinish
	switch {
	case e.Kind == 0 || e.Kind > EventEnd:
		return "Kind"
	case e.Txn == "":
		return "Txn"
	case e.Kind == EventBegin && e.Participants == nil:
		return "list of Participants"
	case e.Kind == EventBegin && e.Presume > Abort:
		return "Presume"
	case e.Kind == EventVote && (e.Vote == 0 || e.Vote > ReadOnly):
		return "Vote"
	case e.Kind == EventReply && (e.Outcome == 0 || e.Outcome > Unknown), needsOutcome && e.Outcome != Commit && e.Outcome != Abort:
		return "Outcome"
	case (asksForLock || e.Kind == EventCancel) && e.Lock == "":
		return "Lock"
	case asksForLock && (e.Mode == 0 || e.Mode > lastMode):
		return "Mode"
	default:
		return ""
	}
}
