package merge

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// Logs holds the logs of one run in compact form. The zero value is empty.
type Logs struct {
	chunks [][]event
	size   eventID
	// starts holds the first event of each log. The events of a log are consecutive.
	starts []eventID
	// sourceStarts is starts as the logs were added, to find an event's Origin.
	sourceStarts []eventID

	nodes        names[spec.Node]
	txns         names[spec.Txn]
	locks        names[spec.Lock]
	participants [][]spec.Node
	prepared     [][]spec.Txn
	bounded      bool
}

// eventID numbers the events of all logs. Within a log, the numbers follow its order.
type eventID int32

// noEvent is an event that the logs do not have.
const noEvent eventID = -1

// MaxEvents is the most that Logs can hold.
const MaxEvents = math.MaxInt32 - 1

const chunkBits = 12

// event is a spec.Event with numbers for names.
type event struct {
	// earliest and latest bound when it happened, by its own log's clock.
	earliest, latest int64
	log              int32
	// added is its number when it was added.
	added     eventID
	node, txn nameID
	// detail is a lock, or a place in Logs.participants or Logs.prepared.
	detail  nameID
	kind    spec.Kind
	vote    spec.Vote
	outcome spec.Outcome
	mode    spec.Mode
	presume spec.Outcome
	timed   bool
	// hasList marks a recover that says which branches it found.
	hasList bool
}

type nameID int32

type names[Name ~string] struct {
	list []Name
	ids  map[Name]nameID
}

func (n *names[Name]) id(name Name) nameID {
	id, known := n.ids[name]
	if !known {
		if n.ids == nil {
			n.ids = map[Name]nameID{}
		}
		id = nameID(len(n.list))
		n.list, n.ids[name] = append(n.list, name), id
	}
	return id
}

// StartLog makes the events that are added next a log of their own.
func (l *Logs) StartLog() {
	l.starts = append(l.starts, l.size)
	l.sourceStarts = l.starts
}

// Len is the number of events.
func (l *Logs) Len() int { return int(l.size) }

// Add appends an event to the latest log.
func (l *Logs) Add(r *eventlog.Record) {
	e := event{
		log: int32(len(l.starts) - 1), added: l.size, node: l.nodes.id(r.Node), txn: l.txns.id(r.Txn),
		kind: r.Kind, vote: r.Vote, outcome: r.Outcome, mode: r.Mode, presume: r.Presume,
		timed: r.Timed, earliest: r.Time, latest: addTime(r.Time, int64(r.Resolution)),
	}
	switch {
	case r.Kind == spec.EventBegin:
		e.detail, l.participants = nameID(len(l.participants)), append(l.participants, cloneNames(&l.nodes, r.Participants))
	case r.Prepared != nil:
		e.hasList = true
		e.detail, l.prepared = nameID(len(l.prepared)), append(l.prepared, cloneNames(&l.txns, r.Prepared))
	default:
		e.detail = l.locks.id(r.Lock)
	}
	l.append(e)
}

// cloneNames copies a list, and gives each name a number.
func cloneNames[Name ~string](known *names[Name], list []Name) []Name {
	list = slices.Clone(list)
	for i, name := range list {
		id := known.id(name)
		list[i] = known.list[id]
	}
	return list
}

func (l *Logs) append(e event) {
	if l.size%(1<<chunkBits) == 0 {
		l.chunks = append(l.chunks, nil)
	}
	last := &l.chunks[len(l.chunks)-1]
	if len(l.chunks) > 1 && *last == nil {
		*last = make([]event, 0, 1<<chunkBits)
	}
	*last = append(*last, e)
	l.size++
}

func (l *Logs) at(id eventID) *event { return &l.chunks[id>>chunkBits][id&(1<<chunkBits-1)] }

// endOf returns the number after the last event of a log.
func (l *Logs) endOf(log int) eventID {
	if log+1 < len(l.starts) {
		return l.starts[log+1]
	}
	return l.size
}

func (l *Logs) expand(id eventID) spec.Event {
	e := l.at(id)
	full := spec.Event{
		Kind: e.kind, Vote: e.vote, Outcome: e.outcome, Mode: e.mode, Presume: e.presume,
		Node: l.nodes.list[e.node], Txn: l.txns.list[e.txn],
	}
	switch {
	case e.kind == spec.EventBegin:
		full.Participants = l.participants[e.detail]
	case e.hasList:
		full.Prepared = l.prepared[e.detail]
	default:
		full.Lock = l.locks.list[e.detail]
	}
	return full
}

