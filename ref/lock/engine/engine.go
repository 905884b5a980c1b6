// Package engine turns SQL statements into requests to a lock table, as InnoDB
// does at REPEATABLE READ: intention locks on tables; record, gap, next-key and
// insert-intention locks on primary keys; and the weights that choose a victim.
// It keeps keys, and no other data.
package engine

import (
	"slices"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// Settings are the server's. The zero value is InnoDB's default.
type Settings struct {
	// NoDetection is innodb_deadlock_detect=OFF.
	NoDetection bool
	// TableLocksUnseen hides waits for tables from the search, as
	// innodb_table_locks=OFF does.
	TableLocksUnseen bool
	// Limits may be lock.LegacyLimits().
	Limits lock.Limits
}

// Engine is one database. It is a pure state machine.
type Engine struct {
	locks    *lock.Table
	indexes  map[string]*index
	sessions map[spec.Txn]*session

	// The rest lasts for one input.
	out     lock.Emitter
	victims []*session
	woken   []*session
	replies []Reply
}

// New returns a database with those tables, whose events name node.
func New(node spec.Node, tables []Table, settings Settings) *Engine {
	e := &Engine{indexes: map[string]*index{}, sessions: map[spec.Txn]*session{}}
	options := lock.Options{Detect: !settings.NoDetection, Weight: e.Weight, Limits: settings.Limits}
	if settings.TableLocksUnseen {
		options.Unseen = isTableLock
	}
	e.locks = lock.NewTable(node, options)
	for _, t := range tables {
		keys := slices.Compact(slices.Sorted(slices.Values(t.Keys)))
		e.indexes[t.Name] = &index{name: t.Name, keys: keys, implicit: map[int]*session{}}
	}
	for _, t := range tables {
		e.indexes[t.Name].parent = e.indexes[t.References]
	}
	return e
}

// Execute runs a statement, beginning txn if need be. It returns the replies to
// all statements that end as a result: none to this one, if it has to wait. A
// statement of txn that still waits is rolled back first, with no reply.
func (e *Engine) Execute(txn spec.Txn, statement Statement, out lock.Emitter) []Reply {
	e.out = out
	s := e.sessions[txn]
	if s == nil {
		s = &session{name: txn, kinds: map[kind]bool{}, gaps: map[gap]bool{}}
		e.sessions[txn] = s
	}
	if s.waiting {
		e.giveUp(s)
	}
	s.statement, s.cursor, s.savepoint = statement, statement.Key, len(s.undo)
	e.woken = append(e.woken, s)
	return e.settle()
}

// Timeout ends txn's wait, if it has one. As in InnoDB, only the statement is
// rolled back: the transaction goes on, and keeps its locks.
func (e *Engine) Timeout(txn spec.Txn, out lock.Emitter) []Reply {
	e.out = out
	if s := e.sessions[txn]; s != nil && s.waiting {
		e.reply(s, TimedOut)
		e.giveUp(s)
	}
	return e.settle()
}

// Weight is a transaction's undo records plus its lock structures, as in
// INNODB_TRX.TRX_WEIGHT.
func (e *Engine) Weight(txn spec.Txn) int {
	s := e.sessions[txn]
	if s == nil {
		return 0
	}
	weight := len(s.undo) + s.structures
	if _, waits := e.locks.Waiting(txn); waits {
		weight++
	}
	return weight
}

// Waiting returns the request for which txn waits, if there is one.
func (e *Engine) Waiting(txn spec.Txn) (lock.Request, bool) { return e.locks.Waiting(txn) }

// settle runs sessions until each has replied or waits.
func (e *Engine) settle() []Reply {
	for len(e.victims)+len(e.woken) > 0 {
		if len(e.victims) > 0 {
			victim := e.victims[0]
			e.victims = e.victims[1:]
			e.reply(victim, Deadlock)
			e.undoTo(victim, 0)
			e.end(victim)
			continue
		}
		s := e.woken[0]
		e.woken = e.woken[1:]
		if status, ended := e.run(s); ended {
			e.reply(s, status)
			if status != OK {
				e.undoTo(s, s.savepoint)
			}
		}
	}
	replies := e.replies
	e.out, e.replies = nil, nil
	return replies
}

func (e *Engine) reply(s *session, status Status) {
	e.replies = append(e.replies, Reply{s.name, status})
}

// absorb notes what an input to the lock table has done to waiting sessions.
func (e *Engine) absorb(changes lock.Changes) {
	for _, granted := range changes.Granted {
		if s := e.sessions[granted.Txn]; s.waiting && s.request == granted {
			s.note(granted.Lock, s.wanted)
			e.wake(s)
		}
	}
	for _, txn := range changes.Retry {
		e.wake(e.sessions[txn])
	}
	for _, txn := range changes.Victims {
		e.sessions[txn].waiting = false
		e.victims = append(e.victims, e.sessions[txn])
	}
}

// wake ends a wait. Its lock structure is the session's for good.
func (e *Engine) wake(s *session) {
	s.waiting, s.kinds[s.wanted] = false, true
	s.structures++
	e.woken = append(e.woken, s)
}

func (e *Engine) giveUp(s *session) {
	s.waiting = false
	e.absorb(e.locks.Cancel(s.name, e.out))
	e.undoTo(s, s.savepoint)
}

func (e *Engine) end(s *session) {
	for _, change := range s.undo {
		if change.inserted {
			delete(change.index.implicit, change.key)
		}
	}
	delete(e.sessions, s.name)
	e.absorb(e.locks.Release(s.name, e.out))
}

// undoTo rolls back a session's latest changes until that many are left.
func (e *Engine) undoTo(s *session, savepoint int) {
	for _, change := range slices.Backward(s.undo[savepoint:]) {
		if change.inserted {
			e.removeRow(s, change.index, change.key)
		}
	}
	s.undo = s.undo[:savepoint]
}

func (e *Engine) removeRow(owner *session, x *index, key int) {
	x.remove(key)
	row, next := x.recordLock(key), x.seek(key)
	for _, claim := range append(e.locks.Holders(row), e.locks.Waiters(row)...) {
		heir := e.sessions[claim.Txn]
		if heir.waiting && heir.request == claim && claim.Mode != spec.Insert {
			heir.gaps[gap{row, heir.wanted.strength}] = true
		}
		if heir != owner {
			e.weighInheritance(heir, x, key, next)
		}
		delete(heir.gaps, gap{row, spec.S})
		delete(heir.gaps, gap{row, spec.X})
	}
	e.absorb(e.locks.Remove(owner.name, row, x.recordLock(next), e.out))
}

// weighInheritance weighs the copies of a session's locks on one gap in another.
func (e *Engine) weighInheritance(s *session, x *index, from, to int) {
	for _, strength := range []spec.Mode{spec.S, spec.X} {
		if s.gaps[gap{x.recordLock(from), strength}] {
			s.add(x.recordLock(to), kind{x, strength, gapOnly}.on(to), e.locks.Contended(x.recordLock(to)))
		}
	}
}
