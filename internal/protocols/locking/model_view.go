package locking

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// attempt is a compact locking.Txn. Tries count from 1, so the zero value is no attempt.
type attempt struct{ txn, epoch, try uint8 }

func attemptOf(txn locking.Txn) attempt {
	try := 1
	if _, suffix, retried := strings.Cut(string(txn.Name), "."); retried {
		try, _ = strconv.Atoi(suffix)
	}
	return attempt{uint8(txn.Age - 1), uint8(txn.Epoch), uint8(try)}
}

// homeState is what is needed from a home to tell which wait-for edges are live.
type homeState struct {
	live    attempt
	request uint8
	waiting bool
}

// view is what the properties need from one node.
type view struct {
	homeState
	role  Role
	round int
	// edges are all of a site's, taken from its lock table and not from what it
	// tells a detector.
	edges [][2]attempt
	// settled says that a home has finished, or that a site's lock is free.
	settled         bool
	holdersConflict bool
	value           func() value.Value
}

func (s *lockingModel) newView(m machine) view {
	m.Timers = slices.Clone(m.Timers)
	v := view{role: roleOf(m.Name), value: sync.OnceValue(func() value.Value { return s.nodeValue(m) })}
	v.settled = v.role != Homes
	switch node := m.Node.(type) {
	case *locking.Client:
		status := node.Status(0)
		v.settled = status.Request.Number == 0
		if !v.settled {
			v.homeState = homeState{attemptOf(status.Txn), uint8(status.Request.Number), status.Waiting}
		}
		v.round = cmh.StatusOf(status.Agent, status.Request).Round
	case interface{ Status() locking.SiteStatus }:
		v.readSite(node.Status())
	}
	return v
}

func (v *view) readSite(site locking.SiteStatus) {
	holders := site.Table.Holders(onlyLock)
	v.settled, v.holdersConflict = len(holders) == 0, holdersConflict(holders)
	of := func(name spec.Txn) attempt { return attemptOf(site.Branches[name].Request.Txn) }
	ahead := holders
	for _, waiter := range site.Table.Waiters(onlyLock) {
		for _, other := range ahead {
			if other.Txn != waiter.Txn && waiter.Mode.Conflicts(other.Mode) {
				v.edges = append(v.edges, [2]attempt{of(waiter.Txn), of(other.Txn)})
			}
		}
		ahead = append(ahead, waiter)
	}
}

func holdersConflict(holders []lock.Request) bool {
	return len(holders) > 1 && slices.ContainsFunc(holders, func(r lock.Request) bool { return r.Mode == spec.X })
}
