package httpbank

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"example.com/services/wal"
)

// idBlock is how many transaction ids one log record reserves.
const idBlock = 1000

type coordinatorRecord struct {
	// Reserved is the first id that has not been handed out.
	Reserved int64    `json:"reserved,omitempty"`
	Commit   int64    `json:"commit,omitempty"`
	Banks    []string `json:"banks,omitempty"`
}

// Coordinator serves clients' transfers and reads.
type Coordinator struct {
	http.ServeMux
	Config

	mu             sync.Mutex
	log            *wal.Log[coordinatorRecord]
	next, reserved int64
	// voting holds the transactions that have no decision yet.
	voting map[int64]bool
	// committed has the banks of each commit that some of them may not have heard of.
	committed map[int64][]string
}

// OpenCoordinator recovers a coordinator from its folder.
func OpenCoordinator(config Config) (c *Coordinator, err error) {
	c = &Coordinator{Config: config, reserved: 1, voting: map[int64]bool{}, committed: map[int64][]string{}}
	if c.log, err = wal.Open(c.Dir, c.apply, c.snapshot); err != nil {
		return nil, err
	}
	c.next = c.reserved
	c.Logger.Info("coordinator started", "next", c.next)
	for _, txn := range slices.Sorted(maps.Keys(c.committed)) {
		c.Logger.Info("decided", "txn", txn, "outcome", commit)
	}
	c.Handle("POST /transfer", endpoint(c.transfer))
	c.Handle("POST /balances", endpoint(c.balances))
	c.Handle("POST /outcome", endpoint(c.outcome))
	return c, nil
}

// Run resends commits until every bank has acknowledged them.
func (c *Coordinator) Run(ctx context.Context) error {
	return repeat(ctx, c.log.Failed(), func(ctx context.Context) {
		c.mu.Lock()
		unfinished := maps.Clone(c.committed)
		c.mu.Unlock()
		for _, txn := range slices.Sorted(maps.Keys(unfinished)) {
			c.announce(ctx, decision{Txn: txn, Outcome: commit}, unfinished[txn])
		}
	})
}

func (c *Coordinator) apply(r coordinatorRecord) {
	c.reserved = max(c.reserved, r.Reserved)
	if r.Commit != 0 {
		c.committed[r.Commit] = r.Banks
	}
}

func (c *Coordinator) snapshot() []coordinatorRecord {
	records := []coordinatorRecord{{Reserved: c.reserved}}
	for _, txn := range slices.Sorted(maps.Keys(c.committed)) {
		records = append(records, coordinatorRecord{Commit: txn, Banks: c.committed[txn]})
	}
	return records
}

func (c *Coordinator) write(r coordinatorRecord) error {
	err := c.log.Append(r)
	if err == nil {
		c.apply(r)
	}
	return err
}

func (c *Coordinator) transfer(ctx context.Context, t transferRequest) (decision, error) {
	if c.Accounts[t.From].Bank == "" || c.Accounts[t.To].Bank == "" || t.From == t.To || t.Amount <= 0 {
		return decision{}, errors.New("a transfer needs two accounts and a positive amount")
	}
	answer, err := c.transact(ctx, map[string]int64{t.From: -t.Amount, t.To: t.Amount})
	answer.Balances = nil
	return answer, err
}

func (c *Coordinator) balances(ctx context.Context, _ struct{}) (decision, error) {
	changes := map[string]int64{}
	for account := range c.Accounts {
		changes[account] = 0
	}
	return c.transact(ctx, changes)
}

func (c *Coordinator) transact(ctx context.Context, changes map[string]int64) (decision, error) {
	branches := map[string]map[string]int64{}
	for account, change := range changes {
		bank := c.Accounts[account].Bank
		if branches[bank] == nil {
			branches[bank] = map[string]int64{}
		}
		branches[bank][account] = change
	}
	banks := slices.Sorted(maps.Keys(branches))
	txn, floor, err := c.begin(banks)
	if err != nil {
		return decision{}, err
	}
	votes := make([]vote, len(banks))
	c.callAll(ctx, banks, func(ctx context.Context, i int, url string) (err error) {
		if votes[i], err = post[vote](ctx, c.HTTP, url+"/prepare", prepareRequest{txn, branches[banks[i]], floor}); err != nil {
			votes[i].Yes = false
		}
		return err
	})
	result := decision{Txn: txn, Outcome: commit, Balances: map[string]int64{}}
	for _, v := range votes {
		if maps.Copy(result.Balances, v.Balances); !v.Yes {
			result.Outcome = abort
		}
	}
	if err := c.decide(txn, result.Outcome, banks); err != nil {
		return decision{}, err
	}
	c.announce(ctx, decision{Txn: txn, Outcome: result.Outcome}, banks)
	return result, nil
}

func (c *Coordinator) begin(banks []string) (txn, floor int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == c.reserved {
		if err := c.write(coordinatorRecord{Reserved: c.next + idBlock}); err != nil {
			return 0, 0, err
		}
	}
	txn = c.next
	c.next++
	c.voting[txn] = true
	c.Logger.Info("transaction begins", "txn", txn, "banks", banks)
	return txn, slices.Min(slices.Collect(maps.Keys(c.voting))), nil
}

// decide leaves the transaction pending if the log fails, since the record may have reached the disk.
func (c *Coordinator) decide(txn int64, result outcome, banks []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if result == commit {
		if err := c.write(coordinatorRecord{Commit: txn, Banks: banks}); err != nil {
			return err
		}
	}
	delete(c.voting, txn)
	c.Logger.Info("decided", "txn", txn, "outcome", result)
	return nil
}

// announce tells the banks a decision, and forgets it once all have acknowledged.
func (c *Coordinator) announce(ctx context.Context, d decision, banks []string) {
	acknowledged := c.callAll(ctx, banks, func(ctx context.Context, _ int, url string) error {
		_, err := post[struct{}](ctx, c.HTTP, url+"/finish", d)
		return err
	})
	if acknowledged {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.committed, d.Txn)
	}
}

// callAll calls the banks side by side, and reports whether every call has succeeded.
func (c *Coordinator) callAll(ctx context.Context, banks []string, call func(ctx context.Context, i int, url string) error) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	errs := make([]error, len(banks))
	var calls sync.WaitGroup
	for i, bank := range banks {
		calls.Go(func() { errs[i] = call(ctx, i, c.URLs[bank]) })
	}
	calls.Wait()
	err := errors.Join(errs...)
	if err != nil {
		c.Logger.Warn("a bank has not answered", "err", err)
	}
	return err == nil
}

// outcome answers a bank that is in doubt. A transaction that has left no trace has aborted.
func (c *Coordinator) outcome(_ context.Context, d decision) (decision, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.committed[d.Txn] != nil:
		d.Outcome = commit
	case c.voting[d.Txn]:
		d.Outcome = pending
	default:
		d.Outcome = abort
	}
	return d, nil
}
