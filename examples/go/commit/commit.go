// Package commit is a two-phase commit that presumes nothing: the leader logs
// each transaction before it asks for votes, and repeats its decision until
// every shard has acknowledged it. Shards only ever answer.
package commit

import (
	"fmt"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Step is a point in the life of a transaction.
type Step string

// The steps, in order.
const (
	Prepare Step = "PREPARE"
	Yes     Step = "YES"
	No      Step = "NO"
	Commit  Step = "COMMIT"
	Abort   Step = "ABORT"
	Done    Step = "DONE"
)

var outcomes = map[Step]spec.Outcome{Commit: spec.Commit, Abort: spec.Abort}

// Message says that a transaction has reached a step.
type Message struct {
	Step Step
	Txn  spec.Txn
}

func (m Message) String() string { return fmt.Sprint(m.Step, " ", m.Txn) }

type (
	// Record is a message to the node's own future.
	Record = Message
	// Timer is the transaction that the leader is waiting on.
	Timer = spec.Txn

	effects = ref.Effects[Message, Record, Timer]
)

// latest gives the last step that a log has for each transaction.
func latest(log []Record) map[spec.Txn]Step {
	steps := map[spec.Txn]Step{}
	for _, record := range log {
		steps[record.Txn] = record.Step
	}
	return steps
}
