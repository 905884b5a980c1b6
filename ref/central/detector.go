package central

import (
	"slices"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Detector is the confirming detector. When the reports show a cycle, it asks
// each site whether it still has the same edge, and each home whether its
// transaction is still in the same wait. All were seen before it asked and again
// after, so the whole cycle existed when it asked.
//
// It sets no timer: the sites of a real cycle keep reporting, and each report
// makes it ask again. For the same reason a crash costs it only time.
type Detector struct {
	name    spec.Node
	reports reports
	// stamp is that of the latest check.
	stamp  Stamp
	checks []check
}

// check is the confirming round for one cycle.
type check struct {
	stamp Stamp
	cycle cycle
	// confirmed has two parts for each edge: its site's, then its waiter's home's.
	confirmed []bool
}

// NewDetector returns a detector whose first input must be Recover.
func NewDetector(name spec.Node) *Detector { return &Detector{name: name, reports: reports{}} }

// Recover takes a new epoch, so that no answer to an old check counts.
func (d *Detector) Recover(log []locking.Started, out locking.Effects) {
	d.stamp.Epoch = locking.Boot(d.name, log, out)
}

// Receive handles a Report or a Confirmed.
func (d *Detector) Receive(from spec.Node, message locking.Message, out locking.Effects) {
	switch m := message.(type) {
	case Report:
		d.mergeReport(from, m, out)
	case Confirmed:
		d.countConfirmed(m, out)
	}
}

// Timeout is never called.
func (*Detector) Timeout(locking.Timer, locking.Effects) {}

func (d *Detector) mergeReport(site spec.Node, m Report, out locking.Effects) {
	if !d.reports.merge(site, m) {
		return
	}
	earlier := d.checks
	d.checks = nil
	for _, found := range d.reports.cycles() {
		switch i := slices.IndexFunc(earlier, func(c check) bool { return slices.Equal(c.cycle, found) }); {
		case i < 0:
			d.stamp.Number++
			d.ask(check{d.stamp, found, make([]bool, 2*len(found))}, out)
		case slices.ContainsFunc(found, func(e locking.Edge) bool { return e.Waiter.Site == site }):
			d.ask(earlier[i], out)
		default:
			d.checks = append(d.checks, earlier[i])
		}
	}
}

// ask sends every question again, even those that have been answered. If a site's edge has
// gone since, the site answers with a report, which clears a false cycle that might hide a
// real one.
func (d *Detector) ask(c check, out locking.Effects) {
	d.checks = append(d.checks, c)
	for i, edge := range c.cycle {
		out.Send(edge.Waiter.Site, ConfirmEdge{c.stamp, 2 * i, edge})
		out.Send(edge.Waiter.Txn.Home, ConfirmWait{c.stamp, 2*i + 1, edge.Waiter})
	}
}

func (d *Detector) countConfirmed(m Confirmed, out locking.Effects) {
	i := slices.IndexFunc(d.checks, func(c check) bool { return c.stamp == m.Check })
	if i < 0 {
		return
	}
	c := d.checks[i]
	c.confirmed[m.Part] = true
	if !slices.Contains(c.confirmed, false) {
		out.Send(c.cycle.victim().Txn.Home, Kill{c.cycle.victim()})
	}
}

// Plain is the textbook detector, which is here to be shown wrong: it kills the
// youngest transaction on any cycle in the union of the reports.
type Plain struct {
	name    spec.Node
	reports reports
}

// NewPlain returns a plain detector.
func NewPlain(name spec.Node) *Plain { return &Plain{name: name, reports: reports{}} }

// Recover starts with no reports.
func (p *Plain) Recover(log []locking.Started, out locking.Effects) { locking.Boot(p.name, log, out) }

// Receive handles a Report.
func (p *Plain) Receive(from spec.Node, message locking.Message, out locking.Effects) {
	if m, ok := message.(Report); ok && p.reports.merge(from, m) {
		for _, c := range p.reports.cycles() {
			out.Send(c.victim().Txn.Home, Abort{c.victim().Txn})
		}
	}
}

// Timeout is never called.
func (*Plain) Timeout(locking.Timer, locking.Effects) {}
