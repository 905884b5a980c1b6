// Package contention runs transactions that fight over locks on several sites in
// the simulator: the fuzz systems and the stories of the deadlock detectors.
package contention

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

type (
	// System is a fuzz system of homes and sites.
	System  = fuzz.System[locking.Message, locking.Started, locking.Timer]
	cluster = fuzz.Cluster[locking.Message, locking.Started, locking.Timer]
)

const detectorName spec.Node = "detector"

// method is a detector, and its node if it has one.
type method struct {
	name, summary string
	detector      func(period time.Duration) locking.Detector
	node          func() locking.Node
	// watch, if set, checks a claim of the method's own.
	watch func(c *cluster)
	// textbook marks a method that is here for its phantoms. So that a run fails
	// for nothing else, all waits time out in the end.
	textbook bool
}

func reporting(period time.Duration) locking.Detector {
	return central.Reporting{To: detectorName, Period: period}
}

var (
	validatedProbes = method{
		name: "cmh", summary: "Chandy-Misra-Haas probes with a validating lap",
		detector: func(period time.Duration) locking.Detector { return cmh.Validated{Period: period} },
		watch:    watchProbes,
	}
	plainProbes = method{
		name: "cmh-plain", summary: "textbook Chandy-Misra-Haas under aborts, which sees phantoms",
		detector: func(period time.Duration) locking.Detector { return cmh.Plain{Delay: period} },
		textbook: true,
	}
	confirmedReports = method{
		name: "central", summary: "a central deadlock detector that confirms each cycle",
		detector: reporting, node: func() locking.Node { return central.NewDetector(detectorName) },
		watch: watchReports,
	}
	plainReports = method{
		name: "central-plain", summary: "a central deadlock detector that believes its reports, and sees phantoms",
		detector: reporting, node: func() locking.Node { return central.NewPlain(detectorName) },
		textbook: true,
	}
)

// The fuzz systems. Each tolerates every fault.
var (
	CMH          = validatedProbes.system()
	CMHPlain     = plainProbes.system()
	Central      = confirmedReports.system()
	CentralPlain = plainReports.system()
)

func (m method) system() System {
	counters := []string{waitCancelled, homeCrashed, siteCrashed}
	if m.node != nil {
		counters = append(counters, detectorCrashed)
	}
	return System{Name: m.name, Summary: m.summary, Counters: counters, Setup: func(c *cluster) {
		w := drawWorkload(c, m.textbook)
		m.open(c, w)
		w.describe(c)
		countEvents(c, w)
		if !m.textbook {
			watchOldest(c, w)
			c.AtEnd(func() { checkLeaks(c, w) })
			m.watch(c)
		}
	}}
}

// open adds the nodes.
func (m method) open(c *cluster, w workload) {
	config := func(node spec.Node) locking.Config {
		detector := m.detector(w.period)
		if node == w.laggard {
			detector = sluggish{detector, w.lag}
		}
		return locking.Config{Sites: w.sites, Detector: detector, Resend: w.resend}
	}
	add := func(role roles, name spec.Node, newNode func() locking.Node) {
		if w.crashing&role != 0 {
			c.Add(name, newNode)
		} else {
			c.AddSteady(name, newNode())
		}
	}
	for _, h := range w.homes {
		add(homeNodes, h.name, func() locking.Node { return locking.NewClient(h.name, config(h.name), h.programs...) })
	}
	for _, site := range w.sites {
		add(siteNodes, site, func() locking.Node { return locking.NewSite(site, config(site)) })
	}
	if m.node != nil {
		add(detectorNode, detectorName, m.node)
	}
}
