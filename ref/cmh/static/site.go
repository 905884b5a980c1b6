// Package static is the AND-model algorithm of Chandy, Misra and Haas (1983): a
// process waits for all of a set, so it is deadlocked if it is on a cycle.
//
// The algorithm is exact as long as no wait ends and no probe is lost. Probes may
// be reordered and repeated, and waits may begin at any time. For transactions
// that abort, use [cmh.Validated]. tla/deadlock/CMHStatic.tla is this package's spec.
package static

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/spec"
)

// Message is a [Probe] from another site, or a [cmh.Wait] from this one.
type Message = fmt.Stringer

// Effects are those of a site. Each waiting process has a timer.
type Effects = ref.Effects[Message, ref.None, cmh.Process]

// Probe says that Initiator waits, through others or not, for Sender, which
// waits for Receiver on another site.
type Probe struct{ Initiator, Sender, Receiver cmh.Process }

func (m Probe) String() string {
	return fmt.Sprintf("PROBE (%v, %v, %v)", m.Initiator, m.Sender, m.Receiver)
}

// State is what a site knows of one of its processes.
type State struct {
	// WaitsFor is empty while the process runs.
	WaitsFor []cmh.Process
	// Dependents has the initiators that are known to wait on the process.
	Dependents map[cmh.Process]bool
}

// Site is what the paper calls a controller. It follows the edges among its own
// processes by itself, and sends probes along those that leave it.
type Site struct {
	delay     time.Duration
	processes map[cmh.Process]State
}

// NewSite returns a site whose processes initiate once they have waited for delay.
func NewSite(delay time.Duration) *Site {
	return &Site{delay: delay, processes: map[cmh.Process]State{}}
}

// Deadlocked reports whether a process of this site has found itself on a cycle.
func (s *Site) Deadlocked(p cmh.Process) bool { return s.processes[p].Dependents[p] }

// State returns what the site knows of a process. It must not be changed.
func (s *Site) State(p cmh.Process) (state State, known bool) {
	state, known = s.processes[p]
	return state, known
}

// Recover does nothing: a site keeps no log.
func (*Site) Recover([]ref.None, Effects) {}

// Receive handles a message.
func (s *Site) Receive(_ spec.Node, message Message, out Effects) {
	switch m := message.(type) {
	case cmh.Wait:
		s.wait(m, out)
	case Probe:
		s.receiveProbe(m, out)
	}
}

// Timeout has a waiting process find out whether it is deadlocked.
func (s *Site) Timeout(p cmh.Process, out Effects) { s.initiate(p, out) }

func (s *Site) blocked(p cmh.Process) bool { return len(s.processes[p].WaitsFor) > 0 }

func (s *Site) wait(m cmh.Wait, out Effects) {
	if s.blocked(m.Process) {
		return
	}
	s.processes[m.Process] = State{WaitsFor: m.Set(), Dependents: map[cmh.Process]bool{}}
	if s.blocked(m.Process) {
		out.SetTimer(m.Process, s.delay)
	}
}

func (s *Site) initiate(initiator cmh.Process, out Effects) {
	s.sendProbes(initiator, initiator, out)
	s.spread(initiator, s.processes[initiator].WaitsFor, out)
}

func (s *Site) receiveProbe(m Probe, out Effects) {
	s.spread(m.Initiator, []cmh.Process{m.Receiver}, out)
}

// spread notes that the initiator waits on some processes, and so on all that
// those wait on here. Each passes the news to other sites when it first learns it.
func (s *Site) spread(initiator cmh.Process, from []cmh.Process, out Effects) {
	for _, p := range s.locallyReachable(from) {
		dependents := s.processes[p].Dependents
		if dependents[initiator] {
			continue
		}
		dependents[initiator] = true
		if p != initiator {
			s.sendProbes(initiator, p, out)
		}
	}
}

func (s *Site) sendProbes(initiator, sender cmh.Process, out Effects) {
	for _, receiver := range s.processes[sender].WaitsFor {
		if receiver.Site != sender.Site {
			out.Send(receiver.Site, Probe{initiator, sender, receiver})
		}
	}
}

// locallyReachable lists the blocked processes of this site that are among from,
// or that those wait on by edges within it.
func (s *Site) locallyReachable(from []cmh.Process) []cmh.Process {
	var reached []cmh.Process
	seen := map[cmh.Process]bool{}
	var visit func(processes []cmh.Process)
	visit = func(processes []cmh.Process) {
		for _, p := range processes {
			if s.blocked(p) && !seen[p] {
				seen[p] = true
				reached = append(reached, p)
				visit(s.processes[p].WaitsFor)
			}
		}
	}
	visit(from)
	return reached
}
