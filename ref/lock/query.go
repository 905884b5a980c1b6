package lock

import (
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Holds reports whether txn holds lock in mode, or in one that implies it.
func (t *Table) Holds(txn spec.Txn, lock spec.Lock, mode spec.Mode) bool {
	q := t.queues[lock]
	return q != nil && q.holders.get(txn).imply(mode)
}

// Waiting returns the request for which txn waits, if there is one.
func (t *Table) Waiting(txn spec.Txn) (Request, bool) {
	if known := t.txns[txn]; known != nil && known.wait != nil {
		return known.wait.request(), true
	}
	return Request{}, false
}

// Holders lists who holds a lock, in order of name. A mode that another of the
// same holder implies is left out, so an upgrade from S leaves X alone.
func (t *Table) Holders(lock spec.Lock) []Request {
	q := t.queues[lock]
	if q == nil {
		return nil
	}
	var held []Request
	for _, txn := range q.holders.sortedKeys() {
		for mode := range q.holders.get(txn).all() {
			held = append(held, Request{txn, lock, mode})
		}
	}
	return held
}

// Waiters lists who waits for a lock, in order of arrival.
func (t *Table) Waiters(lock spec.Lock) []Request {
	var waiting []Request
	if q := t.queues[lock]; q != nil {
		for w := q.first; w != nil; w = w.next {
			waiting = append(waiting, w.request())
		}
	}
	return waiting
}

// Contended reports whether anybody waits for a lock.
func (t *Table) Contended(lock spec.Lock) bool {
	q := t.queues[lock]
	return q != nil && q.first != nil
}

// BlockingHolders lists the holders for which txn waits, in order of name.
func (t *Table) BlockingHolders(txn spec.Txn) []spec.Txn {
	if _, waits := t.Waiting(txn); !waits {
		return nil
	}
	return t.txns[txn].wait.blockingHolders()
}

// BlockingWaiters lists the waiters ahead for which txn waits, in order of arrival.
func (t *Table) BlockingWaiters(txn spec.Txn) []spec.Txn {
	if _, waits := t.Waiting(txn); !waits {
		return nil
	}
	var blockers []spec.Txn
	w := t.txns[txn].wait
	for ahead := w.queue.first; ahead != w; ahead = ahead.next {
		if w.mode.Conflicts(ahead.mode) {
			blockers = append(blockers, ahead.txn.name)
		}
	}
	return blockers
}

func (w *waiter) blockingHolders() []spec.Txn {
	var blockers []spec.Txn
	for holder, held := range w.queue.holders.all {
		if holder != w.txn.name && held.block(w.mode) {
			blockers = append(blockers, holder)
		}
	}
	slices.Sort(blockers)
	return blockers
}
