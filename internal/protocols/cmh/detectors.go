package cmh

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/cmh"
	reflocking "github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The detectors that run under aborts.
var (
	ValidatedProbes = locking.Detector{
		Name: "cmh", Summary: "Chandy-Misra-Haas probes with a validating lap",
		New:      func(period time.Duration) reflocking.Detector { return cmh.Validated{Period: period} },
		Watch:    watchProbes,
		Actions:  []string{"StartRound", "SiteProbe", "HomeProbe", "SiteValidate", "HomeValidate"},
		ActionOf: actionOf, FieldsOf: fieldsOf,
	}
	PlainProbes = locking.Detector{
		Name: "cmh-plain", Summary: "textbook Chandy-Misra-Haas under aborts, which sees phantoms",
		New:      func(period time.Duration) reflocking.Detector { return cmh.Plain{Delay: period} },
		Textbook: true,
		Actions:  []string{"StartRound", "SiteProbe", "HomeProbe"},
		ActionOf: actionOf, FieldsOf: fieldsOf,
	}
)

// The detectors' simulated systems.
var (
	Validated = ValidatedProbes.System()
	Plain     = PlainProbes.System()
)

// ProbeOnce is broken if a wait passes on one round of one initiator twice. That
// only wastes messages, so no history would show it.
const ProbeOnce spec.Rule = "probe-once"

func watchProbes(c *locking.Cluster) {
	type crossing struct {
		initiator, wait reflocking.Request
		round           int
	}
	crossed := map[crossing]bool{}
	c.OnSend = func(_, _ spec.Node, message reflocking.Message) {
		if probe, ok := message.(cmh.Probe); ok && probe.ForSite() && len(probe.Path) > 1 {
			this := crossing{probe.Path[0], probe.Path[len(probe.Path)-1], probe.Round}
			if crossed[this] {
				c.Violate(ProbeOnce, "%v passes on round %d of %v again", this.wait, this.round, this.initiator)
			}
			crossed[this] = true
		}
	}
}

func actionOf(message reflocking.Message) string {
	part := "Home"
	if reflocking.ForSite(message) {
		part = "Site"
	}
	if _, secondLap := message.(cmh.Validate); secondLap {
		return part + "Validate"
	}
	return part + "Probe"
}

func fieldsOf(from, to spec.Node, message reflocking.Message) (kind string, fields locking.Fields) {
	switch m := message.(type) {
	case cmh.Probe:
		return "probe", locking.Fields{"round": value.Int(m.Round), "path": value.Tuple(value.Each(m.Path, locking.RequestValue)...)}
	case cmh.Validate:
		return "validate", locking.Fields{"at": value.Int(m.At + 1), "cycle": value.Tuple(value.Each(m.Cycle, locking.RequestValue)...)}
	case cmh.PlainProbe:
		if m.ForSite() {
			return "chase", locking.Fields{"initiator": locking.TxnValue(m.Initiator), "sender": locking.TxnValue(m.Sender), "site": locking.NodeNumber(to)}
		}
		return "probe", locking.Fields{
			"initiator": locking.TxnValue(m.Initiator), "sender": locking.TxnValue(m.Sender), "receiver": locking.TxnValue(m.Receiver), "site": locking.NodeNumber(from),
		}
	}
	panic(fmt.Sprintf("cmh: the specs have no %T", message))
}
