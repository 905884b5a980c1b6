package fuzz

import (
	"bytes"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/lockstep/lockstep/internal/base/host"
)

// Input is what `go test -fuzz` mutates.
type Input struct {
	// Config is drawn from by the system's Setup.
	Config []byte
	// Schedule has one byte for each step, so that no mutation changes how the
	// bytes after it are read. The high four bits say what happens, and the low
	// four to which message or node. A step that is impossible is skipped.
	// Some bytes stand for a stretch of steps.
	//
	// In the input that a failure leaves in the corpus, it is instead the text of a [Schedule].
	Schedule []byte
}

// These are the meanings of a byte's high four bits. All lower values deliver a message.
// That includes the digit '0', with which Go's minimizer replaces bytes.
const (
	byteSearch = iota + 4
	byteFlow
	byteFlowLong
	byteTimeout
	byteTimeoutToo
	byteDrop
	byteRepeat
	byteCrash
	byteCrashInStep
	byteRestart
	byteRestartToo
	byteLinks
)

// maxScheduleBytes keeps a run short, however long Go's mutator makes an input.
const maxScheduleBytes = 1024

// byteScheduler plays the schedule of an Input.
type byteScheduler struct {
	bytes []byte
	// flow is how many more steps to take as a fault-free network would. It lets a
	// short input reach a late moment.
	flow          int
	crashAt, keep int
	// search, while it is not nil, picks the steps as a campaign would. Bytes alone
	// seldom starve one message for long, or hit the moment before a force.
	search   *search
	searches int
	// past is a hash of the configuration and of the bytes so far, and seeds a search.
	past uint64
}

// maxSearches is how many bytes of a schedule may start a search. Later ones deliver.
const maxSearches = 2

func (s *byteScheduler) startSearch(r *Run) {
	source := rand.NewPCG(mix(1, s.past), mix(2, s.past))
	s.search, s.searches = &search{uses: AllTechniques, random: rand.New(source)}, s.searches+1
	s.search.begin(r)
}

func (s *byteScheduler) shouldCrash(r *Run, next host.Effect) bool {
	return s.search != nil && s.search.shouldCrash(r, next)
}

// inputOf returns an input that holds a whole schedule, for Go's corpus.
func inputOf(schedule Schedule) Input { return Input{Schedule: schedule.Bytes()} }

func (input Input) load(r *Run) scheduler {
	if bytes.HasPrefix(input.Schedule, []byte(schedulePrefix)) {
		if schedule, err := parseSchedule(input.Schedule); err == nil {
			return schedule.load(r)
		}
	}
	r.config.load(input.Config, nil)
	r.length = 0
	return &byteScheduler{bytes: input.Schedule[:min(len(input.Schedule), maxScheduleBytes)], past: xxh3.Hash(input.Config)}
}

func (s *byteScheduler) next(r *Run) (move, bool) {
	for len(r.nodes) > 0 && (s.search != nil || s.flow > 0 || len(s.bytes) > 0) {
		if s.search != nil {
			if m, ok := s.search.pick(r); ok {
				return m, true
			}
			s.search = nil
			continue
		}
		m, ok := s.decode(r)
		if !ok || !r.legal(&m) {
			continue
		}
		if m.do != drop && m.do < cut {
			m.crashAt, m.keep, s.crashAt, s.keep = s.crashAt, s.keep, 0, 0
		}
		return m, true
	}
	return move{}, false
}

func (s *byteScheduler) decode(r *Run) (move, bool) {
	if s.flow > 0 {
		s.flow--
		m, due := r.earliest(0)
		return m, due != never
	}
	kind, which := int(s.bytes[0]>>4), int(s.bytes[0]&15)
	s.bytes, s.past = s.bytes[1:], mix(s.past, uint64(s.bytes[0]))
	switch kind {
	case byteSearch:
		if s.searches < maxSearches {
			s.startSearch(r)
			return move{}, false
		}
	case byteFlow, byteFlowLong:
		s.flow = (which + 1) << (kind - byteFlow)
		return move{}, false
	case byteCrashInStep:
		s.crashAt, s.keep = which%8+1, which/8
		return move{}, false
	case byteTimeout, byteTimeoutToo:
		return r.nthLegal(timeout, which)
	case byteCrash:
		return r.nthLegal(crash, which)
	case byteRestart, byteRestartToo:
		return r.nthLegal(restart, which)
	case byteLinks:
		if len(r.cuts) > 0 {
			return move{do: mend}, true
		}
		return move{do: cut, node: which % len(r.nodes), peer: which/len(r.nodes)%len(r.nodes) - 1}, true
	}
	if len(r.inFlight) == 0 {
		return move{}, false
	}
	switch kind {
	case byteDrop:
		return move{do: drop, packet: which % len(r.inFlight)}, true
	case byteRepeat:
		return move{do: repeat, packet: which % len(r.inFlight)}, true
	case 0, 1:
		// Counting from the newest lets one message wait through many others.
		return move{do: deliver, packet: len(r.inFlight) - 1 - (kind<<4|which)%len(r.inFlight)}, true
	default:
		return move{do: deliver, packet: which % len(r.inFlight)}, true
	}
}

// nthLegal picks the nth of the nodes that can make a move of this kind, modulo their
// number. Four bits can't name every node of a large cluster, so the count
// starts at the node that moved last.
func (r *Run) nthLegal(do action, n int) (move, bool) {
	candidates := r.candidates[:0]
	for i := range r.nodes {
		if m := (move{do: do, node: (max(r.current.node, 0) + i) % len(r.nodes)}); r.legal(&m) {
			candidates = append(candidates, m.node)
		}
	}
	if r.candidates = candidates; len(candidates) == 0 {
		return move{}, false
	}
	return move{do: do, node: candidates[n%len(candidates)]}, true
}
