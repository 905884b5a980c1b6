package merge

import (
	"context"
	"math"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// This file derives, from the commit protocol, which events should come before
// which: a vote before the decision, the decision before a finish, a finish before
// the forget. They only guide the search. The checker judges the order that results.

// maxPairs is the most constraints between the votes and the commits of one attempt.
const maxPairs = 256

// role is the first of each kind of event that one node logs in one attempt.
type role struct {
	node                                          nameID
	first, begin, consent, commit, finish, forget eventID
	readOnly                                      bool
	// parent is the place of the coordinator that lists it, or -1.
	parent int
}

// roles is scratch space for one attempt.
type roles struct {
	all []role
	// place is each node's place in all, plus 1.
	place []int32
}

func (r *roles) of(node nameID) *role {
	if r.place[node] == 0 {
		r.all = append(r.all, role{node, noEvent, noEvent, noEvent, noEvent, noEvent, noEvent, false, -1})
		r.place[node] = int32(len(r.all))
	}
	return &r.all[r.place[node]-1]
}

func (r *roles) reset() {
	for _, role := range r.all {
		r.place[role.node] = 0
	}
	r.all = r.all[:0]
}

func (m *merger) constrainByCause(ctx context.Context) {
	m.roles.place = make([]int32, len(m.nodes.list))
	var reused []nameID
	for txn := range nameID(len(m.txns.list)) {
		if txn%eventsPerPoll == 0 && ctx.Err() != nil {
			return
		}
		events := m.eventsOf(txn)
		m.readRoles(events)
		if m.mayBeReused[txn] = m.looksReused(events); m.mayBeReused[txn] {
			reused = append(reused, txn)
		} else {
			m.constrainAttempt(events)
		}
	}
	m.constrainReused(ctx, reused)
}

// noteFirst keeps the first event that matches.
func noteFirst(first *eventID, id eventID, matches bool) {
	if matches && *first == noEvent {
		*first = id
	}
}

func (m *merger) readRoles(events []eventID) {
	m.roles.reset()
	for _, id := range events {
		e := m.at(id)
		if e.isAboutLocks() {
			continue
		}
		r := m.roles.of(e.node)
		if e.vote == spec.ReadOnly && r.consent == noEvent {
			// A finish before this vote was no outcome.
			r.readOnly, r.commit, r.finish = true, noEvent, noEvent
		}
		hasOutcome := e.kind != spec.EventFinish || !r.readOnly
		noteFirst(&r.first, id, true)
		noteFirst(&r.begin, id, e.kind == spec.EventBegin)
		noteFirst(&r.consent, id, e.consents())
		noteFirst(&r.commit, id, e.commits() && hasOutcome)
		noteFirst(&r.finish, id, e.finishes() && hasOutcome)
		noteFirst(&r.forget, id, e.kind == spec.EventForget)
		if e.kind == spec.EventBegin {
			m.readParticipants(e)
		}
	}
}

func (m *merger) readParticipants(begin *event) {
	coordinator := int(m.roles.place[begin.node] - 1)
	for _, name := range m.participants[begin.detail] {
		if r := m.roles.of(m.nodes.ids[name]); r.node != begin.node && r.parent < 0 {
			r.parent = coordinator
		}
	}
}

// suggest adds a constraint for schedule, if the logs leave the order open.
func (m *merger) suggest(early, late eventID) {
	if m.leavesOpen(early, late) {
		m.addConstraint(early, late)
	}
}

// prefer is like suggest, for a constraint that is the first to go if they contradict each other.
func (m *merger) prefer(early, late eventID) {
	if m.leavesOpen(early, late) {
		m.addConstraint(early, late)
		m.constraints[len(m.constraints)-1].weak = true
	}
}

func (m *merger) leavesOpen(a, b eventID) bool {
	return a != noEvent && b != noEvent && a != b && !m.before(a, b) && !m.before(b, a)
}

func (m *merger) constrainAttempt(events []eventID) {
	all := m.roles.all
	committed := slices.ContainsFunc(all, func(r role) bool { return r.commit != noEvent })
	root := slices.IndexFunc(all, func(r role) bool { return r.parent < 0 && (r.begin != noEvent || r.forget != noEvent) })
	for _, r := range all {
		coordinator := r.parent
		if coordinator < 0 {
			coordinator = root
		}
		if coordinator < 0 {
			continue
		}
		above := all[coordinator]
		presumesCommit := above.begin != noEvent && m.at(above.begin).presume == spec.Commit
		if r.parent >= 0 && (r.begin != noEvent || above.parent >= 0 || presumesCommit) {
			m.suggest(above.begin, r.first)
		}
		if r.parent >= 0 && above.parent >= 0 {
			m.suggest(r.consent, above.consent)
		}
		if committed != presumesCommit && r.consent != noEvent {
			m.suggest(r.finish, above.forget)
		}
	}
	if committed {
		m.constrainCommit(events)
	}
}

// constrainCommit puts every consent before every sign of the commit.
func (m *merger) constrainCommit(events []eventID) {
	all, decision := m.roles.all, m.decision(events)
	crash, announced := m.crashBefore(decision), m.find(events, func(e *event) bool {
		return e.kind == spec.EventDecide && m.roles.of(e.node).parent < 0
	})
	for _, r := range all {
		if decision != noEvent {
			m.suggest(r.consent, crash)
			m.suggest(r.consent, decision)
			m.suggest(decision, r.commit)
			sign := m.firstSignOfOutcome(r, events)
			m.suggest(decision, sign)
			if m.ahead != nil && r.consent != noEvent && announced != decision {
				// Under a reused name, only the coordinator may show that a last resource's commit was the decision.
				m.prefer(announced, sign)
			}
			continue
		}
		for _, other := range all {
			m.suggest(r.consent, other.commit)
		}
	}
}

// crashBefore returns the crash that a last resource is restarting from as it logs its commit, or noEvent.
func (m *merger) crashBefore(decision eventID) eventID {
	if decision == noEvent || m.at(decision).kind != spec.EventFinish {
		return noEvent
	}
	restarts := m.restarts[m.at(decision).node]
	if next, _ := slices.BinarySearch(restarts, decision); next > 0 && m.at(restarts[next-1]).kind == spec.EventCrash {
		return restarts[next-1]
	}
	return noEvent
}

// firstSignOfOutcome returns what a yes-voter does before its finish that shows
// that it knows the outcome: a release, or a restart that no longer finds the branch.
func (m *merger) firstSignOfOutcome(r role, events []eventID) eventID {
	if r.consent == noEvent || r.readOnly {
		return noEvent
	}
	txn := m.at(events[0]).txn
	if first := m.find(events, func(e *event) bool { return !e.hasList }); first != noEvent {
		txn = m.at(first).txn
	}
	for _, next := range [...][]eventID{m.restarts[r.node], events} {
		at, _ := slices.BinarySearch(next, r.consent)
		for _, id := range next[at:] {
			e := m.at(id)
			if e.log != m.at(r.consent).log || r.finish != noEvent && id > r.finish {
				break
			}
			if e.node == r.node && (e.kind == spec.EventRelease || m.omits(e, txn)) {
				return id
			}
		}
	}
	return noEvent
}

// decision returns the event that should be the first sign of the commit, or noEvent if any may be.
func (m *merger) decision(events []eventID) eventID {
	decide, alone, earliest := noEvent, noEvent, noEvent
	for _, r := range m.roles.all {
		if r.commit == noEvent {
			continue
		}
		e := m.at(r.commit)
		// Of a chain of coordinators that hand the decision down, the last makes it.
		if r.consent == noEvent && (e.kind == spec.EventFinish || e.kind == spec.EventDecide && r.parent >= 0) &&
			(alone == noEvent || m.depth(r) > m.depth(*m.roles.of(m.at(alone).node))) {
			alone = r.commit
		}
		if r.parent < 0 && m.has(events, func(d *event) bool { return d.node == r.node && d.kind == spec.EventDecide }) {
			decide = r.commit
		}
		if earliest == noEvent || e.earliest < m.at(earliest).earliest {
			earliest = r.commit
		}
	}
	switch size := len(m.roles.all); {
	case alone != noEvent && !m.startsBeforeLogs():
		return alone
	case decide != noEvent || size*size <= maxPairs:
		return decide
	default:
		return earliest
	}
}

// startsBeforeLogs reports whether the attempt's votes may be missing because the logs start late.
func (m *merger) startsBeforeLogs() bool {
	return m.checker.StartsLate && !slices.ContainsFunc(m.roles.all, func(r role) bool { return r.begin != noEvent })
}

func (m *merger) depth(r role) (depth int) {
	// Coordinators may list each other, so the count is bounded.
	for ; r.parent >= 0 && depth < len(m.roles.all); depth++ {
		r = m.roles.all[r.parent]
	}
	return depth
}

// looksReused reports whether the logs give any sign that a name stands for
// several attempts. The others are checked as unique. Otherwise an order that no
// real run could have, such as an outcome before the first lock request, would
// pass for the start of a new attempt.
func (m *merger) looksReused(events []eventID) bool {
	roots, coordinators := 0, 0
	for _, r := range m.roles.all {
		if r.begin != noEvent {
			if coordinators++; r.parent < 0 {
				roots++
			}
		}
	}
	switch {
	case roots > 1, coordinators > 0 && roots == 0, m.count(events, isKind(spec.EventBegin)) > coordinators:
		return true
	case m.count(events, isKind(spec.EventVictim)) > 1:
		return true
	case m.has(events, (*event).requestsLock) && m.has(events, (*event).kills) && m.has(events, (*event).commits):
		return true
	default:
		return m.startsAfterEnding(events)
	}
}

// startsAfterEnding reports whether a begin or a lock request certainly follows an
// outcome or a forget, or a request follows a release of everything on its node.
func (m *merger) startsAfterEnding(events []eventID) bool {
	firstEnding, lastStart := int64(math.MaxInt64), int64(math.MinInt64)
	log, ended, released := int32(-1), false, nameID(-1)
	for _, id := range events {
		e := m.at(id)
		if e.log != log {
			log, ended, released = e.log, false, -1
		}
		switch {
		case e.kind == spec.EventBegin || e.requestsLock():
			if ended || e.requestsLock() && e.node == released {
				return true
			}
			lastStart = max(lastStart, e.earliest)
		case e.commits() || e.aborts() || e.kind == spec.EventForget:
			ended, firstEnding = true, min(firstEnding, e.latest)
		case e.kind == spec.EventRelease && m.locks.list[e.detail] == "":
			released = e.node
		}
	}
	return addTime(firstEnding, m.skew) < lastStart
}
