package lock

import "github.com/lockstep/lockstep/spec"

// queue is one lock: who holds it, and who waits, in order of arrival.
type queue struct {
	lock         spec.Lock
	holders      smallMap[spec.Txn, modes]
	first, last  *waiter
	held, wanted tally
	// upgrades counts the waiters that are also holders.
	upgrades int
}

type waiter struct {
	txn        *transaction
	queue      *queue
	mode       spec.Mode
	prev, next *waiter
}

// mustWait decides a request that has the modes in ahead queued before it. An
// upgrade is a request like any other, but does not wait for its own lock.
func (q *queue) mustWait(txn *transaction, mode spec.Mode, ahead modes) bool {
	others := q.held
	others.add(q.holders.get(txn.name), -1)
	blockedByHolder := others.modes().block(mode)
	blockedByWaiter := ahead.block(mode)
	return blockedByHolder || blockedByWaiter
}

// allMustWait reports whether it is no use looking further down the queue.
func (q *queue) allMustWait(ahead modes) bool {
	if q.upgrades == 0 {
		ahead |= q.held.modes()
	}
	for mode := range q.wanted.modes().all() {
		if !ahead.block(mode) {
			return false
		}
	}
	return true
}

func (q *queue) setHeld(txn *transaction, held modes) {
	q.countUpgrade(txn, -1)
	q.held.add(q.holders.get(txn.name), -1)
	q.held.add(held, 1)
	if held == 0 {
		q.holders.delete(txn.name)
		txn.holds.delete(q.lock)
	} else {
		q.holders.set(txn.name, held)
		txn.holds.set(q.lock, q)
	}
	q.countUpgrade(txn, 1)
}

func (q *queue) countUpgrade(txn *transaction, n int) {
	if txn.wait != nil && txn.wait.queue == q && q.holders.get(txn.name) != 0 {
		q.upgrades += n
	}
}

func (q *queue) enqueue(txn *transaction, mode spec.Mode) {
	w := &waiter{txn: txn, queue: q, mode: mode, prev: q.last}
	if q.last == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last, txn.wait = w, w
	q.wanted.add(only(mode), 1)
	q.countUpgrade(txn, 1)
}

func (q *queue) dequeue(w *waiter) {
	q.countUpgrade(w.txn, -1)
	q.wanted.add(only(w.mode), -1)
	if w.prev == nil {
		q.first = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next == nil {
		q.last = w.prev
	} else {
		w.next.prev = w.prev
	}
	w.txn.wait = nil
}

func (w *waiter) request() Request { return Request{w.txn.name, w.queue.lock, w.mode} }