// Origin says which log an event was added to, from 0, and its position there, from 1.
type Origin struct{ Log, Position int }

func (l *Logs) origin(id eventID) Origin {
	added := l.at(id).added
	next, _ := slices.BinarySearch(l.sourceStarts, added+1)
	return Origin{next - 1, int(added-l.sourceStarts[next-1]) + 1}
}

// addTime adds a span that is not negative, and stops at the largest time.
func addTime(time, span int64) int64 { return min(time, math.MaxInt64-span) + span }

// boundTimes widens each event's bounds so that they never fall along its log.
// Where the clock steps back, they cover both readings. An event with no time
// lies between its neighbours.
func (l *Logs) boundTimes() {
	if l.bounded {
		return
	}
	l.bounded = true
	for log, start := range l.starts {
		end := l.endOf(log)
		highest := int64(math.MinInt64)
		for id := start; id < end; id++ {
			if e := l.at(id); e.timed {
				highest = max(highest, e.latest)
				e.latest = highest
			}
		}
		lowest, next := int64(math.MaxInt64), int64(math.MaxInt64)
		for id := end - 1; id >= start; id-- {
			e := l.at(id)
			if e.timed {
				lowest, next = min(lowest, e.earliest), e.latest
			}
			e.earliest, e.latest = lowest, next
		}
		previous := int64(math.MinInt64)
		for id := start; id < end; id++ {
			e := l.at(id)
			if e.timed {
				previous = e.earliest
			}
			e.earliest = previous
		}
	}
}

// ByTime returns the logs with each one sorted by time. An event with no time
// follows the line before it. A log in which each node's events stand together was
// joined from the nodes' own logs, and is split into them. Call it before Judge.
func (l *Logs) ByTime() *Logs {
	sorted := *l
	sorted.chunks, sorted.size, sorted.starts = nil, 0, nil
	for log, start := range l.starts {
		cuts := append(l.joinedAt(start, l.endOf(log)), l.endOf(log))
		for _, end := range cuts {
			sorted.starts = append(sorted.starts, sorted.size)
			for _, id := range l.sortByTime(start, end) {
				e := *l.at(id)
				e.log = int32(len(sorted.starts) - 1)
				sorted.append(e)
			}
			start = end
		}
	}
	return &sorted
}

// joinedAt returns where the node changes, or nothing if some node's events do not stand together.
func (l *Logs) joinedAt(start, end eventID) (cuts []eventID) {
	seen, current := map[nameID]bool{}, nameID(-1)
	for id := start; id < end; id++ {
		e := l.at(id)
		if e.kind == spec.EventEnd || e.node == current {
			continue
		}
		if seen[e.node] {
			return nil
		}
		if len(seen) > 0 {
			cuts = append(cuts, id)
		}
		seen[e.node], current = true, e.node
	}
	return cuts
}

func (l *Logs) sortByTime(start, end eventID) []eventID {
	ids, times := make([]eventID, end-start), make([]int64, end-start)
	time, highest := int64(math.MinInt64), int64(math.MinInt64)
	for i := range ids {
		ids[i] = start + eventID(i)
		if e := l.at(ids[i]); e.timed {
			time = e.earliest
		} else if e.kind == spec.EventEnd {
			time = highest
		}
		times[i], highest = time, max(highest, time)
	}
	slices.SortFunc(ids, func(a, b eventID) int { return cmp.Or(cmp.Compare(times[a-start], times[b-start]), cmp.Compare(a, b)) })
	return ids
}

func (e *event) commits() bool { return e.outcome == spec.Commit }
func (e *event) consents() bool {
	return e.vote == spec.Yes || e.vote == spec.ReadOnly || e.kind == spec.EventRecover
}
func (e *event) finishes() bool { return e.kind == spec.EventFinish || e.vote == spec.No }
func (e *event) kills() bool {
	return e.kind == spec.EventVictim || e.kind == spec.EventDecide && e.outcome == spec.Abort
}
func (e *event) aborts() bool {
	return e.outcome == spec.Abort || e.vote == spec.No || e.kind == spec.EventVictim
}
func (e *event) requestsLock() bool { return e.kind == spec.EventWait || e.kind == spec.EventGrant }
func (e *event) isAboutLocks() bool { return e.kind >= spec.EventWait && e.kind <= spec.EventRelease }
func (e *event) restarts() bool     { return e.kind == spec.EventCrash || e.kind == spec.EventRecover }
