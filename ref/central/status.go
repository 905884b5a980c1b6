package central

import (
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Status gives a model read access to a detector. It shares the detector's memory.
type Status struct {
	Reports map[spec.Node]Report
	// Begun counts the checks of this epoch, and Checks has those still open.
	Begun  int
	Checks []CheckStatus
}

// CheckStatus is how far the confirming of a cycle has come.
type CheckStatus struct {
	Stamp     Stamp
	Cycle     []locking.Edge
	Confirmed []bool
}

// Status shows the detector.
func (d *Detector) Status() Status {
	status := Status{Reports: d.reports, Begun: d.stamp.Number}
	for _, c := range d.checks {
		status.Checks = append(status.Checks, CheckStatus{c.stamp, c.cycle, c.confirmed})
	}
	return status
}

// Status shows the detector.
func (p *Plain) Status() Status { return Status{Reports: p.reports} }

// LastReported returns the number and the edges of a site's latest report, which
// are zero for another detector's agent.
func LastReported(agent locking.Agent[locking.Site]) (int, []locking.Edge) {
	if a, ok := agent.(*siteAgent); ok {
		return a.number, a.edges
	}
	return 0, nil
}
