package merge

import (
	"cmp"
	"math"
	"slices"
)

// searchMode says what a cycleSearch does with the order of events.
type searchMode uint8

const (
	// ruleOutQuickly compares each edge only with the victim's wait. It may find a
	// cycle that no order has, but is linear and rules most innocent victims out.
	ruleOutQuickly searchMode = iota
	// ruleOutExactly compares every edge with every other.
	ruleOutExactly
	// keepLive finds a cycle that is alive at the victim event in the current order, and keeps it so.
	keepLive
	// makeLive changes the order to get one.
	makeLive
	// makeStale changes the order so that a cycle is alive at some instant before the victim event.
	makeStale
)

const (
	// proofBudget bounds the search that shows a victim innocent, and arrangeBudget one that gives it a cycle.
	proofBudget   = 1 << 22
	arrangeBudget = 1 << 19
)

// cycleLengths are tried in turn, because a short cycle constrains the order least.
var cycleLengths = []int{2, 3, 5, math.MaxInt}

// cycleSearch looks for a cycle through a victim whose edges can all be alive at
// one instant: none of them must end before another starts.
type cycleSearch struct {
	*requestIndex
	victim eventID
	mode   searchMode
	// starts and ends are the events that must come before and after the instant.
	starts, ends []eventID
	visited      map[nameID]bool
	lastWork     int
	// cutShort says that the limit on the cycle's length was met.
	cutShort bool
}

func (s *cycleSearch) exhausted() bool { return s.work > s.lastWork }

// nearby is how many of a reused name's waits and aborts, on each side of the victim event, may go into its cycle.
const nearby = 12

// candidatesOf returns the events of a transaction that the search must look at. A proof
// needs them all, but a reused name may have thousands, and to arrange a cycle the nearest do.
func (s *cycleSearch) candidatesOf(txn nameID) []eventID {
	if !s.mayBeReused[txn] || s.mode < keepLive {
		return s.eventsOf(txn)
	}
	events := s.waitsAndKillsOf(txn)
	at, _ := slices.BinarySearchFunc(events, s.victim, s.compareRanks)
	return events[max(at-nearby, 0):min(at+nearby, len(events))]
}

// waitsOfVictim lists the waits that may have begun before the victim event, the latest first.
func (s *cycleSearch) waitsOfVictim() (waits []eventID) {
	for _, id := range s.candidatesOf(s.at(s.victim).txn) {
		if s.work++; s.isWait(id) && !s.before(s.victim, id) {
			waits = append(waits, id)
		}
	}
	slices.SortFunc(waits, func(a, b eventID) int { return cmp.Compare(s.rank[b], s.rank[a]) })
	return waits
}

// isSuperseded reports whether, in every order, the victim waits again after this wait has ended.
func (s *cycleSearch) isSuperseded(wait eventID, waits []eventID) bool {
	end := s.requestEnd[wait]
	return end != neverEnded && slices.ContainsFunc(waits, func(later eventID) bool {
		s.work++
		return s.before(end, later) && s.before(later, s.victim)
	})
}

// isAlwaysInnocent reports whether no order has the victim on a cycle during its latest wait.
func (s *cycleSearch) isAlwaysInnocent() bool {
	s.lastWork = s.work + proofBudget
	waits := s.waitsOfVictim()
	for _, wait := range waits {
		if !s.isSuperseded(wait, waits) && s.findDuring(wait, ruleOutQuickly, math.MaxInt) && s.findDuring(wait, ruleOutExactly, math.MaxInt) {
			return false
		}
		if s.exhausted() {
			return false
		}
	}
	return true
}

// arrange constrains the order so that the victim is on a cycle, and reports whether it could.
func (s *cycleSearch) arrange(mode searchMode) bool {
	s.mode, s.lastWork = mode, s.work+arrangeBudget
	waits := s.waitsOfVictim()
	for _, length := range cycleLengths {
		s.cutShort = false
		for i, wait := range waits {
			known := len(s.constraints)
			if !s.exhausted() && !s.isSuperseded(wait, waits) && s.keepLatest(wait, waits[:i], mode) && s.findDuring(wait, mode, length) {
				return true
			}
			s.dropConstraints(known)
		}
		if !s.cutShort {
			break
		}
	}
	return false
}

