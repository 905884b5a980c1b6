package service

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// ListClient is how one client uses a transactional store of lists.
type ListClient interface {
	// Transact does the operations in order, as one transaction, and fills in Read for each
	// read. False promises that it will never commit. After an error it may or may not.
	Transact(ctx context.Context, ops []workload.ListOp) (committed bool, err error)
}

// AddListClients adds clients whose transactions append to and read the lists at
// keys, which must satisfy the level. After healing, a transaction on all the
// keys must be able to commit. Each client calls connect once.
func (c *Cluster) AddListClients(level isolation.Level, keys []string, connect func(ctx context.Context, n *Node) ListClient) {
	if len(keys) == 0 {
		panic("a list-append workload needs at least one key")
	}
	lists := workload.NewLists(c.Run, level, keys)
	plans := drawPlans(c, 2, math.MaxInt, lists.Draw)
	for i, plan := range plans {
		c.AddClient(clientName(i), func(ctx context.Context, n *Node) error {
			a := appender{n, connect(ctx, n), lists, i + 1}
			for _, ops := range plan {
				if a.transact(ctx, ops) != nil && !pause(ctx, pauseAfterError) {
					break
				}
			}
			return nil
		})
	}
	c.AddAudit(auditName, func(ctx context.Context, n *Node) error {
		a := appender{n, connect(ctx, n), lists, len(plans) + 1}
		return retry(ctx, n, "a transaction on every key", func() error {
			var ops []workload.ListOp
			n.consult(func() { ops = lists.Final() })
			return a.transact(ctx, ops)
		})
	})
}

// appender runs the transactions of one client, and records them.
type appender struct {
	node    *Node
	client  ListClient
	lists   *workload.Lists
	process int
}

var errAborted = errors.New("it aborts")

// transact returns nil if the transaction has committed.
func (a appender) transact(ctx context.Context, planned []workload.ListOp) error {
	// call belongs to the simulator.
	var call int
	a.node.Record(func() { call = a.lists.Call(a.process, planned) })
	ops := slices.Clone(planned)
	committed, err := a.client.Transact(ctx, ops)
	outcome := outcomeOf(committed, err)
	a.node.Record(func() { a.lists.Return(call, outcome, ops) })
	a.node.say(func() string { return withError(fmt.Sprintf("%v: %v", ops, outcome), err) })
	if outcome == spec.Abort {
		return errAborted
	}
	return err
}
