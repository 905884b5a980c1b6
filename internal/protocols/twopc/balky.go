package twopc

import (
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// balky is a bank that refuses its first branch for a reason that passes, such as
// a full disk. Asked again it would say yes, so only its log holds it to its no.
type balky struct {
	resource
	// due outlives a crash, as the reason would.
	due *bool
}

func (b balky) Prepare(txn spec.Txn, work ledger.Work) (spec.Vote, ledger.Work) {
	if *b.due {
		*b.due = false
		return spec.No, ledger.Work{}
	}
	return b.resource.Prepare(txn, work)
}

// drawBalky makes one bank balky, in one run out of four.
func (w *world) drawBalky() {
	if w.Draw(4) == 3 {
		w.balkyBank, w.balks = w.banks[w.Draw(len(w.banks))], true
		w.Say("%s will refuse its first branch", w.balkyBank)
	}
}

func (w *world) resource(bank int) resource {
	if w.banks[bank] == w.balkyBank {
		return balky{w.ledgers[bank], &w.balks}
	}
	return w.ledgers[bank]
}
