package spec

import (
	"io"
	"math"
	"slices"
	"time"
)

// Record is an entry of one node's log.
type Record struct {
	Entry
	// Time is in nanoseconds since the epoch, and counts only if Timed.
	Time  int64
	Timed bool
}

// Log is the part of a run that one file tells, in its real order.
type Log []Record

// ReadLog reads a whole log from text, with its times.
func ReadLog(text io.Reader) (Log, error) {
	var log Log
	reader := NewReader(text)
	err := reader.Each(func(entry Entry) (err error) {
		record := Record{Entry: entry}
		if record.Time, record.Timed, err = reader.parser.time(); err != nil {
			return &ParseError{entry.Line, err}
		}
		log = append(log, record)
		return nil
	})
	return log, err
}

// moment is an event, and what is known of when it happened.
type moment struct {
	*Record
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
			highest = max(highest, min(log[i].Time, math.MaxInt64-int64(skew))+int64(skew))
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
		if len(*log) == 0 || lastOf(log).Kind != EventEnd {
			continue
		}
		if latest == nil || lastOf(log).latest > lastOf(latest).latest {
			log, latest = latest, log
		}
		if log != nil {
			pop(log)
		}
	}
}
