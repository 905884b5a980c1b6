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

// suspiciousWait is how long waits must last before unplaced sessions among them make
// the result undecided. Shorter ones are the everyday queues of a busy system.
const suspiciousWait = Age(2 * time.Second)

// Report is what one inspection found.
type Report struct {
	// Verdict is Invalid for a deadlock or an old branch, and otherwise Undecided if there are Gaps.
	Verdict   spec.Verdict `json:"verdict"`
	Time      time.Time    `json:"time"`
	Servers   []*Server    `json:"servers"`
	Deadlocks []*Deadlock  `json:"deadlocks"`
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
	r.findPossibleDeadlock()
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

// findPossibleDeadlock looks for what a deadlock across servers looks like when its
// sessions can't be joined: an idle session blocks others, while a session on another
// server waits too, and the two could have the same client.
func (r *Report) findPossibleDeadlock() {
	for _, chain := range r.Chains {
		head := chain.Head
		if head == nil || !head.Idle && !head.inExtension || head.Prepared || chain.longestWait() < suspiciousWait {
			continue
		}
		for _, w := range r.graph.reading.waits {
			if w.Age >= suspiciousWait && w.Waiter.Server != head.Server && (head.Transaction == "" || w.Waiter.Transaction == "") {
				r.addGap(fmt.Sprintf("%s blocks others and waits for no lock, while %s waits. If they have one client, this may be a deadlock: "+
					"name the transactions, or give --txn", head.title(), w.Waiter.title()))
				return
			}
		}
	}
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
