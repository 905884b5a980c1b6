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
	Pattern Pattern
	// Name tells apart the diagnoses that share a Pattern.
	Name        string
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
	// Without heap numbers, the report tells only the page.
	onePlace := d.all(func(t *Transaction) bool { return t.Wants.samePlace(first.Wants) })
	oneRecord := onePlace && (len(first.Wants.records) > 0 || d.any(func(t *Transaction) bool { return t.Holds.Queued }))
	sharing := d.all(func(t *Transaction) bool { return t.Holds.Mode != "X" || t.Holds.Queued }) &&
		d.any(func(t *Transaction) bool { return t.Holds.Mode == "S" })
	sameKey := onePlace && d.all((*Transaction).inserts) && mayInsertSameKey(first, d.Transactions[1])
	upsertWantsGap := d.any(func(t *Transaction) bool { return t.wants(InsertIntention) && t.upserts() })
	switch {
	case d.any(func(t *Transaction) bool { return t.Wants.Mode == autoIncMode }):
		return autoIncrement
	case d.anyWants(Table):
		return wholeObjects
	case d.anyWants(Predicate):
		return spatialInsert
	case d.any((*Transaction).checksForeignKey):
		return foreignKey
	case sameKey && upsertWantsGap:
		return upsertSameKey
	case sameKey && sharing:
		return duplicateKey
	case upsertWantsGap:
		return upsertGap
	case sharing && d.all(func(t *Transaction) bool { return t.wants(InsertIntention) }):
		return sharedGap
	case d.anyWants(InsertIntention):
		return d.gapDiagnosis()
	case oneRecord && d.any((*Transaction).widensExclusiveLock):
		return gapUpgrade
	case oneRecord:
		return upgrade
	case d.hasBatch() && !d.all((*Transaction).insertsOwnValues):
		return d.batchDiagnosis()
	case d.any((*Transaction).insertsOwnValues):
		return insertOrder
	case d.any(func(t *Transaction) bool {
		return t.Wants.Table == first.Wants.Table && t.Wants.Index != first.Wants.Index
	}):
		return twoIndexes
	default:
		return d.orderDiagnosis()
	}
}

// gapDiagnosis recommends inserting first only where a search may have come before an insert.
func (d *Deadlock) gapDiagnosis() Diagnosis {
	switch {
	case d.all(func(t *Transaction) bool { return !t.wants(InsertIntention) || t.anyStatement(statement.changes) }):
		return updateIntoGap
	case d.all((*Transaction).insertsOwnValues) && d.any(func(t *Transaction) bool { return t.Holds.Queued && t.Holds.Mode == "S" }):
		return insertBehindDuplicate
	default:
		return gapInsert
	}
}

// widensExclusiveLock reports whether a transaction that has the row to itself wants the gap before it too.
func (t *Transaction) widensExclusiveLock() bool {
	return t.Holds.Kind == Row && t.Holds.Mode == "X" && !t.Holds.Queued && t.wants(NextKey)
}

// insertsOwnValues leaves out INSERT ... SELECT, which may wait for a row that it reads.
func (t *Transaction) insertsOwnValues() bool { return t.inserts() && !t.says("select") }

// batchDiagnosis does not recommend chunks to a batch that has them.
func (d *Deadlock) batchDiagnosis() Diagnosis {
	if d.any(func(t *Transaction) bool { return t.says("limit") && (t.scanning || t.coversRange()) }) {
		return chunkedBatch
	}
	return batch
}

// orderDiagnosis does not recommend ORDER BY to statements that have it.
func (d *Deadlock) orderDiagnosis() Diagnosis {
	if d.any(func(t *Transaction) bool { return t.anyStatement(statement.sortsItsLocks) }) {
		return partlySorted
	}
	return oppositeOrder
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
	wantsAdvisory := d.any(func(t *Transaction) bool { return t.Wants.isAdvisory() })
	awaitsTransactionEnd := d.any(func(t *Transaction) bool { return t.Wants.isTransactionEnd() })
	switch {
	case awaitsTransactionEnd && wantsAdvisory:
		return indexBuildAndAdvisoryLock
	case awaitsTransactionEnd:
		return indexBuild
	case wantsAdvisory && d.all(func(t *Transaction) bool { return t.Wants.Key == first.Wants.Key }):
		return advisoryUpgrade
	case wantsAdvisory && d.all(func(t *Transaction) bool { return !t.Wants.isAdvisory() || t.takesTransactionAdvisoryLock() }):
		return advisoryOrder
	case wantsAdvisory:
		return sessionAdvisoryLock
	case d.all(func(t *Transaction) bool { return t.wants(Table) && t.Wants.Table == first.Wants.Table }):
		return tableUpgrade
	case d.anyWants(Table) || d.anyWants(Object):
		return wholeObjects
	default:
		return diagnosePostgresRows(d)
	}
}

func (t *Transaction) takesTransactionAdvisoryLock() bool {
	return t.says("pg_advisory_xact_lock") || t.says("pg_advisory_xact_lock_shared")
}

func diagnosePostgresRows(d *Deadlock) Diagnosis {
	switch {
	case strings.Contains(d.context, "FOR KEY SHARE OF"):
		return postgresForeignKey
	case d.anyWants(UniqueKey):
		return insertOrder
	case d.statementsHidden:
		return statementsNotTracked
	case d.any(func(t *Transaction) bool { return t.Statement == "" }):
		return rowsWithoutStatements
	case d.isPostgresUpgrade():
		return upgrade
	case d.any((*Transaction).coversRange) && !d.all((*Transaction).coversRange):
		return d.batchDiagnosis()
	case d.all((*Transaction).insertsOwnValues):
		return insertOrder
	case d.any((*Transaction).insertsOwnValues):
		return insertAgainstChange
	}
	first := d.Transactions[0]
	if d.all(func(t *Transaction) bool {
		return t.Template == first.Template && t.anyStatement(statement.hasParameters)
	}) {
		d.Notes = append(d.Notes, "The log does not show the parameters. If the statements name the same row, this is a lock upgrade: "+
			"take the strongest lock on it first.")
	}
	return d.orderDiagnosis()
}

// isPostgresUpgrade reports whether all wait for one row, which they must then have locked already.
func (d *Deadlock) isPostgresUpgrade() bool {
	// One process waits for the row's holder, and that holder has queued up behind it.
	if len(d.Transactions) == 2 && d.any(func(t *Transaction) bool { return t.Wants.isTupleLock }) {
		return true
	}
	rowOf := func(t *Transaction) string {
		if len(t.statements) == 0 {
			return ""
		}
		return t.statements[len(t.statements)-1].singleRow()
	}
	row := rowOf(d.Transactions[0])
	if row == "" || d.any(func(t *Transaction) bool { return rowOf(t) != row }) {
		return false
	}
	if !strings.Contains(row, " id = ") {
		d.Notes = append(d.Notes, "The statements have the same condition, which is taken to pick one row. If it picks several, "+
			"they may have been locked in different orders: lock them all first, sorted by primary key.")
	}
	return true
}

func (t *Transaction) wants(kind Kind) bool { return t.Wants.Kind == kind }

func (d *Deadlock) anyWants(kind Kind) bool {
	return d.any(func(t *Transaction) bool { return t.wants(kind) })
}

func (d *Deadlock) any(test func(*Transaction) bool) bool {
	return slices.ContainsFunc(d.Transactions, test)
}

func (d *Deadlock) all(test func(*Transaction) bool) bool {
	return !d.any(func(t *Transaction) bool { return !test(t) })
}
