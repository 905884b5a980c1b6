package check

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/merge"
	"github.com/lockstep/lockstep/spec"
)

// Order says what is believed where a log's times and the order of its lines disagree.
type Order uint8

// The orders. With ByBoth, a verdict stands only if it is the same by either.
const (
	ByBoth Order = iota
	ByLines
	ByTimes
)

// readLog is a source, and what reading it has shown.
type readLog struct {
	Source
	places
	// highest is the latest time so far, on highestLine.
	highest     int64
	highestLine int
	timed       bool
	// stepBack is the first place where the time falls, or nil.
	stepBack *stepBack
}

type stepBack struct {
	file             string
	line, beforeLine int
	by               time.Duration
}

// add returns the position of the next event.
func (l *readLog) add(record *eventlog.Record) int {
	switch {
	case !record.Timed:
	case !l.timed || record.Time >= l.highest:
		l.highest, l.highestLine, l.timed = record.Time, record.Line, true
	case l.stepBack == nil && record.Time+int64(record.Resolution) < l.highest:
		l.stepBack = &stepBack{record.File, record.Line, l.highestLine, time.Duration(l.highest - record.Time)}
	}
	return l.places.add(record)
}

// sortWindow is how many lines late an event may be for timeOrder to put it in its place.
const sortWindow = 4096

// timeOrder checks a stream of events in the order of their times, holding only the latest.
type timeOrder struct {
	checker *spec.Checker
	pending []timedEvent
	// previous is the time of the latest line, which an event with no time shares.
	previous, highest int64
	checked           int
	// overflowed says that an event was too late for the window.
	overflowed bool
}

type timedEvent struct {
	spec.Event
	time int64
}

func (o *timeOrder) add(record *eventlog.Record) {
	if o.overflowed {
		return
	}
	if len(o.pending) == 0 {
		o.previous, o.highest = math.MinInt64, math.MinInt64
	}
	if record.Timed {
		o.previous = record.Time
	} else if record.Kind == spec.EventEnd {
		o.previous = o.highest
	}
	o.highest = max(o.highest, o.previous)
	at := len(o.pending)
	for at > 0 && o.pending[at-1].time > o.previous {
		at--
	}
	o.overflowed = len(o.pending)-at >= sortWindow
	if o.pending = slices.Insert(o.pending, at, timedEvent{record.Event, o.previous}); len(o.pending) == 2*sortWindow {
		o.check(sortWindow)
	}
}

func (o *timeOrder) check(count int) {
	for _, e := range o.pending[:count] {
		o.checked++
		o.checker.Observe(e.Event, o.checked)
	}
	o.pending = slices.Delete(o.pending, 0, count)
}

// judgeByTime judges a log again, in the order of its times. It streams if the
// log is long and its lines are nearly in order, and otherwise holds every event.
func (r *Run) judgeByTime(ctx context.Context, log *readLog, streamed *timeOrder) judgement {
	if log.count > sortWindow {
		if streamed == nil {
			streamed = &timeOrder{checker: r.newChecker(log.Source)}
			whole := reread(ctx, log.Source, log.count, func(record *eventlog.Record, _ int) { streamed.add(record) })
			streamed.overflowed = streamed.overflowed || !whole
		}
		if !streamed.overflowed {
			streamed.check(len(streamed.pending))
			return judgementOf(streamed.checker)
		}
	}
	var logs merge.Logs
	logs.StartLog()
	if !reread(ctx, log.Source, log.count, func(record *eventlog.Record, _ int) { logs.Add(record) }) {
		if ctx.Err() != nil {
			return judgement{reason: context.Cause(ctx).Error()}
		}
		return judgement{reason: "a pipe this long can't be read again, so save it to a file"}
	}
	return judgementOfMerge(logs.ByTime().Judge(ctx, r.mergeOptions(log.Source)))
}

// reconcile returns the judgement by lines, as far as the one by times bears it out.
func reconcile(byLines, byTimes judgement, log *readLog) judgement {
	inBoth := slices.DeleteFunc(slices.Clone(byLines.violations), func(v spec.Violation) bool { return !merge.Includes(byTimes.violations, v) })
	switch {
	case len(inBoth) > 0:
		byLines.counts.Violations -= len(byLines.violations) - len(inBoth)
		byLines.violations = inBoth
		return byLines
	case byLines.verdict == byTimes.verdict && byLines.verdict != spec.Invalid:
		return byLines
	}
	step := log.stepBack
	reason := fmt.Sprintf("the times disagree with the order of the lines (%s:%d is %v before line %d), and the verdict depends on which is believed: "+
		"give logs that were joined to --merge instead, or pass --order lines or --order times. By lines it is %s. By times it is %s",
		step.file, step.line, step.by, step.beforeLine, byLines.summary(), byTimes.summary())
	byLines.counts.Violations = 0
	return judgement{reason: reason, counts: byLines.counts, doubts: slices.Concat(byLines.violations, byLines.doubts)}
}

func (j judgement) summary() string {
	switch {
	case len(j.violations) > 0:
		return fmt.Sprintf("invalid (%s: %s)", j.violations[0].Rule, j.violations[0].Message)
	case j.verdict == spec.Valid:
		return "valid"
	case len(j.doubts) > 0:
		return fmt.Sprintf("perhaps invalid (%s: %s)", j.doubts[0].Rule, j.doubts[0].Message)
	default:
		return fmt.Sprintf("undecided (%s)", j.reason)
	}
}
