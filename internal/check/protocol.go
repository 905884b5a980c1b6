package check

import (
	"context"
	"io"
	"strconv"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/report/page"
	"github.com/lockstep/lockstep/spec"
)

// protocol judges one source as a whole run.
func (r *Run) protocol(ctx context.Context, source Source, result *Result) {
	if r.Order == ByTimes {
		r.judgeTogether(ctx, []Source{source}, result)
		return
	}
	log := &readLog{Source: r.withEnd(source)}
	checker := r.newChecker(source)
	// A long pipe can't be read again, so its order by time is followed as it comes.
	var byTime *timeOrder
	if r.severalFiles {
		result.footprint = newFootprint()
	}
	err := eachInParallel(ctx, log.Source, func(record *eventlog.Record) {
		position := log.add(record)
		checker.Observe(record.Event, position)
		if position == 1 && record.Timed && r.Order == ByBoth && isPipe(source) {
			byTime = &timeOrder{checker: r.newChecker(source)}
		}
		if byTime != nil {
			byTime.add(record)
		}
		if result.footprint != nil {
			result.footprint.add(record)
		}
	})
	found := judgementOf(checker)
	if err == nil && log.stepBack != nil && r.Order == ByBoth {
		found = reconcile(found, r.judgeByTime(ctx, log, byTime), log)
	}
	found = result.take(found, caveatsOf(source))
	switch node := unheard(found.violations); {
	case err != nil:
		result.stopped(ctx, err)
	case result.Verdict == spec.Valid:
		result.note(unendedNote(checker))
	case node != "" && lacksNode(ctx, log.Source, node, log.count):
		result.note(silentNote(node))
	}
	result.quote(ctx, found, len(log.files) > 1, func(position int) citation { return citation{log: log, position: position} })
	result.WritePage = func(ctx context.Context, w io.Writer) error {
		history := result.page(found.violations)
		// The page shows what can be read again. The result has told of any error.
		reread(ctx, log.Source, found.counts.Events, func(record *eventlog.Record, position int) {
			history.Add(record.Event, position, func() string { return strconv.Itoa(record.Line) })
		})
		return writeUnlessStopped(ctx, history, w)
	}
}

func (r *Run) newChecker(source Source) *spec.Checker {
	return &spec.Checker{StartsLate: r.StartsLate, NoBegins: !source.HasBegins()}
}

// judgement is what one reading of a run's events shows. The lines of its proofs are positions.
type judgement struct {
	verdict            spec.Verdict
	reason             string
	counts             spec.Counts
	violations, doubts []spec.Violation
}

func judgementOf(checker *spec.Checker) judgement {
	found := judgement{verdict: checker.Verdict(), counts: checker.Counts(), violations: checker.Violations()}
	if found.verdict == spec.Undecided {
		found.reason, found.doubts = checker.Doubt(), checker.Doubts()
	}
	return found
}

// take fills in the verdict, and returns what the caveats leave of the judgement.
func (r *Result) take(found judgement, caveats eventlog.Caveats) judgement {
	r.Verdict, r.Reason, r.Counts = found.verdict, found.reason, new(found.counts)
	found.violations = r.applyCaveats(caveats, found.violations)
	return found
}

// eachInParallel reads the source on a second goroutine.
func eachInParallel(ctx context.Context, source Source, visit func(*eventlog.Record)) error {
	const batches, batchSize, eventsPerPoll = 4, 1024, 16
	full, empty := make(chan []eventlog.Record, batches), make(chan []eventlog.Record, batches)
	for range batches - 1 {
		empty <- nil
	}
	var err, stopped error
	go func() {
		defer close(full)
		var batch []eventlog.Record
		err = source.Each(ctx, func(record *eventlog.Record) error {
			if batch = append(batch, *record); len(batch) == batchSize {
				full <- batch
				batch = <-empty
			}
			return nil
		})
		full <- batch
	}()
	// What was read before a limit is still judged, if that is quick.
	grace, cancel := withGrace(ctx)
	defer cancel()
	for batch := range full {
		for i := range batch {
			if i%eventsPerPoll == 0 && grace.Err() != nil {
				stopped = context.Cause(ctx)
				break
			}
			visit(&batch[i])
		}
		empty <- batch[:0]
	}
	if err != nil {
		return err
	}
	return stopped
}

func (r *Result) page(violations []spec.Violation) *page.History {
	return page.NewHistory(r.File, r.Verdict, r.Reason+r.Error, *r.Counts, violations)
}

// writeUnlessStopped refuses a page that Ctrl-C may have cut short.
func writeUnlessStopped(ctx context.Context, history *page.History, w io.Writer) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return history.Write(w)
}
