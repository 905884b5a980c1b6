// Package ledger is a small resource for two-phase commit: the accounts of one
// bank. It never waits for a lock, and votes no instead.
package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Account names an account.
type Account string

// Entry reads an account, and changes it unless Change is 0.
type Entry struct {
	Account Account `json:"account"`
	Change  int64   `json:"change,omitzero"`
	// Balance is filled in by the ledger: what the account held before.
	Balance int64 `json:"balance,omitzero"`
}

// Work is one bank's share of a transaction.
type Work struct {
	Entries []Entry `json:"entries,omitzero"`
	// Peek asks for a read-only vote, and is refused if an entry has a change.
	// Its locks end with the vote, so what it reads may be out of step with other
	// branches; a read of several banks must not peek.
	Peek bool `json:"peek,omitzero"`
}

func (w Work) String() string {
	verb := "read"
	if w.Peek {
		verb = "peek"
	}
	parts := make([]string, len(w.Entries))
	for i, entry := range w.Entries {
		parts[i] = fmt.Sprintf("%s %+d", entry.Account, entry.Change)
		if entry.Change == 0 {
			parts[i] = fmt.Sprint(verb, " ", entry.Account)
		}
	}
	return strings.Join(parts, ", ")
}

// Ledger holds balances, and the locks of prepared branches.
type Ledger struct {
	balances map[Account]int64
	prepared map[spec.Txn]Work
}

// New returns a ledger with a copy of the opening balances.
func New(opening map[Account]int64) *Ledger {
	l := &Ledger{balances: make(map[Account]int64, len(opening)), prepared: map[spec.Txn]Work{}}
	maps.Copy(l.balances, opening)
	return l
}

// Balance is an account's committed balance.
func (l *Ledger) Balance(account Account) int64 { return l.balances[account] }

// Prepare votes no on a missing account, an overdraft or a locked account.
func (l *Ledger) Prepare(txn spec.Txn, work Work) (spec.Vote, Work) {
	work.Entries = slices.Clone(work.Entries)
	for i, entry := range work.Entries {
		balance, exists := l.balances[entry.Account]
		for _, earlier := range work.Entries[:i] {
			if earlier.Account == entry.Account {
				balance += earlier.Change
			}
		}
		if !exists || balance+entry.Change < 0 || l.locked(entry) || work.Peek && entry.Change != 0 {
			return spec.No, Work{}
		}
		work.Entries[i].Balance = balance
	}
	if work.Peek {
		return spec.ReadOnly, work
	}
	l.prepared[txn] = work
	return spec.Yes, work
}

// locked reports a conflict with a prepared branch. Only reads share an account.
func (l *Ledger) locked(wanted Entry) bool {
	for _, work := range l.prepared {
		for _, held := range work.Entries {
			if held.Account == wanted.Account && (held.Change != 0 || wanted.Change != 0) {
				return true
			}
		}
	}
	return false
}

// Commit applies a prepared branch and unlocks its accounts.
func (l *Ledger) Commit(txn spec.Txn, done Work) {
	l.Redo(done)
	delete(l.prepared, txn)
}

// Abort unlocks a branch's accounts.
func (l *Ledger) Abort(txn spec.Txn) { delete(l.prepared, txn) }

// Redo applies a branch's changes.
func (l *Ledger) Redo(done Work) {
	for _, entry := range done.Entries {
		l.balances[entry.Account] += entry.Change
	}
}

// Restore locks the accounts of a branch in doubt.
func (l *Ledger) Restore(txn spec.Txn, done Work) { l.prepared[txn] = done }
