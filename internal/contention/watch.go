package contention

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The detectors' claims that no history can refute: breaking them wastes
// victims or messages, yet kills no innocent and misses no deadlock.
const (
	// OldestSpared is broken if the oldest transaction of all is a victim, so
	// that one retried with its age might never finish.
	OldestSpared spec.Rule = "oldest-spared"
	// ProbeOnce is broken if a wait passes on one round of one initiator twice.
	ProbeOnce spec.Rule = "probe-once"
	// LatestReport is broken if the central detector asks about an edge that a
	// site's latest report to it no longer has.
	LatestReport spec.Rule = "latest-report"
)

const (
	waitCancelled   = "wait cancelled"
	homeCrashed     = "crash of a home"
	siteCrashed     = "crash of a site"
	detectorCrashed = "crash of the detector"
)

func countEvents(c *cluster, w workload) {
	c.OnEvent(func(e spec.Event) {
		switch {
		case e.Kind == spec.EventCancel:
			c.Count(waitCancelled)
		case e.Kind != spec.EventCrash:
		case e.Node == detectorName:
			c.Count(detectorCrashed)
		case slices.Contains(w.sites, e.Node):
			c.Count(siteCrashed)
		default:
			c.Count(homeCrashed)
		}
	})
}

func watchOldest(c *cluster, w workload) {
	oldest := string(w.homes[0].programs[0].Name)
	c.OnEvent(func(e spec.Event) {
		if e.Kind == spec.EventVictim && strings.HasPrefix(string(e.Txn), oldest) {
			c.Violate(OldestSpared, "%s is a victim, though no transaction is older", e.Txn)
		}
	})
}

func watchProbes(c *cluster) {
	type crossing struct {
		initiator, wait locking.Request
		round           int
	}
	crossed := map[crossing]bool{}
	c.OnSend = func(_, _ spec.Node, message locking.Message) {
		if probe, ok := message.(cmh.Probe); ok && probe.ForSite() && len(probe.Path) > 1 {
			this := crossing{probe.Path[0], probe.Path[len(probe.Path)-1], probe.Round}
			if crossed[this] {
				c.Violate(ProbeOnce, "%v passes on round %d of %v again", this.wait, this.round, this.initiator)
			}
			crossed[this] = true
		}
	}
}

func watchReports(c *cluster) {
	latest := map[spec.Node]central.Report{}
	c.OnEvent(func(e spec.Event) {
		if e.Kind == spec.EventCrash && e.Node == detectorName {
			clear(latest)
		}
	})
	c.OnReceive = func(from, _ spec.Node, message locking.Message) {
		if report, ok := message.(central.Report); ok && !latest[from].Stamp.After(report.Stamp) {
			latest[from] = report
		}
	}
	c.OnSend = func(_, site spec.Node, message locking.Message) {
		if ask, ok := message.(central.ConfirmEdge); ok && !slices.Contains(latest[site].Edges, ask.Edge) {
			c.Violate(LatestReport, "the detector asks about %v, which report %v of %s does not have", ask.Edge, latest[site].Stamp, site)
		}
	}
}
