package locking

import (
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// DetectorNode is the name of a central detector's node.
const DetectorNode spec.Node = "detector"

// Detector describes a way to detect deadlocks to the explorer and the simulator.
type Detector struct {
	Name, Summary string
	// New returns the part that runs at each home and site, and acts once a period.
	New func(period time.Duration) locking.Detector
	// NewNode, if set, makes the central node.
	NewNode func() locking.Node
	// Textbook marks a detector that is here for its phantoms. So that a run fails
	// for nothing else, all waits time out in the end.
	Textbook bool
	// Watch checks the detector's own rules in a simulated run. A textbook detector needs none.
	Watch func(c *Cluster)

	// Actions names the actions that the detector's spec adds to Locking.tla. The
	// first is the one that its timer runs.
	Actions []string
	// ActionOf names the action that handles one of the detector's messages.
	ActionOf func(message locking.Message) string
	// FieldsOf shows one of the detector's messages as a record of its spec.
	FieldsOf func(from, to spec.Node, message locking.Message) (kind string, fields Fields)
}

func (d Detector) isCentral() bool { return d.NewNode != nil }
