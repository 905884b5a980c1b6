package merge

import (
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// episode is a run of one node's events under a reused name that belong to one attempt.
// Where the node's own log can't tell a repeat from a new attempt, it is cut there too.
type episode struct {
	events []eventID
	// Each of these is the first event of its kind, or noEvent. A message is any
	// event that is not about locks, and ending is an outcome.
	request, message, begin, consent, ending, kill, forget eventID
	outcome                                                spec.Outcome
	// kinds has a bit for each kind of event in it.
	kinds                     uint32
	readOnly, inDoubt, closed bool
	// attempt is the one that it is taken to belong to, or nil.
	attempt *attempt
}

func (p *episode) has(kind spec.Kind) bool { return p.kinds&(1<<kind) != 0 }

// episodesByNode cuts the events of a name into the episodes of each node. A
// coordinator comes before its participants.
func (m *merger) episodesByNode(events []eventID) (byNode [][]*episode) {
	place := map[nameID]int{}
	for _, id := range events {
		e := m.at(id)
		i, known := place[e.node]
		if !known {
			i, place[e.node], byNode = len(byNode), len(byNode), append(byNode, nil)
		}
		if !known || byNode[i][len(byNode[i])-1].endsBefore(e) {
			byNode[i] = append(byNode[i], &episode{
				request: noEvent, message: noEvent, begin: noEvent, consent: noEvent, ending: noEvent, kill: noEvent, forget: noEvent,
			})
		}
		byNode[i][len(byNode[i])-1].add(id, e)
	}
	m.readRoles(events)
	depth := func(episodes []*episode) int { return m.depth(*m.roles.of(m.nodeOf(episodes[0]))) }
	slices.SortStableFunc(byNode, func(a, b []*episode) int { return depth(a) - depth(b) })
	return byNode
}

func (m *merger) nodeOf(p *episode) nameID { return m.at(p.events[0]).node }

// endsBefore reports whether the node's next event may be of another attempt.
func (p *episode) endsBefore(e *event) bool {
	switch e.kind {
	case spec.EventWait, spec.EventGrant:
		return !p.inDoubt && (p.closed || p.has(spec.EventRelease))
	case spec.EventVote:
		// A read-only voter may end its branch before it votes.
		return !p.inDoubt && p.closed && (e.vote != spec.ReadOnly || p.has(spec.EventVote) || !p.has(spec.EventFinish))
	case spec.EventBegin:
		return p.closed
	case spec.EventRecover, spec.EventVictim:
		return !p.inDoubt && p.closed
	case spec.EventFinish, spec.EventReply:
		return p.has(e.kind)
	case spec.EventDecide:
		return p.has(spec.EventDecide) || p.has(spec.EventForget)
	default:
		return false
	}
}

func (p *episode) add(id eventID, e *event) {
	p.events, p.kinds = append(p.events, id), p.kinds|1<<e.kind
	noteFirst(&p.request, id, e.requestsLock())
	noteFirst(&p.message, id, !e.isAboutLocks())
	noteFirst(&p.begin, id, e.kind == spec.EventBegin)
	noteFirst(&p.consent, id, e.consents())
	noteFirst(&p.kill, id, e.kills())
	noteFirst(&p.forget, id, e.kind == spec.EventForget)
	switch {
	case e.vote == spec.ReadOnly:
		p.readOnly, p.closed, p.ending, p.outcome = true, true, noEvent, 0
	case e.consents():
		p.inDoubt = true
	case p.readOnly || p.ending != noEvent:
	case e.commits():
		p.ending, p.outcome = id, spec.Commit
	case e.aborts():
		p.ending, p.outcome = id, spec.Abort
	}
	p.inDoubt = p.inDoubt && !e.finishes()
	p.closed = p.closed || p.ending != noEvent || p.forget != noEvent
}

func (p *episode) lastSignOfEnd() eventID { return max(p.begin, p.ending, p.forget) }

// needsBegin reports whether the episode can only be of an attempt that has a begin.
func (p *episode) needsBegin() bool {
	return p.begin != noEvent || p.consent != noEvent || p.has(spec.EventVote) || p.outcome == spec.Commit
}

// mayRepeat reports whether the episode may only say again what the one before it said.
func (m *merger) mayRepeat(p *episode) bool {
	votesAfresh := m.at(p.message).kind == spec.EventVote && p.request != noEvent
	return p.begin == noEvent && !votesAfresh && !p.has(spec.EventWait)
}
