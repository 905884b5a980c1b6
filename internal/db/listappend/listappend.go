// Package listappend records Elle's list-append workload on real servers. A
// transaction that spans several of them commits by two-phase commit.
//
// The lists are thrown away at the end, so the coordinator keeps no log. What a
// killed run leaves behind is removed by the next run on the same servers.
package listappend

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// MaxClients leaves one connection for making and removing the table.
const MaxClients = server.MaxConnections - 1

// Txn is a recorded transaction.
type Txn = isolation.Txn[int, int]

// Options describe a run.
type Options struct {
	Servers []server.Address
	Level   server.Isolation
	// Keys is the number of lists in use at a time. List k is on server k modulo the number of servers.
	Txns, Clients, Keys int
	Seed                uint64
	// Patience is how long one transaction may take.
	Patience time.Duration
	// Finished counts the transactions while the run goes on.
	Finished *atomic.Int64
}

// windUp is how long the transactions under way, and then the cleaning, may each take once the run is told to stop.
const windUp = 400 * time.Millisecond

// Record runs the workload until it is done, ctx ends or a server fails. With an
// error, it still returns the transactions that were recorded.
func Record(ctx context.Context, options Options) (history []Txn, err error) {
	for i := range options.Servers {
		conn, refusal := options.setUp(ctx, i)
		if refusal != nil {
			return nil, options.about(i, refusal)
		}
		defer func() { err = errors.Join(err, options.tearDown(ctx, i, conn)) }()
	}
	workload := newWorkload(options)
	clients := make([]*client, options.Clients)
	for process := range clients {
		clients[process] = &client{Options: &options, process: process}
		defer clients[process].close()
		if err := clients[process].connect(ctx); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	group, running := errgroup.WithContext(ctx)
	for _, c := range clients {
		group.Go(func() error { return c.run(running, workload, start) })
	}
	err = group.Wait()
	for _, c := range clients {
		history = append(history, c.history...)
	}
	return history, err
}

func (o *Options) about(i int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%v: %w", o.Servers[i], err)
}

// owner depends only on the address and its position, so that a run finds what the last one left.
func (o *Options) owner(i int) server.Owner {
	return server.Owner{Log: xxh3.HashString("append " + o.Servers[i].String()), Server: i}
}

// connect takes a slot, so that two runs never share a table.
func (o *Options) connect(ctx context.Context, i, slot int) (*server.Conn, error) {
	conn, err := server.Connect(ctx, o.Servers[i], o.owner(i))
	if err != nil {
		return nil, err
	}
	if err := conn.Claim(ctx, slot); err != nil {
		conn.Close()
		return nil, fmt.Errorf("another db append may be running on this database: %w", err)
	}
	return conn, nil
}

func (o *Options) setUp(ctx context.Context, i int) (conn *server.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, o.Patience)
	defer cancel()
	if conn, err = o.connect(ctx, i, MaxClients); err != nil {
		return nil, err
	}
	if len(o.Servers) > 1 && conn.Product == server.Postgres {
		err = conn.CanPrepare(ctx, o.Clients)
	}
	if err == nil {
		err = o.clear(ctx, conn)
	}
	if err == nil {
		err = conn.CreateLists(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// clear removes the owner's connections, prepared branches and table.
func (o *Options) clear(ctx context.Context, conn *server.Conn) error {
	if err := conn.Evict(ctx); err != nil {
		return err
	}
	// A run on one server prepares nothing, so it does not need the right to list branches.
	prepared, err := conn.Prepared(ctx)
	if err != nil && len(o.Servers) > 1 {
		return err
	}
	for _, txn := range prepared {
		// InnoDB reports an error as it rolls back a branch that only read. One that is still there blocks the drop.
		_ = conn.Finish(ctx, txn, spec.Abort)
	}
	return conn.DropTable(ctx)
}

func (o *Options) tearDown(ctx context.Context, i int, conn *server.Conn) error {
	defer conn.Close()
	ctx, cancel := outlive(ctx, o.Patience)
	defer cancel()
	if err := o.clear(ctx, conn); err != nil {
		return o.about(i, fmt.Errorf("the table %v and its prepared branches may be left; run the same command again to remove them: %w", o.owner(i), err))
	}
	return nil
}

// outlive returns a context that ends after a time limit, or shortly after ctx does.
func outlive(ctx context.Context, limit time.Duration) (context.Context, func()) {
	longer, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(windUp, cancel) })
	return longer, func() {
		unwatch()
		cancel()
	}
}
