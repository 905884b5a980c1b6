package fuzz

import "slices"

// stalls makes one server at a time stop reading its messages, as in a long garbage collection, until
// several senders wait for it. Their messages then race, perhaps after a timeout or a crash elsewhere
// has made some of them out of date.
//
// Between stalls the network is prompt, so that transactions get far enough to meet. That matters where
// nodes share a clock: there a timeout step delays every message, and so runs out the callers' deadlines.
type stalls struct {
	// every is the mean number of deliveries to servers between stalls, or 0 in a run that has none.
	every int
	// node is the stalled server, or none.
	node int
	// eventsLeft is how many more timeouts and crashes the stall may last.
	eventsLeft int
}

const (
	// One run in stallingRunOdds has stalls.
	stallingRunOdds = 3
	// stallFaultDivisor thins the other faults of such a run.
	stallFaultDivisor = 32
	maxStallEvents    = 6
)

// beginStalls turns some runs into runs of stalls.
func (s *search) beginStalls() {
	if s.random.IntN(stallingRunOdds) != 0 {
		return
	}
	s.stalls.every = 16 << s.random.IntN(3)
	s.thinFaults(stallFaultDivisor)
	s.weights[timeout] = 0
	s.ranking.by, s.ranking.starved = byLink, 0
}

// pickAroundStalls picks the next step of a run of stalls. It returns false if a timer is to run out.
func (s *search) pickAroundStalls(r *Run, do action) (move, bool) {
	packet := s.ranking.firstPacket(r, s.stalls.node, s.random)
	if packet != none && s.shouldStall(r, r.inFlight[packet]) {
		s.stalls.node, s.stalls.eventsLeft = int(r.inFlight[packet].to), maxStallEvents
		r.Count("fault: server stalls")
		packet = s.ranking.firstPacket(r, s.stalls.node, s.random)
	}
	if packet != none || s.stalls.node == none {
		return move{do: do, packet: packet}, packet != none
	}
	senders := r.sendersTo(s.stalls.node)
	if len(senders) > 1 && s.stalls.eventsLeft > 0 && s.random.IntN(2) == 0 {
		// There is a race now. The stall ends after one crash, after one timeout, or at once.
		if bystander := s.pickBystander(r, senders); bystander != none && s.random.IntN(2) == 0 {
			s.stalls.eventsLeft = 0
			return move{do: crash, node: bystander}, true
		}
		s.stalls.eventsLeft = s.random.IntN(2)
	}
	if s.stalls.eventsLeft > 0 && r.nodes[clockNode].nextTimer != never {
		s.stalls.eventsLeft--
		return move{}, false
	}
	s.stalls.node = none
	s.ranking.change(s.random)
	packet = s.ranking.firstPacket(r, none, s.random)
	return move{do: do, packet: packet}, packet != none
}

// shouldStall reports whether the receiver of p stalls before it reads p. It often does just after
// a timeout, where some activity begins or goes on.
func (s *search) shouldStall(r *Run, p packet) bool {
	switch {
	case s.stalls.node != none || r.nodes[p.to].steady:
		return false
	case r.current.do == timeout:
		return s.random.IntN(2) == 0
	default:
		return s.random.IntN(s.stalls.every) == 0
	}
}

// sendersTo lists the nodes that have a message in flight to a node.
func (r *Run) sendersTo(node int) (senders []int) {
	for _, p := range r.inFlight {
		if int(p.to) == node && !slices.Contains(senders, int(p.from)) {
			senders = append(senders, int(p.from))
		}
	}
	return senders
}

// pickBystander returns a node that can crash and takes no part in the stall, or none.
func (s *search) pickBystander(r *Run, senders []int) int {
	var bystanders []int
	for node := range r.nodes {
		if node != s.stalls.node && !slices.Contains(senders, node) && r.legal(&move{do: crash, node: node}) {
			bystanders = append(bystanders, node)
		}
	}
	if len(bystanders) == 0 {
		return none
	}
	return bystanders[s.random.IntN(len(bystanders))]
}
