package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/spec"
)

// Report is what one inspection found.
type Report struct {
	// Verdict is Invalid for a deadlock or an old branch, and otherwise Undecided if there are Gaps.
	Verdict   spec.Verdict `json:"verdict"`
	Time      time.Time    `json:"time"`
	Servers   []*Server    `json:"servers"`
	Deadlocks []*Deadlock  `json:"deadlocks"`
	// Possible is a cycle that is a deadlock if sessions that could not be joined have the
	// same client. It is looked for only if there are no Deadlocks, and it adds a gap.
	Possible *Deadlock `json:"possible_deadlock,omitzero"`
	// Prepared has the oldest first.
	Prepared []*Branch `json:"prepared"`
	// Chains has the longest first. Those that end in a deadlock are counted there.
	Chains []*Chain `json:"chains"`
	// Gaps say what could not be seen.
	Gaps []string `json:"gaps"`
	// Sessions counts those that are in a transaction, wait or block. Unplaced counts those
	// of them that belong to no known global transaction.
	Sessions int `json:"sessions"`
	Unplaced int `json:"unplaced"`

	olderThan time.Duration
	graph     *graph
}

// Server sums up one address.
type Server struct {
	Name    string         `json:"name"`
	Address string         `json:"address"`
	Product server.Product `json:"product,omitzero"`
	Version string         `json:"version,omitzero"`
	// Error is why it could not be read.
	Error string `json:"error,omitzero"`
	// SameAs names an earlier address of the same server, under which its sessions are listed.
	SameAs   string `json:"same_as,omitzero"`
	Sessions int    `json:"sessions"`
	Unplaced int    `json:"unplaced"`
	Waiting  int    `json:"waiting"`
	Prepared int    `json:"prepared"`
	// Hints say which settings would let more sessions be placed.
	Hints []string `json:"hints,omitzero"`
}

// Deadlock is a cycle of waits that two readings in a row have shown.
type Deadlock struct {
	// Cycle starts with the victim's wait. Each blocker is in the next waiter's transaction.
	Cycle []*Wait `json:"cycle"`
	// Victim is the youngest transaction.
	Victim string `json:"victim"`
	// Cure would end the victim's sessions on the cycle. It is never run.
	Cure []Command `json:"cure"`
	// Behind counts the other sessions that wait for those on the cycle.
	Behind int `json:"behind"`
}

// Command is a statement for one server.
type Command struct {
	Server    string `json:"server"`
	Statement string `json:"statement"`
}

// Branch is a prepared transaction.
type Branch struct {
	*Session
	Old bool `json:"old"`
	// Blocks has one wait for each session that waits for it directly.
	Blocks []*Wait `json:"blocks"`
	// Siblings are the other branches and sessions of its global transaction.
	Siblings []*Session `json:"siblings"`
}

func newReport(first, second *reading, olderThan time.Duration) *Report {
	r := &Report{
		Time: time.Now(), Deadlocks: []*Deadlock{}, Prepared: []*Branch{}, Gaps: []string{},
		olderThan: olderThan, graph: newGraph(second),
	}
	for _, cycle := range confirmedCycles(first, second) {
		r.Deadlocks = append(r.Deadlocks, r.newDeadlock(cycle))
	}
	r.Chains = r.graph.chains()
	for _, s := range second.sessions {
		if s.Prepared {
			r.Prepared = append(r.Prepared, r.newBranch(s))
		}
	}
	slices.SortStableFunc(r.Prepared, func(a, b *Branch) int { return cmp.Compare(b.Age, a.Age) })
	r.findLastingGaps(first, second)
	if len(r.Deadlocks) > 0 {
		return r
	}
	if cycle := possibleCycle(first, r.graph); cycle != nil {
		r.Possible = newPossibleDeadlock(cycle)
		r.addGap("there may be a deadlock among sessions that could not be joined: name their transactions, or give --txn")
	}
	return r
}

func (r *Report) newDeadlock(cycle []*Wait) *Deadlock {
	waiter, holder := cycle[0].Waiter, cycle[len(cycle)-1].Blocker
	d := &Deadlock{Cycle: cycle, Victim: waiter.transactionTitle(), Cure: []Command{{waiter.Server, waiter.endStatement}}}
	// The application should roll back the rest when its statement fails, but it may not. A
	// prepared branch is left to its coordinator.
	if holder != waiter && holder.endStatement != "" && !holder.Prepared {
		d.Cure = append(d.Cure, Command{holder.Server, holder.endStatement})
	}
	for _, link := range r.graph.waitersBehind(waiter) {
		if !slices.ContainsFunc(cycle, func(w *Wait) bool { return w.Waiter == link.Waiter }) {
			d.Behind++
		}
	}
	return d
}

