package merge

import (
	"cmp"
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
	for txn := range nameID(len(m.txns.list)) {
		if txn%eventsPerPoll == 0 && ctx.Err() != nil {
			return
		}
		events := m.eventsOf(txn)
		m.readRoles(events)
		if m.mayBeReused[txn] = m.looksReused(events); !m.mayBeReused[txn] {
			m.constrainAttempt(events)
			continue
		}
		m.constrainRestarts(events)
		for _, attempt := range m.splitAttempts(events) {
			slices.Sort(attempt)
			m.readRoles(attempt)
			m.constrainAttempt(attempt)
		}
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
		note := func(first *eventID, matches bool) {
			if matches && *first == noEvent {
				*first = id
			}
		}
		if e.vote == spec.ReadOnly && r.consent == noEvent {
			// A finish before this vote was no outcome.
			r.readOnly, r.commit, r.finish = true, noEvent, noEvent
		}
		hasOutcome := e.kind != spec.EventFinish || !r.readOnly
		note(&r.first, true)
		note(&r.begin, e.kind == spec.EventBegin)
		note(&r.consent, e.consents())
		note(&r.commit, e.commits() && hasOutcome)
		note(&r.finish, e.finishes() && hasOutcome)
		note(&r.forget, e.kind == spec.EventForget)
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
	if early != noEvent && late != noEvent && early != late && !m.before(early, late) && !m.before(late, early) {
		m.addConstraint(early, late)
	}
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
	for _, r := range all {
		if decision != noEvent {
			m.suggest(r.consent, decision)
			m.suggest(decision, r.commit)
			m.suggest(decision, m.firstSignOfOutcome(r, events))
			continue
		}
		for _, other := range all {
			m.suggest(r.consent, other.commit)
		}
	}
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

// constrainRestarts puts each victim event of a reused name before the releases
// that end its waits on other nodes, since a request after those starts the next attempt.
func (m *merger) constrainRestarts(events []eventID) {
	victims := m.where(events, isKind(spec.EventVictim))
	slices.SortFunc(victims, func(a, b eventID) int { return cmp.Compare(m.at(a).earliest, m.at(b).earliest) })
	// unmatched is, for each node, the first victim event that none of its releases has answered.
	unmatched, waiting := map[nameID]int{}, map[nameID]bool{}
	for _, id := range events {
		switch e := m.at(id); {
		case e.kind == spec.EventWait:
			waiting[e.node] = true
		case e.kind == spec.EventGrant, e.consents(), e.finishes():
			waiting[e.node] = false
		case e.kind == spec.EventRelease && waiting[e.node]:
			next := unmatched[e.node]
			for next+1 < len(victims) && m.before(victims[next+1], id) {
				next++
			}
			if next < len(victims) && !m.before(id, victims[next]) {
				m.suggest(victims[next], id)
				next++
			}
			unmatched[e.node], waiting[e.node] = next, false
		}
	}
}

// attempt is a guess at one use of a name.
type attempt struct {
	begin   eventID
	outcome spec.Outcome
	events  []eventID
}

// splitAttempts guesses which attempt each event of a reused name belongs to, and
// constrains it to come between that attempt's begin and the next.
func (m *merger) splitAttempts(events []eventID) (split [][]eventID) {
	byNode, nodes := map[nameID][]eventID{}, []nameID{}
	for _, id := range events {
		if e := m.at(id); !e.isAboutLocks() {
			if byNode[e.node] == nil {
				nodes = append(nodes, e.node)
			}
			byNode[e.node] = append(byNode[e.node], id)
		}
	}
	var attempts []attempt
	var others []nameID
	for _, node := range nodes {
		if r := m.roles.of(node); r.begin != noEvent && r.parent < 0 {
			attempts = append(attempts, m.attemptsOfCoordinator(byNode[node])...)
		} else {
			others = append(others, node)
		}
	}
	if len(attempts) < 2 {
		return [][]eventID{events}
	}
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(m.at(a.begin).earliest, m.at(b.begin).earliest) })
	for _, node := range others {
		m.assignEpisodes(attempts, m.episodes(byNode[node]))
	}
	for i, a := range attempts {
		for _, id := range a.events {
			m.suggest(a.begin, id)
			if e := m.at(id); i+1 < len(attempts) && (e.finishes() || e.consents() || e.kind == spec.EventReply) {
				m.suggest(id, attempts[i+1].begin)
			}
		}
		split = append(split, a.events)
	}
	return split
}

// attemptsOfCoordinator cuts a top coordinator's events at each begin that follows an outcome.
func (m *merger) attemptsOfCoordinator(events []eventID) (attempts []attempt) {
	over := true
	for _, id := range events {
		e := m.at(id)
		if e.kind == spec.EventBegin && over {
			attempts, over = append(attempts, attempt{begin: id}), false
		}
		if len(attempts) == 0 {
			continue
		}
		last := &attempts[len(attempts)-1]
		last.events = append(last.events, id)
		if e.kind == spec.EventDecide {
			last.outcome = e.outcome
		}
		over = over || e.commits() || e.aborts() || e.kind == spec.EventForget
	}
	return attempts
}

// episodes cuts a participant's events where it starts anew after having finished.
func (m *merger) episodes(events []eventID) (episodes [][]eventID) {
	closed, voted, committed := true, false, false
	for _, id := range events {
		e := m.at(id)
		repeats := e.kind == spec.EventFinish && voted && (e.commits() == committed || m.at(episodes[len(episodes)-1][0]).vote == spec.ReadOnly)
		opens := e.kind == spec.EventVote || e.kind == spec.EventBegin || e.kind == spec.EventReply || e.kind == spec.EventFinish && !repeats
		if len(episodes) == 0 || closed && opens {
			episodes, closed, voted = append(episodes, nil), false, false
		}
		episodes[len(episodes)-1] = append(episodes[len(episodes)-1], id)
		voted = voted || e.kind == spec.EventVote
		if e.finishes() || e.vote == spec.ReadOnly || e.kind == spec.EventReply {
			closed, committed = true, e.commits()
		}
	}
	return episodes
}

// assignEpisodes gives each episode of one node to the first attempt left that fits it.
func (m *merger) assignEpisodes(attempts []attempt, episodes [][]eventID) {
	node := m.at(episodes[0][0]).node
	listed := slices.ContainsFunc(attempts, func(a attempt) bool { return m.lists(m.at(a.begin), node) })
	previous := -1
	for _, episode := range episodes {
		mayHaveBegun := func(i int) bool { return i < len(attempts) && !m.before(episode[0], attempts[i].begin) }
		fits := func(i int) bool {
			switch a := attempts[i]; {
			case i+1 < len(attempts) && m.before(attempts[i+1].begin, episode[0]), listed && !m.lists(m.at(a.begin), node):
				return false
			case m.at(episode[0]).vote == spec.ReadOnly:
				return true
			default:
				return !m.has(episode, func(e *event) bool {
					return a.outcome == spec.Commit && e.aborts() || a.outcome == spec.Abort && e.commits()
				})
			}
		}
		chosen := max(previous, 0)
		for i := previous + 1; mayHaveBegun(i); i++ {
			if fits(i) {
				chosen = i
				break
			}
			if m.before(attempts[i].begin, episode[0]) {
				chosen = i
			}
		}
		attempts[chosen].events, previous = append(attempts[chosen].events, episode...), chosen
	}
}
