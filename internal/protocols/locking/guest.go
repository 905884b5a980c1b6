package locking

import (
	"time"

	"github.com/lockstep/lockstep/ref/locking"
)

// SetupGuest sets up a run of the usual workloads for a detector from elsewhere,
// and for the node that newNode makes, unless that is nil. Only the rules of
// package spec judge it.
func SetupGuest(c *Cluster, detector locking.Detector, newNode func() locking.Node) {
	w := drawWorkload(c, false)
	Detector{New: func(time.Duration) locking.Detector { return detector }, NewNode: newNode}.open(c, w)
	w.describe(c)
	countEvents(c, w)
}
