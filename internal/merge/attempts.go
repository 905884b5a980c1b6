package merge

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/spec"
)

// This file guesses which attempt each event of a reused name belongs to, and keeps
// the attempts apart in the order. The checker still judges the order that results.
//
// A skew may span many attempts, so times alone can't tell. Each node's episodes are
// first aligned with the coordinators' begins, by count and outcome. That shows how
// far each log's clock is off, and the corrected times place what is left.

// attempt is a guess at one use of a name.
type attempt struct {
	// top is the top coordinator's episode or, if it was aborted before its begin, the one that aborted it.
	top      *episode
	episodes []*episode
	// start and end are corrected times: of its begin, and of its outcome.
	start, end float64
	// place is its index among the name's attempts.
	place int
}

func (a *attempt) take(p *episode) { p.attempt, a.episodes = a, append(a.episodes, p) }

// reusedName holds the guesses about one name.
type reusedName struct {
	*merger
	byNode   [][]*episode
	attempts []*attempt
}

func (m *merger) constrainReused(ctx context.Context, txns []nameID) {
	if len(txns) == 0 {
		return
	}
	leads := clockLeads{}
	m.ahead = make([]float64, len(m.logs))
	for _, txn := range txns {
		name := m.alignAttempts(ctx, txn)
		name.measureAnswers(leads)
		name.measureVictims(leads)
	}
	m.ahead = leads.estimate(len(m.logs))
	for _, txn := range txns {
		name := m.alignAttempts(ctx, txn)
		if ctx.Err() != nil {
			return
		}
		name.addUnbegunAttempts()
		for _, episodes := range name.byNode {
			name.placeByTime(episodes)
		}
		name.constrain()
	}
}

// alignAttempts finds the attempts that have a begin, and the episodes that need one.
func (m *merger) alignAttempts(ctx context.Context, txn nameID) *reusedName {
	n := &reusedName{merger: m}
	if ctx.Err() != nil {
		return n
	}
	n.byNode = m.episodesByNode(m.eventsOf(txn))
	hasTop := slices.ContainsFunc(m.roles.all, func(r role) bool { return r.begin != noEvent && r.parent < 0 })
	for _, episodes := range n.byNode {
		// Nodes that take turns as the coordinator all list each other.
		isTop := !hasTop || m.roles.of(m.nodeOf(episodes[0])).parent < 0
		for _, p := range episodes {
			if p.begin != noEvent && (isTop || p.has(spec.EventDecide) && p.consent == noEvent) {
				n.addBegunAttempt(p)
			}
		}
	}
	n.sortAttempts()
	for _, episodes := range n.byNode {
		n.align(ctx, episodes)
	}
	return n
}

func (n *reusedName) addBegunAttempt(top *episode) {
	a := &attempt{top: top, start: n.timeOf(top.begin), end: math.Inf(1)}
	if top.ending != noEvent {
		a.end = n.timeOf(top.ending)
	} else if top.forget != noEvent {
		a.end = n.timeOf(top.forget)
	}
	a.take(top)
	n.attempts = append(n.attempts, a)
}

func (n *reusedName) sortAttempts() {
	slices.SortStableFunc(n.attempts, func(a, b *attempt) int { return cmp.Compare(a.start, b.start) })
	for i, a := range n.attempts {
		a.place = i
	}
}

// latestBegunBy returns the place of the last attempt that starts by a time, or -1.
func (n *reusedName) latestBegunBy(time float64) int {
	return sort.Search(len(n.attempts), func(i int) bool { return n.attempts[i].start > time }) - 1
}

// eachUnplaced visits a node's episodes that have no attempt, with the places of the
// attempts of those before and after. If there are none, they are -1 and the count.
// Left is how many are unplaced from this one up to the one after.
func (n *reusedName) eachUnplaced(episodes []*episode, visit func(p *episode, after, before, left int)) {
	after, next := -1, 0
	for i, p := range episodes {
		if p.attempt == nil {
			for next = max(next, i); next < len(episodes) && episodes[next].attempt == nil; {
				next++
			}
			before := len(n.attempts)
			if next < len(episodes) {
				before = episodes[next].attempt.place
			}
			visit(p, after, before, next-i)
		}
		if p.attempt != nil {
			after = p.attempt.place
		}
	}
}

