package central

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Reporting makes sites report to a detector, and homes obey it.
type Reporting struct {
	// To is the node on which the detector runs.
	To     spec.Node
	Period time.Duration
}

// AtHome returns the agent that confirms waits and kills. It has no state.
func (Reporting) AtHome() locking.Agent[locking.Home] { return homeAgent{} }

// AtSite returns the agent that reports and confirms edges.
func (r Reporting) AtSite() locking.Agent[locking.Site] { return &siteAgent{config: r} }

// Tick is the timer on which a site reports.
const Tick locking.TimerKind = "report"

type siteAgent struct {
	locking.Idle[locking.Site]
	config  Reporting
	ticking bool
	// number counts the changes that have been reported, of which edges is the last.
	number int
	edges  []locking.Edge
}

func (a *siteAgent) Blocked(_ *locking.Site, _ locking.Request, out locking.Effects) {
	if !a.ticking {
		a.ticking = true
		out.SetTimer(locking.Timer{Kind: Tick}, a.config.Period)
	}
}

func (a *siteAgent) Timeout(site *locking.Site, timer locking.Timer, out locking.Effects) {
	a.report(site, out)
	if a.ticking = len(a.edges) > 0; a.ticking {
		out.SetTimer(timer, a.config.Period)
	}
}

func (a *siteAgent) Receive(site *locking.Site, from spec.Node, message locking.Message, out locking.Effects) {
	if m, ok := message.(ConfirmEdge); ok {
		a.confirmEdge(site, from, m, out)
	}
}

func (a *siteAgent) report(site *locking.Site, out locking.Effects) {
	if edges := site.Edges(); !slices.Equal(edges, a.edges) {
		a.number, a.edges = a.number+1, edges
	}
	out.Send(a.config.To, Report{Stamp{site.Epoch(), a.number}, a.edges})
}

func (a *siteAgent) confirmEdge(site *locking.Site, from spec.Node, m ConfirmEdge, out locking.Effects) {
	if slices.Contains(site.EdgesFrom(m.Edge.Waiter.Txn), m.Edge) {
		out.Send(from, Confirmed{m.Check, m.Part})
	} else {
		a.report(site, out) // The last report may have been lost, with no other due.
	}
}

type homeAgent struct{ locking.Idle[locking.Home] }

func (homeAgent) Receive(home *locking.Home, from spec.Node, message locking.Message, out locking.Effects) {
	switch m := message.(type) {
	case ConfirmWait:
		confirmWait(home, from, m, out)
	case Kill:
		kill(home, m, out)
	case Abort:
		home.Kill(m.Txn, out)
	}
}

func confirmWait(home *locking.Home, from spec.Node, m ConfirmWait, out locking.Effects) {
	if home.Waits(m.Wait) {
		out.Send(from, Confirmed{m.Check, m.Part})
	}
}

func kill(home *locking.Home, m Kill, out locking.Effects) {
	if home.Waits(m.Wait) { // A later wait may be on no cycle.
		home.Kill(m.Wait.Txn, out)
	}
}
