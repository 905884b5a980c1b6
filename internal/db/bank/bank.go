// Package bank runs transfers across real servers, with the coordinator of
// ref/twopc and the deadlock detector of ref/central, and judges what happened.
//
// One goroutine owns all state and writes the histories, so the order of their lines is
// the real order. Statements run on other goroutines and report back to it. An event
// that releases a lock is written before its statement runs, and one that acquires a
// lock is written afterwards. So the histories never claim more than was true, whenever
// the process is killed.
package bank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// DefaultAccounts is how many a new log has, unless Options say otherwise.
const DefaultAccounts = 20

const (
	maxClients     = server.MaxConnections - 1
	maxAccounts    = 1000
	openingBalance = 10_000
	maxAmount      = 1_000
	tick           = 10 * time.Millisecond
)

// Options say what to run.
type Options struct {
	// Folder holds the log and the histories.
	Folder  string
	Servers []server.Address
	// Accounts and Strawman are fixed when the log is made. Zero accounts means
	// the log's, or the default.
	Accounts int
	Strawman bool
	// Transfers is how many the folder's history must hold in the end.
	Transfers int
	// Clients is zero to recover only.
	Clients int
	Seed    uint64
	// Patience is how long the run may go without progress, as when a server is down.
	Patience time.Duration
	// Committed, if set, is kept at the number of transfers so far.
	Committed *atomic.Int64
}

// ErrStuck means that Patience ran out.
var ErrStuck = errors.New("no progress")

// runner holds the state of one run of the command.
type runner struct {
	Options
	*folder
	epoch       twopc.Epoch
	coordinator coordinator
	timers      map[twopc.Timer]time.Time
	detector    *central.Detector
	sites       []*site
	clients     []*client
	random      *rand.Rand
	begun       int
	report      Report

	// inbox receives the results of statements. deferred queues the messages between the
	// coordinator, the sites and the detector.
	inbox    chan func()
	deferred []func()
	// lifetime is the context of every statement and connection. Ctrl-C does not cancel
	// it, so that transfers under way can finish.
	lifetime     context.Context
	lastProgress time.Time
	// draining stops new transactions from starting. refusal is the error that caused
	// it, or nil after Ctrl-C.
	draining bool
	refusal  error
	audit    *audit
}

// Run recovers what an earlier process left in the folder, runs transfers, and
// checks the histories and the balances. When ctx ends, it starts no more
// transfers but does the rest.
func Run(ctx context.Context, options Options) (*Report, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	r := &runner{
		Options: options, lifetime: lifetime, inbox: make(chan func()),
		timers: map[twopc.Timer]time.Time{}, detector: central.NewDetector(detectorNode),
	}
	r.Committed = cmp.Or(r.Committed, new(atomic.Int64))
	defer r.close()
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if err := r.loop(ctx); err != nil {
		return nil, err
	}
	return r.judge(lifetime)
}

func (o Options) validate() error {
	switch {
	case len(o.Servers) < 2:
		return errors.New("a transfer across servers takes at least two")
	case o.Clients < 0 || o.Clients > maxClients:
		return fmt.Errorf("there can be 1 to %d clients", maxClients)
	case o.Accounts != 0 && (o.Accounts < len(o.Servers) || o.Accounts > maxAccounts):
		return fmt.Errorf("there can be %d to %d accounts", len(o.Servers), maxAccounts)
	case o.Transfers < 0 || o.Patience <= 0:
		return errors.New("the number of transfers and the patience must be positive")
	}
	return nil
}

func (r *runner) loop(ctx context.Context) error {
	ticks := time.Tick(tick)
	for r.lastProgress = time.Now(); ; {
		r.draining = r.draining || ctx.Err() != nil
		r.deliver()
		r.startAttempts()
		r.deliver()
		r.startAudit()
		if r.failure != nil || r.audit.complete() {
			return cmp.Or(r.failure, r.refusal)
		}
		select {
		case handle := <-r.inbox:
			handle()
		case now := <-ticks:
			if now.Sub(r.lastProgress) > r.Patience {
				return r.stuck()
			}
			r.fireTimers(now)
			r.pollSites(now)
		}
	}
}

// later queues a step to run after the current one, so that no handler is re-entered.
func (r *runner) later(step func()) { r.deferred = append(r.deferred, step) }

func (r *runner) deliver() {
	for len(r.deferred) > 0 && r.failure == nil {
		step := r.deferred[0]
		r.deferred = r.deferred[1:]
		step()
	}
}

// refuse winds the run down after an error that a retry would only repeat.
func (r *runner) refuse(err error) { r.draining, r.refusal = true, cmp.Or(r.refusal, err) }

func (r *runner) stuck() error {
	causes := []error{fmt.Errorf("%w for %v. Branches may be left prepared, with their locks: "+
		`run "lockstep db recover" once the servers are back`, ErrStuck, r.Patience), r.refusal}
	for _, s := range r.sites {
		if s.lastError != nil {
			causes = append(causes, s.withName(s.lastError))
		}
	}
	return errors.Join(causes...)
}

func (r *runner) siteOf(account int) *site { return r.sites[account%len(r.sites)] }

func (r *runner) siteNamed(name spec.Node) *site {
	for _, s := range r.sites {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (r *runner) close() {
	for _, s := range r.sites {
		if s.session != nil {
			s.session.close()
		}
	}
	if r.folder != nil {
		r.folder.close()
	}
}
