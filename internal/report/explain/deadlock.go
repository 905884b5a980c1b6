// Package explain reads the deadlock reports of InnoDB and PostgreSQL, and says
// who waited for whom, why, and what to do about it.
package explain

import (
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Engine is the kind of server that wrote a report.
type Engine string

// The engines. MySQL and MariaDB both write InnoDB's reports.
const (
	InnoDB   Engine = "InnoDB"
	Postgres Engine = "PostgreSQL"
)

// Deadlock is one report.
type Deadlock struct {
	// Line is where the report starts.
	Line   int
	Engine Engine
	// Time is as the report wrote it, or empty.
	Time string
	// Transactions each wait for the next. The last waits for the first if Closed.
	Transactions []*Transaction
	Closed       bool
	// Victim is nil if the report neither names nor implies one.
	Victim         *Transaction
	VictimInferred bool
	// Avoided marks a cycle that PostgreSQL undid by reordering a queue.
	Avoided bool
	Diagnosis
	// Notes say what the report leaves out.
	Notes []string

	// gaveUp marks a search that InnoDB found too long, and counted as a deadlock.
	gaveUp bool
	// context is what PostgreSQL's victim was doing.
	context string
}

// Transaction is one party to a deadlock.
type Transaction struct {
	// ID is InnoDB's transaction id, or PostgreSQL's process id.
	ID         string `json:"id"`
	Connection string `json:"connection,omitzero"`
	Statement  string `json:"statement,omitzero"`
	// Holds is what blocks the transaction before it on the cycle.
	Holds *Lock `json:"holds"`
	Wants *Lock `json:"wants"`
	// WaitsFor is the ID of the next on the cycle.
	WaitsFor string `json:"waits_for,omitzero"`

	scanning             bool
	structs, rows, undos int
	// own are the locks that the report lists as this transaction's, and rivals
	// those that it lists as being in its way.
	own, rivals []*Lock
}

// Kind is what a lock covers.
type Kind string

// The kinds of lock. Object is anything of PostgreSQL's but a row or a table.
const (
	Row             Kind = "row"
	Gap             Kind = "gap"
	NextKey         Kind = "next-key"
	InsertIntention Kind = "insert-intention"
	Table           Kind = "table"
	Object          Kind = "object"
)

// Lock is a lock that is held or asked for. What the report leaves out is empty.
type Lock struct {
	Kind  Kind   `json:"kind,omitzero"`
	Mode  string `json:"mode,omitzero"`
	Table string `json:"table,omitzero"`
	Index string `json:"index,omitzero"`
	// Key tells the row, or names an Object.
	Key string `json:"key,omitzero"`
	// Queued means that it is only asked for, ahead of the waiter.
	Queued bool `json:"queued,omitzero"`
	// Inferred means that the report does not show it, but can't be true without it.
	Inferred bool `json:"inferred,omitzero"`

	owner, page string
	// records are the heap numbers on the page, if the report lists them.
	records []string
}

// supremum is the key of the pseudo-record that ends each page of an index.
const supremum = "supremum"

// samePlace reports whether two locks are on one table or record, as far as the
// report tells records apart.
func (l *Lock) samePlace(other *Lock) bool {
	if l.Table != other.Table || l.page != other.page {
		return false
	}
	return len(l.records) == 0 || len(other.records) == 0 || slices.Contains(l.records, other.records[0])
}

// blocks reports whether InnoDB makes another transaction's request wait for l.
func (l *Lock) blocks(request *Lock) bool {
	if request == nil || !l.samePlace(request) {
		return false
	}
	if l.Mode == autoIncMode && request.Mode == autoIncMode {
		return true
	}
	return request.specMode().Conflicts(l.specMode())
}

// autoIncMode is the table lock of an insert that takes AUTO_INCREMENT values. It
// conflicts with itself, and otherwise with the same modes as IX.
const autoIncMode = "AUTO-INC"

var (
	plainModes   = map[string]spec.Mode{"S": spec.S, "X": spec.X, "IS": spec.IS, "IX": spec.IX, autoIncMode: spec.IX}
	nextKeyModes = map[string]spec.Mode{"S": spec.SGap, "X": spec.XGap}
)

// specMode translates an InnoDB lock into the modes of package spec, which knows
// which of them conflict.
func (l *Lock) specMode() spec.Mode {
	switch l.Kind {
	case InsertIntention:
		return spec.Insert
	case Gap:
		return spec.Gap
	case NextKey:
		return nextKeyModes[l.Mode]
	default:
		return plainModes[l.Mode]
	}
}

// blockerOf is the transaction that the one at index i waits for, or nil.
func (d *Deadlock) blockerOf(i int) *Transaction {
	if i == len(d.Transactions)-1 && !d.Closed {
		return nil
	}
	return d.Transactions[(i+1)%len(d.Transactions)]
}

const (
	unknown    = "unknown"
	cutOffNote = "The report is cut off: part of the cycle is missing."
)
