package lock

import "github.com/lockstep/lockstep/spec"

// Remove drops the lock of a record whose insert its owner is rolling back. The
// record's gap merges with that of the next record, heir, so whoever else held
// or awaited the lock gets that gap instead. Those who waited must Retry.
func (t *Table) Remove(owner spec.Txn, lock, heir spec.Lock, out Emitter) Changes {
	s := step{Table: t, out: out}
	q := t.queues[lock]
	if q == nil {
		return Changes{}
	}
	var heirs []*transaction
	for _, claim := range append(t.Holders(lock), t.Waiters(lock)...) {
		txn := t.txns[claim.Txn]
		if claim.Txn != owner && claim.Mode != spec.Insert && !t.Holds(claim.Txn, heir, spec.Gap) {
			s.grant(txn, t.queue(heir), spec.Gap)
			heirs = append(heirs, txn)
		}
	}
	for q.first != nil {
		txn := q.first.txn
		q.dequeue(q.first)
		s.emit(spec.EventCancel, Request{Txn: txn.name, Lock: lock})
		s.Retry = append(s.Retry, txn.name)
		t.forgetIfIdle(txn)
	}
	for _, held := range t.Holders(lock) {
		if txn := t.txns[held.Txn]; q.holders.get(held.Txn) != 0 {
			q.setHeld(txn, 0)
			s.emit(spec.EventRelease, Request{Txn: held.Txn, Lock: lock})
			t.forgetIfIdle(txn)
		}
	}
	t.dropIfIdle(q)
	// An heir may be waiting elsewhere, so this can close a cycle with no new wait.
	for _, txn := range heirs {
		s.detect(txn)
	}
	return s.Changes
}
