package cmh

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/static"
	"github.com/lockstep/lockstep/spec"
)

// The actions of tla/deadlock/CMHStatic.tla. Initiate is the first of tla/deadlock/CMHOr.tla too.
const (
	initiate model.Action = iota
	receiveProbe
	lose
)

// staticView is one site. Its arrays are filled in for its own processes alone.
type staticView struct {
	hosts, declared   set
	waits, dependents graph
	sent              bag
	// withinBound says that each probe was sent once, along an edge out of the site.
	withinBound bool
}

// staticSystem has the processes that have initiated as its ghost.
type staticSystem struct{ siteCluster[staticView] }

// NewStaticModel returns the model cmh-static, which mirrors tla/deadlock/CMHStatic.tla: every
// wait-for graph, with the processes shared out among sites in every way.
func NewStaticModel(size ModelSize, losses int) (*model.Model[cluster.State], error) {
	if err := size.validate(); err != nil {
		return nil, err
	}
	return staticModel(staticConfig(size, losses))
}

func staticConfig(size ModelSize, losses int) clusterConfig[staticView] {
	config := clusterConfig[staticView]{
		Nodes: siteNames[:size.Processes], Network: cluster.Once, MaxLosses: losses, View: newStaticView,
		NewNode: func(spec.Node) node { return newCountingSite(static.NewSite(0)) },
		Label: func(_, _ *staticView, in input) (model.Action, bool) {
			switch in.Kind {
			case cluster.Timeout:
				return initiate, size.mayInitiate(in.Timer)
			case cluster.Lose:
				return lose, true
			default:
				return receiveProbe, true
			}
		},
		Observe: func(from, _ state, move *cluster.Move[message, cmh.Process, staticView]) (cluster.Ghost, bool) {
			if move.Action != initiate {
				return from.Ghost, true
			}
			return from.Ghost | cluster.Ghost(setOf(move.Input.Timer)), bits.OnesCount32(uint32(from.Ghost)) < size.Initiations
		},
	}
	for _, at := range placements(size.Processes) {
		config.Starts = append(config.Starts, at.starts(size.Processes)...)
	}
	return config
}

func staticModel(config clusterConfig[staticView]) (*model.Model[state], error) {
	sites := cluster.New(config)
	s := staticSystem{siteCluster[staticView]{sites, len(config.Nodes)}}
	actions := []string{"Initiate", "ReceiveProbe"}
	if config.MaxLosses > 0 {
		actions = append(actions, "Lose")
	}
	m, err := sites.Model("cmh-static", actions)
	if err != nil {
		return nil, err
	}
	m.Variables = s.variables
	m.Invariants = []model.Predicate[state]{
		{Name: "NoFalseDeadlock", Holds: s.noFalseDeadlock},
		{Name: "NoMissedDeadlock", Holds: s.noMissedDeadlock},
		{Name: "OneProbeAnEdge", Holds: s.oneProbeAnEdge},
	}
	m.Sometimes = []model.Predicate[state]{{Name: "Declares", Holds: func(at state) bool { return s.declared(at) != 0 }}}
	addTermination(m, s.quiet, receiveProbe)
	return m, nil
}

// placements has each way to group n processes, once: a site has the index of
// its first process.
func placements(n int) []placement {
	all := []placement{{}}
	for p := 1; p < n; p++ {
		var longer []placement
		for _, at := range all {
			for site := range p + 1 {
				if at[p] = site; at[site] == site {
					longer = append(longer, at)
				}
			}
		}
		all = longer
	}
	return all
}

func newStaticView(m machine) staticView {
	t := m.Node.(*countingSite[*static.Site])
	v := staticView{sent: bag{}, withinBound: true}
	for p, name := range processNames {
		process := cmh.Process{Name: name, Site: m.Name}
		if known, here := t.site.State(process); here {
			v.hosts |= setOf(process)
			v.waits[p], v.dependents[p] = setOf(known.WaitsFor...), setOf(slices.Collect(maps.Keys(known.Dependents))...)
		}
		if t.site.Deadlocked(process) {
			v.declared |= setOf(process)
		}
	}
	for sent, count := range t.sent {
		probe := sent.(static.Probe)
		v.sent[probeValue(probe)] = count
		leaves := (v.waits[index(probe.Sender)] &^ v.hosts).Has(index(probe.Receiver))
		v.withinBound = v.withinBound && count == 1 && leaves
	}
	return v
}

func probeValue(m static.Probe) value.Value {
	return value.Tuple(number(m.Initiator), number(m.Sender), number(m.Receiver))
}

func (s staticSystem) declared(at state) (declared set) {
	for site := range s.n {
		declared |= s.View(at, site).declared
	}
	return declared
}

// onCycle returns those of the processes that are on a cycle.
func (s staticSystem) onCycle(at state, processes set) set {
	if processes == 0 {
		return 0
	}
	var waits graph
	for site := range s.n {
		for p, others := range s.View(at, site).waits {
			waits[p] |= others
		}
	}
	return waits.OnCycles(processes)
}

func (s staticSystem) noFalseDeadlock(at state) bool {
	declared := s.declared(at)
	return s.onCycle(at, declared) == declared
}

func (s staticSystem) noMissedDeadlock(at state) bool {
	cleared := set(at.Ghost) &^ s.declared(at)
	for m := range s.messages(at) {
		if cleared &^= setOf(m.(static.Probe).Initiator); cleared == 0 {
			break
		}
	}
	return s.onCycle(at, cleared) == 0
}

func (s staticSystem) oneProbeAnEdge(at state) bool {
	for site := range s.n {
		if !s.View(at, site).withinBound {
			return false
		}
	}
	return true
}

func (s staticSystem) variables(at state) value.State {
	var placed placement
	var probes []value.Value
	sent := bag{}
	for site := range s.n {
		for p := range s.View(at, site).hosts.All {
			placed[p] = site
		}
		maps.Copy(sent, s.View(at, site).sent)
	}
	for m := range s.messages(at) {
		probes = append(probes, probeValue(m.(static.Probe)))
	}
	return value.State{
		"waits":      perProcess(s.n, func(p int) value.Value { return setValue(s.View(at, placed[p]).waits[p]) }),
		"site":       perProcess(s.n, func(p int) value.Value { return value.Int(placed[p] + 1) }),
		"initiated":  setValue(set(at.Ghost)),
		"dependents": perProcess(s.n, func(p int) value.Value { return setValue(s.View(at, placed[p]).dependents[p]) }),
		"probes":     value.Set(probes...),
		"sent":       sent.value(),
		"losses":     value.Int(at.Losses),
	}
}
