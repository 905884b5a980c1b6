package locking

import (
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// slowReader makes a node wait before it reads each of the detector's messages, as if
// they had been slow to arrive. The scheduler can do that too, but seldom holds one
// back for as long as it takes a cycle to go and another wait to begin.
type slowReader struct {
	locking.Detector
	lag time.Duration
}

func (d slowReader) AtHome() locking.Agent[locking.Home] {
	return &slowAgent[locking.Home]{Agent: d.Detector.AtHome(), lag: d.lag}
}

func (d slowReader) AtSite() locking.Agent[locking.Site] {
	return &slowAgent[locking.Site]{Agent: d.Detector.AtSite(), lag: d.lag}
}

const readLate locking.TimerKind = "read message"

type slowAgent[Part locking.Home | locking.Site] struct {
	locking.Agent[Part]
	lag      time.Duration
	received []delayedMessage
}

type delayedMessage struct {
	from    spec.Node
	message locking.Message
}

func (a *slowAgent[Part]) Receive(_ *Part, from spec.Node, message locking.Message, out locking.Effects) {
	a.received = append(a.received, delayedMessage{from, message})
	out.SetTimer(locking.Timer{Kind: readLate, Request: locking.Request{Number: len(a.received)}}, a.lag)
}

func (a *slowAgent[Part]) Timeout(part *Part, timer locking.Timer, out locking.Effects) {
	if timer.Kind != readLate {
		a.Agent.Timeout(part, timer, out)
		return
	}
	due := a.received[timer.Request.Number-1]
	a.Agent.Receive(part, due.from, due.message, out)
}
