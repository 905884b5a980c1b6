//go:build servers

package engine_test

import (
	"slices"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

// reason names the difference in docs/locks.md that accounts for the latest step.
func (d *duet) reason(gaps bool) (reason string, known bool) {
	mysql := d.db.product == dbtest.MySQL
	switch {
	case mysql && d.upgradePassedAWaiter():
		return "MySQL lets an upgrade pass a waiter", true
	case mysql && gaps && d.onlyWeightsDiffer():
		return "MySQL counts structures otherwise around gaps", true
	case d.wokeInVain():
		return "the server wakes a statement that must wait again", true
	case d.brokeATieOtherwise():
		return "a tie that the closer has no part in", true
	case d.followedAnotherBlocker():
		return "the server follows one blocker of each waiter", true
	case mysql && d.grantedOutOfTurn():
		return "MySQL grants first to the waiter that blocks most", true
	case d.raced():
		return "statements that wake together race", true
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

// allHaveAWayOut reports whether some path leads from each waiter to a
// transaction that runs, or to one of the victims.
func (d deadlock) allHaveAWayOut(victims []int) bool {
	var stuck [len(clients)]bool
	for _, e := range d.graph {
		stuck[clientOf(e.Waiter)] = !slices.Contains(victims, clientOf(e.Waiter))
	}
	for range clients {
		for _, e := range d.graph {
			stuck[clientOf(e.Waiter)] = stuck[clientOf(e.Waiter)] && stuck[clientOf(e.Blocker)]
		}
	}
	return !slices.Contains(stuck[:], true)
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
func (d *duet) wokeInVain() bool {
	got := d.got
	for i, client := range clients {
		if (got[i].blocked || got[i].replied) && client != d.step.Txn && d.goesOn(client) && got[i].weight > d.expected[i].weight {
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

// The server may miss a cycle or find another, if somebody on it has several
// blockers. It must kill nobody who is on none, and leave each waiter some way out.
func (d *duet) followedAnotherBlocker() bool {
	if len(d.ref.deadlocks) == 0 || d.sameVictims() {
		return false
	}
	first := d.ref.deadlocks[0]
	if slices.ContainsFunc(d.got.victims(), func(victim int) bool { return !first.onCycle(victim) }) ||
		!first.allHaveAWayOut(d.got.victims()) {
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
func (d *duet) raced() bool {
	return len(d.ref.woken) > 1 && slices.ContainsFunc(d.ref.woken, func(i int) bool { return d.goesOn(clients[i]) })
}

// goesOn reports whether a client's latest statement asks for more after a wait.
func (d *duet) goesOn(client spec.Txn) bool {
	for _, earlier := range slices.Backward(d.steps) {
		if s := earlier.Statement; earlier.Txn == client {
			return s.Verb == engine.Insert || s.Through > s.Key
		}
	}
	return false
}

// isRaceOfTwins allows B and C to trade places when both were woken to insert.
func (d *duet) isRaceOfTwins() bool {
	traded := d.expected
	traded[1], traded[2] = traded[2], traded[1]
	return d.raced() && d.got == traded
}
