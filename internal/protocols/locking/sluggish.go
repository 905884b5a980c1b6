package locking

import (
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// sluggish makes a node leave the detector's messages lying for a while, as if
// they had been slow to come. The scheduler can do that too, but seldom holds one
// back for as long as it takes a cycle to go and another wait to begin.
type sluggish struct {
	locking.Detector
	lag time.Duration
}

func (d sluggish) AtHome() locking.Agent[locking.Home] {
	return &sluggishAgent[locking.Home]{Agent: d.Detector.AtHome(), lag: d.lag}
}

func (d sluggish) AtSite() locking.Agent[locking.Site] {
	return &sluggishAgent[locking.Site]{Agent: d.Detector.AtSite(), lag: d.lag}
}

const readLate locking.TimerKind = "read message"

type sluggishAgent[Part locking.Home | locking.Site] struct {
	locking.Agent[Part]
	lag      time.Duration
	received []letter
}

type letter struct {
	from    spec.Node
	message locking.Message
}

func (a *sluggishAgent[Part]) Receive(_ *Part, from spec.Node, message locking.Message, out locking.Effects) {
	a.received = append(a.received, letter{from, message})
	out.SetTimer(locking.Timer{Kind: readLate, Request: locking.Request{Number: len(a.received)}}, a.lag)
}

func (a *sluggishAgent[Part]) Timeout(part *Part, timer locking.Timer, out locking.Effects) {
	if timer.Kind != readLate {
		a.Agent.Timeout(part, timer, out)
		return
	}
	due := a.received[timer.Request.Number-1]
	a.Agent.Receive(part, due.from, due.message, out)
}
