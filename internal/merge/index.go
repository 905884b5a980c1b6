package merge

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// index finds the events of a transaction or a node.
type index struct {
	// mentions holds each transaction's events, by log and then in that log's order.
	// They include the recovers that list it.
	mentions     []eventID
	mentionStart []int32
	// restarts holds each node's crashes and recovers.
	restarts      map[nameID][]eventID
	ends, victims []eventID
	// mayBeReused marks the names that the logs may use for more than one attempt.
	mayBeReused []bool
	// firstTime is the earliest time in the logs. Counted from it, a time fits a float64.
	firstTime int64
}

func (m *merger) eventsOf(txn nameID) []eventID {
	return m.mentions[m.mentionStart[txn]:m.mentionStart[txn+1]]
}

func (m *merger) buildIndex() {
	m.mentionStart, m.restarts = make([]int32, len(m.txns.list)+1), map[nameID][]eventID{}
	m.eachMention(func(txn nameID, _ eventID) { m.mentionStart[txn+1]++ })
	for txn := range m.txns.list {
		m.mentionStart[txn+1] += m.mentionStart[txn]
	}
	next := slices.Clone(m.mentionStart)
	m.mentions = make([]eventID, next[len(next)-1])
	m.eachMention(func(txn nameID, id eventID) {
		m.mentions[next[txn]] = id
		next[txn]++
	})
	m.firstTime = math.MaxInt64
	for _, log := range m.logs {
		for _, id := range log {
			e := m.at(id)
			if e.timed {
				m.firstTime = min(m.firstTime, e.earliest)
			}
			switch {
			case e.restarts():
				m.restarts[e.node] = append(m.restarts[e.node], id)
			case e.kind == spec.EventEnd:
				m.ends = append(m.ends, id)
			case e.kind == spec.EventVictim:
				m.victims = append(m.victims, id)
			}
		}
	}
	m.mayBeReused = make([]bool, len(m.txns.list))
}

func (m *merger) eachMention(visit func(txn nameID, id eventID)) {
	for _, log := range m.logs {
		for _, id := range log {
			switch e := m.at(id); {
			case e.hasList:
				for _, name := range m.prepared[e.detail] {
					visit(m.txns.ids[name], id)
				}
			case e.kind != spec.EventEnd && !e.restarts():
				visit(e.txn, id)
			}
		}
	}
}

func (m *merger) where(ids []eventID, keep func(*event) bool) (kept []eventID) {
	for _, id := range ids {
		if keep(m.at(id)) {
			kept = append(kept, id)
		}
	}
	return kept
}

// find returns the first match, or noEvent.
func (m *merger) find(ids []eventID, match func(*event) bool) eventID {
	for _, id := range ids {
		if match(m.at(id)) {
			return id
		}
	}
	return noEvent
}

func (m *merger) has(ids []eventID, match func(*event) bool) bool {
	return m.find(ids, match) != noEvent
}

func (m *merger) count(ids []eventID, match func(*event) bool) (count int) {
	for _, id := range ids {
		if match(m.at(id)) {
			count++
		}
	}
	return count
}

func isKind(kind spec.Kind) func(*event) bool { return func(e *event) bool { return e.kind == kind } }

// allAfter reports whether every order has all of them after an event.
func (m *merger) allAfter(ids []eventID, id eventID) bool {
	return !slices.ContainsFunc(ids, func(other eventID) bool { return !m.before(id, other) })
}

// anyBefore reports whether every order has one of them before an event.
func (m *merger) anyBefore(ids []eventID, id eventID) bool {
	return slices.ContainsFunc(ids, func(other eventID) bool { return m.before(other, id) })
}

// inOrder returns a copy that is sorted by the current order.
func (m *merger) inOrder(ids []eventID) []eventID {
	return slices.SortedFunc(slices.Values(ids), func(a, b eventID) int { return cmp.Compare(m.position[a], m.position[b]) })
}

func (m *merger) lists(begin *event, node nameID) bool {
	return begin.kind == spec.EventBegin && slices.Contains(m.participants[begin.detail], m.nodes.list[node])
}

// omits reports whether a recover says that it did not find the transaction prepared.
func (m *merger) omits(restart *event, txn nameID) bool {
	return restart.hasList && !slices.Contains(m.prepared[restart.detail], m.txns.list[txn])
}
