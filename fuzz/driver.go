package fuzz

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// Driven returns a target whose nodes a driver runs. It exists for package service,
// and can't be called from outside lockstep. Each worker calls newDriver once. A campaign
// that finds nothing ends with skippedChecks, whose error keeps it from being valid.
func Driven(name string, newDriver func(*Run, driver.Simulator) driver.Driver, skippedChecks func() error) Target {
	return drivenTarget{name, newDriver, skippedChecks}
}

type drivenTarget struct {
	name          string
	newDriver     func(*Run, driver.Simulator) driver.Driver
	skippedChecks func() error
}

func (t drivenTarget) About() About { return About{Name: t.name} }

func (t drivenTarget) open() (*Run, error) {
	c := &drivenCluster{run: newRun(t.name, AllFaults, nil)}
	c.driver = t.newDriver(c.run, c)
	c.run.typed, c.run.driver = c, c.driver
	return c.run, nil
}

// The nodes of a driver share one clock, whose timers the simulator can't see. It is
// a hidden node, and its timeout is the step that lets time pass. That timeout is due
// after every message, so a healed network delivers first.
const (
	clockName spec.Node = "(clock)"
	clockNode           = 0
	clockDue            = never - 1
)

// drivenCluster translates between the simulator and a driver.
type drivenCluster struct {
	run    *Run
	driver driver.Driver
	// owesListing holds the nodes that have restarted after preparing a branch.
	owesListing []int
	// trial judges copies of the history, for Unsettled.
	trial spec.Checker
}

func (c *drivenCluster) build() {
	r := c.run
	c.AddNode(clockName, true)
	r.nodes[clockNode].hidden = true
	c.owesListing, r.stacks = c.owesListing[:0], ""
	// A real service may use a name again, as after a restart.
	r.checker.UniqueName = nil
	c.driver.Build()
	r.AtEnd(func() {
		for _, node := range c.owesListing {
			if len(r.violations) == 0 {
				r.requireRecoverEvent(&r.nodes[node])
			}
		}
	})
}

func (c *drivenCluster) startNode(node int) {
	if c.run.nodes[node].hasPrepared {
		c.owesListing = append(c.owesListing, node)
	}
	if node != clockNode {
		c.driver.Start(node)
	}
}

func (c *drivenCluster) fire(int) {
	// The driver tells the timeout itself, once it knows whose timer it was.
	if r := c.run; r.recordsStory {
		r.story = r.story[:len(r.story)-1]
	}
	c.driver.PassTime()
}

func (c *drivenCluster) receive(p packet)            { c.driver.Receive(int(p.message)) }
func (c *drivenCluster) lose(p packet)               { c.driver.Lose(int(p.message)) }
func (c *drivenCluster) crash(node, keep int)        { c.driver.Crash(node, keep) }
func (c *drivenCluster) unforced(node int) int       { return c.driver.Unforced(node) }
func (c *drivenCluster) messageText(p packet) string { return c.driver.MessageText(int(p.message)) }
func (c *drivenCluster) timerText(int) string        { return "" }

func (c *drivenCluster) AddNode(name spec.Node, steady bool) int {
	if name == "" || c.run.find(name) != none {
		panic("each node needs a name of its own, unlike " + text([]spec.Node{name}))
	}
	c.run.join(name, steady)
	return len(c.run.nodes) - 1
}

func (c *drivenCluster) Send(from, to, message int, delivery driver.Delivery) {
	r := c.run
	p := packet{
		due: r.now + r.Latency, from: int32(from), to: int32(to), message: int32(message),
		reliable: delivery == driver.ExactlyOnce, once: delivery == driver.AtMostOnce,
	}
	r.enqueue(p)
	if r.recordsStory {
		r.addToStory(story.Send, r.nodes[from].name, r.nodes[to].name, c.messageText(p))
	}
}

func (c *drivenCluster) Survives(next host.Effect) bool { return c.run.survives(next) }
func (c *drivenCluster) HandStepTo(node int)            { c.run.current.node = node }
func (c *drivenCluster) LeaveDown(node int)             { c.run.nodes[node].up = false }
func (c *drivenCluster) CountLost(writes int)           { c.run.faults[recordsLost] += int64(writes) }
func (c *drivenCluster) ShowStacks(stacks string)       { c.run.stacks += stacks }
func (c *drivenCluster) SetStepsPerMessage(steps int)   { c.run.stepsPerMessage = steps }
func (c *drivenCluster) Searching() bool                { return !c.run.recordsSteps }
func (c *drivenCluster) SetNow(now time.Duration)       { c.run.now = now }

func (c *drivenCluster) Emit(node int, event spec.Event) {
	state := &c.run.nodes[node]
	if event.Node == "" {
		event.Node = state.name
	}
	c.run.requireFields(&event)
	state.trackPrepared(&event)
	c.run.emit(event)
}

func (c *drivenCluster) Tell(line story.Line) {
	if c.run.recordsStory {
		c.run.story = append(c.run.story, line)
	}
}

func (c *drivenCluster) SetClock(running bool) {
	c.run.nodes[clockNode].nextTimer = never
	if running {
		c.run.nodes[clockNode].nextTimer = clockDue
	}
}

func (c *drivenCluster) Unsettled() bool {
	history := c.run.history
	if !slices.ContainsFunc(history, func(e spec.Event) bool { return e.Kind != spec.EventCrash }) {
		return false
	}
	c.trial.Reset()
	c.trial.NoBegins = c.run.checker.NoBegins
	for i, event := range history {
		c.trial.Observe(event, i+1)
	}
	before := c.trial.Counts().Violations
	c.trial.Observe(spec.Event{Kind: spec.EventEnd}, len(history)+1)
	return c.trial.Counts().Violations > before
}

func (c *drivenCluster) Stop() {
	c.run.inFlight = c.run.inFlight[:0]
	c.SetClock(false)
}
