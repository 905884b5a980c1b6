package fuzz

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

const (
	defaultLatency  = time.Millisecond
	defaultPatience = 10_000
	defaultHorizon  = 300
)

// Run is the part of a [Cluster] that does not depend on the protocol's types.
// Its settings go back to their defaults before each Setup.
type Run struct {
	// Tolerates starts as the system's. Setup may change it for this run.
	Tolerates Faults
	// Latency is how long a message takes when nothing delays it: 1 ms.
	Latency time.Duration
	// Horizon is the most steps that a campaign gives the faulty phase: 300.
	// Like Patience, it is multiplied by Length, if Setup has called that.
	Horizon int
	// Patience is how many steps the healed system may take to settle: 10,000.
	// Each message that the faulty phase leaves in flight adds 100.
	Patience int
	// Quiet is for systems with timers that never stop. If it is set, the healed
	// system has also settled once this much time passes with no history event.
	Quiet time.Duration

	system    string
	tolerates Faults
	typed     typedCluster
	done      func() error
	watchdog
	// driver is nil unless the target is [Driven].
	driver driver.Driver

	config configBytes
	// length is what Length returns, or 0 in a run that has no final transactions.
	// usesLength says that Setup has called Length.
	length     int
	usesLength bool
	scheduler  scheduler
	// seeded is the scheduler of every seeded run.
	seeded seededSearch
	network
	current     activeMove
	moves       []move
	candidates  []int
	steps       int
	crashPicker crashPicker
	coverage    *coverage

	checker    spec.Checker
	history    []spec.Event
	lastEvent  time.Duration
	violations []spec.Violation
	judged     bool
	atEnd      []func()
	onSettled  []func() bool
	onEvent    []func(spec.Event)
	spareOps   []linearize.Op[linearize.BankOp]
	counters   Counters
	faults     [len(faultNames)]int64
	seen       spec.Counts

	// With recordsSteps a run keeps its steps as a schedule, and with recordsStory it keeps
	// its story. A run that does neither formats no text, which makes it much faster.
	recordsSteps, recordsStory bool
	recordedSteps              []Step
	story                      []story.Line
}

// typedCluster is the part of a run that depends on the protocol's types: the nodes, and their messages and timers.
type typedCluster interface {
	build()
	startNode(node int)
	receive(p packet)
	lose(p packet)
	fire(node int)
	crash(node, keep int)
	unforced(node int) int
	messageText(p packet) string
	timerText(node int) string
}

func newRun(system string, tolerates Faults, counters []string) *Run {
	if tolerates == 0 {
		tolerates = AllFaults
	}
	r := &Run{system: system, tolerates: tolerates, counters: Counters{}}
	r.hangTimeout = defaultHangTimeout
	for _, name := range counters {
		r.counters[name] = 0
	}
	return r
}

// close leaves a target open if a handler that hangs may still be using it.
func (r *Run) close() error {
	if r.done == nil || r.givenUp.Load() {
		return nil
	}
	return r.done()
}

func (r *Run) reset() {
	r.Tolerates, r.Latency, r.Horizon, r.Patience, r.Quiet = r.tolerates, defaultLatency, defaultHorizon, defaultPatience, 0
	r.network.reset()
	r.checker.Reset()
	// A simulated system names each attempt, and another run will show what this one leaves in doubt.
	r.checker.UniqueName, r.checker.IgnoreDoubts = func(spec.Txn) bool { return true }, true
	r.current, r.steps, r.lastEvent = activeMove{node: none}, 0, 0
	r.moves, r.history, r.atEnd, r.onEvent = r.moves[:0], r.history[:0], r.atEnd[:0], r.onEvent[:0]
	r.onSettled, r.usesLength = r.onSettled[:0], false
	r.violations, r.judged, r.recordedSteps, r.story = nil, false, nil, nil
}

// Now is the virtual time since the run began.
func (r *Run) Now() time.Duration { return r.now }

// Halted reports whether the node now running has crashed in mid-step. Its code
// runs on to the end of the handler, but nothing that it does there happened.
func (r *Run) Halted() bool { return r.current.halted }

// Count adds one to a named counter, to show what a search has reached.
func (r *Run) Count(name string) {
	if !r.Halted() {
		r.counters[name]++
		r.coverage.counted(name)
	}
}

// Violate fails the run, for a check of the system's own.
func (r *Run) Violate(rule spec.Rule, format string, args ...any) {
	if !r.Halted() {
		r.violations = append(r.violations, spec.Violation{Rule: rule, Lines: []int{}, Message: fmt.Sprintf(format, args...)})
	}
}

// Judged says that a check of the system's own has judged the run, so that it is
// valid if nothing is broken, even though its history has no events.
func (r *Run) Judged() { r.judged = true }

// abandoned is the panic by which Abandon leaves a run.
type abandoned struct{ err error }

// Abandon does not return: it ends the run and its search with an error that is
// no verdict on the protocol, as when an outside process has died.
func (r *Run) Abandon(err error) { panic(abandoned{err}) }

// AtEnd has check called once the run is over. The last one added goes first.
func (r *Run) AtEnd(check func()) { r.atEnd = append(r.atEnd, check) }

// OnSettled has resume called each time the healed system has settled with no rule broken.
// If it starts more work, as with [Cluster.Wake], it returns true, and the run goes on.
// It is not called in scenarios, nor for saved runs that have no length.
func (r *Run) OnSettled(resume func() bool) {
	r.onSettled = append(r.onSettled, resume)
}

// OnEvent has observe called with each event of the history, as it happens.
func (r *Run) OnEvent(observe func(spec.Event)) { r.onEvent = append(r.onEvent, observe) }

// Checker returns the checker of this run's history, which has its counts and wait-for graph.
func (r *Run) Checker() *spec.Checker { return &r.checker }

// RecordsStory reports whether this run records its story, so that Say has an effect.
func (r *Run) RecordsStory() bool { return r.recordsStory }

// Say adds a remark to the story, if this run records one.
func (r *Run) Say(format string, args ...any) {
	if r.recordsStory {
		r.addToStory(story.Note, "", "", fmt.Sprintf(format, args...))
	}
}

// Steps counts the steps so far, with the one under way.
func (r *Run) Steps() int { return r.steps }

// SayGraph adds the wait-for graph, as it is now, to the story.
func (r *Run) SayGraph() {
	if !r.recordsStory {
		return
	}
	lines := r.checker.Graph().Lines()
	if len(lines) == 0 {
		r.Say("wait-for graph: nobody waits")
		return
	}
	r.Say("wait-for graph:")
	for _, line := range lines {
		r.Say("  %s", line)
	}
}

func (r *Run) addToStory(kind story.Kind, node, peer spec.Node, text string) {
	r.story = append(r.story, story.Line{Kind: kind, Node: node, Peer: peer, Text: text})
}

func (r *Run) emit(event spec.Event) {
	r.history = append(r.history, event)
	r.lastEvent = r.now
	r.checker.Observe(event, len(r.history))
	r.coverage.emitted(&event)
	if r.recordsStory && event.Kind != spec.EventCrash && event.Kind != spec.EventEnd {
		r.addToStory(story.Event, event.Node, "", event.Action())
	}
	for _, observe := range r.onEvent {
		observe(event)
	}
}

// text formats a message, record or timer for stories and schedules.
func text[V any](value V) string { return fmt.Sprintf("%+v", value) }
