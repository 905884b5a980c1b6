package lock

import (
	"strconv"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

// maxAttempts keeps two clients from killing each other for ever.
const maxAttempts = 4

// client runs one transaction, and again after a deadlock or a crash. After any
// other error it goes on to the next statement, with the locks that it has.
type client struct {
	name spec.Node
	// program ends with a COMMIT or a ROLLBACK.
	program []engine.Statement
	// later holds the programs that follow it in a long run.
	later    [][]engine.Statement
	patience time.Duration

	// txn is empty while it has no transaction.
	txn spec.Txn
	// begun counts all its transactions, and attempts those of this program.
	begun, attempts, next int
}

func (c *client) Recover([]ref.None, effects) {}

func (c *client) Timeout(spec.Txn, effects) {}

func (c *client) Receive(_ spec.Node, m message, out effects) {
	switch {
	case m.kind == started:
		// A statement that was on its way has begun the transaction anew.
		if c.txn != "" {
			out.Send(serverName, message{txn: c.txn, statement: engine.Statement{Verb: engine.Rollback}})
		}
		c.begin(out)
	case m.txn != c.txn:
	case m.status == engine.Deadlock:
		c.begin(out)
	case c.next == len(c.program):
		c.txn = ""
		c.beginLater(out)
	default:
		c.send(out)
	}
}

func (c *client) begin(out effects) {
	c.txn, c.next = "", 0
	if c.attempts++; c.attempts <= maxAttempts {
		c.begun++
		c.txn = spec.Txn(string(c.name) + strconv.Itoa(c.begun))
		c.send(out)
	} else {
		c.beginLater(out)
	}
}

func (c *client) beginLater(out effects) {
	if len(c.later) > 0 {
		c.program, c.later, c.attempts = c.later[0], c.later[1:], 0
		c.begin(out)
	}
}

func (c *client) send(out effects) {
	out.Send(serverName, message{txn: c.txn, statement: c.program[c.next], patience: c.patience})
	c.next++
}
