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

// catalogReader tracks a session's readings of the server's lock waits.
type catalogReader struct {
	reading bool
	// questions are the edges that the detector wants confirmed. Only a reading that
	// starts after the question may answer it.
	questions []central.ConfirmEdge
	reported  bool
}

// pollSites does the periodic work of each site, starting with the one whose last
// reading is oldest.
func (r *runner) pollSites(now time.Time) {
	for _, s := range slices.SortedFunc(slices.Values(r.sites), func(a, b *site) int { return a.nextRead.Compare(b.nextRead) }) {
		s.poll(now)
	}
}

// mayRead reports whether MariaDB's cache of lock waits has had time to expire. Sites
// that may be on one server, and so share a cache, take turns.
func (s *site) mayRead(now time.Time) bool {
	return !slices.ContainsFunc(s.sites, func(other *site) bool {
		shares := other == s || s.sharesCache && other.sharesCache
		return shares && (now.Before(other.nextRead) || other.session != nil && other.session.reading)
	})
}

func (s *site) poll(now time.Time) {
	if s.session == nil {
		return
	}
	suspect := len(s.session.questions) > 0
	for _, b := range s.session.branches {
		if b.stage == aborting {
			s.abortBranch(b)
		}
		suspect = suspect || b.wait != nil && now.Sub(b.wait.since) > suspectAfter
	}
	switch w := &s.session.catalogReader; {
	case w.reading:
	case suspect && s.mayRead(now):
		s.readCatalog()
	case !suspect && w.reported:
		s.reportEdges(nil)
	}
}

func (s *site) readCatalog() {
	w, admin := &s.session.catalogReader, s.session.admin()
	questions, before := w.questions, s.activities()
	w.reading, w.questions = true, nil
	var waits []server.Wait
	s.do(admin, func(ctx context.Context) (err error) {
		waits, err = admin.Waits(ctx)
		return err
	}, func(err error) {
		w.reading, s.nextRead = false, time.Now().Add(admin.CacheTime)
		switch {
		case err == nil:
			s.confirm(questions, edgesOf(waits, unchanged(before, s.activities())))
		case errors.Is(err, server.ErrStale):
			// Another reader refreshed the cache. A random delay avoids colliding with
			// it again.
			s.sharesCache, s.nextRead = true, s.nextRead.Add(rand.N(admin.CacheTime))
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

// unchanged keeps the states that were the same before and after a reading. The catalog
// names only connections, and a connection may have moved on to another wait or
// transaction meanwhile.
func unchanged(before, after map[server.ConnID]activity) map[server.ConnID]activity {
	for id, now := range after {
		switch {
		case before[id].branch != now.branch:
			delete(after, id)
		case before[id].wait != now.wait:
			after[id] = activity{branch: now.branch}
		}
	}
	return after
}

// activity is what a connection is doing.
type activity struct {
	branch *branch
	wait   *wait
}

// activities leaves out the branches that will never wait again, since they cannot be on
// a cycle.
func (s *site) activities() map[server.ConnID]activity {
	activities := map[server.ConnID]activity{}
	for _, b := range s.session.branches {
		if b.stage == working {
			activities[b.link.ID] = activity{b, b.wait}
		}
	}
	return activities
}

// edgesOf returns an edge from each waiter to the holder of its lock, skipping those
// queued in between: aborting a transaction that is only in the queue would free nobody.
func edgesOf(waits []server.Wait, activities map[server.ConnID]activity) (edges []locking.Edge) {
	for _, id := range slices.Sorted(maps.Keys(activities)) {
		wanted := activities[id].wait
		if wanted == nil {
			continue
		}
		for queue, i := []server.ConnID{id}, 0; i < len(queue); i++ {
			for _, w := range waits {
				if w.Waiter != queue[i] || slices.Contains(queue, w.Blocker) {
					continue
				}
				blocker := activities[w.Blocker]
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

// detectorEffects answers the detector on behalf of the sites and the transactions'
// home. The detector and its messages end with the process, so it needs no log.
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

// waiter returns the branch that still waits for request and is not aborted, or nil.
func (r *runner) waiter(request locking.Request) *branch {
	if current := r.siteNamed(request.Site).session; current != nil {
		if b := current.branches[request.Txn.Name]; b != nil && b.stage == working && b.wait != nil && b.wait.request == request {
			return b
		}
	}
	return nil
}

// cycleClosed returns the start of the most recent wait on the victim's cycle.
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
