package twopc

import (
	"slices"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// checkLocks fails a bank that votes yes while its log has another branch in
// doubt on the same account. A ledger emits no lock events, and the balances
// would show a dropped lock only if both branches went on to commit.
func (w *world) checkLocks(bank, _ spec.Node, m message) {
	if m.Kind != twopc.Vote || m.Vote != spec.Yes {
		return
	}
	log := w.Log(bank)
	for i := range log {
		other := &log[i]
		if other.Phase != twopc.Prepared || other.Txn == m.Txn || !conflict(other.Work, m.Work) {
			continue
		}
		if !slices.ContainsFunc(log[i+1:], func(later record) bool { return later.Txn == other.Txn }) {
			w.Violate(spec.MutualExclusion, "%s votes yes on %s (%s) while %s (%s) is in doubt there", bank, m.Txn, m.Work, other.Txn, other.Work)
			w.OnSend = nil
			return
		}
	}
}

func conflict(a, b ledger.Work) bool {
	return slices.ContainsFunc(a.Entries, func(x ledger.Entry) bool {
		return slices.ContainsFunc(b.Entries, func(y ledger.Entry) bool {
			return x.Account == y.Account && (x.Change != 0 || y.Change != 0)
		})
	})
}
