package bank

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/spec"
)

// requireAllDone fails a run that settles with work left undone. Linearizability
// allows an order that is never answered, and no rule sees a lock that nobody wants.
func requireAllDone(c *cluster, clientNode *clients) {
	type branch struct {
		txn  spec.Txn
		site spec.Node
	}
	var holding []branch
	crashed := map[spec.Node]bool{}
	c.OnEvent(func(e spec.Event) {
		switch this := (branch{e.Txn, e.Node}); e.Kind {
		case spec.EventGrant:
			holding = append(holding, this)
		case spec.EventRelease:
			holding = slices.DeleteFunc(holding, func(b branch) bool { return b == this })
		case spec.EventCrash:
			// A prepared branch is granted its locks again in recovery.
			holding = slices.DeleteFunc(holding, func(b branch) bool { return b.site == e.Node })
			crashed[e.Node] = true
		}
	})
	c.AtEnd(func() {
		// A branch in doubt or a deadlock is the cause, and has been reported.
		if len(c.Checker().Violations()) > 0 {
			return
		}
		if len(holding) > 0 {
			c.Violate(locking.LeakedLock, "%s still holds a lock at %s", holding[0].txn, holding[0].site)
		}
		for _, ticket := range slices.Sorted(maps.Keys(clientNode.waiting)) {
			if site := clientNode.layout.siteOf(clientNode.waiting[ticket]); !crashed[site] {
				c.Violate(fuzz.Settling, "order %d gets no receipt, though %s has never crashed", ticket, site)
			}
		}
	})
}
