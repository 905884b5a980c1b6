package locking

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// workload is the nodes of one run, and what they do.
type workload struct {
	homes          []home
	sites          []spec.Node
	period, resend time.Duration
	crashing       roles
	// slowNode, if set, is a home or site that takes lag to read each message of the detector.
	slowNode spec.Node
	lag      time.Duration
}

// roles is a set of kinds of node.
type roles uint8

const (
	homeNodes roles = 1 << iota
	siteNodes
	centralNode
	everyNode = homeNodes | siteNodes | centralNode
)

type home struct {
	name     spec.Node
	programs []locking.Program
}

var (
	homeNames = []spec.Node{"h1", "h2", "h3", "h4"}
	siteNames = []spec.Node{"A", "B", "C"}
	lockNames = []spec.Lock{"w", "x", "y", "z"}
)

const (
	maxTxns = 6
	// numbersPerRound numbers the second round of a long run t11, t12 and so on.
	numbersPerRound = 10
)

// plan is what gofuzz fills. All zeros are two transactions that take two locks
// on two sites in opposite order.
type plan struct {
	Txns, Homes, Sites, Locks, Period, Resend, Crashing, SlowNode, Lag uint8
	// With AnyLocks, transactions take random locks. Otherwise they form a ring: each
	// takes a lock of its own and keeps asking for its neighbour's, so that with
	// timeouts and aborts a cycle comes and goes while it is being looked for.
	AnyLocks bool
	// Each run leaves out some of these, so that the others come up more often.
	Readers, Timeouts, Aborts, OpenSession bool
	Programs                               [maxTxns]programPlan
}

type programPlan struct {
	Steps, Delay, Patience, Retries uint8
	Step                            [4]stepPlan
}

type stepPlan struct{ Lock, Mode, Pause, Timeout uint8 }

func pick[T any](index uint8, choices ...T) T { return choices[int(index)%len(choices)] }

const ms = time.Millisecond

// quiet is well beyond any timer of a workload, and any two laps of a probe.
const quiet = 150 * ms

func drawWorkload(c *Cluster, alwaysTimeOut bool) workload {
	var p plan
	c.Fill(&p)
	txns := pick(p.Txns, 2, 2, 3)
	homes, sites, locks := txns, txns, txns
	if p.AnyLocks {
		txns = pick(p.Txns, 2, 3, 3, 4, 4, 6)
		homes, sites, locks = min(txns, pick(p.Homes, 4, 4, 2, 1)), pick(p.Sites, 2, 2, 3, 1), pick(p.Locks, 2, 2, 3, 4)
	}
	p.Readers = p.Readers && p.AnyLocks
	w := workload{
		homes: make([]home, homes), sites: siteNames[:sites],
		period: pick(p.Period, 8*ms, 3*ms), resend: pick(p.Resend, 25*ms, 70*ms),
		// A crash ends every transaction that it touches, and few live to deadlock.
		crashing: pick(p.Crashing, everyNode, 0, 0, siteNodes, siteNodes, homeNodes, centralNode, centralNode),
	}
	if !p.AnyLocks {
		w.slowNode = pick(p.SlowNode, "", "h1", "h2", homeNames[homes-1], siteNames[sites-1])
		w.period, w.lag = 8*ms, pick(p.Lag, 8*ms, 15*ms)
	}
	// Only the crash of a site removes an edge without any home knowing. That
	// matters if the rest of the cycle forms later, and nobody asks the site again.
	if !p.AnyLocks && w.crashing == siteNodes {
		w.slowNode, w.lag, w.resend, p.Timeouts, p.Aborts = "h1", 25*ms, quiet, false, false
	}
	for t := range txns {
		h := &w.homes[t%homes]
		h.name, h.programs = homeNames[t%homes], append(h.programs, p.program(0, t, locks, w.sites, alwaysTimeOut))
	}
	// In a long run each transaction is followed by another, drawn anew.
	last := make([]*locking.Program, txns)
	for t := range last {
		last[t] = &w.homes[t%homes].programs[t/homes]
	}
	for round := 1; round < c.Length(); round++ {
		for t := range last {
			c.Fill(&p.Programs[t])
			last[t].Next = new(p.program(round, t, locks, w.sites, alwaysTimeOut))
			last[t] = last[t].Next
		}
	}
	// A deadlock must be found even beside a reader that never releases its lock. Those
	// behind that reader wait, and ask again, for ever.
	if p.OpenSession && p.Readers && !alwaysTimeOut {
		reader := locking.Step{Site: w.sites[0], Lock: lockNames[0], Mode: spec.S}
		w.homes[0].programs = append(w.homes[0].programs,
			locking.Program{Name: "open", Age: locking.Age(txns + 1), Steps: []locking.Step{reader}, StaysOpen: true})
		c.Quiet = quiet
	}
	return w
}

func (p *plan) program(round, t, locks int, sites []spec.Node, alwaysTimeOut bool) locking.Program {
	planned := p.Programs[t]
	number := round*numbersPerRound + t + 1
	program := locking.Program{Name: spec.Txn("t" + strconv.Itoa(number)), Age: locking.Age(number), Retries: pick(planned.Retries, 0, 1, 2)}
	steps := 2
	if p.AnyLocks {
		steps, program.Delay = pick(planned.Steps, 2, 2, 3, 4), pick(planned.Delay, 0, 0, 0, 6*ms)
	} else if p.Timeouts {
		steps = len(planned.Step)
	}
	if p.Aborts {
		program.Patience = pick(planned.Patience, 0, 0, 4*ms, 10*ms, 20*ms)
	}
	for i, step := range planned.Step[:steps] {
		lock := (t + min(i, 1)) % locks
		if p.AnyLocks {
			lock = (t + i + pick(step.Lock, 0, 0, 0, 0, 0, 1, 2, 3)) % locks
		}
		want := locking.Want{Site: sites[lock%len(sites)], Lock: lockNames[lock], Mode: spec.X}
		if p.Readers {
			want.Mode = pick(step.Mode, spec.X, spec.S)
		}
		if p.Timeouts {
			want.Timeout = pick(step.Timeout, 0, 5*ms, 10*ms, 15*ms, 20*ms, 26*ms, 32*ms, 40*ms)
		}
		if alwaysTimeOut && want.Timeout == 0 {
			want.Timeout = quiet
		}
		program.Steps = append(program.Steps, locking.Step{Want: want, Pause: pick(step.Pause, 0, 0, 0, 5*ms, 12*ms, 18*ms, 30*ms)})
	}
	return program
}

// describe begins the story with who wants what.
func (w workload) describe(c *Cluster) {
	if !c.RecordsStory() {
		return
	}
	for _, h := range w.homes {
		for _, p := range h.programs {
			var wants []string
			for _, step := range p.Steps {
				wants = append(wants, fmt.Sprintf("%v on %s at %s", step.Mode, step.Lock, step.Site))
			}
			c.Say("%s at %s wants %s", p.Name, h.name, strings.Join(wants, ", then "))
			if p.Next != nil {
				c.Say("%s is followed by %s, and so on for %d rounds", p.Name, p.Next.Name, c.Length())
			}
		}
	}
}
