package explain

import (
	"cmp"
	"slices"
	"strings"
)

// Pattern is a common way to deadlock.
type Pattern string

// The five patterns. Other is a cause outside them; Unknown, a report that shows too little.
const (
	OppositeOrder Pattern = "opposite-order"
	ForeignKey    Pattern = "foreign-key"
	GapInsert     Pattern = "gap-insert"
	DuplicateKey  Pattern = "duplicate-key"
	Batch         Pattern = "batch"
	Other         Pattern = "other"
	Unknown       Pattern = unknown
)

// Diagnosis is inferred from the locks and each transaction's last statement.
type Diagnosis struct {
	Pattern     Pattern
	Cause, Cure string
}

func diagnose(d *Deadlock) Diagnosis {
	switch {
	case d.Avoided:
		return reordered
	case d.gaveUp:
		return searchTooLong
	case !d.Closed || d.any(func(t *Transaction) bool { return t.Wants == nil || t.Holds == nil }):
		return tooLittleShown
	case d.Engine == Postgres:
		return diagnosePostgres(d)
	default:
		return diagnoseInnoDB(d)
	}
}

func diagnoseInnoDB(d *Deadlock) Diagnosis {
	first := d.Transactions[0]
	wantsGap := func(t *Transaction) bool { return t.Wants.Kind == InsertIntention }
	// Without heap numbers, a page is all that the report tells.
	onePlace := d.all(func(t *Transaction) bool { return t.Wants.samePlace(first.Wants) })
	oneRecord := onePlace && (len(first.Wants.records) > 0 || d.any(func(t *Transaction) bool { return t.Holds.Queued }))
	sharing := d.all(func(t *Transaction) bool { return t.Holds.Mode != "X" || t.Holds.Queued }) &&
		d.any(func(t *Transaction) bool { return t.Holds.Mode == "S" })
	switch {
	case d.any(func(t *Transaction) bool { return t.Wants.Mode == "AUTO-INC" }):
		return autoIncrement
	case d.any(func(t *Transaction) bool { return t.Wants.Kind == Table }):
		return wholeObjects
	case d.any((*Transaction).checksForeignKey):
		return foreignKey
	case onePlace && sharing && d.all((*Transaction).inserts) && mayInsertSameKey(first, d.Transactions[1]):
		return duplicateKey
	case d.all(wantsGap) && sharing:
		return sharedGap
	case d.any(wantsGap):
		return gapInsert
	case oneRecord:
		return upgrade
	case d.hasBatch():
		return batch
	case d.any(func(t *Transaction) bool {
		return t.Wants.Table == first.Wants.Table && t.Wants.Index != first.Wants.Index
	}):
		return twoIndexes
	default:
		return oppositeOrder
	}
}

// hasBatch looks for a scan with several times the row locks of the smallest
// transaction, or any transaction with vastly more.
func (d *Deadlock) hasBatch() bool {
	fewest := slices.MinFunc(d.Transactions, func(a, b *Transaction) int { return cmp.Compare(a.rows, b.rows) }).rows
	return fewest > 0 && d.any(func(t *Transaction) bool {
		return t.rows >= 50*fewest || t.rows >= 3*fewest && (t.scanning || t.coversRange())
	})
}

func diagnosePostgres(d *Deadlock) Diagnosis {
	first := d.Transactions[0]
	switch {
	case d.all(func(t *Transaction) bool { return t.Wants.Kind == Table && t.Wants.Table == first.Wants.Table }):
		return tableUpgrade
	case d.any(func(t *Transaction) bool { return t.Wants.Kind != Row }):
		return wholeObjects
	case strings.Contains(d.context, "FOR KEY SHARE OF"):
		return postgresForeignKey
	case d.any(func(t *Transaction) bool { return t.Statement == "" }):
		return rowsWithoutStatements
	case d.any((*Transaction).coversRange) && !d.all((*Transaction).coversRange):
		return batch
	default:
		return oppositeOrder
	}
}

func (d *Deadlock) any(test func(*Transaction) bool) bool {
	return slices.ContainsFunc(d.Transactions, test)
}

func (d *Deadlock) all(test func(*Transaction) bool) bool {
	return !d.any(func(t *Transaction) bool { return !test(t) })
}
