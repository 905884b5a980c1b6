package fuzz

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/spec"
)

// scheduler drives the faulty phase of a run.
type scheduler interface {
	// next returns a legal move, or false to begin the healed phase.
	next(r *Run) (move, bool)
}

// script is everything that determines a run: a seeded run, an [Input] or a [Schedule].
// It never changes, so another goroutine may play it again.
type script interface {
	// load sets the run's configuration bytes and length, and returns a new scheduler.
	load(r *Run) scheduler
}

// play does one whole run.
func (r *Run) play(s script) (spec.Verdict, error) {
	r.beginWatching(s)
	defer r.endWatching()
	r.scheduler = s.load(r)
	return r.judge(func() {
		r.typed.build()
		r.start()
		r.crashPicker, _ = r.scheduler.(crashPicker)
		for m, ok := r.scheduler.next(r); ok; m, ok = r.scheduler.next(r) {
			r.performFaulty(m)
		}
		r.crashPicker = nil
		r.heal()
		r.end()
	})
}

func (r *Run) start() {
	for node := range r.nodes {
		r.current = activeMove{do: restart, node: node}
		r.startNode(node)
		r.endStep()
	}
}

// performFaulty performs a move of the faulty phase, and keeps it for replay.
func (r *Run) performFaulty(m move) {
	if r.recordsSteps {
		r.recordedSteps = append(r.recordedSteps, r.describe(m))
	}
	r.moves = append(r.moves, m)
	r.perform(m)
	// The move keeps its node, even if a driver has handed the step to another.
	kept := &r.moves[len(r.moves)-1]
	kept.crashAt, kept.keep = r.current.crashAt, r.current.keep
	if r.recordsSteps {
		r.recordedSteps[len(r.recordedSteps)-1].noteCrash(r.current.move)
	}
}

// stepsPerBacklog is how many more steps the healed phase gets for each message left in flight. The faulty
// phase can pile up thousands, and answering them is no failure to settle.
const stepsPerBacklog = 100

// heal ends all faults and lets the system settle, in order of virtual time.
func (r *Run) heal() {
	if len(r.moves) > 0 {
		r.Say("no more faults from here on")
	}
	if r.driver != nil {
		r.driver.Heal()
	}
	if len(r.cuts) > 0 {
		r.perform(move{do: mend})
	}
	for node := range r.nodes {
		if !r.nodes[node].up {
			r.perform(move{do: restart, node: node})
		}
	}
	r.settle()
	for r.resume() {
		r.settle()
	}
}

// hasFailed reports whether the run under way has broken a rule so far.
func (r *Run) hasFailed() bool { return len(r.violations) > 0 || r.checker.Verdict() == spec.Invalid }

// resume reports whether one of OnSettled's callbacks has started more work.
func (r *Run) resume() bool {
	if r.length == 0 || r.hasFailed() {
		return false
	}
	r.current.node = none
	return slices.ContainsFunc(r.onSettled, func(resume func() bool) bool { return resume() })
}

// settle runs the system without faults until it has nothing left to do.
func (r *Run) settle() {
	r.lastEvent = r.now
	backlog := stepsPerBacklog * len(r.inFlight)
	for healed := r.steps; ; {
		next, due := r.earliest(0)
		if due == never || r.Quiet > 0 && due-r.lastEvent > r.Quiet {
			return
		}
		// A system may raise its Patience as it goes.
		if patience := r.Patience*r.scale() + backlog; r.steps-healed >= patience {
			r.Violate(Settling, "the system is still busy %d steps after all faults were healed", patience)
			return
		}
		r.perform(next)
	}
}

func (r *Run) end() {
	r.current.node = none
	r.beginCall()
	r.emit(spec.Event{Kind: spec.EventEnd})
	for _, check := range slices.Backward(r.atEnd) {
		check()
	}
}

// judge runs body as one run, and collects its violations in r.violations.
func (r *Run) judge(body func()) (spec.Verdict, error) {
	r.reset()
	r.crashPicker = nil
	if err := r.enclose(body); err != nil {
		return spec.Undecided, err
	}
	r.addCheckerCounts()
	verdict := r.checker.Verdict()
	if verdict == spec.Invalid {
		r.violations = slices.Concat(r.checker.Violations(), r.violations)
	}
	switch {
	case len(r.violations) > 0:
		return spec.Invalid, nil
	case verdict == spec.Undecided && r.checker.Counts().Commits > 0:
		// This is an error, or else other runs or the system's own checks would make the campaign valid.
		return verdict, errors.New(r.system + " can't be judged: a transaction commits with no begin event to list its participants")
	case r.judged:
		return spec.Valid, nil
	default:
		return verdict, nil
	}
}

// enclose runs body in the surroundings that the target's nodes need.
func (r *Run) enclose(body func()) (err error) {
	if r.driver == nil {
		return r.recoverPanic(body)
	}
	r.driver.Enclose(func() { err = r.recoverPanic(body) })
	return err
}

// recoverPanic turns a node's panic into a violation. Any other panic is a fault in
// the description of the system, which says nothing about the protocol.
func (r *Run) recoverPanic(body func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case abandoned:
			err = value.err
		default:
			what := fmt.Sprintf("%v%s", value, driver.PanicSite())
			if r.current.node == none {
				err = errors.New(r.system + " panics outside any node: " + what)
				return
			}
			r.current.halted = false
			r.Violate(Panic, "%s panics: %s", r.nodes[r.current.node].name, what)
		}
	}()
	body()
	return nil
}
