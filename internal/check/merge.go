package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/merge"
)

// Merge judges the files as the logs of one run.
func (r *Run) Merge(ctx context.Context, paths []string) *Result {
	ctx, stop := r.limit(ctx)
	defer stop()
	result := &Result{File: strings.Join(paths, " + "), Files: paths, Violations: []Violation{}}
	sources, err := r.sources(ctx, paths)
	if err != nil {
		result.stopped(ctx, err)
		return result
	}
	logs := make([]merge.Log, len(sources))
	for i, source := range sources {
		if err := source.Each(ctx, func(record *eventlog.Record) error {
			logs[i] = append(logs[i], *record)
			return nil
		}); err != nil {
			result.stopped(ctx, fmt.Errorf("%s: %w", source.Name(), err))
			return result
		}
	}
	caveats := caveatsOf(sources...)
	if err := checkTimeUnits(logs, r.Skew); err != nil {
		result.stopped(ctx, err)
		return result
	}
	merged := merge.Merge(ctx, logs, merge.Options{Skew: r.Skew, StartsLate: r.StartsLate || caveats.NoBegins})
	result.Verdict, result.Reason, result.Counts = merged.Verdict, merged.Doubt, &merged.Counts
	merged.Violations = result.applyCaveats(caveats, merged.Violations)
	r.noteMerged(result, sources, logs, merged)
	where := func(s merge.Source) string { return fmt.Sprintf("%s:%d", s.File, s.Line) }
	for _, v := range merged.Violations {
		quoted := Violation{Violation: v}
		quoted.Lines = nil
		for _, position := range v.Lines {
			source := merged.Order[position-1]
			if source.Line == 0 {
				continue
			}
			quoted.Lines, quoted.Files = append(quoted.Lines, source.Line), append(quoted.Files, source.File)
			quoted.Quotes = append(quoted.Quotes, Quote{Where: where(source), Text: cmp.Or(source.Text, source.String())})
		}
		result.Violations = append(result.Violations, quoted)
	}
	result.WritePage = func(_ context.Context, w io.Writer) error {
		history := result.page(merged.Violations)
		for i, source := range merged.Order {
			history.Add(source.Event, i+1, func() string { return where(source) })
		}
		return history.Write(w)
	}
	return result
}
