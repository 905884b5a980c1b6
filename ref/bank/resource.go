package bank

import (
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// resource is a site's twopc.Resource: its accounts behind its locks.
type resource struct {
	ledger   *ledger.Ledger
	locks    *locking.Site
	prepared map[spec.Txn]locking.Txn
	out      locking.Effects `explore:"-"`
}

// Prepare votes no if a crash has taken the transaction's locks.
func (r *resource) Prepare(txn spec.Txn, work Work) (spec.Vote, Work) {
	vote, held := spec.No, false
	if work.Locks, held = r.locks.Prepare(work.Txn); held {
		vote, work.Work = r.ledger.Prepare(txn, work.Work)
	}
	if vote == spec.Yes {
		r.prepared[txn] = work.Txn
	} else {
		r.locks.Finish(work.Txn, r.out)
	}
	return vote, work
}

func (r *resource) Commit(txn spec.Txn, done Work) {
	r.ledger.Commit(txn, done.Work)
	r.unlock(txn)
}

func (r *resource) Abort(txn spec.Txn) {
	r.ledger.Abort(txn)
	r.unlock(txn)
}

func (r *resource) unlock(txn spec.Txn) {
	if owner, ok := r.prepared[txn]; ok {
		delete(r.prepared, txn)
		r.locks.Finish(owner, r.out)
	}
}

func (r *resource) Redo(done Work) { r.ledger.Redo(done.Work) }

func (r *resource) Restore(txn spec.Txn, done Work) {
	r.ledger.Restore(txn, done.Work)
	r.prepared[txn] = done.Txn
	r.locks.Restore(done.Txn, done.Locks, r.out)
}
