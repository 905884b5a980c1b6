package bank

import (
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// vault is a site's resource for two-phase commit: its accounts behind its locks.
type vault struct {
	ledger   *ledger.Ledger
	locks    *locking.Site
	prepared map[spec.Txn]locking.Txn
	out      locking.Effects `explore:"-"`
}

// Prepare votes no if a crash has taken the transaction's locks.
func (v *vault) Prepare(txn spec.Txn, work Work) (spec.Vote, Work) {
	vote, held := spec.No, false
	if work.Locks, held = v.locks.Prepare(work.Txn); held {
		vote, work.Work = v.ledger.Prepare(txn, work.Work)
	}
	if vote == spec.Yes {
		v.prepared[txn] = work.Txn
	} else {
		v.locks.Finish(work.Txn, v.out)
	}
	return vote, work
}

func (v *vault) Commit(txn spec.Txn, done Work) {
	v.ledger.Commit(txn, done.Work)
	v.unlock(txn)
}

func (v *vault) Abort(txn spec.Txn) {
	v.ledger.Abort(txn)
	v.unlock(txn)
}

func (v *vault) unlock(txn spec.Txn) {
	if owner, ok := v.prepared[txn]; ok {
		delete(v.prepared, txn)
		v.locks.Finish(owner, v.out)
	}
}

func (v *vault) Redo(done Work) { v.ledger.Redo(done.Work) }

func (v *vault) Restore(txn spec.Txn, done Work) {
	v.ledger.Restore(txn, done.Work)
	v.prepared[txn] = done.Txn
	v.locks.Restore(done.Txn, done.Locks, v.out)
}
