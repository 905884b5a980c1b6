package locking

import (
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// ProgramStatus gives a model read access to one program and its home. It shares their memory.
type ProgramStatus struct {
	// Txn is the latest attempt, and Request its latest request while it is active.
	Txn                 Txn
	Request             Request
	Waiting, Cancelling bool
	Held                []Request
	Releasing           map[Txn][]spec.Node
	Epochs              map[spec.Node]Epoch
	Agent               Agent[Home]
}

// Status shows the program with this index.
func (c *Client) Status(program int) ProgramStatus {
	h := c.home
	status := ProgramStatus{Txn: c.runs[program].txn, Releasing: h.releasing, Epochs: h.epochs, Agent: h.agent}
	if t := h.find(status.Txn); t != nil {
		status.Request, status.Held = t.request, t.held
		status.Waiting, status.Cancelling = t.phase == waiting, t.phase == cancelling
	}
	return status
}

// SiteStatus gives a model read access to a site. It shares the site's memory.
type SiteStatus struct {
	Table    *lock.Table
	Branches map[spec.Txn]BranchStatus
	Ended    map[Txn]bool
	Epochs   map[spec.Node]Epoch
	Agent    Agent[Site]
}

// BranchStatus is a transaction's latest request at a site, and those by which
// it holds each lock there.
type BranchStatus struct {
	Request   Request
	Cancelled bool
	Held      map[spec.Lock]Request
}

// Status shows the site.
func (s *Site) Status() SiteStatus {
	branches := map[spec.Txn]BranchStatus{}
	for name, b := range s.branches {
		branches[name] = BranchStatus{b.request, b.cancelled, b.held}
	}
	return SiteStatus{s.table, branches, s.ended, s.epochs, s.agent}
}
