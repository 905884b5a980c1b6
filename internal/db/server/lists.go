package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lockstep/lockstep/spec"
)

// This file has the SQL of the list-append workload. A list is a row of text.

// Isolation is an isolation level, as SQL spells it.
type Isolation string

// The levels of SQL.
const (
	ReadUncommitted Isolation = "READ UNCOMMITTED"
	ReadCommitted   Isolation = "READ COMMITTED"
	RepeatableRead  Isolation = "REPEATABLE READ"
	Serializable    Isolation = "SERIALIZABLE"
)

// CreateLists makes the owner's table, with no lists in it.
func (c *Conn) CreateLists(ctx context.Context) error {
	return c.exec(ctx, "CREATE TABLE %s (id INT PRIMARY KEY, elements TEXT NOT NULL) %s", c.owner, c.sql.tableOptions)
}

// DropTable removes the owner's table, if there is one.
func (c *Conn) DropTable(ctx context.Context) error {
	return c.exec(ctx, "DROP TABLE IF EXISTS %s", c.owner)
}

// BreakDeadlocksSoon bounds the time that this connection's deadlocks last. InnoDB
// finds one at once, but PostgreSQL by default looks only after a second.
func (c *Conn) BreakDeadlocksSoon(ctx context.Context) error {
	if c.Product != Postgres {
		return nil
	}
	// Only a superuser may change deadlock_timeout.
	return c.exec(ctx, "SET lock_timeout = '50ms'")
}

// BeginAt is Begin at an isolation level.
func (c *Conn) BeginAt(ctx context.Context, txn spec.Txn, level Isolation) error {
	// InnoDB takes the level before the transaction starts, and PostgreSQL after.
	setLevel := func() error { return c.exec(ctx, "SET TRANSACTION ISOLATION LEVEL %s", level) }
	steps := []func() error{setLevel, func() error { return c.Begin(ctx, txn) }}
	if c.Product == Postgres {
		slices.Reverse(steps)
	}
	if err := steps[0](); err != nil {
		return err
	}
	return steps[1]()
}

// Append adds an element to the end of a list, in one statement.
func (c *Conn) Append(ctx context.Context, list, element int) error {
	otherwise := "ON DUPLICATE KEY UPDATE"
	if c.Product == Postgres {
		otherwise = "ON CONFLICT (id) DO UPDATE SET"
	}
	return c.exec(ctx, "INSERT INTO %[1]s VALUES (%[2]d, '%[3]d') %[4]s elements = CONCAT(%[1]s.elements, ' %[3]d')", c.owner, list, element, otherwise)
}

// List reads a list with a plain SELECT.
func (c *Conn) List(ctx context.Context, list int) ([]int, error) {
	rows, err := c.query(ctx, fmt.Sprintf("SELECT elements FROM %s WHERE id = %d", c.owner, list))
	if err != nil {
		return nil, err
	}
	var elements []int
	for word := range strings.FieldsSeq(strings.Join(column(rows, 0), " ")) {
		element, err := strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("list %d holds %q, which no client wrote", list, word)
		}
		elements = append(elements, element)
	}
	return elements, nil
}

// IsConflict reports whether the server refused a statement to keep transactions apart.
func IsConflict(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "40001" { // Could not serialize.
		return true
	}
	// The row changed after the snapshot, or the branch was rolled back for a timeout or a deadlock.
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && slices.Contains([]uint16{1020, 1613, 1614}, refusal.Number) {
		return true
	}
	return errors.Is(err, ErrGaveUp)
}
