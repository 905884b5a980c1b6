package locking

import (
	"slices"

	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Fields are those of a TLA+ record.
type Fields = map[string]value.Value

// variables shows a state as the variables of tla/deadlock/Locking.tla.
func (s *lockingModel) variables(at state) value.State {
	var nodes, messages, onCycle []value.Value
	for node := range s.nodes {
		nodes = append(nodes, s.View(at, node).value())
		for _, e := range s.Inbox(at, node) {
			messages = append(messages, s.cachedMessageValue(e))
		}
		if at.Ghost&cycled>>node&1 != 0 {
			onCycle = append(onCycle, value.Int(node+1))
		}
	}
	if !s.central() {
		nodes = append(nodes, s.detectorValue(machine{}))
	}
	victims := "none"
	if at.Ghost&phantom != 0 {
		victims = "phantom"
	} else if at.Ghost&someVictim != 0 {
		victims = "real"
	}
	last := len(nodes) - 1
	return value.State{
		"home": value.Tuple(nodes[:len(s.homes)]...), "site": value.Tuple(nodes[len(s.homes):last]...), "detector": nodes[last],
		"msgs": value.Set(messages...), "cycled": value.Set(onCycle...), "victims": value.String(victims),
		"faults": value.Record(Fields{
			"aborts": value.Int(aborts(at.Ghost)), "timeouts": value.Int(timeouts(at.Ghost)),
			"crashes": value.Int(at.Crashes), "losses": value.Int(at.Losses),
		}),
	}
}

func (s *lockingModel) cachedMessageValue(e *envelope) value.Value {
	known, ok := s.messages.Load(e)
	if !ok {
		known, _ = s.messages.LoadOrStore(e, s.messageValue(*e))
	}
	return known.(value.Value)
}

func (s *lockingModel) nodeValue(m machine) value.Value {
	switch roleOf(m.Name) {
	case Homes:
		return s.homeValue(m)
	case Sites:
		return s.siteValue(m)
	default:
		return s.detectorValue(m)
	}
}

func epochValue(m machine) value.Value { return value.Int(max(0, len(m.Log)-1)) }

func running(m machine, kind locking.TimerKind) bool {
	return slices.ContainsFunc(m.Timers, func(timer locking.Timer) bool { return timer.Kind == kind })
}

func epochsValue(nodes []spec.Node, epochs map[spec.Node]locking.Epoch) value.Value {
	return value.Tuple(value.Each(nodes, func(node spec.Node) value.Value { return value.Int(epochs[node]) })...)
}

func (s *lockingModel) homeValue(m machine) value.Value {
	var home locking.ProgramStatus
	phase, try := "down", uint8(0)
	if client, up := m.Node.(*locking.Client); up {
		home = client.Status(0)
		phase, try = "done", attemptOf(home.Txn).try
	}
	if home.Waiting {
		phase = "waiting"
	} else if home.Cancelling {
		phase = "cancelling"
	}
	probes := cmh.StatusOf(home.Agent, home.Request)
	// Textbook probes keep no count of their one round. It has begun once its timer has fired.
	if s.detector.Textbook && !s.central() && home.Waiting && !running(m, cmh.Round) {
		probes.Round = 1
	}
	var marks, releasing []value.Value
	for initiator, round := range probes.Passed {
		marks = append(marks, value.Record(Fields{"initiator": RequestValue(initiator), "round": value.Int(round)}))
	}
	for initiator := range probes.Dependent {
		marks = append(marks, TxnValue(initiator))
	}
	for txn, sites := range home.Releasing {
		for _, site := range sites {
			releasing = append(releasing, s.messageValue(envelope{To: site, Message: locking.Release{Txn: txn}}))
		}
	}
	return value.Record(Fields{
		"epoch": epochValue(m), "phase": value.String(phase), "try": value.Int(try), "n": value.Int(home.Request.Number),
		"held":  value.Set(value.Each(home.Held, func(r locking.Request) value.Value { return value.Int(r.Number) })...),
		"round": value.Int(probes.Round), "marks": value.Set(marks...),
		"releasing": value.Set(releasing...), "epochs": epochsValue(s.sites, home.Epochs),
	})
}

func (s *lockingModel) siteValue(m machine) value.Value {
	var site locking.SiteStatus
	var holders, queue, branches, ended []value.Value
	if node, up := m.Node.(interface{ Status() locking.SiteStatus }); up {
		site = node.Status()
		for _, holder := range site.Table.Holders(onlyLock) {
			request := site.Branches[holder.Txn].Held[onlyLock]
			holders = append(holders, value.Record(Fields{"request": RequestValue(request), "mode": value.String(holder.Mode.String())}))
		}
		for _, waiter := range site.Table.Waiters(onlyLock) {
			queue = append(queue, RequestValue(site.Branches[waiter.Txn].Request))
		}
	}
	for _, b := range site.Branches {
		branches = append(branches, value.Record(Fields{"request": RequestValue(b.Request), "cancelled": value.Bool(b.Cancelled)}))
	}
	for txn := range site.Ended {
		ended = append(ended, TxnValue(txn))
	}
	reports, edges := central.LastReported(site.Agent)
	return value.Record(Fields{
		"epoch": epochValue(m), "up": value.Bool(m.Node != nil), "holders": value.Set(holders...), "queue": value.Tuple(queue...),
		"branches": value.Set(branches...), "ended": value.Set(ended...), "epochs": epochsValue(s.homes, site.Epochs),
		"ticking": value.Bool(running(m, central.Tick)), "number": value.Int(reports), "edges": value.Set(value.Each(edges, EdgeValue)...),
	})
}

func (s *lockingModel) detectorValue(m machine) value.Value {
	var detector central.Status
	if node, up := m.Node.(interface{ Status() central.Status }); up {
		detector = node.Status()
	}
	var reports []value.Value
	for site, report := range detector.Reports {
		reports = append(reports, s.messageValue(envelope{From: site, Message: report}))
	}
	return value.Record(Fields{
		"central": value.Bool(s.central()), "epoch": epochValue(m), "up": value.Bool(m.Node != nil),
		"reports": value.Set(reports...), "number": value.Int(detector.Begun), "checks": value.Tuple(value.Each(detector.Checks, checkValue)...),
	})
}

func checkValue(check central.CheckStatus) value.Value {
	var parts []value.Value
	for part, confirmed := range check.Confirmed {
		if confirmed {
			parts = append(parts, value.Int(part))
		}
	}
	return value.Record(Fields{
		"stamp": StampValue(check.Stamp), "cycle": value.Tuple(value.Each(check.Cycle, EdgeValue)...), "confirmed": value.Set(parts...),
	})
}
