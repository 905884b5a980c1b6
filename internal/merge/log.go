package merge

import (
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// Log is the part of a run that one file tells, in its real order.
type Log []eventlog.Record

// moment is an event, and what is known of when it happened.
type moment struct {
	*eventlog.Record
	log, index       int
	earliest, latest int64
	// after lists what should go first if it can, for some rule to hold.
	after []*moment
	// line is its place in the order being tried, or 0 until it has one.
	line int
}

// before reports whether every allowed order has m before other.
func (m *moment) before(other *moment) bool {
	if m.log == other.log {
		return m.index < other.index
	}
	return m.latest < other.earliest
}

// momentsOf bounds the time of each event so that the bounds never fall along
// the log. Where its clock steps back, they cover both readings. An event with
// no time lies between its neighbours.
func momentsOf(log Log, number int, skew time.Duration) []moment {
	moments := make([]moment, len(log))
	lowest, highest := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range log {
		if log[i].Timed {
			slack := int64(skew + log[i].Resolution)
			highest = max(highest, min(log[i].Time, math.MaxInt64-slack)+slack)
		}
		moments[i] = moment{Record: &log[i], log: number, index: i, latest: highest}
	}
	next := int64(math.MaxInt64)
	for i := range slices.Backward(moments) {
		m := &moments[i]
		if m.Timed {
			lowest, next = min(lowest, m.Time), m.latest
		}
		m.earliest, m.latest = lowest, next
	}
	previous := int64(math.MinInt64)
	for i := range moments {
		if moments[i].Timed {
			previous = moments[i].earliest
		}
		moments[i].earliest = previous
	}
	return moments
}

// keepLatestEnd leaves one of the ends that close the logs: a run ends once.
func keepLatestEnd(logs [][]moment) {
	var latest *[]moment
	lastOf := func(log *[]moment) *moment { return &(*log)[len(*log)-1] }
	for i := range logs {
		log := &logs[i]
		if len(*log) == 0 || lastOf(log).Kind != spec.EventEnd {
			continue
		}
		if latest == nil || lastOf(log).latest > lastOf(latest).latest {
			log, latest = latest, log
		}
		if log != nil {
			*log = (*log)[:len(*log)-1]
		}
	}
}
