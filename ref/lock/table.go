// Package lock is a lock table in the manner of InnoDB's: first-come queues,
// upgrades, and a search for a deadlock whenever a wait begins. A lock names a
// table or an index record, and a mode may cover the gap before that record.
//
// A Table is a pure state machine. It has no clock, so a wait times out when its
// caller says so, with Cancel. It keeps nothing about a lock that nobody wants
// or a transaction that has left, and two tables with the same holders and
// queues are equal field for field.
package lock

import "github.com/lockstep/lockstep/spec"

// Emitter takes the events of the protocol history. Every ref.Effects is one.
type Emitter interface{ Emit(event spec.Event) }

// Request is a transaction's claim on a lock, held or waited for.
type Request struct {
	Txn  spec.Txn
	Lock spec.Lock
	Mode spec.Mode
}

// Changes tells the caller whom to answer after an input.
type Changes struct {
	// Granted lists the requests that are now held, in the order of granting.
	Granted []Request
	// Victims have lost their waits to break a deadlock. They keep their locks
	// until the caller has rolled them back and calls Release.
	Victims []spec.Txn
	// Retry lists those who waited for a record that has been removed.
	Retry []spec.Txn
}

// Table is the locks of one node.
type Table struct {
	node    spec.Node
	options Options `explore:"-"`
	queues  map[spec.Lock]*queue
	txns    map[spec.Txn]*transaction
}

type transaction struct {
	name  spec.Txn
	holds smallMap[spec.Lock, *queue]
	wait  *waiter
}

// step is one input on its way through a table.
type step struct {
	*Table
	Changes
	out Emitter
}

// NewTable returns an empty table whose events name node.
func NewTable(node spec.Node, options Options) *Table {
	return &Table{node: node, options: options, queues: map[spec.Lock]*queue{}, txns: map[spec.Txn]*transaction{}}
}

// Acquire asks for a lock. The request is among those Granted, now or after a
// later input, unless it is cancelled or its transaction becomes a victim.
//
// A transaction waits for one lock at a time: asking again for the same keeps
// its place, and asking for anything else gives the earlier wait up.
func (t *Table) Acquire(txn spec.Txn, lock spec.Lock, mode spec.Mode, out Emitter) Changes {
	s := step{Table: t, out: out}
	request := Request{txn, lock, mode}
	if earlier, waits := t.Waiting(txn); waits {
		if earlier == request {
			return Changes{}
		}
		s.cancel(t.txns[txn])
	}
	if t.Holds(txn, lock, mode) {
		s.Granted = append(s.Granted, request)
		return s.Changes
	}
	asker, q := t.transaction(txn), t.queue(lock)
	if q.mustWait(asker, mode, q.wanted.modes()) {
		q.enqueue(asker, mode)
		s.emit(spec.EventWait, request)
		s.detect(asker)
	} else {
		s.grant(asker, q, mode)
	}
	return s.Changes
}

// Cancel gives up a transaction's wait, if it has one. Its locks stay.
func (t *Table) Cancel(txn spec.Txn, out Emitter) Changes {
	s := step{Table: t, out: out}
	if _, waits := t.Waiting(txn); waits {
		s.cancel(t.txns[txn])
	}
	return s.Changes
}

// Release ends a transaction: its wait and all its locks go.
func (t *Table) Release(txn spec.Txn, out Emitter) Changes {
	leaver := t.txns[txn]
	if leaver == nil {
		return Changes{}
	}
	s := step{Table: t, out: out}
	s.emit(spec.EventRelease, Request{Txn: txn})
	if w := leaver.wait; w != nil {
		leaver.holds.set(w.queue.lock, w.queue)
		w.queue.dequeue(w)
	}
	for _, lock := range leaver.holds.sortedKeys() {
		q := leaver.holds.get(lock)
		q.setHeld(leaver, 0)
		s.wake(q)
		t.dropIfIdle(q)
	}
	delete(t.txns, txn)
	return s.Changes
}

func (s *step) grant(to *transaction, q *queue, mode spec.Mode) {
	q.setHeld(to, q.holders.get(to.name).adding(mode))
	request := Request{to.name, q.lock, mode}
	s.emit(spec.EventGrant, request)
	s.Granted = append(s.Granted, request)
}

func (s *step) cancel(txn *transaction) {
	cancelled := txn.wait.queue
	cancelled.dequeue(txn.wait)
	s.emit(spec.EventCancel, Request{Txn: txn.name, Lock: cancelled.lock})
	s.wake(cancelled)
	s.forgetIfIdle(txn)
}

// wake grants, in order of arrival, every request that need wait no longer.
func (s *step) wake(q *queue) {
	var ahead modes
	for w := q.first; w != nil && !q.allMustWait(ahead); {
		next := w.next
		if q.mustWait(w.txn, w.mode, ahead) {
			ahead |= only(w.mode)
		} else {
			q.dequeue(w)
			s.grant(w.txn, q, w.mode)
		}
		w = next
	}
}

func (s *step) emit(kind spec.Kind, r Request) {
	s.out.Emit(spec.Event{Kind: kind, Node: s.node, Txn: r.Txn, Lock: r.Lock, Mode: r.Mode})
}

func (t *Table) transaction(name spec.Txn) *transaction {
	txn := t.txns[name]
	if txn == nil {
		txn = &transaction{name: name}
		t.txns[name] = txn
	}
	return txn
}

func (t *Table) queue(lock spec.Lock) *queue {
	q := t.queues[lock]
	if q == nil {
		q = &queue{lock: lock}
		t.queues[lock] = q
	}
	return q
}

func (t *Table) dropIfIdle(q *queue) {
	if q.holders.len() == 0 && q.first == nil {
		delete(t.queues, q.lock)
	}
}

func (t *Table) forgetIfIdle(txn *transaction) {
	if txn.holds.len() == 0 && txn.wait == nil {
		delete(t.txns, txn.name)
	}
}