func (r *Report) newBranch(s *Session) *Branch {
	b := &Branch{Session: s, Old: max(s.Age, 0) >= Age(r.olderThan), Blocks: []*Wait{}, Siblings: []*Session{}}
	for _, w := range r.graph.waitsOn[s.vertex()] {
		if w.Blocker == s {
			b.Blocks = append(b.Blocks, w)
		}
	}
	for _, other := range r.graph.members[s.vertex()] {
		if other != s && other.inTransaction {
			b.Siblings = append(b.Siblings, other)
		}
	}
	return b
}

// findLastingGaps reports what both readings failed to show. Whatever is missing from
// only one was just beginning or ending.
func (r *Report) findLastingGaps(first, second *reading) {
	earlierWaits, earlierBranches := map[waitKey]bool{}, map[string]bool{}
	for _, w := range first.waits {
		earlierWaits[w.key()] = true
	}
	for _, s := range first.sessions {
		earlierBranches[s.key()] = s.isBranchOfUnknownAge()
	}
	for _, w := range second.waits {
		switch {
		case !earlierWaits[w.key()] || w.canBeConfirmed():
		case w.Blocker == nil:
			r.addGap(fmt.Sprintf("%s: the holder of %s is not known: %s", w.Waiter.Server, w.Lock, w.whyUnknown))
		case w.Waiter.incarnation == "" || w.Blocker.ID != "" && r.graph.waits[w.Blocker.vertex()] != nil:
			r.addGap(w.Waiter.Server + ": some waits can't be confirmed, because the server does not show when their statements began")
		}
	}
	for _, b := range r.Prepared {
		if b.isBranchOfUnknownAge() && earlierBranches[b.key()] {
			r.addGap(fmt.Sprintf("%s: the age of %s is not known, because InnoDB lists no transaction for it", b.Server, b.Label))
		}
	}
}

// mayStillDissolve is true if the verdict rests on a guess about who the clients are, and on
// a wait so young that it may be one of the everyday queues of a busy system.
func (r *Report) mayStillDissolve() bool {
	if r.Possible != nil {
		return r.Possible.hasYoungWait()
	}
	return slices.ContainsFunc(r.Deadlocks, func(d *Deadlock) bool {
		return slices.Contains(d.joinedBy(), ByApplication) && d.hasYoungWait()
	})
}

func (d *Deadlock) hasYoungWait() bool {
	return slices.ContainsFunc(d.Cycle, func(w *Wait) bool { return w.Age < Age(settleTime) })
}

// joins yields each blocker on the cycle with the next waiter, if that is another session.
func (d *Deadlock) joins(yield func(holder, waiter *Session) bool) {
	holder := d.Cycle[len(d.Cycle)-1].Blocker
	for _, w := range d.Cycle {
		if holder != w.Waiter && !yield(holder, w.Waiter) {
			return
		}
		holder = w.Blocker
	}
}

// joinedBy lists the sources of the names that the cycle rests on.
func (d *Deadlock) joinedBy() (sources []NameSource) {
	for holder, waiter := range d.joins {
		sources = append(sources, holder.NamedBy, waiter.NamedBy)
	}
	return sources
}

func (r *Report) addGap(gap string) {
	if !slices.Contains(r.Gaps, gap) {
		r.Gaps = append(r.Gaps, gap)
	}
}

func (r *Report) addServer(s *source) {
	summary := &Server{Name: s.name, Address: s.address.String(), Product: s.product, Version: s.version, SameAs: s.sameAs}
	r.Servers = append(r.Servers, summary)
	if s.err != nil {
		summary.Error = strings.Join(strings.Fields(s.err.Error()), " ")
		r.addGap(s.name + " can't be read: " + summary.Error)
	}
	if !s.isUsable() {
		return
	}
	for _, gap := range s.latest.gaps {
		r.addGap(s.name + ": " + gap)
	}
	for _, session := range s.latest.sessions {
		summary.count(session, r.graph)
	}
	if summary.Unplaced > 0 {
		summary.Hints = s.latest.hints
	}
	r.Sessions, r.Unplaced = r.Sessions+summary.Sessions, r.Unplaced+summary.Unplaced
}

func (s *Server) count(session *Session, g *graph) {
	if session.Prepared && session.XID != "" {
		s.Prepared++
	}
	if g.waiting[session] {
		s.Waiting++
	}
	// An XID that is not matched with its InnoDB transaction would count twice.
	if !session.AgeIsMinimum && (session.inTransaction || g.waiting[session] || g.blocking[session]) {
		s.Sessions++
		if session.Transaction == "" {
			s.Unplaced++
		}
	}
}

func (r *Report) decide() {
	switch {
	case len(r.Deadlocks) > 0 || slices.ContainsFunc(r.Prepared, func(b *Branch) bool { return b.Old }):
		r.Verdict = spec.Invalid
	case len(r.Gaps) == 0:
		r.Verdict = spec.Valid
	}
}
