package lock

import (
	"math"

	"github.com/lockstep/lockstep/spec"
)

// Options says how a table looks for deadlocks. With the zero value it does
// not, and only Cancel or Release ends one.
type Options struct {
	// Detect searches the wait-for graph whenever a wait begins.
	Detect bool
	// Weight, if set, says what rolling a transaction back would cost.
	// Otherwise a transaction weighs as much as the number of locks it holds.
	Weight func(txn spec.Txn) int
	// Unseen, if set, picks out the locks whose waits the search can't see.
	Unseen func(lock spec.Lock) bool
	// Limits, if not zero, cuts a long search short and calls it a deadlock.
	Limits Limits
}

// Limits bounds a search by the transactions it reaches and the locks they hold.
type Limits struct{ Transactions, Locks int }

// LegacyLimits returns the limits in MySQL's manual. With them, a transaction that is on
// no cycle can be a victim.
func LegacyLimits() Limits { return Limits{Transactions: 200, Locks: 1_000_000} }

// detect breaks every cycle through a transaction's wait. There can be several,
// and one victim need not be on them all.
func (s *step) detect(closer *transaction) {
	for s.options.Detect && s.visibleWait(closer) != nil {
		cycle := s.cycleThrough(closer)
		if cycle == nil {
			return
		}
		victim := s.lightest(cycle)
		s.emit(spec.EventVictim, Request{Txn: victim.name})
		s.Victims = append(s.Victims, victim.name)
		s.cancel(victim)
	}
}

// lightest picks the victim. A tie goes to the first, which closed the cycle.
func (t *Table) lightest(cycle []*transaction) *transaction {
	victim, least := cycle[0], math.MaxInt
	for _, txn := range cycle {
		weight := txn.holds.len()
		if t.options.Weight != nil {
			weight = t.options.Weight(txn.name)
		}
		if weight < least {
			victim, least = txn, weight
		}
	}
	return victim
}

func (t *Table) visibleWait(txn *transaction) *waiter {
	if txn.wait != nil && t.options.Unseen != nil && t.options.Unseen(txn.wait.queue.lock) {
		return nil
	}
	return txn.wait
}

// cycleThrough returns a shortest cycle, from start along its edges, or nil. A
// longer one might hold a bystander, whose death would free nobody.
//
// A cycle must lead both away from start and back to it, so the search stops as
// soon as either direction runs dry. Trying them in turn, with a growing budget,
// costs what the cheaper one does: next to nothing at the end of a long queue,
// or at either end of a long chain.
func (t *Table) cycleThrough(start *transaction) []*transaction {
	if t.options.Limits != (Limits{}) {
		cycle, _ := t.searchForward(start, math.MaxInt)
		return cycle
	}
	for budget := 8; ; budget *= 4 {
		if nothingLeadsBack(start, budget) {
			return nil
		}
		if cycle, finished := t.searchForward(start, budget); finished {
			return cycle
		}
	}
}
