package fuzz

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/host"
)

// Techniques is a set of ways to search better than chance. With none of them,
// each step is picked uniformly from all that are possible.
type Techniques uint8

// The techniques.
const (
	// Swarm switches some faults off in each run, and skews the rest.
	Swarm Techniques = 1 << iota
	// Priority delivers by random priorities that seldom change, so that one
	// message, channel or node can fall far behind the others. In a service, it also stalls servers.
	Priority
	// Aim puts crashes at the moments around a write to the log.
	Aim

	AllTechniques = Swarm | Priority | Aim
)

var techniqueNames = []string{"swarm", "priority", "aim"}

// ParseTechniques reads the names of techniques, or "all".
func ParseTechniques(names ...string) (Techniques, error) {
	var set Techniques
	for _, name := range names {
		switch i := slices.Index(techniqueNames, name); {
		case i >= 0:
			set |= 1 << i
		case name == "all":
			set = AllTechniques
		default:
			return 0, fmt.Errorf("unknown technique %q: choose from %s, all", name, strings.Join(techniqueNames, ", "))
		}
	}
	return set, nil
}

// maxWeight is the weight of a delivery. It is also the denominator of every probability here.
const maxWeight = 1 << 12

// search is the scheduler of a campaign.
type search struct {
	uses    Techniques
	random  *rand.Rand
	left    int
	weights [mend + 1]int
	// crashOdds is the chance, out of maxWeight, of a crash between two effects.
	crashOdds int
	ranking   ranking
	stalls    stalls
}

// begin draws a run's length, fault rates and priorities.
func (s *search) begin(r *Run) {
	s.left = 1 + s.random.IntN(max(r.Horizon*r.faultyScale(), 1))
	for do := range s.weights {
		s.weights[do] = maxWeight
	}
	s.crashOdds = maxWeight / 16
	if s.uses&Swarm != 0 {
		s.weights[repeat] = s.skewedOrZero(2, 0, 4)
		s.weights[drop] = s.skewedOrZero(2, 2, 5)
		s.weights[timeout] = s.skewedOrZero(4, 1, 5)
		s.weights[crash] = s.skewedOrZero(2, 2, 6)
		s.weights[restart] = s.skewed(0, 5) * 4
		s.weights[cut] = s.skewedOrZero(2, 4, 7)
		s.weights[mend] = s.skewed(2, 6)
		s.crashOdds = s.skewedOrZero(2, 4, 7)
	}
	if s.uses&Priority != 0 {
		s.ranking.begin(s.random)
	}
	if r.faultyScale() > 1 {
		s.spreadFaults(r)
	}
	s.stalls = stalls{node: none}
	if s.uses&Priority != 0 && r.driver != nil {
		s.beginStalls()
	}
}

// faultyScale is how many times as many steps as usual the run's work takes.
func (r *Run) faultyScale() int { return r.scale() * r.stepsPerMessage }

// spreadFaults adapts the rates to a run that is many times as long as usual. At the usual
// rates few of its transactions would commit, and no message would be held for long.
func (s *search) spreadFaults(r *Run) {
	length := r.faultyScale()
	// The run keeps anything from the usual rates to the usual number of faults.
	s.thinFaults(1 + s.random.IntN(length))
	s.ranking.span *= 1 + s.random.IntN(length)
	// A filter for duplicates fails only on a copy that comes many transactions late.
	s.ranking.maxCopyAge = uint64(s.random.IntN(max(r.Horizon, 1) * length))
}

// thinFaults divides the rate of each fault, but switches none off.
func (s *search) thinFaults(divisor int) {
	for _, do := range []action{repeat, drop, timeout, crash, cut} {
		s.weights[do] = (s.weights[do] + divisor - 1) / divisor
	}
	s.crashOdds = (s.crashOdds + divisor - 1) / divisor
}

// skewed returns maxWeight >> k, for a random k in [least, most].
func (s *search) skewed(least, most int) int {
	return maxWeight >> (least + s.random.IntN(most-least+1))
}

// skewedOrZero returns 0 with probability 1/offIn, and otherwise skewed(least, most).
func (s *search) skewedOrZero(offIn, least, most int) int {
	if s.random.IntN(offIn) == 0 {
		return 0
	}
	return s.skewed(least, most)
}

// maxIllegalPicks is how many impossible moves may be picked in a row before the faulty phase ends.
const maxIllegalPicks = 32

