package cmh

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/spec"
)

// What cmh-static and cmh-or share.
type (
	probeSystem  = fuzz.System[fmt.Stringer, ref.None, cmh.Process]
	probeCluster = fuzz.Cluster[fmt.Stringer, ref.None, cmh.Process]
	probeEffects = ref.Effects[fmt.Stringer, ref.None, cmh.Process]
)

const (
	// MessageBound is broken by more messages on an edge than the paper allows.
	MessageBound spec.Rule = "message-bound"

	probeDelay    = 10 * time.Millisecond
	maxProbeSites = 8
	maxFanOut     = 3

	countDeclared = "deadlock declared"
	countFullSize = "run with 64 processes on 8 sites"
)

// probeSizes favours small runs, which are quick and show most faults.
var probeSizes = []int{2, 3, 3, 4, 4, 4, 5, 5, 6, 6, 8, 8, 12, 16, 32, 64}

// probeLayout puts the processes in a ring. Each waits only for those within its reach.
// A short reach makes many small cycles, and a long one few large ones.
type probeLayout struct {
	processes     []cmh.Process
	sites         []spec.Node
	reach, fanOut int
}

// probePicks chooses some of the processes in reach.
type probePicks struct {
	Count  uint8
	Others [maxFanOut]uint8
}

func drawProbeLayout(c *probeCluster) probeLayout {
	n := probeSizes[c.Draw(len(probeSizes))]
	l := probeLayout{reach: min(1<<c.Draw(7), n-1), fanOut: 1 + c.Draw(maxFanOut)}
	for site := range min(1+c.Draw(maxProbeSites), n) {
		l.sites = append(l.sites, spec.Node(rune('A'+site)))
	}
	for p := range n {
		site := l.sites[(p+c.Draw(len(l.sites)))%len(l.sites)]
		l.processes = append(l.processes, cmh.Process{Name: spec.Txn(fmt.Sprint("T", p+1)), Site: site})
	}
	if n == slices.Max(probeSizes) && len(l.sites) == maxProbeSites {
		c.Count(countFullSize)
	}
	c.Horizon = 100 * n
	return l
}

func (l probeLayout) other(p int, pick uint8) cmh.Process {
	n, distance := len(l.processes), 1+int(pick/2)%l.reach
	if pick%2 == 1 {
		distance = n - distance
	}
	return l.processes[(p+distance)%n]
}

func (l probeLayout) wait(p int, picks probePicks) cmh.Wait {
	wait := cmh.Wait{Process: l.processes[p]}
	for _, pick := range picks.Others[:1+int(picks.Count)%l.fanOut] {
		wait.For = append(wait.For, l.other(p, pick))
	}
	return wait
}

// actualWaits is the wait-for graph as the workload made it. The oracles use
// this, and take only its declarations from a detector.
type actualWaits map[cmh.Process][]cmh.Process

// reachableFrom returns every process that p waits for, directly or transitively.
func (w actualWaits) reachableFrom(p cmh.Process) map[cmh.Process]bool {
	reached := map[cmh.Process]bool{}
	for queue := []cmh.Process{p}; len(queue) > 0; queue = queue[1:] {
		for _, next := range w[queue[0]] {
			if !reached[next] {
				reached[next] = true
				queue = append(queue, next)
			}
		}
	}
	return reached
}

// probeOracle compares a detector's declarations with who is really deadlocked.
type probeOracle struct {
	cluster    *probeCluster
	deadlocked func(cmh.Process) bool
	// mustDeclare are those that were deadlocked when they initiated.
	mustDeclare []cmh.Process
	declared    map[cmh.Process]bool
	sent        map[fmt.Stringer]int
}

func newProbeOracle(c *probeCluster, deadlocked func(cmh.Process) bool) *probeOracle {
	return &probeOracle{cluster: c, deadlocked: deadlocked, declared: map[cmh.Process]bool{}, sent: map[fmt.Stringer]int{}}
}

func (o *probeOracle) initiates(p cmh.Process) (mustDeclare bool) {
	if mustDeclare = o.deadlocked(p); mustDeclare {
		o.mustDeclare = append(o.mustDeclare, p)
	}
	return mustDeclare
}

// observe records whether the detector now declares a process deadlocked.
func (o *probeOracle) observe(p cmh.Process, declares bool) (isNew bool) {
	if !declares || o.declared[p] {
		return false
	}
	o.declared[p] = true
	o.cluster.Count(countDeclared)
	o.cluster.Say("%v finds that it is deadlocked", p)
	if !o.deadlocked(p) {
		o.cluster.Violate(spec.FalseDeadlock, "%v is declared deadlocked, and is not", p)
	}
	return true
}

// sends checks a message of the detector against the bound. The message names its initiation and its edge.
func (o *probeOracle) sends(m fmt.Stringer, onAnEdge bool) {
	if o.sent[m]++; o.sent[m] == 2 {
		o.cluster.Violate(MessageBound, "%v is sent twice", m)
	}
	if !onAnEdge {
		o.cluster.Violate(MessageBound, "%v follows no edge that it may", m)
	}
}

func (o *probeOracle) checkAtEnd() {
	for _, p := range o.mustDeclare {
		if !o.declared[p] {
			o.cluster.Violate(spec.MissedDeadlock, "%v was deadlocked when it initiated, and never found out", p)
		}
	}
}
