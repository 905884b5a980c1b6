// Package bank is where locking and commitment meet: accounts spread over sites,
// under strict two-phase locking with a choice of deadlock detector, committed
// by two-phase commit.
//
// A transaction takes its locks one at a time, and may then be a victim and be
// retried. Once it has them all it waits for no lock again, so it is on no cycle
// and is never a victim. A branch that has prepared keeps its locks, over a
// crash too, until it learns the outcome.
package bank

import (
	"cmp"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// Config is what all sites of a bank agree on.
type Config struct {
	// Locking lists the sites. Its detector is by default the validated probes of
	// package cmh, and its pause before a resend 500 ms.
	Locking locking.Config
	Commit  twopc.Timeouts
	// Opening has each site's accounts and their first balances.
	Opening map[spec.Node]map[ledger.Account]int64
	// Retries is how often a transaction starts again after it was a victim, or
	// lost its locks in a crash.
	Retries int
	// Backoff is the longest wait before a retry. Without it, transactions that
	// time out together can go on doing so.
	Backoff time.Duration
	// Pause is the time that a transaction works after each lock but its last.
	Pause time.Duration
}

func (c Config) withDefaults() Config {
	c.Locking.Resend = cmp.Or(c.Locking.Resend, 500*time.Millisecond)
	if c.Locking.Detector == nil {
		c.Locking.Detector = cmh.Validated{Period: 100 * time.Millisecond}
	}
	return c
}

// Posting reads one account, and changes it unless Change is 0.
type Posting struct {
	Site spec.Node
	ledger.Entry
}

// Order is a transaction. It locks its accounts in the order of its postings.
type Order struct {
	// Client gets the Receipt, which repeats the Ticket.
	Client   spec.Node
	Ticket   int
	Postings []Posting
}

// Receipt tells a client how an order has ended. It is sent once, and not at all
// if the site crashes first.
type Receipt struct {
	Ticket int
	// Outcome is Commit, or Abort after an overdraft, late votes or the last retry.
	Outcome spec.Outcome
	// Entries have, after a commit, the balances from before it.
	Entries []ledger.Entry
}

func (r Receipt) String() string { return fmt.Sprint("RECEIPT ", r.Ticket, " ", r.Outcome) }

// Work is a transaction's share of one site.
type Work struct {
	ledger.Work
	Txn locking.Txn
	// Locks are filled in for the prepared record.
	Locks []lock.Request
}

// Message is a message of the locking protocol or its detector, a twopc.Message
// of Work, or a Receipt.
type Message = locking.Message

// Part is one of the state machines that make up a site.
type Part uint8

// The parts.
const (
	Teller Part = iota
	Home
	Locks
	Coordinator
	Participant
	// Detector is the central detector, on a node of its own.
	Detector
)

// Record is an entry in the one log that a site's parts share.
type Record struct {
	Part Part
	twopc.Record[Work]
}

// Timer is a timer of one part.
type Timer struct {
	Part    Part
	Locking locking.Timer
	Commit  twopc.Timer
}

func (t Timer) String() string {
	if t.Commit != "" {
		return string(t.Commit)
	}
	return t.Locking.String()
}

type (
	// Node is a node of a bank.
	Node = ref.Node[Message, Record, Timer]
	// Effects takes the effects of a Node.
	Effects = ref.Effects[Message, Record, Timer]
)
