package bank

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

const (
	detectorNode spec.Node = "detector"
	// suspectAfter is how long a wait must last before the catalog is worth reading.
	suspectAfter = 20 * time.Millisecond
)

// watch is a session's reading of the server's catalog of waits.
type watch struct {
	reading bool
	// questions are answered by the next reading to start, never by one under way.
	questions []central.ConfirmEdge
	reported  bool
}

// tendSites does the work of a tick, first for the site that has read least lately.
func (r *runner) tendSites(now time.Time) {
	for _, s := range slices.SortedFunc(slices.Values(r.sites), func(a, b *site) int { return a.nextRead.Compare(b.nextRead) }) {
		s.tend(now)
	}
}

// mayRead lets a cached catalog rest. Crowded sites may share one, so they take turns.
func (s *site) mayRead(now time.Time) bool {
	return !slices.ContainsFunc(s.sites, func(other *site) bool {
		shares := other == s || s.crowded && other.crowded
		return shares && (now.Before(other.nextRead) || other.session != nil && other.session.reading)
	})
}

func (s *site) tend(now time.Time) {
	if s.session == nil {
		return
	}
	suspect := len(s.session.questions) > 0
	for _, b := range s.session.branches {
		if b.stage == withdrawing {
			s.withdraw(b)
		}
		suspect = suspect || b.wait != nil && now.Sub(b.wait.since) > suspectAfter
	}
	switch w := &s.session.watch; {
	case w.reading:
	case suspect && s.mayRead(now):
		s.readCatalog()
	case !suspect && w.reported:
		s.reportEdges(nil)
	}
}

func (s *site) readCatalog() {
	w, admin := &s.session.watch, s.session.admin()
	questions, before := w.questions, s.occupants()
	w.reading, w.questions = true, nil
	var waits []server.Wait
	s.do(admin, func(ctx context.Context) (err error) {
		waits, err = admin.Waits(ctx)
		return err
	}, func(err error) {
		w.reading, s.nextRead = false, time.Now().Add(admin.Rest)
		switch {
		case err == nil:
			s.confirm(questions, edgesOf(waits, steady(before, s.occupants())))
		case errors.Is(err, server.ErrStale):
			// The other reader may be a site of ours, or a stranger to get out of step with.
			s.crowded, s.nextRead = true, s.nextRead.Add(rand.N(admin.Rest))
			w.questions, s.lastError = append(w.questions, questions...), err
		default:
			s.noteFailure(err)
		}
	})
}

func (s *site) confirm(questions []central.ConfirmEdge, edges []locking.Edge) {
	for _, question := range questions {
		if slices.Contains(edges, question.Edge) {
			s.toDetector(s.name, central.Confirmed{Check: question.Check, Part: question.Part})
		}
	}
	s.reportEdges(edges)
}

// steady keeps what was so both before and after a reading. The catalog knows
// only connections, and one may have moved on to another wait or transaction.
func steady(before, after map[server.ConnID]occupant) map[server.ConnID]occupant {
	for id, now := range after {
		switch {
		case before[id].branch != now.branch:
			delete(after, id)
		case before[id].wait != now.wait:
			after[id] = occupant{branch: now.branch}
		}
	}
	return after
}

// occupant is what a connection is doing.
type occupant struct {
	branch *branch
	wait   *wait
}

// occupants leaves out the branches that will never wait again, and so are on no cycle.
func (s *site) occupants() map[server.ConnID]occupant {
	occupants := map[server.ConnID]occupant{}
	for _, b := range s.session.branches {
		if b.stage == working {
			occupants[b.link.ID] = occupant{b, b.wait}
		}
	}
	return occupants
}

// edgesOf leads each waiter, through those queued ahead of it, to the holder.
// The death of one that is only in the queue would free nobody.
func edgesOf(waits []server.Wait, occupants map[server.ConnID]occupant) (edges []locking.Edge) {
	for _, id := range slices.Sorted(maps.Keys(occupants)) {
		wanted := occupants[id].wait
		if wanted == nil {
			continue
		}
		for queue, i := []server.ConnID{id}, 0; i < len(queue); i++ {
			for _, w := range waits {
				if w.Waiter != queue[i] || slices.Contains(queue, w.Blocker) {
					continue
				}
				blocker := occupants[w.Blocker]
				if blocker.wait != nil && blocker.wait.account == wanted.account {
					queue = append(queue, w.Blocker)
				} else if blocker.branch != nil && blocker.branch.holds(wanted.account) {
					held := locking.Request{Txn: blocker.branch.attempt.identity(), Site: wanted.request.Site}
					edges = append(edges, locking.Edge{Waiter: wanted.request, Blocker: held})
				}
			}
		}
	}
	return slices.Compact(edges)
}

func (s *site) reportEdges(edges []locking.Edge) {
	if s.reports++; s.session != nil {
		s.session.reported = len(edges) > 0
	}
	s.toDetector(s.name, central.Report{Stamp: central.Stamp{Number: s.reports}, Edges: edges})
}

func (r *runner) toDetector(from spec.Node, m locking.Message) {
	r.later(func() { r.detector.Receive(from, m, detectorEffects{r}) })
}

// detectorEffects plays the sites and the home for the detector. That lives and
// dies with the process, as do all answers to it, so it needs no log.
type detectorEffects struct{ r *runner }

func (detectorEffects) Force(locking.Started)                 {}
func (detectorEffects) Append(locking.Started)                {}
func (detectorEffects) SetTimer(locking.Timer, time.Duration) {}
func (detectorEffects) CancelTimer(locking.Timer)             {}
func (d detectorEffects) Emit(event spec.Event)               { d.r.Emit(event) }

func (d detectorEffects) Send(to spec.Node, message locking.Message) {
	switch r := d.r; m := message.(type) {
	case central.ConfirmEdge:
		if current := r.siteNamed(to).session; current != nil {
			current.questions = append(current.questions, m)
		}
	case central.ConfirmWait:
		if r.waiter(m.Wait) != nil {
			r.toDetector(to, central.Confirmed{Check: m.Check, Part: m.Part})
		}
	case central.Kill:
		if b := r.waiter(m.Wait); b != nil {
			b.attempt.deadlocked = r.cycleClosed(b)
			r.abort(b.attempt, spec.Event{Kind: spec.EventVictim})
		}
	}
}

// waiter is the branch that is still in a wait and not aborted, or nil.
func (r *runner) waiter(request locking.Request) *branch {
	if current := r.siteNamed(request.Site).session; current != nil {
		if b := current.branches[request.Txn.Name]; b != nil && b.stage == working && b.wait != nil && b.wait.request == request {
			return b
		}
	}
	return nil
}

// cycleClosed is when the latest wait began on the way from a victim round to itself.
func (r *runner) cycleClosed(b *branch) time.Time {
	closed := b.wait.since
	for range r.clients {
		holder := r.siteOf(b.wait.account).holderOf(b.wait.account)
		if holder == nil || holder.attempt == nil {
			break
		}
		if b = r.waiter(holder.attempt.request); b == nil {
			break
		}
		if b.wait.since.After(closed) {
			closed = b.wait.since
		}
	}
	return closed
}
