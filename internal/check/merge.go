package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/merge"
	"github.com/lockstep/lockstep/spec"
)

// Merge judges the files as the logs of one run.
func (r *Run) Merge(ctx context.Context, paths []string) *Result {
	ctx, stop := r.limit(ctx)
	defer stop()
	result := &Result{File: strings.Join(paths, " + "), Files: paths, Violations: []Violation{}}
	if sources, err := r.sources(ctx, paths); err != nil {
		result.stopped(ctx, err)
	} else {
		r.judgeTogether(ctx, sources, result)
	}
	return result
}

// mergedRun is the logs of one run, read whole.
type mergedRun struct {
	events  *merge.Logs
	logs    []*readLog
	nodes   map[spec.Node]bool
	untimed int
}

func (r *Run) readTogether(ctx context.Context, sources []Source) (*mergedRun, error) {
	run, units := &mergedRun{events: new(merge.Logs), nodes: map[spec.Node]bool{}}, newTimeUnits()
	for i, source := range sources {
		if i == len(sources)-1 {
			source = r.withEnd(source)
		}
		log := &readLog{Source: source}
		run.logs = append(run.logs, log)
		run.events.StartLog()
		err := eachInParallel(ctx, source, func(record *eventlog.Record) {
			if run.events.Len() == merge.MaxEvents {
				return
			}
			log.add(record)
			run.events.Add(record)
			units.add(record)
			if run.nodes[record.Node] = true; !record.Timed && record.Kind != spec.EventEnd {
				run.untimed++
			}
		})
		if err == nil && run.events.Len() == merge.MaxEvents {
			err = errors.New("--merge takes fewer than 2,147,483,646 events")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name(), err)
		}
	}
	return run, units.check(r.Skew)
}

func (r *Run) mergeOptions(sources ...Source) merge.Options {
	noBegins := slices.ContainsFunc(sources, func(s Source) bool { return !s.HasBegins() })
	return merge.Options{Skew: r.Skew, SkewUnknown: r.SkewUnknown, StartsLate: r.StartsLate, NoBegins: noBegins}
}

func judgementOfMerge(merged merge.Result) judgement {
	return judgement{merged.Verdict, merged.Reason, merged.Counts, merged.Violations, merged.Doubts}
}

func (r *Run) judgeTogether(ctx context.Context, sources []Source, result *Result) {
	run, err := r.readTogether(ctx, sources)
	if err != nil {
		result.stopped(ctx, err)
		return
	}
	options := r.mergeOptions(sources...)
	var byTimes *judgement
	disordered := slices.IndexFunc(run.logs, func(log *readLog) bool { return log.stepBack != nil })
	if disordered >= 0 && r.Order == ByTimes {
		run.events = run.events.ByTime()
	} else if disordered >= 0 && r.Order == ByBoth {
		byTimes = new(judgementOfMerge(run.events.ByTime().Judge(ctx, options)))
	}
	merged := run.events.Judge(ctx, options)
	found := judgementOfMerge(merged)
	if byTimes != nil && ctx.Err() == nil {
		found = reconcile(found, *byTimes, run.logs[disordered])
	} else if byTimes != nil {
		found = judgement{reason: context.Cause(ctx).Error()}
	}
	found = result.take(found, caveatsOf(sources...))
	run.addNotes(ctx, result, &merged, found)

	nameFiles := result.Files != nil || len(run.logs[0].files) > 1
	result.quote(ctx, found, nameFiles, func(position int) citation {
		event, origin := merged.At(position)
		return citation{run.logs[origin.Log], origin.Position, event.String()}
	})
	result.WritePage = func(ctx context.Context, w io.Writer) error {
		history := result.page(found.violations)
		for position := 1; position <= merged.Counts.Events && ctx.Err() == nil; position++ {
			event, origin := merged.At(position)
			history.Add(event, position, func() string {
				file, line := run.logs[origin.Log].at(origin.Position)
				return fmt.Sprintf("%s:%d", file, line)
			})
		}
		return writeUnlessStopped(ctx, history, w)
	}
}

func (run *mergedRun) addNotes(ctx context.Context, result *Result, merged *merge.Result, found judgement) {
	for _, log := range run.logs {
		if log.count == 0 {
			result.note(log.Name() + " has no events")
		}
	}
	if run.untimed > 0 && len(run.logs) > 1 {
		result.note(fmt.Sprintf(`no "time" on %s of the events, so only their own file orders them`, terminal.Count(run.untimed)))
	}
	if node := unheard(found.violations); node != "" && !run.nodes[node] {
		result.note(silentNote(node))
	}
	if result.Verdict != spec.Valid || found.counts.InDoubt+found.counts.Waiting == 0 {
		return
	}
	var checker spec.Checker
	for position := 1; position <= found.counts.Events; position++ {
		if ctx.Err() != nil {
			return
		}
		event, _ := merged.At(position)
		checker.Observe(event, position)
	}
	result.note(unendedNote(&checker))
}
