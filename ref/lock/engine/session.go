package engine

import (
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// session is one transaction, and its statement in progress.
type session struct {
	name spec.Txn
	undo []change
	// structures counts the transaction's lock structures, not counting that of a wait.
	// One structure holds any number of locks of one kind, and kinds lists the kinds that
	// already have one.
	structures int
	kinds      map[kind]bool
	// gaps tells S from X on the gaps that it has locked. They are the same to the
	// lock table, but need a structure each.
	gaps map[gap]bool

	statement Statement
	// cursor is the key from which a scan goes on.
	cursor int
	// savepoint is the length of undo when the statement began.
	savepoint int
	// request is the latest lock request, and wanted is its kind.
	request lock.Request
	wanted  kind
	waiting bool
}

// change is an undo record.
type change struct {
	index    *index
	key      int
	inserted bool
}

type gap struct {
	before   spec.Lock
	strength spec.Mode
}

// shape says what a lock covers.
type shape uint8

const (
	wholeTable shape = iota
	recordOnly
	gapOnly
	nextKey
	insertIntention
)

// kind is what the locks in one structure have in common.
type kind struct {
	index *index
	// strength is S or X, or for a whole table IS or IX too.
	strength spec.Mode
	shape    shape
}

// on is the kind of lock for a record. The supremum has nothing but a gap, and
// InnoDB files a lock on it with the next-key locks.
func (k kind) on(key int) kind {
	if key == supremum && k.shape == gapOnly {
		k.shape = nextKey
	}
	return k
}

func (k kind) mode(key int) spec.Mode {
	switch {
	case k.shape == insertIntention:
		return spec.Insert
	case k.shape == wholeTable || k.shape == recordOnly:
		return k.strength
	case k.shape == gapOnly || key == supremum:
		return spec.Gap
	case k.strength == spec.S:
		return spec.SGap
	default:
		return spec.XGap
	}
}

// add weighs a lock that was granted with no wait. It can't join an older
// structure if others wait for the record, since that would jump their queue.
func (s *session) add(name spec.Lock, k kind, contended bool) {
	if !s.kinds[k] || contended {
		s.structures++
	}
	s.note(name, k)
}

func (s *session) note(name spec.Lock, k kind) {
	s.kinds[k] = true
	if k.shape == gapOnly || k.shape == nextKey {
		s.gaps[gap{name, k.strength}] = true
	}
}

func (s *session) hasGap(before spec.Lock, strength spec.Mode) bool {
	return s.gaps[gap{before, strength}] || s.gaps[gap{before, spec.X}]
}
