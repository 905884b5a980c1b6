package locking

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// SetupExternal sets up a run of the usual workloads for an external detector,
// and for the node that newNode makes, unless that is nil. Only the rules of
// package spec judge it. It returns the names of the nodes.
func SetupExternal(c *Cluster, detector locking.Detector, newNode func() locking.Node) []spec.Node {
	w := drawWorkload(c, false)
	Detector{New: func(time.Duration) locking.Detector { return detector }, NewNode: newNode}.open(c, w)
	w.describe(c)
	countEvents(c, w)
	names := slices.Clone(w.sites)
	for _, h := range w.homes {
		names = append(names, h.name)
	}
	if newNode != nil {
		names = append(names, DetectorNode)
	}
	return names
}
