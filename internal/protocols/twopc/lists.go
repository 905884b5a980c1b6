package twopc

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/spec"
)

// listWork is one server's share of a list-append transaction.
type listWork []workload.ListOp

func (w listWork) String() string {
	parts := make([]string, len(w))
	for i, op := range w {
		if parts[i] = op.String(); op.Append == 0 && op.Read == nil {
			parts[i] = "read " + op.Key
		}
	}
	return strings.Join(parts, ", ")
}

// listStore is a resource that keeps lists. An append locks its list until the
// outcome is known, and a branch that meets a lock votes no rather than wait.
type listStore struct {
	// readsLock makes a read take a shared lock. Without it, a read sees what has
	// committed on this server and blocks nobody, as in a multi-version database.
	readsLock bool
	committed map[string][]int
	prepared  map[spec.Txn]listWork
}

func newListStore(readsLock bool) *listStore {
	return &listStore{readsLock: readsLock, committed: map[string][]int{}, prepared: map[spec.Txn]listWork{}}
}

func (s *listStore) Prepare(txn spec.Txn, work listWork) (spec.Vote, listWork) {
	if slices.ContainsFunc(work, s.isLocked) {
		return spec.No, nil
	}
	done := slices.Clone(work)
	for i, op := range done {
		if op.Append != 0 {
			continue
		}
		// The list is never nil, so that a story can tell an empty list from one not yet read.
		done[i].Read = append([]int{}, s.committed[op.Key]...)
		for _, earlier := range done[:i] {
			if earlier.Key == op.Key && earlier.Append != 0 {
				done[i].Read = append(done[i].Read, earlier.Append)
			}
		}
	}
	s.prepared[txn] = done
	return spec.Yes, done
}

func (s *listStore) isLocked(wanted workload.ListOp) bool {
	conflicts := func(held workload.ListOp) bool {
		heldWrites, wantedWrites := held.Append != 0, wanted.Append != 0
		return held.Key == wanted.Key && (heldWrites && wantedWrites || s.readsLock && (heldWrites || wantedWrites))
	}
	for _, work := range s.prepared {
		if slices.ContainsFunc(work, conflicts) {
			return true
		}
	}
	return false
}

func (s *listStore) Commit(txn spec.Txn, done listWork) {
	s.Redo(done)
	delete(s.prepared, txn)
}

func (s *listStore) Abort(txn spec.Txn) { delete(s.prepared, txn) }

func (s *listStore) Redo(done listWork) {
	for _, op := range done {
		if op.Append != 0 {
			s.committed[op.Key] = append(s.committed[op.Key], op.Append)
		}
	}
}

func (s *listStore) Restore(txn spec.Txn, done listWork) { s.prepared[txn] = done }
