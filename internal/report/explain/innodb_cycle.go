package explain

import (
	"cmp"
	"slices"
	"strings"
)

// innodbReport is a report as it was read. Every layout lists the transactions
// so that each waits for the next.
type innodbReport struct {
	Deadlock
	// ended means that the report's last line was there, which gives the victim's
	// number.
	ended  bool
	victim int
	// skipped counts the transactions cut off at the start.
	skipped int
	// isStatus marks the deadlock of a SHOW ENGINE INNODB STATUS.
	isStatus bool
}

func newInnodbReport(at position) *innodbReport {
	return &innodbReport{Line: at.line, Time: at.time, Engine: InnoDB}
}

// finish works out the cycle and the victim, and hands the deadlock on.
func (r *innodbReport) finish(found func(*Deadlock)) {
	txns := r.Transactions
	if !slices.ContainsFunc(txns, func(t *Transaction) bool { return t.ID != "" }) {
		return
	}
	r.Closed = len(txns) > 1 && r.skipped == 0 && (r.ended || r.isOlderLayout() || r.showsLastWait())
	for _, t := range txns {
		t.ID = cmp.Or(t.ID, unknown)
	}
	for i, waiter := range txns {
		if blocker := r.blockerOf(i); blocker != nil {
			waiter.WaitsFor, blocker.Holds = blocker.ID, blockingLock(waiter, blocker)
		}
	}
	for _, t := range txns {
		if t.Wants != nil {
			wants := *t.Wants
			wants.Queued = false
			t.Wants = &wants
		}
	}
	r.findVictim()
	switch {
	case r.gaveUp:
	case !r.Closed:
		r.Notes = append(r.Notes, cutOffNote)
	case r.isOlderLayout():
		r.Notes = append(r.Notes, "This layout lists two transactions however long the cycle is, and none of T1's locks. "+
			"T2 may wait for T1 through others.")
	}
	found(&r.Deadlock)
}

// isOlderLayout recognises the layout of MySQL before 8.0.18 and MariaDB before 10.6.
func (r *innodbReport) isOlderLayout() bool {
	t := r.Transactions
	return len(t) == 2 && t[0].Wants != nil && len(t[0].own) == 0 && t[1].Wants != nil && len(t[1].own) > 0
}

func (r *innodbReport) showsLastWait() bool {
	if len(r.Transactions) < 2 {
		return false
	}
	// If the lock names its record and the wait does not, the wait was cut off, and may
	// be for another record.
	lock := shownLock(r.last(), r.Transactions[0])
	return lock != nil && (len(lock.records) == 0 || len(r.last().Wants.records) > 0)
}

func (r *innodbReport) last() *Transaction { return r.Transactions[len(r.Transactions)-1] }

// shownLock returns the blocker's lock that the waiter waits for, if the report lists
// it.
func shownLock(waiter, blocker *Transaction) *Lock {
	// MariaDB knows a transaction that has written nothing by its address, but
	// gives its locks the id 0.
	owner := blocker.ID
	if strings.HasPrefix(owner, "0x") {
		owner = "0"
	}
	for i, lock := range slices.Concat(blocker.own, waiter.conflicting) {
		if (i < len(blocker.own) || lock.owner == owner) && lock.blocks(waiter.Wants) {
			return lock
		}
	}
	return nil
}

// blockingLock is the blocker's lock, on the one record that the waiter wants.
func blockingLock(waiter, blocker *Transaction) *Lock {
	wanted := waiter.Wants
	if wanted == nil {
		return nil
	}
	lock := Lock{Table: wanted.Table, Index: wanted.Index, page: wanted.page, records: wanted.records}
	shown, asked := shownLock(waiter, blocker), blocker.Wants
	switch {
	case shown != nil:
		lock.Kind, lock.Mode, lock.Queued = shown.Kind, shown.Mode, shown.Queued
	// Without heap numbers, the blocker is surely in this queue only if it has no other
	// row lock.
	case asked != nil && asked.blocks(wanted) && (len(asked.records) > 0 && len(wanted.records) > 0 || blocker.rows == 1):
		lock.Kind, lock.Mode, lock.Queued, lock.Inferred = asked.Kind, asked.Mode, true, true
	case wanted.Kind == InsertIntention:
		lock.Kind, lock.Inferred = Gap, true
	case wanted.Kind == Table:
		lock.Kind, lock.Inferred = Table, true
	default:
		lock.Kind, lock.Inferred = Row, true
	}
	return &lock
}

// findVictim takes the victim that the report names. Otherwise it applies InnoDB's rule:
// the transaction with the fewest undo records plus lock structures is rolled back, and
// in a tie the one that closed the cycle. That one is listed second in every layout but
// MariaDB's.
func (r *innodbReport) findVictim() {
	txns := r.Transactions
	if at := r.victim - r.skipped - 1; 0 <= at && at < len(txns) {
		r.Victim = txns[at]
		return
	}
	if r.gaveUp {
		r.Victim = txns[0]
		return
	}
	if !r.Closed || slices.ContainsFunc(txns, func(t *Transaction) bool { return t.structs == 0 }) {
		return
	}
	weight := func(t *Transaction) int { return t.undos + t.structs }
	least := weight(slices.MinFunc(txns, func(a, b *Transaction) int { return cmp.Compare(weight(a), weight(b)) }))
	lightest := slices.DeleteFunc(slices.Clone(txns), func(t *Transaction) bool { return weight(t) > least })
	switch {
	case len(lightest) == 1:
		r.Victim, r.VictimInferred = lightest[0], true
	case len(txns[1].own) > 0 && slices.Contains(lightest, txns[1]):
		r.Victim, r.VictimInferred = txns[1], true
	}
}

// bareReports splits the transactions of MySQL 9's log into deadlocks. Nothing
// there marks where one ends, except that its cycle closes.
type bareReports struct {
	// closed is held back: with shared locks, a longer cycle can seem to close early.
	closed, growing *innodbReport
}

func (b *bareReports) add(t *Transaction, at position, found func(*Deadlock)) {
	if b.growing != nil && shownLock(b.growing.last(), t) == nil {
		b.flush(found)
	}
	if b.growing == nil {
		b.growing = newInnodbReport(at)
	}
	b.growing.Transactions = append(b.growing.Transactions, t)
	if b.growing.showsLastWait() {
		if b.closed != nil {
			b.closed.finish(found)
		}
		b.closed, b.growing = b.growing, nil
	}
}

func (b *bareReports) flush(found func(*Deadlock)) {
	if head, tail := b.closed, b.growing; head != nil && tail != nil &&
		shownLock(head.last(), tail.Transactions[0]) != nil && shownLock(tail.last(), head.Transactions[0]) != nil {
		head.Transactions, b.growing = append(head.Transactions, tail.Transactions...), nil
	}
	for _, report := range []*innodbReport{b.closed, b.growing} {
		if report != nil {
			report.finish(found)
		}
	}
	*b = bareReports{}
}
