// Package explain reads the deadlock reports of InnoDB and PostgreSQL, and says
// who waited for whom, why, and what to do about it.
package explain

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/sqltext"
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
	// Shape is equal for deadlocks with the same tables, indexes, modes and statements,
	// whatever their rows and literals.
	Shape string
	// Notes say what the report leaves out.
	Notes []string

	// gaveUp marks a search that InnoDB found too long, and counted as a deadlock.
	gaveUp bool
	// context is what PostgreSQL's victim was doing.
	context string
	// statementsHidden means that PostgreSQL did not record the statements.
	statementsHidden bool
}

// Transaction is one party to a deadlock.
type Transaction struct {
	// ID is InnoDB's transaction id, or PostgreSQL's process id.
	ID         string `json:"id"`
	Connection string `json:"connection,omitzero"`
	// Statement is on one line. Template is the same without its literals and comments.
	Statement string `json:"statement,omitzero"`
	Template  string `json:"template,omitzero"`
	// Holds is what blocks the transaction before it on the cycle.
	Holds *Lock `json:"holds"`
	Wants *Lock `json:"wants"`
	// WaitsFor is the ID of the next on the cycle.
	WaitsFor string `json:"waits_for,omitzero"`

	statements []statement
	// scanning means that InnoDB was fetching rows for it.
	scanning bool
	// These count its lock structures, locked rows and undo records.
	structs, rows, undos int
	// own are the locks that the report lists as this transaction's, and conflicting
	// those that it lists as blocking it.
	own, conflicting []*Lock
}

// Kind is what a lock covers.
type Kind string

// The kinds of lock. A Predicate covers a region of a spatial index. A UniqueKey is one
// that PostgreSQL is inserting, and Object is any of its locks that is not on a row or a
// table.
const (
	Row             Kind = "row"
	Gap             Kind = "gap"
	NextKey         Kind = "next-key"
	InsertIntention Kind = "insert-intention"
	Predicate       Kind = "predicate"
	UniqueKey       Kind = "unique-key"
	Table           Kind = "table"
	Object          Kind = "object"
)

// Lock is a lock that is held or asked for. What the report leaves out is empty.
type Lock struct {
	Kind  Kind   `json:"kind,omitzero"`
	Mode  string `json:"mode,omitzero"`
	Table string `json:"table,omitzero"`
	Index string `json:"index,omitzero"`
	// Key identifies the row, or names an Object.
	Key string `json:"key,omitzero"`
	// Queued means that it is only asked for, ahead of the waiter.
	Queued bool `json:"queued,omitzero"`
	// Inferred means that the report does not show this lock, but implies it.
	Inferred bool `json:"inferred,omitzero"`

	owner, page string
	// records are the heap numbers on the page, if the report lists them.
	records []string
	// fields are those of the first record.
	fields []field
	// isTupleLock marks the lock that PostgreSQL gives to the first in line for a row.
	isTupleLock bool
	// insertsIntoRegion marks the insert intention among Predicate locks.
	insertsIntoRegion bool
}

// samePlace reports whether two locks are on the same table or record, as far as the
// report shows.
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

// analyze adds everything that is inferred from the report as a whole.
func (d *Deadlock) analyze() {
	dialect := sqltext.MySQL
	if d.Engine == Postgres {
		dialect = sqltext.Postgres
	}
	for _, t := range d.Transactions {
		t.statements = parseStatements(t.Statement, dialect)
		t.Statement, t.Template = dialect.OneLine(t.Statement), templateOf(t.statements)
	}
	if d.Engine == Postgres {
		d.applyContext()
	} else {
		d.setKeys()
	}
	d.Diagnosis = diagnose(d)
	d.Shape = shapeOf(d)
}

// setKeys spells the key that each transaction wants, which is also the one that its blocker holds.
func (d *Deadlock) setKeys() {
	for i, t := range d.Transactions {
		if t.Wants == nil {
			continue
		}
		t.Wants.setKey(d)
		if blocker := d.blockerOf(i); blocker != nil {
			if blocker.Holds.Key = t.Wants.Key; t.Wants.Kind == Predicate {
				blocker.Holds.Kind = Predicate
			}
		}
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
