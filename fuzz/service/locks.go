package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// LockClient is how one client uses a service of exclusive locks. After an error,
// either call may be made again with the same arguments.
type LockClient interface {
	// Acquire waits for a lock. False means that txn must give up, as the victim of a deadlock does.
	Acquire(ctx context.Context, txn, lock string) (granted bool, err error)
	// Release ends txn, which gives up all that it holds or waits for.
	Release(ctx context.Context, txn string) error
}

// AddLockClients adds clients whose transactions take some of the locks in any order, and so
// deadlock. Two transactions that get all their locks must never hold one at the same time. After
// healing, every transaction must end, and every lock must be free. Each client calls connect once.
func (c *Cluster) AddLockClients(locks []string, connect func(ctx context.Context, n *Node) LockClient) {
	if len(locks) == 0 {
		panic("a lock service needs at least one lock")
	}
	history := &lockHistory{}
	c.AtEnd(func() { history.check(c) })
	var previous []string
	follow := lockOrders[c.Draw(len(lockOrders))]
	nextPlan := func() lockPlan {
		plan := drawLockPlan(c, locks)
		if follows := c.Draw(4) > 0; follows && follow != nil && previous != nil {
			plan.locks = follow(locks, previous)
		}
		previous = plan.locks
		return plan
	}
	for i, plan := range drawPlans(c, 2, maxLockLength, nextPlan) {
		c.AddClient(clientName(i), func(ctx context.Context, n *Node) error {
			l := locker{n, connect(ctx, n), history}
			for j, txn := range plan {
				l.run(ctx, fmt.Sprintf("t%d.%d", i+1, j+1), txn)
			}
			return nil
		})
	}
	c.AddAudit(auditName, func(ctx context.Context, n *Node) error {
		l, attempts := locker{n, connect(ctx, n), history}, 0
		return retry(ctx, n, "a transaction that takes every lock", func() error {
			if attempts++; !l.run(ctx, fmt.Sprint("audit.", attempts), lockPlan{locks: locks}) {
				return errors.New("it is refused, although no other is running")
			}
			return nil
		})
	})
}

// lockPlan is one transaction.
type lockPlan struct {
	locks []string
	// work is how long it pauses after it gets each lock.
	work time.Duration
	// patience, unless it is 0, is how long it waits for a lock. It then gives up, as it
	// does after any error. The others wait for ever, and ask again after an error.
	patience time.Duration
}

const (
	maxLocksHeld = 3
	// maxLockLength is lower than for the other workloads, since each pause costs the polls of a detector.
	maxLockLength = 16
)

// drawSpan returns 0 in half of the draws. The rest reach from far below a detector's usual period to above it.
func drawSpan(c *Cluster) time.Duration {
	spans := []time.Duration{10 * time.Millisecond, 130 * time.Millisecond, 470 * time.Millisecond, 730 * time.Millisecond, 1310 * time.Millisecond, 2170 * time.Millisecond}
	if i := c.Draw(2 * len(spans)); i >= len(spans) {
		return spans[i-len(spans)]
	}
	return 0
}

// lockOrders are the ways in which most plans of a run follow from the one before, which is another
// client's. Independent plans, as with nil, seldom deadlock.
var lockOrders = []func(all, previous []string) []string{nil, reversedOrder, reversedOrder, ringOrder}

func reversedOrder(_, previous []string) []string {
	order := slices.Clone(previous)
	slices.Reverse(order)
	return order
}

// ringOrder takes the last of the previous locks and then the next of all, which makes cycles through every lock.
func ringOrder(all, previous []string) []string {
	first := slices.Index(all, previous[len(previous)-1])
	return slices.Compact([]string{all[first], all[(first+1)%len(all)]})
}

func drawLockPlan(c *Cluster, locks []string) lockPlan {
	order := slices.Clone(locks)
	for i := range min(len(order), maxLocksHeld) {
		j := i + c.Draw(len(order)-i)
		order[i], order[j] = order[j], order[i]
	}
	return lockPlan{
		locks:    order[:min(len(order), maxLocksHeld-1+c.Draw(2))],
		work:     drawSpan(c),
		patience: drawSpan(c),
	}
}

// locker runs the transactions of one client, and records them.
type locker struct {
	node    *Node
	client  LockClient
	history *lockHistory
}

// run reports whether the transaction got all its locks.
func (l locker) run(ctx context.Context, txn string, plan lockPlan) (complete bool) {
	// held belongs to the simulator.
	var held []holding
	complete = !slices.ContainsFunc(plan.locks, func(lock string) bool {
		granted := l.acquire(ctx, txn, lock, plan.patience)
		if granted {
			l.node.Record(func() { held = append(held, holding{txn: txn, lock: lock, from: l.history.tick()}) })
			pause(ctx, plan.work)
		}
		return !granted
	})
	if complete {
		l.node.Record(func() { l.history.add(held) })
	}
	l.node.say(func() string { return fmt.Sprintf("%s releases its locks", txn) })
	for retries := lockRetries; l.client.Release(ctx, txn) != nil; {
		if !retries.wait(ctx) {
			break
		}
	}
	l.node.Record(func() {})
	return complete
}

var lockRetries = backoff{next: time.Second, longest: 8 * time.Second}

func (l locker) acquire(ctx context.Context, txn, lock string, patience time.Duration) bool {
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	for retries := lockRetries; ; {
		l.node.say(func() string { return fmt.Sprintf("%s asks for %s", txn, lock) })
		granted, err := l.client.Acquire(ctx, txn, lock)
		switch {
		case err != nil:
			l.node.say(func() string { return fmt.Sprintf("%s gets no answer (%v)", txn, err) })
			if patience > 0 || !retries.wait(ctx) {
				return false
			}
		case granted:
			l.node.say(func() string { return fmt.Sprintf("%s has %s", txn, lock) })
			return true
		default:
			l.node.say(func() string { return fmt.Sprintf("%s is refused %s", txn, lock) })
			return false
		}
	}
}

// holding is the span in which a client knew that it held a lock.
type holding struct {
	txn, lock   string
	from, until int
}

// lockHistory has only the transactions that got all their locks. A service may
// take a victim's locks away before the victim hears of it.
type lockHistory struct {
	clock    int
	holdings []holding
}

func (h *lockHistory) tick() int {
	h.clock++
	return h.clock
}

// add records the holdings of a transaction that is about to release them.
func (h *lockHistory) add(held []holding) {
	for _, one := range held {
		one.until = h.tick()
		h.holdings = append(h.holdings, one)
	}
}

// check relies on the holdings being in order of their ends.
func (h *lockHistory) check(c *Cluster) {
	latest := map[string]holding{}
	for _, next := range h.holdings {
		if before := latest[next.lock]; next.from < before.until {
			c.Violate(spec.MutualExclusion, "%s and %s are both told that they hold %s", before.txn, next.txn, next.lock)
			return
		}
		latest[next.lock] = next
		c.Judged()
	}
}
