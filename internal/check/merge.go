package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Merge judges the files as the logs of one run.
func (r *Run) Merge(ctx context.Context, paths []string) *Result {
	ctx, stop := r.limit(ctx)
	defer stop()
	result := &Result{File: strings.Join(paths, " + "), Files: paths, Violations: []Violation{}}
	logs := make([]spec.Log, len(paths))
	for i, path := range paths {
		var err error
		if logs[i], err = r.start(newInput(path)).readLog(ctx); err != nil {
			result.stopped(ctx, fmt.Errorf("%s: %w", path, err))
			return result
		}
	}
	if err := checkTimeUnits(logs, paths, r.Skew); err != nil {
		result.stopped(ctx, err)
		return result
	}
	merged := spec.Merge(ctx, logs, r.MergeOptions)
	result.Verdict, result.Reason, result.Counts = merged.Verdict, merged.Doubt, &merged.Counts
	r.noteMerged(result, logs, merged)
	where := func(s spec.Source) string { return fmt.Sprintf("%s:%d", paths[s.Log], s.Line) }
	for _, v := range merged.Violations {
		quoted := Violation{Violation: v}
		quoted.Lines = nil
		for _, position := range v.Lines {
			source := merged.Order[position-1]
			quoted.Lines, quoted.Files = append(quoted.Lines, source.Line), append(quoted.Files, paths[source.Log])
			quoted.Quotes = append(quoted.Quotes, Quote{Where: where(source), Text: source.String()})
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

func (in *input) readLog(ctx context.Context) (spec.Log, error) {
	text, stop := in.open(ctx)
	defer stop()
	protocol, err := isProtocol(text)
	if err != nil {
		return nil, err
	}
	log, err := spec.ReadLog(text)
	if _, unparsed := errors.AsType[*spec.ParseError](err); unparsed && !protocol {
		return nil, fmt.Errorf("--merge takes protocol histories only: %w", err)
	}
	return log, err
}
