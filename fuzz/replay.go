package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// name describes a move that is about to be made.
func (r *Run) name(m move) Step {
	step := Step{Do: actionNames[m.do]}
	switch {
	case m.hasPacket():
		p := r.flight[m.packet]
		step.From, step.Node, step.Text = r.nodes[p.from].name, r.nodes[p.to].name, r.machines.messageText(p)
		step.Behind, _ = r.ahead(m.packet)
	case m.do != mend:
		step.Node = r.nodes[m.node].name
	}
	if m.do == timeout {
		step.Text = r.machines.timerText(m.node)
	}
	if m.do == cut && m.peer != nobody {
		step.From = r.nodes[m.peer].name
	}
	step.noteCrash(m)
	return step
}

func (s *Step) noteCrash(m move) {
	s.CrashAt, s.Keep = 0, 0
	if m.do != drop && m.do < cut {
		s.Keep = m.keep
		if m.do != crash {
			s.CrashAt = m.crashAt
		}
	}
}

// stepScheduler plays the steps of a schedule, skipping those that are impossible.
type stepScheduler struct {
	steps []Step
	taken int
	// misfit is the number of the first step skipped, from 1.
	misfit int
	// altered is the first that could be taken only as another, which was instead.
	altered int
	instead Step
}

func (s *stepScheduler) next(r *Run) (move, bool) {
	for s.taken < len(s.steps) {
		s.taken++
		if m, ok := r.resolve(s.steps[s.taken-1]); ok && r.legal(&m) {
			s.noteAltered(r, m)
			return m, true
		}
		if s.misfit == 0 {
			s.misfit = s.taken
		}
	}
	return move{}, false
}

func (s *stepScheduler) noteAltered(r *Run, m move) {
	if !r.telling || s.altered != 0 {
		return
	}
	if saved, taken := s.steps[s.taken-1], r.name(m); saved.Do != taken.Do || saved.Text != "" && saved.Text != taken.Text {
		s.altered, s.instead = s.taken, taken
	}
}

func (r *Run) resolve(step Step) (move, bool) {
	do := slices.Index(actionNames, step.Do)
	m := move{do: action(do), node: r.find(step.Node), peer: r.find(step.From), crashAt: step.CrashAt, keep: step.Keep}
	switch {
	case do < 0:
		return m, false
	case m.do == mend:
		return move{do: mend}, true
	case m.hasPacket():
		m.packet = r.findPacket(m.peer, m.node, step)
		return m, m.packet != nobody
	default:
		return m, m.node != nobody && (m.peer != nobody || step.From == "")
	}
}

// findPacket goes by text first, which still finds a message when shrinking has
// dropped the steps before it, and then by place, which still does when a
// smaller configuration has changed its text.
func (r *Run) findPacket(from, to int, step Step) int {
	byText, byPlace, behind := nobody, nobody, 0
	for i, p := range r.flight {
		if int(p.from) != from || int(p.to) != to {
			continue
		}
		if (byText == nobody || behind == step.Behind) && r.machines.messageText(p) == step.Text {
			byText = i
		}
		if behind == step.Behind {
			byPlace = i
		}
		behind++
	}
	if byText != nobody {
		return byText
	}
	return byPlace
}

// schedule returns the run just played, which must have been naming its steps.
func (r *Run) schedule() Schedule {
	config := bytes.Clone(bytes.TrimRight(r.tape.bytes[:r.tape.read], "\x00"))
	s := Schedule{System: r.system, Config: config, Steps: r.named}
	if len(r.violations) > 0 {
		s.Rule = r.violations[0].Rule
	}
	return s
}

// retell plays a run with its steps named and its story told.
func (r *Run) retell(s scheduler) (Report, error) {
	r.naming, r.telling = true, true
	defer func() { r.naming, r.telling = false, false }()
	verdict, err := r.play(s)
	return r.report(verdict), err
}

func (r *Run) replay(schedule Schedule) (Report, error) {
	r.tape.load(schedule.Config, nil)
	steps := &stepScheduler{steps: schedule.Steps}
	report, err := r.retell(steps)
	if err == nil && steps.misfit != 0 {
		step := schedule.Steps[steps.misfit-1]
		err = fmt.Errorf("step %d (%s at %q) is impossible: the schedule was edited, or %s has changed since it was saved",
			steps.misfit, step.Do, step.Node, r.system)
	}
	// Any run that breaks a rule proves a fault, but only the saved one proves its cure.
	if report.Verdict == spec.Valid && steps.altered != 0 {
		step := schedule.Steps[steps.altered-1]
		report.Verdict = spec.Undecided
		report.Reason = fmt.Sprintf("no rule is broken, but this is not the run that was saved: step %d was %s [%s], and is now %s [%s]",
			steps.altered, step.Do, step.Text, steps.instead.Do, steps.instead.Text)
	}
	return report, err
}

// using is whileOpen for work that has a result.
func using[V any](target Target, work func(r *Run) (V, error)) (result V, err error) {
	err = whileOpen(target, func(r *Run) (err error) {
		result, err = work(r)
		return err
	})
	return result, err
}

// whileOpen opens a target for as long as work takes.
func whileOpen(target Target, work func(r *Run) error) (err error) {
	r, err := target.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	return work(r)
}
