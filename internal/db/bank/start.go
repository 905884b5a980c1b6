package bank

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/internal/db/wal"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// start opens the folder and the servers. It runs every check that can refuse the run
// before it commits or rolls back anything.
func (r *runner) start(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, r.Patience)
	defer cancel()
	for i, address := range r.Servers {
		r.sites = append(r.sites, &site{runner: r, name: spec.Node(fmt.Sprint("db", i+1)), number: i + 1, address: address})
	}
	if _, err := os.Stat(r.Folder); err != nil && r.Clients == 0 {
		return r.makeLog(ctx)
	}
	if r.folder, err = openFolder(r.Folder); err == nil && r.log == nil {
		err = r.makeLog(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.adoptHeader(); err != nil {
		return err
	}
	var commits map[spec.Txn]bool
	r.epoch, commits = r.logged()
	if err := r.openHistories(); err != nil {
		return err
	}
	if err := r.compareWithHistory(commits); err != nil {
		return err
	}
	for _, s := range r.sites {
		if err := s.connectAtStart(ctx); err != nil {
			return s.withName(err)
		}
	}
	if err := r.compareWithServers(commits); err != nil {
		return err
	}
	r.recover(commits)
	return nil
}

// makeLog creates the log, unless a server has prepared branches of another log. A new
// log has no record of those, which must not be taken to mean "abort".
func (r *runner) makeLog(ctx context.Context) (err error) {
	for _, s := range r.sites {
		if err := s.checkServer(ctx); err != nil {
			return s.withName(err)
		}
	}
	if r.Clients == 0 {
		return fmt.Errorf("there is no log in %s to recover from", r.Folder)
	}
	r.log, err = wal.Create[header, record](r.file(logFile), header{
		Identity: rand.Uint64(), Servers: len(r.sites), Strawman: r.Strawman,
		Accounts: cmp.Or(r.Accounts, max(DefaultAccounts, len(r.sites))),
	})
	return err
}

func (s *site) checkServer(ctx context.Context) error {
	conn, err := server.Connect(ctx, s.address, server.Owner{})
	if err != nil {
		return err
	}
	defer conn.Close()
	before, err := conn.AnyPrepared(ctx)
	if err != nil || len(before) == 0 {
		return cmp.Or(err, s.checkSettings(ctx, conn))
	}
	// The branches of another run that is alive come and go.
	time.Sleep(time.Second)
	after, err := conn.AnyPrepared(ctx)
	for _, branch := range after {
		if slices.Contains(before, branch) {
			return fmt.Errorf("the branch %s is prepared, but there is no log in %s. Only its log knows whether it committed: "+
				`run "lockstep db recover" with the folder that has it`, branch, s.Folder)
		}
	}
	return cmp.Or(err, s.checkSettings(ctx, conn))
}

func (r *runner) checkSettings(ctx context.Context, conn *server.Conn) error {
	if r.Clients == 0 {
		return nil
	}
	return conn.CanPrepare(ctx, r.Clients)
}

func (r *runner) adoptHeader() error {
	h := r.log.Header
	switch {
	case h.Servers != len(r.sites):
		return fmt.Errorf("the log in %s is for %d servers, not %d", r.Folder, h.Servers, len(r.sites))
	case r.Accounts != 0 && r.Accounts != h.Accounts:
		return fmt.Errorf("the log in %s is for %d accounts: use another folder for %d", r.Folder, h.Accounts, r.Accounts)
	case r.Clients > 0 && r.Strawman != h.Strawman:
		return fmt.Errorf("the log in %s is for the other protocol: give the strawman a folder of its own", r.Folder)
	}
	r.Accounts, r.Strawman = h.Accounts, h.Strawman
	return nil
}

// compareWithHistory catches a log that has lost its end, which no checksum can.
func (r *runner) compareWithHistory(commits map[spec.Txn]bool) error {
	invoked := 0
	for i, op := range r.ops {
		switch txn := r.attempts[i]; {
		case commits[txn]:
			invoked++
		case isCommittedTransfer(op) && !r.Strawman:
			return fmt.Errorf("the log in %s has lost records: line %d of %s shows that %s committed. "+
				"Nothing is decided from it", r.Folder, op.ReturnLine, clientsFile, txn)
		}
	}
	r.report.incomplete = invoked < len(commits)
	return nil
}

// compareWithServers catches an old log whose histories are as old, or gone. A branch
// is rolled back for want of a record only if the log accounts for every balance.
func (r *runner) compareWithServers(commits map[spec.Txn]bool) error {
	if r.Strawman || !slices.ContainsFunc(r.sites, func(s *site) bool {
		return slices.ContainsFunc(s.session.prepared, func(txn spec.Txn) bool { return !commits[txn] })
	}) {
		return nil
	}
	expected := r.openingBalances()
	for _, entry := range r.log.Records {
		for _, b := range entry.Branches {
			if entry.Phase == twopc.Committed && !slices.Contains(r.siteNamed(b.Node).session.prepared, entry.Txn) {
				expected[b.Work.Account] += b.Work.Amount
			}
		}
	}
	for account, balance := range expected {
		if s := r.siteOf(account); s.session.balances[account] != balance {
			return s.withName(fmt.Errorf("account %d holds %d, but the commits in the log in %s leave %d. The log is an old copy, "+
				"or the table has been changed. Nothing is decided from it", account, s.session.balances[account], r.Folder, balance))
		}
	}
	return nil
}

func (s *site) connectAtStart(ctx context.Context) (err error) {
	s.session, err = s.connect(ctx, func(ctx context.Context, conn *server.Conn) error {
		if err := s.checkSettings(ctx, conn); err != nil {
			return err
		}
		if err := fromDeadProcess(ctx, conn); err != nil {
			return err
		}
		prepared, err := conn.Prepared(ctx)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(prepared, func(txn spec.Txn) bool { return epochOf(txn) >= s.epoch }); at >= 0 {
			return fmt.Errorf("its prepared branch %s is newer than the log in %s, which must be an old copy", prepared[at], s.Folder)
		}
		if s.epoch > 1 {
			return nil
		}
		return conn.OpenAccounts(ctx, s.accounts(), openingBalance)
	})
	return err
}

// recover starts the coordinator from its log, and tells the clients of the
// process before how their last attempts ended.
func (r *runner) recover(commits map[spec.Txn]bool) {
	r.random = rand.New(rand.NewPCG(r.Seed, uint64(r.epoch)))
	r.coordinator = newCoordinator(r.Strawman)
	if r.Strawman { // It logs nothing, but the names of transactions need an epoch.
		r.Force(record{Phase: twopc.Started})
	}
	r.coordinator.Recover(r.log.Records, r)
	r.log.Records = nil
	r.detector.Recover(nil, detectorEffects{r})
	for _, at := range slices.Sorted(maps.Values(r.open)) {
		op, txn, status := r.ops[at], r.attempts[at], linearize.Fail
		if commits[txn] {
			status = linearize.OK
		} else if r.Strawman && !op.Value.Read {
			status = linearize.Info
		}
		r.recordOperation(newEntry(op.Process, status.String(), txn, op.Value))
	}
	r.Committed.Store(int64(r.transfers))
	for slot := range r.Clients {
		r.clients = append(r.clients, &client{slot: slot + 1, process: r.processOf(slot + 1)})
	}
	for _, s := range r.sites {
		s.attach(s.session)
	}
}

// processOf numbers clients afresh in each epoch, as Jepsen does after a crash.
// Slot 0 is the audit's.
func (r *runner) processOf(slot int) int { return processesPerEpoch*int(r.epoch) + slot }

const processesPerEpoch = 100
