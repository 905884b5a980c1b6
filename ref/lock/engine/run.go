package engine

import (
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// run takes a session's statement as far as it goes. After a wait it runs again
// from the top, and passes the locks that it has by then.
func (e *Engine) run(s *session) (status Status, ended bool) {
	verb, x := s.statement.Verb, e.indexes[s.statement.Table]
	switch {
	case verb == Commit:
		e.end(s)
		return OK, true
	case verb == Rollback:
		e.undoTo(s, 0)
		e.end(s)
		return OK, true
	case x == nil:
		return NoSuchTable, true
	case verb == LockRead:
		return OK, e.lockTable(s, x, spec.S)
	case verb == LockWrite:
		return OK, e.lockTable(s, x, spec.X)
	case verb == SelectForShare:
		return OK, e.lockTable(s, x, spec.IS) && e.scan(s, x, spec.S)
	case !e.lockTable(s, x, spec.IX):
		return OK, false
	case verb == Insert:
		return e.insert(s, x)
	default:
		return OK, e.scan(s, x, spec.X)
	}
}

// scan locks the rows that a read or an update finds, and the gaps in which
// another might appear. A range ends at the first record beyond it.
func (e *Engine) scan(s *session, x *index, strength spec.Mode) (ended bool) {
	statement := s.statement
	for {
		key, covers := x.seek(s.cursor), nextKey
		switch {
		case key == statement.Key:
			covers = recordOnly
		case !statement.isRange():
			covers = gapOnly
		}
		if !e.lockRecord(s, key, kind{x, strength, covers}) {
			return false
		}
		if key == supremum || key > max(statement.Key, statement.Through) {
			return true
		}
		if statement.Verb == Update {
			s.undo = append(s.undo, change{index: x, key: key})
		}
		if !statement.isRange() {
			return true
		}
		s.cursor = key + 1
	}
}

func (e *Engine) insert(s *session, x *index) (status Status, ended bool) {
	key := s.statement.Key
	if written := len(s.undo) > s.savepoint; !written {
		next := x.seek(key)
		if next == key {
			// The row may yet be rolled back, so it is a duplicate only once locked.
			return DuplicateKey, e.lockRecord(s, key, kind{x, spec.S, recordOnly})
		}
		if !e.lockRecord(s, next, kind{x, spec.X, insertIntention}) {
			return OK, false
		}
		e.insertRow(s, x, key, next)
	}
	if x.parent == nil {
		return OK, true
	}
	return e.checkParent(s, x.parent)
}

func (e *Engine) insertRow(s *session, x *index, key, next int) {
	x.insert(key, s)
	s.undo = append(s.undo, change{x, key, true})
	e.locks.Acquire(s.name, x.recordLock(key), spec.X, e.out)
	// The new row splits a gap. No other transaction has locked the gap, or this insert
	// would have waited.
	if e.locks.Holds(s.name, x.recordLock(next), spec.Gap) {
		e.locks.Acquire(s.name, x.recordLock(key), spec.Gap, e.out)
		e.weighInheritance(s, x, next, key)
	}
}

// checkParent keeps the row that a new one refers to from being deleted.
func (e *Engine) checkParent(s *session, parent *index) (status Status, ended bool) {
	if !e.lockTable(s, parent, spec.IS) {
		return OK, false
	}
	key := parent.seek(s.statement.Parent)
	if key != s.statement.Parent {
		return NoParent, e.lockRecord(s, key, kind{parent, spec.S, gapOnly})
	}
	return OK, e.lockRecord(s, key, kind{parent, spec.S, recordOnly})
}

func (e *Engine) lockTable(s *session, x *index, mode spec.Mode) (granted bool) {
	return e.acquire(s, lock.Request{Txn: s.name, Lock: x.tableLock(), Mode: mode}, kind{x, mode, wholeTable})
}

func (e *Engine) lockRecord(s *session, key int, k kind) (granted bool) {
	record := k.index.recordLock(key)
	if inserter := k.index.implicit[key]; inserter != nil && inserter != s && k.shape != insertIntention {
		delete(k.index.implicit, key)
		inserter.add(record, kind{k.index, spec.X, recordOnly}, false)
	}
	// Asking again for a record that it has would queue it behind its own waiters.
	if k.shape == nextKey && e.locks.Holds(s.name, record, k.strength) {
		k.shape = gapOnly
	}
	return e.acquire(s, lock.Request{Txn: s.name, Lock: record, Mode: k.mode(key)}, k.on(key))
}

func (e *Engine) acquire(s *session, r lock.Request, k kind) (granted bool) {
	if e.locks.Holds(r.Txn, r.Lock, r.Mode) && (r.Mode != spec.Gap || s.hasGap(r.Lock, k.strength)) {
		return true
	}
	s.request, s.wanted = r, k
	changes := e.locks.Acquire(r.Txn, r.Lock, r.Mode, e.out)
	if len(changes.Victims) > 0 || len(changes.Granted) == 0 {
		s.waiting = true
		e.absorb(changes)
		return false
	}
	if r.Mode != spec.Insert {
		s.add(r.Lock, k, e.locks.Contended(r.Lock))
	}
	return true
}
