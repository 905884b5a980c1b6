package cmh

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Validated is edge chasing that is safe under aborts, timeouts, loss, repeats
// and crashes. A probe that comes home goes round again and checks the same
// requests. Every edge is then seen both before and after the instant between
// the laps, so the whole cycle existed at that instant. Only the youngest
// transaction on a cycle gets its probe back, and is the victim.
type Validated struct {
	// Period is how long a transaction waits before each round of probes.
	Period time.Duration
}

// AtHome returns the agent that starts rounds and passes them on to sites.
func (d Validated) AtHome() locking.Agent[locking.Home] {
	return &homeAgent{period: d.Period, waits: map[locking.Request]*wait{}}
}

// AtSite returns the agent that passes probes along edges. It has no state.
func (Validated) AtSite() locking.Agent[locking.Site] { return siteAgent{} }

// Round is the timer on which a waiter sends a probe.
const Round locking.TimerKind = "probe round"

// Path is the requests that a probe has met: the initiator's wait, the request
// that blocks it, the wait of that request's transaction, and so on.
type Path []locking.Request

func (p Path) initiator() locking.Request { return p[0] }
func (p Path) last() locking.Request      { return p[len(p)-1] }

func (p Path) then(next locking.Request) Path { return append(slices.Clip(p), next) }

// keeper returns the node that knows what comes after p[i]: the site of a wait,
// or the home of a blocker.
func (p Path) keeper(i int) spec.Node {
	if i%2 == 0 {
		return p[i].Site
	}
	return p[i].Txn.Home
}

// Probe is the first lap.
type Probe struct {
	Round int
	Path  Path
}

// Validate is the second lap. Its receiver checks what follows Cycle[At].
type Validate struct {
	Cycle Path
	At    int
}

func (m Probe) String() string { return fmt.Sprintf("PROBE round %d %v", m.Round, m.Path) }

func (m Validate) String() string {
	return fmt.Sprintf("VALIDATE %d/%d %v", m.At+1, len(m.Cycle), m.Cycle)
}

func (m Probe) send(out locking.Effects)    { out.Send(m.Path.keeper(len(m.Path)-1), m) }
func (m Validate) send(out locking.Effects) { out.Send(m.Cycle.keeper(m.At), m) }

// ForSite reports whether the probe goes to a site, not a home.
func (m Probe) ForSite() bool { return len(m.Path)%2 == 1 }

// ForSite reports whether the message goes to a site, not a home.
func (m Validate) ForSite() bool { return m.At%2 == 0 }

// same is how the second lap compares. Transaction ids would not do: an edge
// between two transactions may go and come back.
func same(a, b locking.Request) bool {
	return a == b
}

// wait lasts as long as one request is unanswered.
type wait struct {
	round int
	// passed has the latest round of each initiator that has come through.
	passed map[locking.Request]int
}

type homeAgent struct {
	period time.Duration
	waits  map[locking.Request]*wait
}

func (a *homeAgent) Blocked(_ *locking.Home, request locking.Request, out locking.Effects) {
	a.waits[request] = &wait{passed: map[locking.Request]int{}}
	out.SetTimer(locking.Timer{Kind: Round, Request: request}, a.period)
}

func (a *homeAgent) Unblocked(_ *locking.Home, request locking.Request, out locking.Effects) {
	delete(a.waits, request)
	out.CancelTimer(locking.Timer{Kind: Round, Request: request})
}

func (a *homeAgent) Timeout(_ *locking.Home, timer locking.Timer, out locking.Effects) {
	a.startRound(timer.Request, out)
	out.SetTimer(timer, a.period) // The probe may be lost, or the cycle close later.
}

func (a *homeAgent) Receive(home *locking.Home, _ spec.Node, message locking.Message, out locking.Effects) {
	switch m := message.(type) {
	case Probe:
		a.homeProbe(home, m, out)
	case Validate:
		a.homeValidate(home, m, out)
	}
}

func (a *homeAgent) startRound(request locking.Request, out locking.Effects) {
	a.waits[request].round++
	Probe{a.waits[request].round, Path{request}}.send(out)
}

// behind returns the wait of the blocker's transaction, which keeps it from releasing its
// lock.
func behind(home *locking.Home, blocker locking.Request) (locking.Request, bool) {
	if !home.Wants(blocker) {
		return locking.Request{}, false // Its release is on the way.
	}
	return home.Wait(blocker.Txn.Age)
}

func (a *homeAgent) homeProbe(home *locking.Home, m Probe, out locking.Effects) {
	initiator := m.Path.initiator()
	request, waiting := behind(home, m.Path.last())
	if !waiting {
		return
	}
	passed := a.waits[request].passed
	if passed[initiator] >= m.Round {
		return
	}
	passed[initiator] = m.Round
	if request == initiator {
		Validate{Cycle: m.Path}.send(out)
	} else if request.Txn != initiator.Txn {
		Probe{m.Round, m.Path.then(request)}.send(out)
	}
}

func (a *homeAgent) homeValidate(home *locking.Home, m Validate, out locking.Effects) {
	next := (m.At + 1) % len(m.Cycle)
	request, waiting := behind(home, m.Cycle[m.At])
	if !waiting || !same(request, m.Cycle[next]) {
		return
	}
	if next == 0 {
		home.Kill(request.Txn, out)
	} else {
		Validate{m.Cycle, next}.send(out)
	}
}

type siteAgent struct{ locking.Idle[locking.Site] }

func (siteAgent) Receive(site *locking.Site, _ spec.Node, message locking.Message, out locking.Effects) {
	switch m := message.(type) {
	case Probe:
		siteProbe(site, m, out)
	case Validate:
		siteValidate(site, m, out)
	}
}

func siteProbe(site *locking.Site, m Probe, out locking.Effects) {
	initiator := m.Path.initiator().Txn
	for _, edge := range site.EdgesFrom(m.Path.last().Txn) {
		eligible := edge.Blocker.Txn.Older(initiator) || edge.Blocker.Txn == initiator
		if eligible && edge.Waiter == m.Path.last() {
			Probe{m.Round, m.Path.then(edge.Blocker)}.send(out)
		}
	}
}

func siteValidate(site *locking.Site, m Validate, out locking.Effects) {
	waiter, blocker := m.Cycle[m.At], m.Cycle[m.At+1]
	seen := func(edge locking.Edge) bool { return same(edge.Waiter, waiter) && same(edge.Blocker, blocker) }
	if slices.ContainsFunc(site.EdgesFrom(waiter.Txn), seen) {
		Validate{m.Cycle, m.At + 1}.send(out)
	}
}
