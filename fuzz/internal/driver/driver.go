// Package driver joins the simulator to nodes that are not state machines, such
// as the goroutines of package service. The simulator keeps the search, the
// messages in flight, the history and the story; a driver runs the nodes.
package driver

import (
	"time"

	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// Driver runs the nodes of one run after another. Nodes and messages are known by number.
type Driver interface {
	// Enclose calls run, which does one whole run, and cleans up after it.
	Enclose(run func())
	// Build draws the configuration and adds the nodes.
	Build()
	Start(node int)
	Receive(message int)
	Lose(message int)
	// PassTime lets the clock that all nodes share run until a node does something.
	PassTime()
	// Crash ends a node. keep, from 0 to Unforced, says what becomes of its unsynced data.
	Crash(node, keep int)
	Unforced(node int) int
	// Heal announces the healed phase, before the nodes that are down restart.
	Heal()
	MessageText(message int) string
	// Transcript returns the main lines of the story of the run just played, even if it was not told.
	Transcript() []story.Line
	// Stacks describes the goroutines of a run that hangs. It is called from outside the run.
	Stacks() string
}

// Delivery says which faults can befall a message, beside delay.
type Delivery uint8

// The kinds of delivery.
const (
	AnyNumberOfTimes Delivery = iota
	AtMostOnce
	ExactlyOnce
)

// Simulator is what a driver can do to the run under way.
type Simulator interface {
	// AddNode returns the new node's number. A steady node never crashes.
	AddNode(name spec.Node, steady bool) int
	Send(from, to, message int, delivery Delivery)
	// Survives reports whether the node whose step it is lives to have its next effect.
	Survives(next host.Effect) bool
	// LeaveDown, called from Start, leaves the node for a later step to start.
	LeaveDown(node int)
	// HandStepTo makes the step under way that of another node, which may then crash in it.
	HandStepTo(node int)
	Emit(node int, event spec.Event)
	// Tell adds a line to the story, if one is being told.
	Tell(line story.Line)
	// ShowStacks adds the stacks of goroutines to the run's report.
	ShowStacks(stacks string)
	// CountLost counts writes that a crash has lost.
	CountLost(writes int)
	// SetStepsPerMessage has the search spread its faults over that many times the usual steps.
	SetStepsPerMessage(steps int)
	SetNow(now time.Duration)
	// SetClock says whether letting time pass is a possible step.
	SetClock(running bool)
	// Unsettled reports whether ending the history now would break a rule, as a branch in doubt does.
	Unsettled() bool
	// Searching is false while a run is replayed or shrunk.
	Searching() bool
	// Stop ends the healed phase after the step under way, whatever is in flight.
	Stop()
}
