package listappend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// client has a connection to each server, and coordinates its own transactions.
type client struct {
	*Options
	process int
	conns   []*server.Conn
	history []Txn
}

func (c *client) connect(ctx context.Context) error {
	for i := range c.Servers {
		conn, err := c.Options.connect(ctx, i, c.process)
		if err == nil {
			c.conns = append(c.conns, conn)
			err = conn.BreakDeadlocksSoon(ctx)
		}
		if err != nil {
			return c.about(i, err)
		}
	}
	return nil
}

func (c *client) close() {
	for _, conn := range c.conns {
		conn.Close()
	}
	c.conns = nil
}

func (c *client) run(ctx context.Context, w *workload, start time.Time) error {
	// Closing at once frees the locks of a transaction that was cut off.
	defer c.close()
	for ctx.Err() == nil {
		number, steps := w.next()
		if steps == nil {
			break
		}
		t := attempt{client: c, name: spec.Txn(fmt.Sprintf("t%d.1", number))}
		txn := Txn{Process: c.process, Call: int64(time.Since(start)), Ops: make([]isolation.Op[int, int], len(steps))}
		limited, cancel := outlive(ctx, c.Patience)
		status, err := t.run(limited, steps, txn.Ops)
		cancel()
		txn.Status, txn.Return = status, int64(time.Since(start))
		c.history = append(c.history, txn)
		c.Finished.Add(1)
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// attempt is one transaction under way.
type attempt struct {
	*client
	name spec.Txn
	// branches are the servers on which it has begun. It is prepared on the first few.
	branches []int
	prepared int
}

// run fills in ops. A conflict is an outcome, and no error.
func (t *attempt) run(ctx context.Context, steps []step, ops []isolation.Op[int, int]) (isolation.Status, error) {
	for i, s := range steps {
		if ops[i] = isolation.ReadNil[int, int](s.key); s.element != 0 {
			ops[i] = isolation.Append(s.key, s.element)
		}
	}
	for i, s := range steps {
		at := s.key % len(t.conns)
		if err := t.perform(ctx, at, s, &ops[i]); err != nil {
			return isolation.Fail, t.abort(ctx, t.about(at, err))
		}
	}
	if only := t.branches[0]; len(t.branches) == 1 {
		switch err := t.about(only, t.conns[only].CommitAlone(ctx, t.name)); {
		case err == nil:
			return isolation.OK, nil
		case server.IsConflict(err):
			return isolation.Fail, t.abort(ctx, err)
		default:
			return isolation.Info, err
		}
	}
	for _, at := range t.branches {
		if err := t.conns[at].Prepare(ctx, t.name); err != nil {
			return isolation.Fail, t.abort(ctx, t.about(at, err))
		}
		t.prepared++
	}
	var failures error
	for _, at := range t.branches {
		failures = errors.Join(failures, t.about(at, t.conns[at].Finish(ctx, t.name, spec.Commit)))
	}
	if failures != nil {
		return isolation.Info, failures
	}
	return isolation.OK, nil
}

func (t *attempt) perform(ctx context.Context, at int, s step, op *isolation.Op[int, int]) error {
	conn := t.conns[at]
	if !slices.Contains(t.branches, at) {
		if err := conn.BeginAt(ctx, t.name, t.Level); err != nil {
			return err
		}
		t.branches = append(t.branches, at)
	}
	if s.element != 0 {
		return conn.Append(ctx, s.key, s.element)
	}
	list, err := conn.List(ctx, s.key)
	*op = isolation.ReadList(s.key, list)
	return err
}

// abort rolls back every branch. It returns nil if the cause was a conflict, and the client can go on.
func (t *attempt) abort(ctx context.Context, cause error) error {
	var failures error
	for i, at := range t.branches {
		var err error
		if i < t.prepared {
			err = t.conns[at].Finish(ctx, t.name, spec.Abort)
		} else {
			err = t.conns[at].Rollback(ctx, t.name)
		}
		if !server.IsConflict(err) {
			failures = errors.Join(failures, t.about(at, err))
		}
	}
	if !server.IsConflict(cause) {
		return cause
	}
	return failures
}
