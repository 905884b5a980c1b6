package inspect

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/format/sqltext"
)

// Session is a connection to a server, or a prepared branch that has outlived its
// connection. Either can hold locks.
type Session struct {
	// Server is db1, db2 and so on, in the order of the addresses.
	Server string `json:"server"`
	// Label is how people refer to it on that server, such as "process 41".
	Label string `json:"label"`
	// ID is PostgreSQL's process id or MySQL's connection id, if it has a connection.
	ID string `json:"id,omitzero"`
	// XID is the branch's id as the server's SQL spells it, if that is known.
	XID      string `json:"xid,omitzero"`
	Prepared bool   `json:"prepared,omitzero"`
	// Transaction names its global transaction, and is empty if it could not be placed.
	Transaction string     `json:"transaction,omitzero"`
	NamedBy     NameSource `json:"named_by,omitzero"`
	User        string     `json:"user,omitzero"`
	Database    string     `json:"database,omitzero"`
	State       string     `json:"state,omitzero"`
	// Statement is the one that it runs or, if it is Idle, the last that it ran.
	Statement string `json:"statement,omitzero"`
	Idle      bool   `json:"idle"`
	// Age is that of its transaction. For a branch on PostgreSQL, it counts from the PREPARE.
	Age Age `json:"age_seconds"`
	// AgeIsMinimum marks an XID that could be any of several prepared InnoDB transactions.
	AgeIsMinimum bool `json:"age_is_minimum,omitzero"`

	// incarnation changes whenever the session starts another transaction. It is empty
	// if the server does not show enough, and no wait with the session is then confirmed.
	incarnation   string
	inTransaction bool
	// inExtension means that it waits in one, as postgres_fdw does for another server.
	inExtension bool
	// globalID is the part of its XID that all branches of a transaction share.
	globalID string
	// attributes are its application_name, connection attributes and user variables.
	attributes []attribute
	// comments are those in Statement.
	comments []string
	// endStatement would end the session.
	endStatement string
}

type attribute struct{ name, value string }

// parseStatement notes the statement's comments, and puts it on one line.
func (s *Session) parseStatement(dialect sqltext.Dialect) {
	for token := range dialect.Tokens(s.Statement) {
		if token.Kind == sqltext.Comment {
			s.comments = append(s.comments, token.CommentText())
		}
	}
	s.Statement = dialect.OneLine(s.Statement)
}

// key is the same in two readings only for one transaction on one session.
func (s *Session) key() string { return s.Server + " " + s.Label + " " + s.incarnation }

// Wait says that a session can't go on until another releases a lock.
type Wait struct {
	Waiter *Session `json:"waiter"`
	// Blocker is nil if the server does not show it.
	Blocker *Session `json:"blocker"`
	// Lock describes what the waiter has asked for.
	Lock string `json:"lock"`
	// Queued means that the blocker does not hold the lock yet, but is ahead in its queue.
	Queued bool `json:"queued,omitzero"`
	Age    Age  `json:"age_seconds"`

	// request tells this wait from the waiter's earlier and later ones.
	request string
	// whyUnknown says what would make the server show a missing Blocker.
	whyUnknown string
}

// snapshot is one reading of one server.
//
// A server can't be read atomically, so every reader takes the sessions first and
// the waits afterwards. If the next reading finds the same incarnations, the waits
// that were read in between must have been theirs.
type snapshot struct {
	sessions []*Session
	waits    []*Wait
	// gaps say what the server would not show. Each makes the result undecided.
	gaps []string
	// hints say how more sessions could be placed.
	hints []string
}

// Age is how long ago something began, by its server's clock.
type Age time.Duration

// UnknownAge stands for a time that the server does not show.
const UnknownAge Age = -1

func parseAge(seconds string) Age {
	value, err := strconv.ParseFloat(seconds, 64)
	if err != nil {
		return UnknownAge
	}
	return Age(max(value, 0) * float64(time.Second))
}

func (a Age) String() string {
	switch d := time.Duration(a); {
	case a == UnknownAge:
		return "an unknown time"
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

// MarshalJSON writes seconds, or null.
func (a Age) MarshalJSON() ([]byte, error) {
	if a == UnknownAge {
		return []byte("null"), nil
	}
	return json.Marshal(float64(time.Duration(a).Milliseconds()) / 1000)
}
