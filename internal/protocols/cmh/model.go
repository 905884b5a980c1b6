package cmh

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/base/bitgraph"
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/cmh/or"
	"github.com/lockstep/lockstep/spec"
)

// MaxProcesses is the size of the largest model. Five have a million graphs.
const MaxProcesses = 4

type (
	state    = cluster.State
	message  = fmt.Stringer
	node     = ref.Node[message, ref.None, cmh.Process]
	effects  = ref.Effects[message, ref.None, cmh.Process]
	envelope = cluster.Envelope[message]
	input    = cluster.Input[message, cmh.Process]
	machine  = cluster.Machine[message, ref.None, cmh.Process]

	clusterConfig[V any] = cluster.Config[message, ref.None, cmh.Process, V]
)

// ModelSize is what both models are bounded by.
type ModelSize struct {
	Processes int
	// Initiator is the one process that may initiate, from 1. With 0, any may.
	Initiator int
	// Initiations is how many there are in one behaviour.
	Initiations int
}

func (s ModelSize) validate() error {
	if s.Processes < 2 || s.Processes > MaxProcesses {
		return fmt.Errorf("%d processes: there must be 2 to %d", s.Processes, MaxProcesses)
	}
	if s.Initiator < 0 || s.Initiator > s.Processes {
		return fmt.Errorf("the initiator is %d, but there are %d processes", s.Initiator, s.Processes)
	}
	return nil
}

func (s ModelSize) mayInitiate(p cmh.Process) bool {
	return s.Initiator == 0 || s.Initiator == index(p)+1
}

// Processes and sites are indexed from 0 here, and numbered from 1 in the specs.
var (
	processNames = [MaxProcesses]spec.Txn{"P1", "P2", "P3", "P4"}
	siteNames    = [MaxProcesses]spec.Node{"s1", "s2", "s3", "s4"}
)

func index(p cmh.Process) int { return slices.Index(processNames[:], p.Name) }

// number is 0 for no process.
func number(p cmh.Process) value.Value { return value.Int(index(p) + 1) }

// placement gives each process's site.
type placement [MaxProcesses]int

var oneToASite = placement{0, 1, 2, 3}

func (at placement) process(p int) cmh.Process {
	return cmh.Process{Name: processNames[p], Site: siteNames[at[p]]}
}

func (at placement) wait(p int, others set) cmh.Wait {
	wait := cmh.Wait{Process: at.process(p)}
	for q := range others.All {
		wait.For = append(wait.For, at.process(q))
	}
	return wait
}

// starts has, for every graph of n processes, the waits that make it.
func (at placement) starts(n int) [][]envelope {
	starts := make([][]envelope, 1)
	for p := range n {
		var longer [][]envelope
		for _, others := range subsetsWithout(p, n) {
			wait := at.wait(p, others)
			for _, start := range starts {
				longer = append(longer, append(slices.Clip(start), envelope{To: wait.Process.Site, Message: wait}))
			}
		}
		starts = longer
	}
	return starts
}

type (
	// set is a set of processes, by index.
	set = bitgraph.Set
	// graph has the set that each process waits for.
	graph = bitgraph.Graph
)

func setOf(processes ...cmh.Process) (s set) {
	for _, p := range processes {
		s |= bitgraph.Of(index(p))
	}
	return s
}

func subsetsWithout(p, n int) (subsets []set) {
	for s := range set(1 << n) {
		if !s.Has(p) {
			subsets = append(subsets, s)
		}
	}
	return subsets
}

func setValue(s set) value.Value {
	var members []value.Value
	for p := range s.All {
		members = append(members, value.Int(p+1))
	}
	return value.Set(members...)
}

// perProcess is a function on 1..n.
func perProcess(n int, of func(p int) value.Value) value.Value {
	values := make([]value.Value, n)
	for p := range values {
		values[p] = of(p)
	}
	return value.Tuple(values...)
}

// bag is a TLA+ bag.
type bag map[value.Value]int

func (b bag) value() value.Value {
	mapping := make(map[value.Value]value.Value, len(b))
	for element, count := range b {
		mapping[element] = value.Int(count)
	}
	return value.Function(mapping)
}

// countingSite wraps a site, and counts the messages that it sends.
type countingSite[Site node] struct {
	site Site
	sent map[message]int
}

func newCountingSite[Site node](site Site) node { return &countingSite[Site]{site, map[message]int{}} }

func (t *countingSite[Site]) Recover(log []ref.None, out effects) { t.site.Recover(log, out) }
func (t *countingSite[Site]) Timeout(p cmh.Process, out effects) {
	t.site.Timeout(p, countingEffects{out, t.sent})
}

func (t *countingSite[Site]) Receive(from spec.Node, m message, out effects) {
	t.site.Receive(from, m, countingEffects{out, t.sent})
}

type countingEffects struct {
	effects
	sent map[message]int
}

func (c countingEffects) Send(to spec.Node, m message) {
	if _, own := m.(or.Letter); !own {
		c.sent[m]++
	}
	c.effects.Send(to, m)
}

// addTermination says that the network empties, so long as messages arrive.
func addTermination(m *model.Model[state], quiet func(state) bool, receives ...model.Action) {
	m.Liveness = []model.LeadsTo[state]{{Name: "Termination", Eventually: quiet}}
	m.Fairness = []model.Fairness{{Name: "Receive", Covers: func(step model.Step) bool { return slices.Contains(receives, step.Action) }}}
}

// siteCluster is a cluster of n sites, which the model knows by views V.
type siteCluster[V any] struct {
	*cluster.Cluster[message, ref.None, cmh.Process, V]
	n int
}

func (s siteCluster[V]) messages(at state) iter.Seq[message] {
	return func(yield func(message) bool) {
		for site := range s.n {
			for _, e := range s.Inbox(at, site) {
				if !yield(e.Message) {
					return
				}
			}
		}
	}
}

func (s siteCluster[V]) quiet(at state) bool {
	for range s.messages(at) {
		return false
	}
	return true
}