// addUnbegunAttempts adds the attempts that were aborted before their begin.
func (n *reusedName) addUnbegunAttempts() {
	var requests []float64
	var unbegun []*attempt
	for _, episodes := range n.byNode {
		for _, p := range episodes {
			if p.request != noEvent {
				requests = append(requests, n.timeOf(p.request))
			}
		}
		n.eachUnplaced(episodes, func(p *episode, after, before, _ int) {
			if p.kill == noEvent || p.kill != p.message {
				return
			}
			// The node's own log outweighs its clock.
			time := n.timeOf(p.kill)
			if before < len(n.attempts) {
				time = min(time, n.attempts[before].start-1)
			}
			if after >= 0 {
				time = max(time, n.attempts[after].start)
			}
			unbegun = append(unbegun, &attempt{top: p, start: time, end: time})
		})
	}
	slices.Sort(requests)
	n.attempts = append(n.attempts, unbegun...)
	n.sortAttempts()
	// An abort with no lock request since the last one only repeats that.
	var kept []*attempt
	for _, a := range n.attempts {
		if a.top.attempt != nil {
			kept = append(kept, a)
			continue
		}
		if len(kept) > 0 {
			last := kept[len(kept)-1]
			next := sort.Search(len(requests), func(i int) bool { return requests[i] > last.end })
			if last.top.outcome != spec.Commit && (next == len(requests) || requests[next] > a.end) {
				last.take(a.top)
				continue
			}
		}
		a.take(a.top)
		kept = append(kept, a)
	}
	n.attempts = kept
	n.sortAttempts()
}

// placeByTime gives each episode of locks or of an abort to the attempt that is nearest in time.
func (n *reusedName) placeByTime(episodes []*episode) {
	n.eachUnplaced(episodes, func(p *episode, after, before, left int) {
		// Episodes that request locks each get an attempt of their own, if there are enough.
		if p.request != noEvent && before-after > left {
			after, before = after+1, before-left
		}
		from, to := n.timeOf(p.events[0]), n.timeOf(p.events[len(p.events)-1])
		nearest := max(after, min(n.latestBegunBy(to), before))
		var best *attempt
		for i := max(after, nearest-1, 0); i <= min(before, nearest+1, len(n.attempts)-1); i++ {
			a := n.attempts[i]
			fits := p.outcome != spec.Abort || a.top.outcome != spec.Commit
			if fits && (best == nil || a.distanceTo(from, to) < best.distanceTo(from, to)) {
				best = a
			}
		}
		if best != nil {
			best.take(p)
		}
	})
}

func (a *attempt) distanceTo(from, to float64) float64 { return max(a.start-to, from-a.end, 0) }

func (n *reusedName) constrain() {
	if len(n.attempts) == 0 {
		// With nothing to tell attempts apart, all the events are taken for one.
		n.attempts = []*attempt{{episodes: slices.Concat(n.byNode...)}}
	}
	for i, a := range n.attempts {
		var events []eventID
		for _, p := range a.episodes {
			events = append(events, p.events...)
			if a.top != nil {
				n.keepInside(p, a.top)
			}
			if i > 0 {
				n.prefer(n.attempts[i-1].top.lastSignOfEnd(), p.events[0])
			}
			if i+1 < len(n.attempts) {
				n.keepBefore(p, n.attempts[i+1].top)
			}
		}
		slices.Sort(events)
		n.readRoles(events)
		n.constrainAttempt(events)
	}
}

// keepInside puts an episode's first request before its attempt's begin, and its
// messages after. With no begin, it puts the request before the abort, and the release after.
func (n *reusedName) keepInside(p, top *episode) {
	if top.begin != noEvent {
		n.suggest(top.begin, p.message)
		// A request before the begin shows that it is no retry.
		n.prefer(p.request, top.begin)
		return
	}
	n.prefer(p.request, top.kill)
	n.prefer(top.kill, n.find(p.events, isKind(spec.EventRelease)))
}

// keepBefore puts an episode before the start of the attempt after its own. Its votes
// must come so early, but the checker can tell most other events that are late.
func (n *reusedName) keepBefore(p, later *episode) {
	n.suggest(p.consent, later.begin)
	n.prefer(p.events[len(p.events)-1], later.events[0])
}
