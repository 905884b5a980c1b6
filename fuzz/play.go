package fuzz

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// scheduler drives the faulty phase of a run.
type scheduler interface {
	// next returns a legal move, or false to begin the healed phase.
	next(r *Run) (move, bool)
}

// play does one whole run from the configuration on the tape.
func (r *Run) play(s scheduler) (spec.Verdict, error) {
	return r.judge(func() {
		r.machines.build()
		r.start()
		r.aim, _ = s.(aimer)
		for m, ok := s.next(r); ok; m, ok = s.next(r) {
			r.take(m)
		}
		r.aim = nil
		r.heal()
		r.end()
	})
}

func (r *Run) start() {
	for node := range r.nodes {
		r.turn = turn{move: move{do: restart, node: node}}
		r.boot(node)
		r.endTurn()
	}
}

// take performs a move of the faulty phase, and keeps it for replay.
func (r *Run) take(m move) {
	if r.naming {
		r.named = append(r.named, r.name(m))
	}
	r.trail = append(r.trail, m)
	r.perform(m)
	r.trail[len(r.trail)-1] = r.turn.move
	if r.naming {
		r.named[len(r.named)-1].noteCrash(r.turn.move)
	}
}

// stepsPerBacklog is the patience that each message left in flight adds. The faulty
// phase can pile up thousands, and answering them is no failure to settle.
const stepsPerBacklog = 100

// heal ends all faults and lets the system settle, in order of virtual time.
func (r *Run) heal() {
	if len(r.trail) > 0 {
		r.Say("no more faults from here on")
	}
	if len(r.cuts) > 0 {
		r.perform(move{do: mend})
	}
	for node := range r.nodes {
		if !r.nodes[node].up {
			r.perform(move{do: restart, node: node})
		}
	}
	r.lastEvent = r.now
	backlog := stepsPerBacklog * len(r.flight)
	for healed := r.steps; ; {
		next, due := r.earliest(0)
		if due == never || r.Quiet > 0 && due-r.lastEvent > r.Quiet {
			return
		}
		// A system may raise its Patience as it goes.
		if patience := r.Patience + backlog; r.steps-healed >= patience {
			r.Violate(Settling, "the system is still busy %d steps after all faults were healed", patience)
			return
		}
		r.perform(next)
	}
}

func (r *Run) end() {
	r.turn.node = nobody
	r.emit(spec.Event{Kind: spec.EventEnd})
	for _, check := range slices.Backward(r.atEnd) {
		check()
	}
}

// judge runs body as one run, and gathers all that it broke in r.violations.
func (r *Run) judge(body func()) (spec.Verdict, error) {
	r.reset()
	r.aim = nil
	if err := r.guard(body); err != nil {
		return spec.Undecided, err
	}
	r.tally()
	verdict := r.checker.Verdict()
	if verdict == spec.Invalid {
		r.violations = slices.Concat(r.checker.Violations(), r.violations)
	}
	switch {
	case len(r.violations) > 0:
		return spec.Invalid, nil
	case verdict == spec.Undecided && r.checker.Counts().Commits > 0:
		// Other runs, or the system's own checks, must not pass for this one's validity.
		return verdict, errors.New(r.system + " can't be judged: a transaction commits with no begin event to list its participants")
	case r.judged:
		return spec.Valid, nil
	default:
		return verdict, nil
	}
}

// guard turns a node's panic into a violation. Any other panic is a fault in
// the description of the system, which says nothing about the protocol.
func (r *Run) guard(body func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case abandoned:
			err = value.err
		default:
			what := fmt.Sprintf("%v%s", value, panicSite())
			if r.turn.node == nobody {
				err = errors.New(r.system + " panics outside any node: " + what)
				return
			}
			r.turn.halted = false
			r.Violate(Panic, "%s panics: %s", r.nodes[r.turn.node].name, what)
		}
	}()
	body()
	return nil
}

// panicSite names the line that is panicking, from within a deferred call.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf(" (%s:%d)", frame.File[strings.LastIndex(frame.File, "/")+1:], frame.Line)
		}
		if !more {
			return ""
		}
	}
}
