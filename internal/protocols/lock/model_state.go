package lock

import (
	"slices"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

var (
	txnNames  = [MaxTransactions]spec.Txn{"t1", "t2", "t3", "t4", "t5", "t6"}
	lockNames = [MaxLocks]spec.Lock{"a", "b", "c", "d"}
)

func indexOf(txn spec.Txn) int { return slices.Index(txnNames[:], txn) }

// state is a table's holders and queues, which determine the table, and the victims that
// its caller has yet to roll back.
type state [MaxTransactions]transaction

type transaction struct {
	held [MaxLocks]spec.Mode
	// wants is 0 unless the transaction waits, at that place in that lock's queue.
	wants       spec.Mode
	lock, place uint8
	victim      bool
}

func (t transaction) waits() bool { return t.wants != 0 }

func (t transaction) mayAsk(l int, mode spec.Mode) bool {
	return !t.waits() && !t.victim && t.held[l] != mode && t.held[l] != spec.X
}

// table builds the table that is in this state.
func (s state) table(options lock.Options) *lock.Table {
	table := lock.NewTable("db", options)
	for t, txn := range s {
		for l, mode := range txn.held {
			if mode != 0 {
				table.Acquire(txnNames[t], lockNames[l], mode, silence{})
			}
		}
	}
	for place := range uint8(MaxTransactions) {
		for t, txn := range s {
			if txn.waits() && txn.place == place {
				table.Acquire(txnNames[t], lockNames[txn.lock], txn.wants, silence{})
			}
		}
	}
	return table
}

// updated returns the state with the holders and queues of table.
func (s state) updated(table *lock.Table, locks int) state {
	for t := range s {
		s[t] = transaction{victim: s[t].victim}
	}
	for l, name := range lockNames[:locks] {
		for _, held := range table.Holders(name) {
			s[indexOf(held.Txn)].held[l] = held.Mode
		}
		for place, wait := range table.Waiters(name) {
			txn := &s[indexOf(wait.Txn)]
			txn.wants, txn.lock, txn.place = wait.Mode, uint8(l), uint8(place)
		}
	}
	return s
}

// queue lists who waits for a lock, in order of arrival.
func (s state) queue(l int) []int {
	var waiters []int
	for t, txn := range s {
		if txn.waits() && int(txn.lock) == l {
			waiters = append(waiters, t)
		}
	}
	slices.SortFunc(waiters, func(t, u int) int { return int(s[t].place) - int(s[u].place) })
	return waiters
}
