package fuzz

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// Real services are not always deterministic: they range over maps, select among
// ready channels and draw random ids. A violation is a fact all the same, so it is
// reported, with how well it replays.

const (
	// fewReplays that all go the same way show a run to be deterministic. Otherwise there are manyReplays.
	fewReplays  = 10
	manyReplays = 100
	// maxReplaySteps cuts the replays of a very long run short, since each can take seconds.
	maxReplaySteps = 300_000
)

// Replays says how a run went when it was played again and again.
type Replays struct {
	// Failed counts those of the Tried replays that broke the rule.
	Tried, Failed int
	// FirstDifference is the earliest point at which two of the runs differ, or empty if none do.
	FirstDifference string
}

func (r Replays) String() string {
	return fmt.Sprintf("not deterministic: %d of %d replays break the rule. Look for map iteration, select, randomness,\n"+
		"goroutines that race, or state that outlives a run. The first difference:", r.Failed, r.Tried)
}

// transcript returns the run just played, in as much detail as every run keeps.
func (r *Run) transcript() []story.Line {
	var lines []story.Line
	if r.driver != nil {
		lines = r.driver.Transcript()
	} else {
		for _, event := range r.history {
			lines = append(lines, story.Line{Kind: story.Event, Node: event.Node, Text: event.Action()})
		}
	}
	for _, v := range r.violations {
		lines = append(lines, story.Line{Text: "the run breaks " + string(v.Rule)})
	}
	return lines
}

// replayer plays one script many times, and compares the runs.
type replayer struct {
	run    *Run
	script script
	// rule is what a replay must break to count as failed. If it is empty, any rule will do.
	rule spec.Rule
	// reference is the transcript that the others are compared with, once hasReference is set.
	reference    []story.Line
	hasReference bool
	// differsAt is the line of the reference that FirstDifference is about.
	differsAt int
	Replays
	// failure is the first replay that failed, and last the latest.
	failure *Report
	last    Report
	// strayed counts the replays that skipped or altered a step of their schedule.
	strayed int
	// steps counts those of all the replays.
	steps int
}

func (p *replayer) playOnce() (err error) {
	if p.last, err = p.run.playRecorded(p.script); err != nil {
		return err
	}
	p.Tried, p.steps = p.Tried+1, p.steps+p.run.steps
	if steps, ok := p.run.scheduler.(*stepScheduler); ok && (steps.skipped != 0 || steps.altered != 0) {
		p.strayed++
	}
	if p.last.Broke(p.rule) || p.rule == "" && p.last.Verdict == spec.Invalid {
		if p.Failed++; p.failure == nil {
			p.failure = new(p.last)
		}
	}
	p.compare(p.run.transcript())
	return nil
}

func (p *replayer) compare(transcript []story.Line) {
	if !p.hasReference {
		p.reference, p.hasReference = transcript, true
	}
	if slices.Equal(p.reference, transcript) {
		return
	}
	at := 0
	for at < min(len(p.reference), len(transcript)) && p.reference[at] == transcript[at] {
		at++
	}
	if p.FirstDifference != "" && p.differsAt <= at {
		return
	}
	p.differsAt = at
	p.FirstDifference = fmt.Sprintf("after:       %s\none run:     %s\nanother run: %s",
		lineAt(p.reference, at-1), lineAt(p.reference, at), lineAt(transcript, at))
}

func lineAt(lines []story.Line, i int) string {
	switch {
	case i < 0:
		return "(the start)"
	case i >= len(lines):
		return "(the end)"
	default:
		return lines[i].String()
	}
}

// mayGoOn always allows a second replay, to compare with the first.
func (p *replayer) mayGoOn() bool {
	return p.Tried < 2 || p.Tried < manyReplays && p.steps < maxReplaySteps
}

// measure plays until it knows that the script is deterministic, or else how often it fails.
func (p *replayer) measure() error {
	for p.mayGoOn() && (p.Tried < fewReplays || p.FirstDifference != "") {
		if err := p.playOnce(); err != nil {
			return err
		}
	}
	return nil
}

// report returns a replay that failed, if any did.
func (p *replayer) report() Report {
	report := p.last
	if p.failure != nil {
		report = *p.failure
	}
	report.Replays = p.Replays
	return report
}

// recordFailure plays the run that has just failed again, to get its schedule and story.
// If no replay fails, it reports what is left of the run itself.
func (r *Run) recordFailure() (Report, error) {
	r.coverage = nil
	original := r.report(spec.Invalid)
	original.Story = r.transcript()
	p := replayer{
		run: r, script: earlierRun{slices.Clone(r.config.bytes), r.length, slices.Clone(r.moves)},
		rule: original.Schedule.Rule, reference: original.Story, hasReference: true,
	}
	for p.failure == nil && p.mayGoOn() {
		if err := p.playOnce(); err != nil {
			return p.last, err
		}
		if p.FirstDifference != "" && r.outOfTime.Load() {
			break
		}
	}
	if p.failure != nil {
		return p.report(), nil
	}
	original.Schedule.Steps, original.Replays = p.last.Schedule.Steps, p.Replays
	return original, nil
}

// earlierRun makes the moves of an earlier run again, skipping those that have become impossible.
type earlierRun struct {
	config []byte
	length int
	moves  []move
}

func (e earlierRun) load(r *Run) scheduler {
	r.config.load(e.config, nil)
	r.length = e.length
	return &e
}

func (e *earlierRun) next(r *Run) (move, bool) {
	for len(e.moves) > 0 {
		m := e.moves[0]
		e.moves = e.moves[1:]
		if (!m.hasPacket() || m.packet < len(r.inFlight)) && max(m.node, m.peer) < len(r.nodes) && r.legal(&m) {
			return m, true
		}
	}
	return move{}, false
}

// replayDriven replays a driver's run often enough to tell whether it is deterministic.
// If it is not, one replay that passes proves nothing, and this reports them all.
func (r *Run) replayDriven(s script) (report Report, deterministic bool, err error) {
	p := replayer{run: r, script: s}
	err = p.measure()
	report = p.report()
	if _, saved := s.(Schedule); saved && report.Verdict == spec.Valid && p.strayed > 0 {
		report.Verdict = spec.Undecided
		report.Reason = fmt.Sprintf("no rule is broken, but %d of the %d replays could not take the steps that were saved", p.strayed, p.Tried)
	}
	return report, p.FirstDifference == "", err
}