// keepLatest makes a stale victim's wait its latest: still open at the victim event, or with no other after it.
func (s *cycleSearch) keepLatest(wait eventID, later []eventID, mode searchMode) bool {
	end := s.requestEnd[wait]
	if mode != makeStale || end == neverEnded || s.require(s.victim, end) {
		return true
	}
	return !slices.ContainsFunc(later, func(other eventID) bool { return !s.require(s.victim, other) })
}

func (s *cycleSearch) findDuring(wait eventID, mode searchMode, length int) bool {
	s.mode, s.starts, s.ends = mode, s.starts[:0], append(s.ends[:0], s.victim)
	if s.visited == nil {
		s.visited = map[nameID]bool{}
	}
	clear(s.visited)
	return s.admit(wait) && s.closesFrom(s.at(s.victim).txn, length)
}

// closesFrom reports whether a path of at most so many edges leads from a transaction to the victim.
func (s *cycleSearch) closesFrom(txn nameID, length int) bool {
	if length == 0 {
		s.cutShort = true
		return false
	}
	s.visited[txn] = true
	for _, wait := range s.candidatesOf(txn) {
		if s.work++; s.exhausted() {
			return false
		}
		if s.isWait(wait) && s.with(wait, func() bool { return s.closesThrough(wait, length) }) {
			return true
		}
	}
	// The quick search gives no weight to the path, so a transaction that failed once fails again.
	s.visited[txn] = s.mode == ruleOutQuickly
	return false
}

func (s *cycleSearch) closesThrough(wait eventID, length int) bool {
	victim := s.at(s.victim).txn
	for blocker := range s.overlapping(wait) {
		if s.exhausted() {
			return false
		}
		txn := s.at(blocker).txn
		if !s.blocks(blocker, wait) || txn != victim && s.visited[txn] {
			continue
		}
		if txn != victim && length == 1 {
			s.cutShort = true
		} else if s.with(blocker, func() bool { return txn == victim || s.closesFrom(txn, length-1) }) {
			return true
		}
	}
	return false
}

// with adds a request to the instant and goes on. If that fails it takes the request back.
func (s *cycleSearch) with(request eventID, goOn func() bool) bool {
	starts, ends, constraints := len(s.starts), len(s.ends), len(s.constraints)
	fits := s.admit(request)
	if s.mode == ruleOutQuickly {
		s.starts, s.ends = s.starts[:starts], s.ends[:ends]
	}
	if fits && goOn() {
		return true
	}
	s.starts, s.ends = s.starts[:starts], s.ends[:ends]
	s.dropConstraints(constraints)
	return false
}

// admit adds a request to the instant, and reports whether there can still be one.
func (s *cycleSearch) admit(request eventID) bool {
	known := len(s.ends)
	if end := s.requestEnd[request]; end != neverEnded {
		s.ends = append(s.ends, end)
	}
	txn := s.at(request).txn
	for _, id := range s.candidatesOf(txn) {
		if s.work++; id != s.victim && s.at(id).kills() && s.endsEdges(id, request) {
			s.ends = append(s.ends, id)
		}
	}
	if s.mode == keepLive || s.mode == makeLive {
		// The instant is the victim event itself.
		return !slices.ContainsFunc(s.ends[known:], func(end eventID) bool { return s.before(end, s.victim) }) &&
			s.allow(request, s.victim) && s.allowEach([]eventID{s.victim}, s.ends[known:])
	}
	fits := s.allowEach(s.starts, s.ends[known:])
	s.starts = append(s.starts, request)
	return fits && s.allowEach(s.starts[len(s.starts)-1:], s.ends)
}

// endsEdges reports whether the search should count an abort as the end of a
// request's edges. If the name is reused, the abort may be of another attempt.
func (s *cycleSearch) endsEdges(kill, request eventID) bool {
	if !s.mayBeReused[s.at(request).txn] {
		return true
	}
	return s.mode >= keepLive && s.rank[kill] > s.rank[request]
}

func (s *cycleSearch) allowEach(starts, ends []eventID) bool {
	for _, start := range starts {
		for _, end := range ends {
			if s.work++; !s.allow(start, end) {
				return false
			}
		}
	}
	return true
}

func (s *cycleSearch) allow(early, late eventID) bool {
	switch s.mode {
	case ruleOutQuickly, ruleOutExactly:
		return early != late && !s.before(late, early)
	case keepLive:
		return s.position[early] < s.position[late] && s.require(early, late)
	default:
		return s.require(early, late)
	}
}
