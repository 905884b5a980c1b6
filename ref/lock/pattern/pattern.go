// Package pattern holds the five common ways to deadlock InnoDB, as statements
// that ref/lock/engine and a real server can both run.
package pattern

import (
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

// Step is a statement of one transaction.
type Step struct {
	Txn       spec.Txn
	Statement engine.Statement
}

// Pattern is statements in an order that ends in a deadlock.
type Pattern struct {
	Name, Summary string
	// Cause and Cure are a sentence each.
	Cause, Cure string
	Steps       []Step
}

// Tables returns the tables that the patterns use.
func Tables() []engine.Table {
	return []engine.Table{
		{Name: "accounts", Keys: []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}},
		{Name: "orders", References: "accounts"},
		{Name: "seats", Keys: []int{10, 20, 30}},
	}
}

func update(account int) engine.Statement {
	return engine.Statement{Verb: engine.Update, Table: "accounts", Key: account}
}

func order(id, account int) engine.Statement {
	return engine.Statement{Verb: engine.Insert, Table: "orders", Key: id, Parent: account}
}

func book(seat int) engine.Statement {
	return engine.Statement{Verb: engine.Insert, Table: "seats", Key: seat}
}

// All returns the five patterns.
func All() []Pattern {
	freeSeats := engine.Statement{Verb: engine.SelectForShare, Table: "seats", Key: 11, Through: 19}
	batch := engine.Statement{Verb: engine.Update, Table: "accounts", Key: 1, Through: 9}
	return []Pattern{{
		Name:    "opposite-order",
		Summary: "two transactions update two rows in opposite order",
		Cause:   "Each holds the row that the other wants next.",
		Cure:    "Update rows in one order, such as that of their keys.",
		Steps:   []Step{{"A", update(1)}, {"B", update(2)}, {"A", update(2)}, {"B", update(1)}},
	}, {
		Name:    "foreign-key",
		Summary: "each updates an account, then inserts an order for the other's",
		Cause:   "A new order needs S on its account, which no statement mentions.",
		Cure:    "Lock both accounts first, in the order of their keys.",
		Steps:   []Step{{"A", update(1)}, {"B", update(2)}, {"A", order(1, 2)}, {"B", order(2, 1)}},
	}, {
		Name:    "gap-insert",
		Summary: "both read an empty range, then insert into it",
		Cause:   "Locks on a gap get along, but an insert waits for all of the others'.",
		Cure:    "Insert without reading first, and handle the duplicate key.",
		Steps:   []Step{{"A", freeSeats}, {"B", freeSeats}, {"A", book(15)}, {"B", book(16)}},
	}, {
		Name:    "duplicate-key",
		Summary: "three insert one key, and the first rolls back",
		Cause:   "The row goes, and both waits for it turn into locks on its gap.",
		Cure:    "Retry, or let one transaction at a time insert a given key.",
		Steps:   []Step{{"A", book(15)}, {"B", book(15)}, {"C", book(15)}, {"A", engine.Statement{Verb: engine.Rollback}}},
	}, {
		Name:    "batch",
		Summary: "a batch update meets an online transaction",
		Cause:   "The batch keeps every row that it has passed, and is too heavy to be the victim.",
		Cure:    "Commit the batch in small parts, and go through rows in its order.",
		Steps:   []Step{{"B", update(8)}, {"A", batch}, {"B", update(2)}},
	}}
}
