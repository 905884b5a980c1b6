package cmh

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Plain is the textbook algorithm on transactions that can abort. It is here to
// be shown wrong: it believes a probe whose edges have gone, never repeats a lost
// one, and may kill every transaction on a cycle.
type Plain struct {
	// Delay is how long a transaction waits before it sends its one probe.
	Delay time.Duration
}

// AtHome returns the agent that starts probes and passes them on to sites.
func (d Plain) AtHome() locking.Agent[locking.Home] {
	return &plainHome{delay: d.Delay, dependent: map[locking.Txn]map[locking.Txn]bool{}}
}

// AtSite returns the agent that passes probes along edges.
func (Plain) AtSite() locking.Agent[locking.Site] { return plainSite{} }

// PlainProbe is probe(initiator, sender, receiver). It has no receiver until it
// has passed the site where the sender waits.
type PlainProbe struct{ Initiator, Sender, Receiver locking.Txn }

func (m PlainProbe) String() string {
	if m.ForSite() {
		return fmt.Sprintf("PROBE (%v, %v, ?)", m.Initiator, m.Sender)
	}
	return fmt.Sprintf("PROBE (%v, %v, %v)", m.Initiator, m.Sender, m.Receiver)
}

// ForSite reports whether the probe goes to a site, not a home.
func (m PlainProbe) ForSite() bool { return m.Receiver == locking.Txn{} }

type plainHome struct {
	delay time.Duration
	// dependent has, for each waiter, the initiators known to depend on it.
	dependent map[locking.Txn]map[locking.Txn]bool
}

func (a *plainHome) Blocked(_ *locking.Home, request locking.Request, out locking.Effects) {
	a.dependent[request.Txn] = map[locking.Txn]bool{}
	out.SetTimer(locking.Timer{Kind: Round, Request: request}, a.delay)
}

func (a *plainHome) Unblocked(_ *locking.Home, request locking.Request, out locking.Effects) {
	delete(a.dependent, request.Txn)
	out.CancelTimer(locking.Timer{Kind: Round, Request: request})
}

func (a *plainHome) Timeout(_ *locking.Home, timer locking.Timer, out locking.Effects) {
	a.startRound(timer.Request, out)
}

func (a *plainHome) Receive(home *locking.Home, _ spec.Node, message locking.Message, out locking.Effects) {
	if m, ok := message.(PlainProbe); ok {
		a.homeProbe(home, m, out)
	}
}

func (*plainHome) startRound(request locking.Request, out locking.Effects) {
	out.Send(request.Site, PlainProbe{Initiator: request.Txn, Sender: request.Txn})
}

func (a *plainHome) homeProbe(home *locking.Home, m PlainProbe, out locking.Effects) {
	dependent, waiting := a.dependent[m.Receiver]
	switch {
	case !waiting || dependent[m.Initiator]:
	case m.Receiver == m.Initiator:
		home.Kill(m.Initiator, out)
	default:
		dependent[m.Initiator] = true
		request, _ := home.Wait(m.Receiver.Age)
		out.Send(request.Site, PlainProbe{Initiator: m.Initiator, Sender: m.Receiver})
	}
}

type plainSite struct{ locking.Idle[locking.Site] }

func (a plainSite) Receive(site *locking.Site, _ spec.Node, message locking.Message, out locking.Effects) {
	if m, ok := message.(PlainProbe); ok {
		a.siteProbe(site, m, out)
	}
}

func (plainSite) siteProbe(site *locking.Site, m PlainProbe, out locking.Effects) {
	for _, edge := range site.EdgesFrom(m.Sender) {
		out.Send(edge.Blocker.Txn.Home, PlainProbe{m.Initiator, m.Sender, edge.Blocker.Txn})
	}
}