func (s *search) next(r *Run) (move, bool) {
	if len(r.moves) == 0 {
		s.begin(r)
	}
	return s.pick(r)
}

func (s *search) pick(r *Run) (move, bool) {
	if s.left--; s.left < 0 {
		return move{}, false
	}
	for range maxIllegalPicks {
		do, ok := s.pickAction(r)
		if !ok {
			break
		}
		if m, ok := s.pickMove(r, do); ok && r.legal(&m) {
			// Most crashes lose every unforced record.
			m.keep = max(int(s.random.Uint64()%8)-4, 0)
			return m, true
		}
	}
	return move{}, false
}

// choices counts the possible moves of each kind.
func (r *Run) choices() (count [mend + 1]int) {
	for i := range r.nodes {
		switch node := &r.nodes[i]; {
		case !node.up:
			count[restart]++
		case !node.steady && r.may(Crashes):
			count[crash]++
		}
		if r.nodes[i].nextTimer != never {
			count[timeout]++
		}
	}
	count[deliver], count[mend] = len(r.inFlight), min(len(r.cuts), 1)
	if r.may(Repeats) {
		count[repeat] = len(r.inFlight)
	}
	if r.may(Loss) {
		count[drop] = len(r.inFlight)
	}
	if r.may(Partitions) && len(r.nodes) > 1 {
		count[cut] = 1
	}
	return count
}

// idleFaultOdds is the chance, out of maxWeight, that an idle system gets one more fault.
const idleFaultOdds = maxWeight * 3 / 4

func (s *search) pickAction(r *Run) (action, bool) {
	count := r.choices()
	idle := count[deliver]+count[timeout]+count[restart] == 0
	if idle && s.random.IntN(maxWeight) >= idleFaultOdds {
		return 0, false
	}
	if s.uses&Swarm != 0 {
		// Each kind of move counts once, so that fault rates do not depend on the size of the
		// cluster. A delivery stands for any progress, which may turn out to be a timeout.
		count[deliver] += count[timeout]
		for do := range count {
			count[do] = min(count[do], 1)
		}
	}
	total := 0
	for do := range count {
		total += count[do] * s.weights[do]
		count[do] = total
	}
	if total == 0 {
		return 0, false
	}
	ticket, do := s.random.IntN(total), deliver
	for ticket >= count[do] {
		do++
	}
	return do, true
}

func (s *search) pickMove(r *Run, do action) (move, bool) {
	switch do {
	case deliver, repeat:
		return s.pickProgress(r, do)
	case drop:
		return move{do: drop, packet: s.random.IntN(len(r.inFlight))}, true
	case cut:
		return move{do: cut, node: s.random.IntN(len(r.nodes)), peer: s.random.IntN(len(r.nodes)+1) - 1}, true
	case mend:
		return move{do: mend}, true
	default:
		return r.nthLegal(do, int(s.random.Uint32()>>1))
	}
}

func (s *search) pickProgress(r *Run, do action) (move, bool) {
	if s.uses&Priority == 0 {
		if len(r.inFlight) == 0 {
			return s.pickMove(r, timeout)
		}
		return move{do: do, packet: s.random.IntN(len(r.inFlight))}, true
	}
	if s.stalls.every > 0 {
		if m, ok := s.pickAroundStalls(r, do); ok {
			return m, true
		}
	} else if packet := s.ranking.firstPacket(r, none, s.random); packet != none {
		return move{do: do, packet: packet}, true
	}
	node := s.ranking.firstTimer(r)
	if node == none {
		s.ranking.change(s.random)
	}
	return move{do: timeout, node: node}, node != none
}

func (s *search) shouldCrash(r *Run, next host.Effect) bool {
	odds := s.crashOdds
	if s.uses&Aim != 0 {
		odds = s.aimedOdds(r, next)
	}
	return odds > 0 && int(s.random.Uint64()%maxWeight) < odds
}

// aimedOdds makes crashes likelier where the log and the sent messages disagree: a message has
// left before its record is durable, or a record is durable and not yet acted on.
func (s *search) aimedOdds(r *Run, next host.Effect) int {
	t := &r.current
	sent, appended := t.effectKinds&(1<<host.Send) != 0, t.effectKinds&(1<<host.Append) != 0
	switch {
	case sent && next == host.Force, sent && appended && next == 0 && r.typed.unforced(t.node) > 0:
		return maxWeight / 3
	case t.last == host.Force || next == host.Force:
		return s.crashOdds
	default:
		return s.crashOdds / 4
	}
}
