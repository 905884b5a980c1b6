package or

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/spec"
)

// State is what a site knows of one of its processes.
type State struct {
	// WaitsFor is empty while the process runs.
	WaitsFor []cmh.Process
	// Unread counts, by sender, the letters that came when it did not wait for them.
	Unread map[cmh.Process]int
	// Latest has the latest round that it has joined, for each initiator.
	Latest map[cmh.Process]int
	// Engaged has its part in those rounds, if it has not run since it joined.
	Engaged map[cmh.Process]Engagement
	// Deadlocked says that a round of its own has been answered in full.
	Deadlocked bool
}

// Engagement is a process's part in one round.
type Engagement struct {
	// Engager sent the first query, and is answered last.
	Engager cmh.Process
	// Awaited counts the process's own queries that have no reply yet.
	Awaited int
}

// Site acts for any number of processes.
type Site struct {
	delay     time.Duration
	processes map[cmh.Process]*State
}

// NewSite returns a site whose processes initiate once they have waited for delay.
func NewSite(delay time.Duration) *Site {
	return &Site{delay: delay, processes: map[cmh.Process]*State{}}
}

// Deadlocked reports whether a process of this site has found that it waits for ever.
func (s *Site) Deadlocked(p cmh.Process) bool { return s.State(p).Deadlocked }

// State returns what the site knows of a process. It must not be changed.
func (s *Site) State(p cmh.Process) State {
	if state := s.processes[p]; state != nil {
		return *state
	}
	return State{}
}

// Recover does nothing: a site keeps no log.
func (*Site) Recover([]ref.None, Effects) {}

// Receive handles a message.
func (s *Site) Receive(_ spec.Node, message Message, out Effects) {
	switch m := message.(type) {
	case cmh.Wait:
		s.process(m.Process).wait(m, s.delay, out)
	case Post:
		s.process(m.From).post(m, out)
	case Letter:
		s.process(m.To).receiveLetter(m, out)
	case Query:
		s.process(m.To).receiveQuery(m, out)
	case Reply:
		s.process(m.To).receiveReply(m, out)
	}
}

// Timeout has a waiting process find out whether it is deadlocked.
func (s *Site) Timeout(p cmh.Process, out Effects) { s.process(p).initiate(p, out) }

func (s *Site) process(p cmh.Process) *State {
	if s.processes[p] == nil {
		s.processes[p] = &State{
			Unread: map[cmh.Process]int{}, Latest: map[cmh.Process]int{}, Engaged: map[cmh.Process]Engagement{},
		}
	}
	return s.processes[p]
}

func (p *State) running() bool { return len(p.WaitsFor) == 0 }

// wait reads a letter that is already there, and only otherwise blocks.
func (p *State) wait(m cmh.Wait, delay time.Duration, out Effects) {
	if !p.running() || len(m.For) == 0 {
		return
	}
	senders := m.Set()
	for _, sender := range senders {
		if p.Unread[sender] > 0 {
			if p.Unread[sender]--; p.Unread[sender] == 0 {
				delete(p.Unread, sender)
			}
			return
		}
	}
	p.WaitsFor = senders
	out.SetTimer(m.Process, delay)
}

func (p *State) post(m Post, out Effects) {
	if p.running() {
		out.Send(m.To.Site, Letter(m))
	}
}

// receiveLetter wakes the process at once. If the wake-up were deferred, the queries and
// replies behind the letter in the channel would still find the process blocked.
func (p *State) receiveLetter(m Letter, out Effects) {
	if !slices.Contains(p.WaitsFor, m.From) {
		p.Unread[m.From]++
		return
	}
	p.WaitsFor = nil
	clear(p.Engaged)
	out.CancelTimer(m.To)
}

func (p *State) initiate(self cmh.Process, out Effects) {
	p.receiveQuery(Query{Initiator: self, Round: p.Latest[self] + 1, From: self, To: self}, out)
}

func (p *State) receiveQuery(m Query, out Effects) {
	_, engaged := p.Engaged[m.Initiator]
	switch {
	case p.running():
	case m.Round > p.Latest[m.Initiator]:
		p.Latest[m.Initiator] = m.Round
		p.Engaged[m.Initiator] = Engagement{Engager: m.From, Awaited: len(p.WaitsFor)}
		for _, next := range p.WaitsFor {
			out.Send(next.Site, Query{m.Initiator, m.Round, m.To, next})
		}
	case engaged && m.Round == p.Latest[m.Initiator]:
		out.Send(m.From.Site, Reply{m.Initiator, m.Round, m.To, m.From})
	}
}

func (p *State) receiveReply(m Reply, out Effects) {
	e, engaged := p.Engaged[m.Initiator]
	if !engaged || m.Round != p.Latest[m.Initiator] {
		return
	}
	e.Awaited--
	p.Engaged[m.Initiator] = e
	switch {
	case m.To == m.Initiator:
		p.Deadlocked = e.Awaited == 0
	case e.Awaited == 0:
		out.Send(e.Engager.Site, Reply{m.Initiator, m.Round, m.To, e.Engager})
	}
}
