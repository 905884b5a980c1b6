package locking

import (
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Detector is a way to break deadlocks. It puts a new agent into each home and
// each site as that starts.
type Detector interface {
	AtHome() Agent[Home]
	AtSite() Agent[Site]
}

// Agent is a detector's share of a home or a site. It is given the messages and
// timers that the part does not know.
type Agent[Part Home | Site] interface {
	// Blocked says that a home has sent a request, or a site has queued it.
	Blocked(part *Part, wait Request, out Effects)
	// Unblocked says that the wait is over, however it ended.
	Unblocked(part *Part, wait Request, out Effects)
	Receive(part *Part, from spec.Node, message Message, out Effects)
	Timeout(part *Part, timer Timer, out Effects)
}

// Idle is an agent that does nothing. Others embed it.
type Idle[Part Home | Site] struct{}

// Blocked does nothing.
func (Idle[Part]) Blocked(*Part, Request, Effects) {}

// Unblocked does nothing.
func (Idle[Part]) Unblocked(*Part, Request, Effects) {}

// Receive does nothing.
func (Idle[Part]) Receive(*Part, spec.Node, Message, Effects) {}

// Timeout does nothing.
func (Idle[Part]) Timeout(*Part, Timer, Effects) {}

// Timeouts takes every wait that lasts too long for a deadlock. It needs no
// messages, and kills innocent waiters.
type Timeouts struct{ After time.Duration }

// AtHome returns the agent that times each wait.
func (d Timeouts) AtHome() Agent[Home] { return stopwatch{after: d.After} }

// AtSite returns an idle agent.
func (Timeouts) AtSite() Agent[Site] { return Idle[Site]{} }

const suspect TimerKind = "suspect deadlock"

type stopwatch struct {
	Idle[Home]
	after time.Duration
}

func (a stopwatch) Blocked(_ *Home, wait Request, out Effects) {
	out.SetTimer(Timer{suspect, wait}, a.after)
}

func (stopwatch) Unblocked(_ *Home, wait Request, out Effects) {
	out.CancelTimer(Timer{suspect, wait})
}

func (stopwatch) Timeout(home *Home, timer Timer, out Effects) {
	home.Kill(timer.Request.Txn, out)
}
