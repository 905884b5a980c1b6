package central

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// reports has the latest report of each site.
type reports map[spec.Node]Report

// merge takes a report in, unless a later one has overtaken it.
func (r reports) merge(site spec.Node, report Report) bool {
	if r[site].Stamp.After(report.Stamp) {
		return false
	}
	r[site] = report
	return true
}

// cycle is a ring of edges. It starts at its youngest transaction, the victim.
type cycle []locking.Edge

func (c cycle) victim() locking.Request { return c[0].Waiter }

// cycles returns cycles whose victims, taken together, break every cycle. None
// passes through the victim of another.
func (r reports) cycles() []cycle {
	g := r.graph()
	var found []cycle
	for _, txn := range g.suspects() {
		if c := g.pathTo(txn, txn, map[locking.Txn]bool{}); c != nil {
			slices.Reverse(c)
			found = append(found, c)
			delete(g, txn)
		}
	}
	return found
}

// graph has the edges that leave each transaction.
type graph map[locking.Txn][]locking.Edge

func (r reports) graph() graph {
	g := graph{}
	for _, site := range slices.Sorted(maps.Keys(r)) {
		for _, edge := range r[site].Edges {
			g[edge.Waiter.Txn] = append(g[edge.Waiter.Txn], edge)
		}
	}
	return g
}

// suspects repeatedly removes the transactions for which nobody waits, since they are on
// no cycle, and returns the rest, oldest first. Queues and chains so take linear time.
func (g graph) suspects() []locking.Txn {
	waiters := map[locking.Txn]int{}
	for _, edges := range g {
		for _, edge := range edges {
			waiters[edge.Blocker.Txn]++
		}
	}
	for peel := slices.Collect(maps.Keys(g)); len(peel) > 0; peel = peel[1:] {
		if txn := peel[0]; waiters[txn] == 0 {
			for _, edge := range g[txn] {
				waiters[edge.Blocker.Txn]--
				peel = append(peel, edge.Blocker.Txn)
			}
			delete(g, txn)
		}
	}
	return slices.SortedFunc(maps.Keys(g), compare)
}

// compare orders by age, and the attempts at one transaction by name.
func compare(a, b locking.Txn) int { return cmp.Or(a.Compare(b), cmp.Compare(a.Name, b.Name)) }

// pathTo returns, last edge first, a path through transactions older than goal.
func (g graph) pathTo(goal, from locking.Txn, visited map[locking.Txn]bool) cycle {
	visited[from] = true
	for _, edge := range g[from] {
		next := edge.Blocker.Txn
		if next == goal {
			return cycle{edge}
		}
		if !visited[next] && compare(next, goal) < 0 {
			if path := g.pathTo(goal, next, visited); path != nil {
				return append(path, edge)
			}
		}
	}
	return nil
}
