//go:build servers

package engine_test

import (
	"slices"

	"github.com/lockstep/lockstep/internal/dbtest"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

// reason names the difference in docs/locks.md that accounts for the latest step.
func (d *duet) reason(inserts bool) (reason string, known bool) {
	mysql := d.db.product == dbtest.MySQL
	switch {
	case mysql && d.upgradePassedAWaiter():
		return "MySQL lets an upgrade pass a waiter", true
	case mysql && inserts && d.onlyWeightsDiffer():
		return "MySQL counts structures otherwise around gaps", true
	case d.wokeAnInsertInVain():
		return "the server wakes an insert that must wait again", true
	case d.brokeATieOtherwise():
		return "a tie that the closer has no part in", true
	case d.followedAnotherBlocker():
		return "the server follows one blocker of each waiter", true
	case mysql && d.grantedOutOfTurn():
		return "MySQL grants first to the waiter that blocks most", true
	case d.insertsRaced():
		return "inserts that wake together race", true
	}
	return "unexplained", false
}

func (o outcome) victims() []int {
	var victims []int
	for i, s := range o {
		if s.status == engine.Deadlock {
			victims = append(victims, i)
		}
	}
	return victims
}

func (o outcome) weightless() outcome {
	for i := range o {
		o[i].weight = 0
	}
	return o
}

func (d *duet) sameVictims() bool { return slices.Equal(d.got.victims(), d.expected.victims()) }

func (d deadlock) onCycle(client int) bool {
	return slices.ContainsFunc(d.graph, func(e spec.Edge) bool { return e.OnCycle && clientOf(e.Waiter) == client })
}

// Here the reference has a cycle of an upgrade and the writer queued before it.
func (d *duet) upgradePassedAWaiter() bool {
	if len(d.ref.deadlocks) == 0 {
		return false
	}
	graph := d.ref.deadlocks[0].graph
	return slices.ContainsFunc(graph, func(upgrade spec.Edge) bool {
		return clientOf(upgrade.Waiter) == clientOf(d.step.Txn) && upgrade.Queued &&
			slices.ContainsFunc(graph, func(back spec.Edge) bool {
				return back.Waiter == upgrade.Blocker && back.Blocker == upgrade.Waiter && back.Lock == upgrade.Lock
			})
	})
}

func (d *duet) onlyWeightsDiffer() bool { return d.got.weightless() == d.expected.weightless() }

// Each new wait is one more structure.
func (d *duet) wokeAnInsertInVain() bool {
	got := d.got
	for i, client := range clients {
		if got[i].blocked && client != d.step.Txn && d.latestOf(client).Verb == engine.Insert && got[i].weight > d.expected[i].weight {
			got[i].weight--
		}
	}
	return got == d.expected
}

func (d *duet) brokeATieOtherwise() bool {
	closer := clientOf(d.step.Txn)
	return slices.ContainsFunc(d.ref.deadlocks, func(dl deadlock) bool {
		return dl.victim != closer && slices.ContainsFunc(d.got.victims(), func(victim int) bool {
			return d.expected[victim].status != engine.Deadlock && dl.onCycle(victim) && dl.weights[victim] == dl.weights[dl.victim]
		})
	})
}

// The server may miss the cycle or find another, but only if somebody on it has
// several blockers. It must never kill a transaction that is on none.
func (d *duet) followedAnotherBlocker() bool {
	if len(d.ref.deadlocks) == 0 || d.sameVictims() {
		return false
	}
	first := d.ref.deadlocks[0]
	if slices.ContainsFunc(d.got.victims(), func(victim int) bool { return !first.onCycle(victim) }) {
		return false
	}
	return slices.ContainsFunc(first.graph, func(e spec.Edge) bool {
		return e.OnCycle && slices.ContainsFunc(first.graph, func(other spec.Edge) bool {
			return other.Waiter == e.Waiter && other.Blocker != e.Blocker
		})
	})
}

// Here the server has answered a waiter that the reference keeps behind another.
func (d *duet) grantedOutOfTurn() bool {
	graph := d.waits
	if len(d.ref.deadlocks) > 0 {
		graph = d.ref.deadlocks[0].graph
	}
	return slices.ContainsFunc(graph, func(e spec.Edge) bool {
		waiter := clientOf(e.Waiter)
		return e.Queued && d.expected[waiter].blocked && d.got[waiter].replied && d.got[waiter].status != engine.Deadlock
	})
}

// The reference runs woken statements in turn, and a server on a thread each.
func (d *duet) insertsRaced() bool {
	woken, inserts := 0, 0
	for i, client := range clients {
		if slices.Contains(d.ref.woken, i) {
			woken++
			if d.latestOf(client).Verb == engine.Insert {
				inserts++
			}
		}
	}
	return woken > 1 && inserts > 0
}

func (d *duet) latestOf(client spec.Txn) engine.Statement {
	for _, earlier := range slices.Backward(d.steps) {
		if earlier.Txn == client {
			return earlier.Statement
		}
	}
	return engine.Statement{}
}

// isRaceOfTwins allows B and C to trade places when both were woken to insert.
func (d *duet) isRaceOfTwins() bool {
	traded := d.expected
	traded[1], traded[2] = traded[2], traded[1]
	return d.insertsRaced() && d.got == traded
}
