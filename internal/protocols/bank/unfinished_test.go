package bank

import (
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/spec"
)

// idleSite is a site that does something else with its orders.
type idleSite struct {
	orderSite
	instead func(out bank.Effects)
}

func (i idleSite) Receive(_ spec.Node, _ bank.Message, out bank.Effects) { i.instead(out) }

func TestARunAtRestWithWorkUndoneFails(t *testing.T) {
	for rule, instead := range map[spec.Rule]func(bank.Effects){
		fuzz.Settling: func(bank.Effects) {},
		locking.LeakedLock: func(out bank.Effects) {
			out.Emit(spec.Event{Kind: spec.EventGrant, Txn: "t", Lock: "a0", Mode: spec.X})
			out.Send(clientsName, bank.Receipt{Outcome: spec.Abort})
		},
	} {
		l := &layout{sites: 1, opening: []int64{10, 10}, method: Probes, period: time.Second}
		l.clients = [][]operation{{{From: 0, To: 1, Amount: 3}}}
		report, err := fuzz.Saved{Brief: true}.Replay(fuzz.System[bank.Message, bank.Record, bank.Timer]{Setup: func(c *cluster) {
			requireAllDone(c, l.build(c, func(site *bank.Site) bank.Node { return idleSite{orderSite{site}, instead} }))
		}})
		if err != nil || len(report.Violations) != 1 || report.Violations[0].Rule != rule {
			t.Errorf("want %s broken: %v, %v", rule, report.Violations, err)
		}
	}
}
