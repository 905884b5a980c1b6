package locking

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// branch is what one transaction has at one site.
type branch struct {
	// request is the latest that the site has heard of.
	request   Request
	cancelled bool
	prepared  bool
	// held has the request that first got each lock.
	held map[spec.Lock]Request
}

// Site serves the locks of one node.
type Site struct {
	name     spec.Node
	agent    Agent[Site]
	epoch    Epoch
	table    *lock.Table
	branches map[spec.Txn]*branch
	// ended has the tombstones, which turn away a request that a release has
	// overtaken. They last until the site or their home restarts.
	ended map[Txn]bool
	// epochs has the latest Purge of each home: a tombstone for all before it.
	epochs map[spec.Node]Epoch
}

// NewSite returns a site whose first input must be Start or Recover.
func NewSite(name spec.Node, config Config) *Site {
	return &Site{
		name: name, agent: config.Detector.AtSite(), table: lock.NewTable(name, lock.Options{}),
		branches: map[spec.Txn]*branch{}, ended: map[Txn]bool{}, epochs: map[spec.Node]Epoch{},
	}
}

// Start takes an epoch that is higher after each crash, and 0 before the first.
func (s *Site) Start(epoch Epoch) { s.epoch = epoch }

// Recover starts a site that is a node of its own.
func (s *Site) Recover(log []Started, out Effects) { s.Start(Boot(s.name, log, out)) }

// Epoch returns what Start was given.
func (s *Site) Epoch() Epoch { return s.epoch }

// Receive handles a message from a home or for the detector.
func (s *Site) Receive(from spec.Node, message Message, out Effects) {
	switch m := message.(type) {
	case Acquire:
		s.acquire(m, out)
	case Cancel:
		s.cancel(m, out)
	case Release:
		s.release(m.Txn, out)
	case Purge:
		s.purge(from, m.Epoch, out)
	default:
		s.agent.Receive(s, from, message, out)
	}
}

// Timeout handles a timer that the detector has set. The site sets none.
func (s *Site) Timeout(timer Timer, out Effects) { s.agent.Timeout(s, timer, out) }

// admit returns the branch for a request, or nil for one that is out of date.
func (s *Site) admit(request Request, epoch Epoch, out Effects) *branch {
	txn := request.Txn
	if epoch != s.epoch {
		out.Send(txn.Home, Restarted{s.epoch})
		return nil
	}
	if s.ended[txn] {
		return nil
	}
	if s.purged(txn) {
		return nil
	}
	b := s.branch(txn)
	if request.Number < b.request.Number {
		return nil
	}
	return b
}

func (s *Site) branch(txn Txn) *branch {
	if s.branches[txn.Name] == nil {
		s.branches[txn.Name] = &branch{request: Request{Txn: txn, Site: s.name}, held: map[spec.Lock]Request{}}
	}
	return s.branches[txn.Name]
}

func (s *Site) acquire(m Acquire, out Effects) {
	b := s.admit(m.Request, m.Epoch, out)
	if b == nil {
		return
	}
	if b.request == m.Request {
		s.answer(b, out)
		return
	}
	b.request, b.cancelled = m.Request, false
	changes := s.table.Acquire(m.Request.Txn.Name, m.Lock, m.Mode, out)
	if s.waits(b) {
		s.agent.Blocked(s, m.Request, out)
	} else {
		s.grant(changes.Granted[0], out)
	}
}

func (s *Site) cancel(m Cancel, out Effects) {
	b := s.admit(m.Request, m.Epoch, out)
	if b == nil {
		return
	}
	if b.request != m.Request {
		b.request, b.cancelled = m.Request, true // It has overtaken its Acquire.
	} else if s.waits(b) {
		b.cancelled = true
		s.agent.Unblocked(s, b.request, out)
		s.wake(s.table.Cancel(m.Request.Txn.Name, out), out)
	}
	s.answer(b, out)
}

func (s *Site) release(txn Txn, out Effects) {
	if b := s.branches[txn.Name]; b == nil || !b.prepared {
		s.Finish(txn, out)
	}
	out.Send(txn.Home, Released{txn})
}

func (s *Site) purge(home spec.Node, epoch Epoch, out Effects) {
	s.epochs[home] = max(s.epochs[home], epoch)
	for _, name := range slices.Sorted(maps.Keys(s.branches)) {
		if b := s.branches[name]; s.purged(b.request.Txn) && !b.prepared {
			s.Finish(b.request.Txn, out)
		}
	}
	maps.DeleteFunc(s.ended, func(txn Txn, _ bool) bool { return s.purged(txn) })
	out.Send(home, Purged{epoch})
}

func (s *Site) purged(txn Txn) bool { return txn.Epoch < s.epochs[txn.Home] }

func (s *Site) waits(b *branch) bool {
	_, waits := s.table.Waiting(b.request.Txn.Name)
	return waits
}

// answer tells the home how its latest request has ended, if it has.
func (s *Site) answer(b *branch, out Effects) {
	if b.cancelled {
		out.Send(b.request.Txn.Home, Cancelled{b.request})
	} else if !s.waits(b) {
		out.Send(b.request.Txn.Home, Granted{b.request})
	}
}

func (s *Site) grant(granted lock.Request, out Effects) {
	b := s.branches[granted.Txn]
	if _, upgrade := b.held[granted.Lock]; !upgrade {
		b.held[granted.Lock] = b.request
	}
	s.answer(b, out)
}

func (s *Site) wake(changes lock.Changes, out Effects) {
	for _, granted := range changes.Granted {
		s.agent.Unblocked(s, s.branches[granted.Txn].request, out)
		s.grant(granted, out)
	}
}

// Prepare keeps the locks of txn until Finish, whatever its home says or does,
// and returns them for the prepared record. It reports false if a crash of the
// site or the home has taken them.
func (s *Site) Prepare(txn Txn) ([]lock.Request, bool) {
	b := s.branches[txn.Name]
	if b == nil || s.waits(b) {
		return nil, false
	}
	b.prepared = true
	var locks []lock.Request
	for _, name := range slices.Sorted(maps.Keys(b.held)) {
		mode := spec.S
		if s.table.Holds(txn.Name, name, spec.X) {
			mode = spec.X
		}
		locks = append(locks, lock.Request{Txn: txn.Name, Lock: name, Mode: mode})
	}
	return locks, true
}

// Restore takes back what Prepare returned before a crash. It must come before
// the site's first message.
func (s *Site) Restore(txn Txn, locks []lock.Request, out Effects) {
	b := s.branch(txn)
	b.prepared = true
	for _, held := range locks {
		s.table.Acquire(txn.Name, held.Lock, held.Mode, out)
		b.held[held.Lock] = b.request
	}
}

// Finish ends txn at this site, prepared or not, and frees its locks.
func (s *Site) Finish(txn Txn, out Effects) {
	if !s.purged(txn) {
		s.ended[txn] = true
	}
	if b := s.branches[txn.Name]; b != nil && s.waits(b) {
		s.agent.Unblocked(s, b.request, out)
	}
	delete(s.branches, txn.Name)
	s.wake(s.table.Release(txn.Name, out), out)
}
