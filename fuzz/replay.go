package fuzz

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// describe returns the step for a move that is about to be made.
func (r *Run) describe(m move) Step {
	step := Step{Do: actionNames[m.do]}
	switch {
	case m.hasPacket():
		p := r.inFlight[m.packet]
		step.From, step.Node, step.Text = r.nodes[p.from].name, r.nodes[p.to].name, r.typed.messageText(p)
		step.Behind, _ = r.olderOnChannel(m.packet)
	case m.do != mend:
		step.Node = r.nodes[m.node].name
	}
	if m.do == timeout {
		step.Text = r.typed.timerText(m.node)
	}
	if m.do == cut && m.peer != none {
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
	// skipped is the number of the first step skipped, from 1.
	skipped int
	// altered is the number of the first step that turned into a different one, and replacement is that one.
	altered     int
	replacement Step
}

func (s Schedule) load(r *Run) scheduler {
	r.config.load(s.Config, nil)
	r.length = s.Length
	return &stepScheduler{steps: s.Steps}
}

func (s *stepScheduler) next(r *Run) (move, bool) {
	for s.taken < len(s.steps) {
		s.taken++
		if m, ok := r.resolve(s.steps[s.taken-1]); ok && r.legal(&m) {
			s.noteAltered(r, m)
			return m, true
		}
		if s.skipped == 0 {
			s.skipped = s.taken
		}
	}
	return move{}, false
}

func (s *stepScheduler) noteAltered(r *Run, m move) {
	if !r.recordsStory || s.altered != 0 {
		return
	}
	if saved, taken := s.steps[s.taken-1], r.describe(m); saved.Do != taken.Do || saved.Text != "" && saved.Text != taken.Text {
		s.altered, s.replacement = s.taken, taken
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
		return m, m.packet != none
	default:
		return m, m.node != none && (m.peer != none || step.From == "")
	}
}

// findPacket looks for a message by its text, which still works when shrinking has dropped
// earlier steps. Failing that it goes by position on the channel, which still works when a
// smaller configuration has changed the text.
func (r *Run) findPacket(from, to int, step Step) int {
	byText, byPosition, behind := none, none, 0
	for i, p := range r.inFlight {
		if int(p.from) != from || int(p.to) != to {
			continue
		}
		if (byText == none || behind == step.Behind) && r.typed.messageText(p) == step.Text {
			byText = i
		}
		if behind == step.Behind {
			byPosition = i
		}
		behind++
	}
	if byText != none {
		return byText
	}
	return byPosition
}

// schedule returns the run just played, which must have recorded its steps.
func (r *Run) schedule() Schedule {
	config := bytes.Clone(bytes.TrimRight(r.config.bytes[:r.config.read], "\x00"))
	s := Schedule{System: r.system, Config: config, Steps: r.recordedSteps}
	switch {
	case r.usesLength:
		s.Length = r.length
	case len(r.onSettled) > 0:
		s.Length = min(r.length, 1)
	}
	if len(r.violations) > 0 {
		s.Rule = r.violations[0].Rule
	}
	return s
}

// playRecorded plays a run and records its steps and its story.
func (r *Run) playRecorded(s script) (Report, error) {
	r.recordsSteps, r.recordsStory = true, true
	defer func() { r.recordsSteps, r.recordsStory = false, false }()
	verdict, err := r.play(s)
	return r.report(verdict), err
}

func (r *Run) replay(schedule Schedule) (Report, error) {
	report, err := r.playRecorded(schedule)
	steps := r.scheduler.(*stepScheduler)
	if err == nil && steps.skipped != 0 {
		step := schedule.Steps[steps.skipped-1]
		err = fmt.Errorf("step %d (%s at %q) is impossible: the schedule was edited, or %s has changed since it was saved",
			steps.skipped, step.Do, step.Node, r.system)
	}
	// Any run that breaks a rule proves a fault, but only the saved one proves its cure.
	if report.Verdict == spec.Valid && steps.altered != 0 {
		step := schedule.Steps[steps.altered-1]
		report.Verdict = spec.Undecided
		report.Reason = fmt.Sprintf("no rule is broken, but this is not the run that was saved: step %d was %s [%s], and is now %s [%s]",
			steps.altered, step.Do, step.Text, steps.replacement.Do, steps.replacement.Text)
	}
	return report, err
}
