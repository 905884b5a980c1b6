package central

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/central"
	reflocking "github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The central detectors.
var (
	ConfirmedReports = locking.Detector{
		Name: "central", Summary: "a central deadlock detector that confirms each cycle",
		New:      reporting,
		NewNode:  func() reflocking.Node { return central.NewDetector(locking.DetectorNode) },
		Watch:    watchReports,
		Actions:  []string{"Report", "MergeReport", "ConfirmEdge", "ConfirmWait", "CountConfirmed", "Kill"},
		ActionOf: actionOf, FieldsOf: fieldsOf,
	}
	PlainReports = locking.Detector{
		Name: "central-plain", Summary: "a central deadlock detector that believes its reports, and sees phantoms",
		New:      reporting,
		NewNode:  func() reflocking.Node { return central.NewPlain(locking.DetectorNode) },
		Textbook: true,
		Actions:  []string{"Report", "MergeReport", "Kill"},
		ActionOf: actionOf, FieldsOf: fieldsOf,
	}
)

// The detectors' simulated systems.
var (
	Confirming = ConfirmedReports.System()
	Plain      = PlainReports.System()
)

func reporting(period time.Duration) reflocking.Detector {
	return central.Reporting{To: locking.DetectorNode, Period: period}
}

// LatestReport is broken if the detector asks about an edge that a site's latest
// report to it no longer has. That only wastes messages, so no history would show it.
const LatestReport spec.Rule = "latest-report"

func watchReports(c *locking.Cluster) {
	latest := map[spec.Node]central.Report{}
	c.OnEvent(func(e spec.Event) {
		if e.Kind == spec.EventCrash && e.Node == locking.DetectorNode {
			clear(latest)
		}
	})
	c.OnReceive = func(from, _ spec.Node, message reflocking.Message) {
		if report, ok := message.(central.Report); ok && !latest[from].Stamp.After(report.Stamp) {
			latest[from] = report
		}
	}
	c.OnSend = func(_, site spec.Node, message reflocking.Message) {
		if ask, ok := message.(central.ConfirmEdge); ok && !slices.Contains(latest[site].Edges, ask.Edge) {
			c.Violate(LatestReport, "the detector asks about %v, which report %v of %s does not have", ask.Edge, latest[site].Stamp, site)
		}
	}
}

func actionOf(message reflocking.Message) string {
	switch message.(type) {
	case central.Report:
		return "MergeReport"
	case central.ConfirmEdge:
		return "ConfirmEdge"
	case central.ConfirmWait:
		return "ConfirmWait"
	case central.Confirmed:
		return "CountConfirmed"
	default:
		return "Kill"
	}
}

func fieldsOf(from, _ spec.Node, message reflocking.Message) (kind string, fields locking.Fields) {
	switch m := message.(type) {
	case central.Report:
		return "report", locking.Fields{"site": locking.NodeNumber(from), "stamp": locking.StampValue(m.Stamp), "edges": value.Set(value.Each(m.Edges, locking.EdgeValue)...)}
	case central.ConfirmEdge:
		return "confirm edge", locking.Fields{"check": locking.StampValue(m.Check), "part": value.Int(m.Part), "edge": locking.EdgeValue(m.Edge)}
	case central.ConfirmWait:
		return "confirm wait", locking.Fields{"check": locking.StampValue(m.Check), "part": value.Int(m.Part), "wait": locking.RequestValue(m.Wait)}
	case central.Confirmed:
		return "confirmed", locking.Fields{"check": locking.StampValue(m.Check), "part": value.Int(m.Part)}
	case central.Kill:
		return "kill", locking.Fields{"wait": locking.RequestValue(m.Wait)}
	case central.Abort:
		return "abort", locking.Fields{"txn": locking.TxnValue(m.Txn)}
	}
	panic(fmt.Sprintf("central: the specs have no %T", message))
}
