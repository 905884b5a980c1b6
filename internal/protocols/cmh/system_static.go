package cmh

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/static"
	"github.com/lockstep/lockstep/spec"
)

const (
	countByProbe  = "deadlock found by a probe"
	countLocally  = "deadlock found within a site"
	countOffCycle = "initiator waits on a cycle, but is not on one"
	countLateWait = "wait begins after probes have set out"
)

// Static is the AND model, with no aborts and no loss.
var Static = probeSystem{
	Name:      "cmh-static",
	Summary:   "Chandy-Misra-Haas, AND model, with no aborts: up to 64 processes on 8 sites",
	Tolerates: fuzz.Reordering | fuzz.Repeats | fuzz.Partitions,
	Counters:  []string{countDeclared, countByProbe, countLocally, countOffCycle, countLateWait, countFullSize},
	Setup: func(c *probeCluster) {
		layout := drawProbeLayout(c)
		grows := c.Draw(2) == 1
		var early, late []cmh.Wait
		for p := range layout.processes {
			var plan struct {
				Fate  uint8
				Picks probePicks
			}
			switch c.Fill(&plan); {
			case plan.Fate%8 == 7: // It runs for ever.
			case plan.Fate%2 == 1 && grows:
				late = append(late, layout.wait(p, plan.Picks))
			default:
				early = append(early, layout.wait(p, plan.Picks))
			}
		}
		addStaticSites(c, layout, early, late)
	},
}

// staticWorkload makes a wait-for graph, and records it as a history too: each
// process holds a row, which those that wait for it want to read. So a run is
// judged twice, by the oracle and by the rules of package spec.
type staticWorkload struct {
	*probeOracle
	layout      probeLayout
	early, late []cmh.Wait
	waits       actualWaits
	// victims are not emitted until the graph is complete. The rules take a victim's
	// edges to be gone, whereas here no wait ever ends.
	victims []cmh.Process
}

// addStaticSites begins the early waits at once, and the late ones at any time.
func addStaticSites(c *probeCluster, layout probeLayout, early, late []cmh.Wait) {
	w := &staticWorkload{layout: layout, early: early, late: late, waits: actualWaits{}}
	w.probeOracle = newProbeOracle(c, w.onCycle)
	sites := map[spec.Node]*static.Site{}
	for _, name := range layout.sites {
		sites[name] = static.NewSite(probeDelay)
		c.AddSteady(name, staticSite{sites[name], name, w})
	}
	n := len(layout.processes)
	c.Patience += n * n * maxFanOut
	c.Reliable = func(m fmt.Stringer) bool { _, isWait := m.(cmh.Wait); return isWait }
	c.OnSend = func(from, to spec.Node, m fmt.Stringer) {
		if probe, ok := m.(static.Probe); ok {
			w.sends(m, from != to && slices.Contains(w.waits[probe.Sender], probe.Receiver))
		}
	}
	c.AtEnd(func() {
		for _, p := range layout.processes {
			w.observe(p, sites[p.Site].Deadlocked(p))
		}
		w.checkAtEnd()
	})
}

func (w *staticWorkload) onCycle(p cmh.Process) bool { return w.waits.reachableFrom(p)[p] }

func rowOf(p cmh.Process) spec.Lock { return spec.Lock("row" + p.Name[1:]) }

// staticSite puts the workload and the oracle around a site.
type staticSite struct {
	site *static.Site
	name spec.Node
	*staticWorkload
}

func (s staticSite) Recover(log []ref.None, out probeEffects) {
	s.site.Recover(log, out)
	// The first site to start emits the grant of every row, so that each wait follows the grant of its row.
	if s.name == s.layout.sites[0] {
		for _, p := range s.layout.processes {
			out.Emit(spec.Event{Kind: spec.EventGrant, Node: p.Site, Txn: p.Name, Lock: rowOf(p), Mode: spec.X})
		}
	}
	for _, wait := range s.early {
		if wait.Process.Site == s.name {
			s.Receive(s.name, wait, out)
		}
	}
	for _, wait := range s.late {
		if wait.Process.Site == s.name {
			out.Send(s.name, wait)
		}
	}
}

func (s staticSite) Receive(from spec.Node, message fmt.Stringer, out probeEffects) {
	s.site.Receive(from, message, out)
	switch m := message.(type) {
	case cmh.Wait:
		if len(s.sent) > 0 {
			s.cluster.Count(countLateWait)
		}
		s.waits[m.Process] = m.For
		for _, holder := range m.Set() {
			out.Emit(spec.Event{Kind: spec.EventWait, Node: holder.Site, Txn: m.Process.Name, Lock: rowOf(holder), Mode: spec.S})
		}
		s.emitVictims(out)
	case static.Probe:
		s.ask(m.Initiator, countByProbe, out)
	}
}

func (s staticSite) Timeout(p cmh.Process, out probeEffects) {
	if !s.initiates(p) {
		reachableFrom := s.waits.reachableFrom(p)
		if slices.ContainsFunc(s.mustDeclare, func(q cmh.Process) bool { return reachableFrom[q] }) {
			s.cluster.Count(countOffCycle)
		}
	}
	s.site.Timeout(p, out)
	s.ask(p, countLocally, out)
}

func (s staticSite) ask(p cmh.Process, counter string, out probeEffects) {
	if s.observe(p, s.site.Deadlocked(p)) {
		s.cluster.Count(counter)
		s.victims = append(s.victims, p)
		s.emitVictims(out)
	}
}

func (w *staticWorkload) emitVictims(out probeEffects) {
	if len(w.waits) < len(w.early)+len(w.late) {
		return
	}
	for _, p := range w.victims {
		out.Emit(spec.Event{Kind: spec.EventVictim, Node: p.Site, Txn: p.Name})
		w.releaseRow(p, out)
	}
	w.victims = nil
}

// releaseRow gives a victim's row to those that wait for it, so that none is left stuck.
func (w *staticWorkload) releaseRow(victim cmh.Process, out probeEffects) {
	out.Emit(spec.Event{Kind: spec.EventRelease, Node: victim.Site, Txn: victim.Name, Lock: rowOf(victim)})
	for _, p := range w.layout.processes {
		if p != victim && slices.Contains(w.waits[p], victim) {
			out.Emit(spec.Event{Kind: spec.EventGrant, Node: victim.Site, Txn: p.Name, Lock: rowOf(victim), Mode: spec.S})
		}
	}
}
