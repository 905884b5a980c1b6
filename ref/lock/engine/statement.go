package engine

import (
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// Verb says what a Statement does.
type Verb uint8

// The verbs. A plain SELECT takes no locks, so it has none.
const (
	SelectForShare Verb = iota + 1
	SelectForUpdate
	Update
	Insert
	// LockRead and LockWrite lock a whole table until the transaction ends.
	LockRead
	LockWrite
	Commit
	Rollback
)

// Statement is one statement of a transaction at REPEATABLE READ.
type Statement struct {
	Verb  Verb
	Table string
	// Key is the row to read, update or insert. If Through is greater, a read or
	// an update takes the whole range from Key through it.
	Key, Through int
	// Parent is the row that an inserted one refers to, if Table has a foreign key.
	Parent int
}

// String is the statement in SQL, for a table of (id, v) or (id, parent).
func (s Statement) String() string {
	where := fmt.Sprintf("WHERE id = %d", s.Key)
	if s.isRange() {
		where = fmt.Sprintf("WHERE id BETWEEN %d AND %d", s.Key, s.Through)
	}
	switch s.Verb {
	case SelectForShare:
		return fmt.Sprintf("SELECT * FROM %s %s LOCK IN SHARE MODE", s.Table, where)
	case SelectForUpdate:
		return fmt.Sprintf("SELECT * FROM %s %s FOR UPDATE", s.Table, where)
	case Update:
		return fmt.Sprintf("UPDATE %s SET v = v + 1 %s", s.Table, where)
	case Insert:
		return fmt.Sprintf("INSERT INTO %s VALUES (%d, %d)", s.Table, s.Key, s.Parent)
	case LockRead:
		return "LOCK TABLES " + s.Table + " READ"
	case LockWrite:
		return "LOCK TABLES " + s.Table + " WRITE"
	case Commit:
		return "COMMIT"
	default:
		return "ROLLBACK"
	}
}

func (s Statement) isRange() bool { return s.Through > s.Key }

// Status is how a statement ended. But for OK, each is MySQL's error number.
type Status uint16

// The statuses. Deadlock rolls back the transaction; the other errors roll back
// the statement alone, and keep its locks.
const (
	OK           Status = 0
	DuplicateKey Status = 1062
	NoSuchTable  Status = 1146
	TimedOut     Status = 1205
	Deadlock     Status = 1213
	NoParent     Status = 1452
)

var statusTexts = map[Status]string{
	DuplicateKey: "duplicate key",
	NoSuchTable:  "no such table",
	TimedOut:     "lock wait timeout",
	Deadlock:     "deadlock, rolled back",
	NoParent:     "no such parent",
}

func (s Status) String() string {
	if s == OK {
		return "ok"
	}
	return fmt.Sprintf("error %d: %s", uint16(s), statusTexts[s])
}

// Reply says that a transaction's statement has ended.
type Reply struct {
	Txn    spec.Txn
	Status Status
}
