package locking

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

type (
	// System is a fuzz system of homes and sites.
	System = fuzz.System[locking.Message, locking.Started, locking.Timer]
	// Cluster is the nodes of one run.
	Cluster = fuzz.Cluster[locking.Message, locking.Started, locking.Timer]
)

// System returns the detector's simulated system, which tolerates every fault.
func (d Detector) System() System {
	counters := []string{waitCancelled, homeCrashed, siteCrashed}
	if d.isCentral() {
		counters = append(counters, detectorCrashed)
	}
	return System{Name: d.Name, Summary: d.Summary, Counters: counters, Setup: func(c *Cluster) {
		w := drawWorkload(c, d.Textbook)
		d.open(c, w)
		w.describe(c)
		countEvents(c, w)
		if !d.Textbook {
			watchOldest(c, w)
			c.AtEnd(func() { checkLeaks(c, w) })
			d.Watch(c)
		}
	}}
}

// open adds the nodes.
func (d Detector) open(c *Cluster, w workload) {
	config := func(node spec.Node) locking.Config {
		detector := d.New(w.period)
		if node == w.slowNode {
			detector = slowReader{detector, w.lag}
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
	if d.isCentral() {
		add(centralNode, DetectorNode, d.NewNode)
	}
}
