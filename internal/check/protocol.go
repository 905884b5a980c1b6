package check

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/report/page"
	"github.com/lockstep/lockstep/spec"
)

func (r *Run) protocol(ctx context.Context, j *job, text io.Reader, result *Result) []spec.Violation {
	checker := spec.Checker{StartsLate: r.StartsLate}
	err := checker.ObserveAll(text)
	counts, violations := checker.Counts(), checker.Violations()
	result.Verdict, result.Counts = checker.Verdict(), &counts
	switch node := unheard(violations); {
	case err != nil:
		result.stopped(ctx, err)
	case result.Verdict == spec.Undecided:
		result.Reason = checker.Doubt()
	case result.Verdict == spec.Valid:
		result.note(unendedNote(&checker))
	case node != "" && j.lacks(ctx, node, counts.Events):
		result.note(silentNote(node))
	}
	result.WritePage = func(ctx context.Context, w io.Writer) error {
		history := result.page(violations)
		text, stop := j.open(ctx)
		defer stop()
		reader := spec.NewReader(text)
		// The page shows what can be read again. The result has told of any error.
		for range counts.Events {
			entry, err := reader.Next()
			if err != nil {
				break
			}
			history.Add(entry.Event, entry.Line, func() string { return strconv.Itoa(entry.Line) })
		}
		return history.Write(w)
	}
	return violations
}

func (r *Result) page(violations []spec.Violation) *page.History {
	return page.NewHistory(r.File, r.Verdict, r.Reason+r.Error, *r.Counts, violations)
}

// quote reads the lines of the proofs again.
func (in *input) quote(ctx context.Context, violations []spec.Violation) []Violation {
	quoted := make([]Violation, len(violations))
	if len(violations) == 0 {
		return quoted
	}
	texts := map[int]string{}
	for _, v := range violations {
		for _, line := range v.Lines {
			texts[line] = ""
		}
	}
	text, stop := in.open(ctx)
	defer stop()
	reader := spec.NewReader(text)
	for _, line := range slices.Sorted(maps.Keys(texts)) {
		reader.SkipTo(line)
		entry, err := reader.Next()
		if err != nil {
			break
		}
		texts[entry.Line] = entry.String()
	}
	for i, v := range violations {
		quoted[i].Violation = v
		for _, line := range v.Lines {
			quoted[i].Quotes = append(quoted[i].Quotes, Quote{Where: "line " + strconv.Itoa(line), Text: texts[line]})
		}
	}
	return quoted
}
