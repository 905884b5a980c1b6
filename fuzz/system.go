// Package fuzz runs protocol nodes in a deterministic simulator, and searches
// for a schedule of deliveries, timeouts and faults that breaks a rule.
//
// Describe a protocol as a [System] and hand it to [Native] for a
// `go test -fuzz` target, or to a [Campaign] for a seeded search. Each run has a
// faulty phase, then a healed one in which the system must settle, and is judged
// by the rules of package spec. A [Scenario] directs one run by hand.
package fuzz

import (
	"cmp"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Faults is a set of things that may go wrong. Whatever the set, messages take
// any time to arrive, so a timer may run out before they do.
type Faults uint8

// The faults.
const (
	// Loss drops messages. Without it, a message waits for a node that is down
	// or a link that is cut.
	Loss Faults = 1 << iota
	// Repeats delivers a message more than once.
	Repeats
	// Reordering lets a message overtake another between the same two nodes.
	Reordering
	// Partitions cut links for a while.
	Partitions
	// Crashes stop a node between any two effects, and may lose unforced records.
	Crashes

	AllFaults = Loss | Repeats | Reordering | Partitions | Crashes
	// NoFaults leaves reliable first-in-first-out channels.
	NoFaults = AllFaults + 1
)

// The rules that the simulator adds to those of package spec.
const (
	// Settling is broken by a system that is still busy long after all is healed.
	Settling spec.Rule = "settling"
	// Panic is broken by a node that panics.
	Panic spec.Rule = "panic"
	// Hang is broken by a node whose handler never returns.
	Hang spec.Rule = "hang"
)

// System is a protocol with messages M, log records R and timers T.
type System[M, R any, T comparable] struct {
	Name    string
	Summary string
	// Tolerates is what may go wrong. Left out, it is AllFaults.
	Tolerates Faults
	// Counters names what a thorough search should reach, so that a count of
	// zero is shown too. See [Run.Count].
	Counters []string
	// Setup begins a run: it draws a configuration and a workload, and adds the
	// nodes. It is called from many goroutines, so runs must share no state.
	Setup func(c *Cluster[M, R, T])
	// Open, if set, takes the place of Setup. Each worker calls it once, uses
	// setup for all of its runs, one at a time, and then calls done, if not nil.
	Open func() (setup func(c *Cluster[M, R, T]), done func() error, err error)
	// HangTimeout is how long one handler may run, in real time, before it breaks
	// the rule Hang. Left out, it is 5 s. A negative value means no limit.
	HangTimeout time.Duration
}

// Target is a [System] of any types.
type Target interface {
	About() About
	open() (*Run, error)
}

// About introduces a system or a scenario.
type About struct {
	Name    string
	Summary string
}

// About returns the system's name and summary.
func (s System[M, R, T]) About() About { return About{s.Name, s.Summary} }

func (s System[M, R, T]) open() (*Run, error) {
	c := &Cluster[M, R, T]{Run: newRun(s.Name, s.Tolerates, s.Counters), setup: s.Setup}
	c.typed, c.hangTimeout = c, cmp.Or(s.HangTimeout, c.hangTimeout)
	if s.Open == nil {
		return c.Run, nil
	}
	var err error
	c.setup, c.done, err = s.Open()
	return c.Run, err
}
