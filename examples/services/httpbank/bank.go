package httpbank

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"example.com/services/wal"
)

type bankRecord struct {
	Balances map[string]int64 `json:"balances,omitempty"`
	Prepare  *prepareRequest  `json:"prepare,omitempty"`
	Finish   *decision        `json:"finish,omitempty"`
	Floor    int64            `json:"floor,omitempty"`
}

// Bank keeps some of the accounts, and takes part in the coordinator's transactions.
type Bank struct {
	http.ServeMux
	Config

	mu       sync.Mutex
	log      *wal.Log[bankRecord]
	balances map[string]int64
	// prepared has the changes of each transaction in doubt. Their accounts are locked.
	prepared map[int64]map[string]int64
	// finished holds the transactions that are over here, from floor on. All below floor have been decided.
	finished map[int64]bool
	floor    int64
}

// OpenBank recovers the bank of that name from its folder.
func OpenBank(name string, config Config) (b *Bank, err error) {
	b = &Bank{Config: config, balances: map[string]int64{}, prepared: map[int64]map[string]int64{}, finished: map[int64]bool{}}
	for id, account := range b.Accounts {
		if account.Bank == name {
			b.balances[id] = account.Opening
		}
	}
	if b.log, err = wal.Open(b.Dir, b.apply, b.snapshot); err != nil {
		return nil, err
	}
	b.Logger.Info("bank started", "prepared", b.inDoubt())
	b.Handle("POST /prepare", endpoint(b.prepare))
	b.Handle("POST /finish", endpoint(b.finish))
	return b, nil
}

// Run asks the coordinator about the transactions in doubt.
func (b *Bank) Run(ctx context.Context) error {
	return repeat(ctx, b.log.Failed(), func(ctx context.Context) {
		for _, txn := range b.inDoubt() {
			if err := b.resolve(ctx, txn); err != nil {
				b.Logger.Warn("still in doubt", "txn", txn, "err", err)
			}
		}
	})
}

func (b *Bank) resolve(ctx context.Context, txn int64) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := post[decision](ctx, b.HTTP, b.URLs["coordinator"]+"/outcome", decision{Txn: txn})
	if err == nil && answer.Outcome != pending {
		_, err = b.finish(ctx, answer)
	}
	return err
}

func (b *Bank) inDoubt() []int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	txns := slices.AppendSeq([]int64{}, maps.Keys(b.prepared))
	slices.Sort(txns)
	return txns
}

func (b *Bank) apply(r bankRecord) {
	maps.Copy(b.balances, r.Balances)
	b.floor = max(b.floor, r.Floor)
	if p := r.Prepare; p != nil {
		b.prepared[p.Txn], b.floor = p.Changes, max(b.floor, p.Floor)
	}
	if d := r.Finish; d != nil {
		if d.Outcome == commit {
			for account, change := range b.prepared[d.Txn] {
				b.balances[account] += change
			}
		}
		delete(b.prepared, d.Txn)
		b.finished[d.Txn] = true
	}
	maps.DeleteFunc(b.finished, func(txn int64, _ bool) bool { return txn < b.floor })
}

func (b *Bank) snapshot() []bankRecord {
	records := []bankRecord{{Balances: b.balances, Floor: b.floor}}
	for _, txn := range slices.Sorted(maps.Keys(b.prepared)) {
		records = append(records, bankRecord{Prepare: &prepareRequest{Txn: txn, Changes: b.prepared[txn]}})
	}
	for _, txn := range slices.Sorted(maps.Keys(b.finished)) {
		records = append(records, bankRecord{Finish: &decision{Txn: txn}})
	}
	return records
}

func (b *Bank) write(r bankRecord) error {
	err := b.log.Append(r)
	if err == nil {
		b.apply(r)
	}
	return err
}

// isOver tells a request that comes late or twice.
func (b *Bank) isOver(txn int64) bool {
	return b.prepared[txn] == nil && (txn < b.floor || b.finished[txn])
}

func (b *Bank) prepare(_ context.Context, p prepareRequest) (vote, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isOver(p.Txn) {
		return vote{}, nil
	}
	if b.prepared[p.Txn] == nil {
		if !b.canApply(p.Changes) {
			if err := b.write(bankRecord{Finish: &decision{Txn: p.Txn, Outcome: abort}}); err != nil {
				return vote{}, err
			}
			b.Logger.Info("voted", "txn", p.Txn, "vote", "no")
			return vote{}, nil
		}
		if err := b.write(bankRecord{Prepare: &p}); err != nil {
			return vote{}, err
		}
	}
	b.Logger.Info("voted", "txn", p.Txn, "vote", "yes")
	yes := vote{Yes: true, Balances: map[string]int64{}}
	for account := range p.Changes {
		yes.Balances[account] = b.balances[account]
	}
	return yes, nil
}

// canApply refuses a locked account rather than wait for it, so there are no deadlocks.
func (b *Bank) canApply(changes map[string]int64) bool {
	for account, change := range changes {
		if balance, ours := b.balances[account]; !ours || balance+change < 0 {
			return false
		}
		for _, others := range b.prepared {
			if _, locked := others[account]; locked {
				return false
			}
		}
	}
	return true
}

func (b *Bank) finish(_ context.Context, d decision) (struct{}, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isOver(d.Txn) {
		return struct{}{}, nil
	}
	if err := b.write(bankRecord{Finish: &d}); err != nil {
		return struct{}{}, err
	}
	b.Logger.Info("finished", "txn", d.Txn, "outcome", d.Outcome)
	return struct{}{}, nil
}
