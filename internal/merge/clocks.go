package merge

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// This file estimates how far the logs' clocks are apart. The estimate only guides the search.

// timeOf returns an event's corrected time. Events of one log with
// the same time differ by a fraction, so that they keep their order.
func (m *merger) timeOf(id eventID) float64 {
	e := m.at(id)
	sinceStart := float64(0)
	if e.earliest != math.MinInt64 {
		sinceStart = float64(e.earliest - m.firstTime)
	}
	return sinceStart - m.ahead[e.log] + float64(id-m.starts[e.log])/float64(m.size)
}

// clockPair is two logs.
type clockPair struct{ log, other int32 }

// clockLeads holds, for events that were close in time, how far one log's time was ahead of the other's.
type clockLeads map[clockPair][]float64

func (l clockLeads) add(a, b *event, lead float64) {
	if a.timed && b.timed && a.log != b.log {
		l[clockPair{a.log, b.log}] = append(l[clockPair{a.log, b.log}], lead)
	}
}

// estimate returns how far each log's clock is ahead. It joins the logs by the
// median of each pair, and takes the pairs with the most samples first.
func (l clockLeads) estimate(logs int) []float64 {
	ahead, group := make([]float64, logs), make([]int, logs)
	for log := range group {
		group[log] = log
	}
	pairs := slices.SortedFunc(maps.Keys(l), func(a, b clockPair) int {
		return cmp.Or(cmp.Compare(len(l[b]), len(l[a])), cmp.Compare(a.log, b.log), cmp.Compare(a.other, b.other))
	})
	for _, pair := range pairs {
		from, to := group[pair.log], group[pair.other]
		if from == to {
			continue
		}
		slices.Sort(l[pair])
		shift := ahead[pair.other] + l[pair][len(l[pair])/2] - ahead[pair.log]
		for log := range group {
			if group[log] == from {
				group[log], ahead[log] = to, ahead[log]+shift
			}
		}
	}
	return ahead
}

// measureAnswers compares each node's first message with the middle of its attempt's voting.
func (n *reusedName) measureAnswers(leads clockLeads) {
	for _, a := range n.attempts {
		if math.IsInf(a.end, 1) {
			continue
		}
		for _, p := range a.episodes {
			leads.add(n.at(p.message), n.at(a.top.begin), n.timeOf(p.message)-(a.start+a.end)/2)
		}
	}
}

// measureVictims compares each victim event with the end of a wait that was never
// granted, if there are as many of both. A detector's log has nothing else to go by.
func (n *reusedName) measureVictims(leads clockLeads) {
	var victims, givenUp []eventID
	for _, episodes := range n.byNode {
		for _, p := range episodes {
			waiting := false
			for _, id := range p.events {
				switch e := n.at(id); e.kind {
				case spec.EventVictim:
					victims = append(victims, id)
				case spec.EventRelease, spec.EventCancel:
					if waiting {
						givenUp = append(givenUp, id)
					}
					waiting = false
				case spec.EventWait, spec.EventGrant:
					waiting = e.kind == spec.EventWait
				default:
				}
			}
		}
	}
	if len(victims) != len(givenUp) {
		return
	}
	byTime := func(a, b eventID) int { return cmp.Compare(n.timeOf(a), n.timeOf(b)) }
	slices.SortFunc(victims, byTime)
	slices.SortFunc(givenUp, byTime)
	for i, victim := range victims {
		leads.add(n.at(victim), n.at(givenUp[i]), n.timeOf(victim)-n.timeOf(givenUp[i]))
	}
}
