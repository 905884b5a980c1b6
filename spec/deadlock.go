package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file holds the two rules of deadlock detection.

const (
	// maxGraphEdges bounds a whole graph, and maxProofEdges the part around a victim.
	maxGraphEdges = 1000
	maxProofEdges = 12
)

func (t *txn) waitEnds(r *request, line int) {
	if t.lastWaitEnd != line {
		t.lastWait, t.lastWaitEnd, t.lastWaitOnCycle = r.line, line, 0
	}
	if r.sawCycle() {
		t.lastWaitOnCycle = r.line
	}
}

// kill ends the edges to and from t.
func (c *Checker) kill(t *txn) {
	c.search.catchUp()
	setOnce(&t.killed, c.line)
	c.search.recount(t)
}

// revive makes the edges of t live again, for a new attempt.
func (c *Checker) revive(t *txn) {
	if t.killed == 0 {
		return
	}
	t.killed, t.victim = 0, 0
	t.lastWait, t.lastWaitOnCycle = 0, 0
	c.search.recount(t)
	for _, r := range slices.Concat(t.holds, t.waits) {
		c.search.searchLater(r)
	}
}

// victim judges t by the waits that it has open, or else by the last to end.
func (c *Checker) victim(t *txn, n *node) {
	if setOnce(&t.victim, c.line) {
		c.counts.Victims++
		switch {
		case c.search.isOnCycle(t):
		case t.openWaitSawCycle(), len(t.waits) == 0 && t.lastWaitOnCycle != 0:
			c.counts.Stale++
		case t.flags.has(resumedMaybe):
			c.doubt(FalseDeadlock, t, n, []int{t.earlierAbort},
				"%s is made a victim again, on no cycle, and nothing shows whether it had started again: %s", t.name, nameEachAttempt)
		default:
			c.counts.Innocent++
			c.reportInnocent(t)
		}
		c.kill(t)
	}
	b := t.branchAt(n)
	b.flags |= loggedDecision
	c.reach(t, b, Abort)
}

func (c *Checker) reportInnocent(t *txn) {
	if !c.breaks(FalseDeadlock, t) {
		return
	}
	graph := c.graphFrom([]*txn{t}, maxProofEdges)
	lines, why := append(graph.lines(), t.lastWait), "it was on no cycle during its latest wait"
	switch {
	case len(t.waits) > 0:
		wait := t.waits[len(t.waits)-1]
		lines[len(lines)-1] = wait.line
		why = fmt.Sprintf("it was on no cycle while it waited for %s at %s", wait.lock.name, wait.lock.node.name)
	case t.lastWait == 0:
		why = "it never waited"
	}
	c.report(FalseDeadlock, t, nil, lines, "%s is made a deadlock victim, but %s", t.name, why).Graph = graph
}

func (c *Checker) checkMissedDeadlocks() {
	if c.search.catchUp(); c.search.marked == 0 {
		return
	}
	var stuck []*txn
	for _, t := range c.txns.live {
		if t.isMarked {
			stuck = append(stuck, t)
		}
	}
	c.search.findComponents(stuck)
	// A deadlock is reported under its first name, whatever the order in which it formed.
	slices.SortFunc(stuck, func(a, b *txn) int { return cmp.Compare(a.name, b.name) })
	seen := map[mark]bool{}
	for _, t := range stuck {
		if !c.search.foundOnCycle(t) || seen[t.component] {
			continue
		}
		seen[t.component] = true
		if c.breaks(MissedDeadlock, t) {
			cycle := shortestCycle(t)
			c.report(MissedDeadlock, t, nil, cycle.lines(), "a deadlock is left at the end: %s", cycle.ring()).Graph = cycle
		}
	}
}

// shortestCycle returns a cycle through root, which the latest search found on a cycle.
func shortestCycle(root *txn) Graph {
	type link struct{ wait, block *request }
	reachedBy, walked := map[*txn]link{}, map[vertex]bool{}
	for queue := []*txn{root}; reachedBy[root].wait == nil; queue = queue[1:] {
		t := queue[0]
		for _, wait := range t.waits {
			for r := wait.prev; r != nil && !walked[vertex{from: r, mode: wait.mode}]; r = r.prev {
				// The root skips its own requests, so others must walk there again.
				walked[vertex{from: r, mode: wait.mode}] = t != root
				if r.blocks(wait) && r.txn.component == root.component && reachedBy[r.txn].wait == nil {
					reachedBy[r.txn] = link{wait, r}
					queue = append(queue, r.txn)
				}
			}
		}
	}
	var cycle Graph
	for t := root; t != root || cycle == nil; t = reachedBy[t].wait.txn {
		cycle = append(cycle, edgeOf(reachedBy[t].wait, reachedBy[t].block, true))
	}
	slices.Reverse(cycle)
	return cycle
}

// blocks reports whether a wait that is behind r has a live edge to it.
func (r *request) blocks(wait *request) bool {
	return r.txn != wait.txn && wait.mode.Conflicts(r.mode) && r.txn.killed == 0 && wait.txn.killed == 0
}

func edgeOf(wait, block *request, onCycle bool) Edge {
	return Edge{
		Waiter: wait.txn.name, Blocker: block.txn.name, Node: wait.lock.node.name, Lock: wait.lock.name,
		Wants: wait.mode, Has: block.mode, Queued: block.waiting, OnCycle: onCycle,
		WaitLine: wait.line, BlockLine: block.line,
	}
}

// Graph returns the live edges of the wait-for graph now, up to a thousand.
func (c *Checker) Graph() Graph { return c.graphFrom(slices.Clone(c.txns.live), maxGraphEdges) }

// Deadlocked lists every transaction that is on a cycle now.
func (c *Checker) Deadlocked() []Txn {
	c.search.findComponents(c.txns.live)
	var names []Txn
	for _, t := range c.txns.live {
		if c.search.foundOnCycle(t) {
			names = append(names, t.name)
		}
	}
	return names
}

// graphFrom returns the edges that can be reached from some transactions, nearest first.
func (c *Checker) graphFrom(txns []*txn, limit int) Graph {
	var waits, blocks []*request
	seen := map[*txn]bool{}
	for i := 0; i < len(txns) && len(waits) < limit; i++ {
		t := txns[i]
		if seen[t] {
			continue
		}
		seen[t] = true
		for _, wait := range t.waits {
			for r := wait.lock.first; r != wait && len(waits) < limit; r = r.next {
				if r.blocks(wait) {
					waits, blocks, txns = append(waits, wait), append(blocks, r), append(txns, r.txn)
				}
			}
		}
	}
	c.search.findComponents(txns)
	var graph Graph
	for i, wait := range waits {
		onCycle := c.search.foundOnCycle(wait.txn) && wait.txn.component == blocks[i].txn.component
		graph = append(graph, edgeOf(wait, blocks[i], onCycle))
	}
	return graph
}

func (g Graph) lines() []int {
	var lines []int
	for _, e := range g {
		lines = append(lines, e.WaitLine, e.BlockLine)
	}
	return lines
}

// ring names the transactions around a cycle.
func (g Graph) ring() string {
	const named = 6
	var blockers []string
	for _, e := range g[:min(len(g), named)] {
		blockers = append(blockers, string(e.Blocker))
	}
	text := string(g[0].Waiter) + " waits for " + strings.Join(blockers, ", which waits for ")
	if len(g) > named {
		text += fmt.Sprintf(", and so on around a cycle of %d", len(g))
	}
	return text
}
