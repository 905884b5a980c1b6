package service_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz/service"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// lockTable is a lock service that its clients share in memory.
type lockTable struct {
	// conflict is the answer to a request for a lock that is held. If it is nil, the request waits.
	conflict *bool
	keeps    bool
	mutex    sync.Mutex
	holders  map[string]string
}

func (l *lockTable) Acquire(ctx context.Context, txn, lock string) (bool, error) {
	for ctx.Err() == nil {
		time.Sleep(time.Second + time.Duration(txn[1])*time.Millisecond)
		if l.take(txn, lock) {
			return true, nil
		}
		if l.conflict != nil {
			return *l.conflict, nil
		}
	}
	return false, ctx.Err()
}

func (l *lockTable) take(txn, lock string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.holders[lock] == "" {
		l.holders[lock] = txn
	}
	return l.holders[lock] == txn
}

func (l *lockTable) Release(_ context.Context, txn string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for lock, holder := range l.holders {
		if holder == txn && !l.keeps {
			delete(l.holders, lock)
		}
	}
	return nil
}

func TestLockClients(t *testing.T) {
	locks := func(conflict *bool, keeps bool) func(*service.Cluster) {
		return func(c *service.Cluster) {
			table := &lockTable{conflict: conflict, keeps: keeps, holders: map[string]string{}}
			c.AddLockClients([]string{"x", "y"}, func(context.Context, *service.Node) service.LockClient { return table })
		}
	}
	passes(t, 50, locks(new(false), false))
	fails(t, locks(new(true), false), spec.MutualExclusion, "are both told that they hold")
	fails(t, locks(nil, false), workload.Progress, "has waited for 2m0s")
	fails(t, locks(new(false), true), workload.Progress, "it is refused, although no other is running")
}

// listStore is a store that its clients share in memory. If it is slow, others see a transaction in parts.
type listStore struct {
	slow  bool
	mutex sync.Mutex
	lists map[string][]int
}

func (s *listStore) Transact(_ context.Context, ops []workload.ListOp) (bool, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, op := range ops {
		if op.Append != 0 {
			s.lists[op.Key] = append(s.lists[op.Key], op.Append)
		} else {
			ops[i].Read = slices.Clone(s.lists[op.Key])
		}
		if s.slow {
			s.mutex.Unlock()
			time.Sleep(time.Millisecond)
			s.mutex.Lock()
		}
	}
	return true, nil
}

func TestListClients(t *testing.T) {
	lists := func(slow bool) func(*service.Cluster) {
		return func(c *service.Cluster) {
			store := &listStore{slow: slow, lists: map[string][]int{}}
			c.AddListClients(isolation.StrictSerializable, []string{"x", "y"}, func(context.Context, *service.Node) service.ListClient { return store })
		}
	}
	passes(t, 50, lists(false))
	fails(t, lists(true), "", "the history is not strict-serializable")
}
