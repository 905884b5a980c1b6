package twopc

import (
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// refuseOnce is a bank that refuses its first branch for a transient reason, such as
// a full disk. Asked again it would say yes, so only its log keeps its vote a no.
type refuseOnce struct {
	resource
	// pending outlives a crash, as the reason would.
	pending *bool
}

func (r refuseOnce) Prepare(txn spec.Txn, work ledger.Work) (spec.Vote, ledger.Work) {
	if *r.pending {
		*r.pending = false
		return spec.No, ledger.Work{}
	}
	return r.resource.Prepare(txn, work)
}

// drawRefusal has one bank refuse its first branch, in one run out of four.
func (w *world) drawRefusal() {
	if w.Draw(4) == 3 {
		w.refusingBank, w.refusalPending = w.banks[w.Draw(len(w.banks))], true
		w.Say("%s will refuse its first branch", w.refusingBank)
	}
}

func (w *world) resource(bank spec.Node) resource {
	if bank == w.refusingBank {
		return refuseOnce{w.ledgers[bank], &w.refusalPending}
	}
	return w.ledgers[bank]
}
