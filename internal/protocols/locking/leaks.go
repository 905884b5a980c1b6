package locking

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// LeakedLock is broken if, at the end, a site holds a lock for a transaction that
// its home is done with. That is on no cycle, so no detector will ever free it.
const LeakedLock spec.Rule = "leaked-lock"

func checkLeaks(c *Cluster, w workload) {
	for _, site := range w.sites {
		branches := c.Node(site).(*locking.Site).Status().Branches
		for _, name := range slices.Sorted(maps.Keys(branches)) {
			if b := branches[name]; len(b.Held) > 0 && !w.homeRemembers(c, b.Request.Txn) {
				c.Violate(LeakedLock, "%s still holds a lock at %s, which %s will never release", name, site, b.Request.Txn.Home)
			}
		}
	}
}

// homeRemembers reports whether txn is active, or its release is under way.
func (w workload) homeRemembers(c *Cluster, txn locking.Txn) bool {
	client := c.Node(txn.Home).(*locking.Client)
	for program := range w.homes[slices.Index(homeNames, txn.Home)].programs {
		if status := client.Status(program); status.Request.Txn == txn || status.Releasing[txn] != nil {
			return true
		}
	}
	return false
}
