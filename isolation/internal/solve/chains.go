package solve

import (
	"cmp"
	"slices"
)

// chains keeps the chains of each key ranked by the commit of their first write.
// The order explains the key's reads if no chain overlaps the next one.
type chains struct {
	current *order
	all     []Chain
	// ranked holds the chains of one key after another, and rank is its inverse.
	ranked, rank []int32
	// The chains whose first transaction has an event form a list, which starts at
	// firstAt and goes on through nextAt. Both hold an index plus 1.
	firstAt, nextAt []int32
	// suspects is a stack that holds every chain which may overlap the one before it.
	suspects []int32
	suspect  []bool
}

func newChains(current *order, all []Chain) chains {
	c := chains{
		current: current, all: all, rank: make([]int32, len(all)), suspects: make([]int32, len(all)),
		firstAt: make([]int32, current.view.Size()), nextAt: make([]int32, len(all)), suspect: slices.Repeat([]bool{true}, len(all)),
	}
	for i := range int32(len(all)) {
		start := current.view.Start(all[i].First.Txn)
		c.suspects[i], c.nextAt[i], c.firstAt[start] = i, c.firstAt[start], i+1
		c.firstAt[current.view.Commit(all[i].First.Txn)] = i + 1
	}
	slices.SortFunc(c.suspects, func(a, b int32) int { return cmp.Compare(c.begins(b), c.begins(a)) })
	c.ranked = slices.Clone(c.suspects)
	slices.SortFunc(c.ranked, func(a, b int32) int {
		return cmp.Or(cmp.Compare(all[a].Key, all[b].Key), cmp.Compare(c.begins(a), c.begins(b)))
	})
	for rank, chain := range c.ranked {
		c.rank[chain] = int32(rank)
	}
	return c
}

// begins returns the position of the commit of a chain's first write.
func (c *chains) begins(chain int32) int32 {
	return c.current.position[c.current.view.Commit(c.all[chain].First.Txn)]
}

// neighbour returns the chain of the same key that is ranked offset places after chain, or -1.
func (c *chains) neighbour(chain, offset int32) int32 {
	if rank := c.rank[chain] + offset; rank >= 0 && int(rank) < len(c.ranked) && c.all[c.ranked[rank]].Key == c.all[chain].Key {
		return c.ranked[rank]
	}
	return -1
}

// overlap returns how far events must move for one chain to end before another
// begins. It is negative if none must.
func (c *chains) overlap(earlier, later int32) int32 {
	view, position := c.current.view, c.current.position
	overlap := position[view.Commit(c.all[earlier].Last.Txn)] - position[view.Start(c.all[later].First.Txn)]
	begins := c.begins(later)
	for _, reader := range c.all[earlier].Readers {
		overlap = max(overlap, position[view.Start(reader.Txn)]-begins)
	}
	c.current.work += len(c.all[earlier].Readers) + 1
	return overlap
}

// interleaved returns two neighbouring chains that overlap. It prefers those that
// moved last, so that the search settles one part of the history at a time.
func (c *chains) interleaved() (earlier, later int32, found bool) {
	for len(c.suspects) > 0 {
		later = c.suspects[len(c.suspects)-1]
		if earlier = c.neighbour(later, -1); earlier >= 0 && c.overlap(earlier, later) >= 0 {
			return earlier, later, true
		}
		c.suspect[later], c.suspects = false, c.suspects[:len(c.suspects)-1]
	}
	return 0, 0, false
}

// rerank takes events that have moved earlier, in order. Moving a reader or a
// last write earlier makes no overlap, so only first writes matter.
func (c *chains) rerank(moved []int32) {
	for _, event := range moved {
		for i := c.firstAt[event]; i > 0; i = c.nextAt[i-1] {
			chain := i - 1
			if event == c.current.view.Commit(c.all[chain].First.Txn) {
				c.promote(chain)
			}
			c.addSuspect(chain)
		}
	}
}

func (c *chains) promote(chain int32) {
	oldRank, oldNext := c.rank[chain], c.neighbour(chain, 1)
	for before := c.neighbour(chain, -1); before >= 0 && c.begins(before) > c.begins(chain); before = c.neighbour(chain, -1) {
		c.rank[before], c.rank[chain] = c.rank[chain], c.rank[before]
		c.ranked[c.rank[before]], c.ranked[c.rank[chain]] = before, chain
		c.current.work++
	}
	if c.rank[chain] != oldRank {
		c.addSuspect(oldNext)
		c.addSuspect(c.neighbour(chain, 1))
	}
}

func (c *chains) addSuspect(chain int32) {
	if chain >= 0 && !c.suspect[chain] {
		c.suspect[chain], c.suspects = true, append(c.suspects, chain)
	}
}
