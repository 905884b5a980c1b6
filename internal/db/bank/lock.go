package bank

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// wait is a statement that has asked for a lock and has not returned.
type wait struct {
	request locking.Request
	account int
	since   time.Time
}

func (a *attempt) identity() locking.Txn {
	return locking.Txn{Name: a.txn, Age: a.age, Home: coordinatorNode}
}

func (s *site) accounts() (accounts []int) {
	for account := s.number - 1; account < s.Accounts; account += len(s.sites) {
		accounts = append(accounts, account)
	}
	return accounts
}

func (s *site) branchOf(a *attempt) *branch {
	if s.session.branches[a.txn] == nil {
		s.session.branches[a.txn] = &branch{txn: a.txn, link: s.session.links[a.client.slot], attempt: a}
	}
	return s.session.branches[a.txn]
}

// holderOf is the branch that the history shows as holding an account, or nil.
func (s *site) holderOf(account int) *branch {
	for _, b := range s.session.branches {
		if b.holds(account) {
			return b
		}
	}
	return nil
}

func (b *branch) holds(account int) bool {
	return b.stage != aborting && b.stage != finishing && slices.Contains(b.locked, account)
}

// lock asks for an account and notes its balance. It calls then unless the branch
// is aborted or lost first.
func (s *site) lock(b *branch, account int, then func(error)) {
	a, isFirst := b.attempt, len(b.locked) == 0
	a.request = locking.Request{Txn: a.identity(), Number: a.request.Number + 1, Site: s.name}
	b.wait = &wait{a.request, account, time.Now()}
	event := spec.Event{Kind: spec.EventWait, Lock: spec.Lock(fmt.Sprint("account-", account)), Mode: spec.X}
	s.emit(event, b.txn)

	var balance int64
	grant := func() {
		if b.stage == working {
			event.Kind = spec.EventGrant
			s.emit(event, b.txn)
			b.locked, a.seen[account] = append(b.locked, account), balance
			then(nil)
		}
	}
	s.do(b.link, func(ctx context.Context) (err error) {
		if isFirst {
			err = b.link.Begin(ctx, b.txn)
		}
		if err == nil {
			balance, err = b.link.Lock(ctx, account)
		}
		return err
	}, func(err error) {
		b.wait = nil
		switch holder := s.holderOf(account); {
		case b.stage == aborting:
			s.abortBranch(b)
		case err != nil:
			s.noteFailure(err)
			then(err)
		case holder != nil:
			// Either the holder's connection has died unseen, or the server has broken mutual exclusion.
			s.do(holder.link, holder.link.Ping, func(error) { grant() })
		default:
			grant()
		}
	})
}
