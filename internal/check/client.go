package check

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

func (r *Run) client(ctx context.Context, j *job, text io.Reader, result *Result) {
	memory := int64(min(r.Memory, math.MaxInt64))
	history, err := linearize.Read(ctx, text, linearize.ReadOptions{Workload: r.Workload, Init: r.Init, Memory: memory})
	if err != nil {
		result.stopped(ctx, err)
		return
	}
	j.checking.Store(true)
	checked := history.Check(ctx, linearize.Options{Engine: r.Engine, Memory: memory, Progress: &j.progress})
	result.Verdict, result.Reason = checked.Verdict, checked.Reason
	result.Workload, result.Operations, result.Note = history.Workload, history.Operations, history.Warning
	if checked.Verdict == spec.Undecided && ctx.Err() != nil {
		result.stopped(ctx, ctx.Err())
	}
	for _, v := range checked.Violations {
		quoted := Violation{Violation: v.Violation}
		for _, w := range v.Witnesses {
			quoted.Quotes = append(quoted.Quotes, quoteWitness(w))
		}
		result.Violations = append(result.Violations, quoted)
	}
	result.WritePage = func(_ context.Context, w io.Writer) error { return checked.WriteHTML(w, result.File) }
}

func quoteWitness(w linearize.Witness) Quote {
	quote := Quote{
		Where:   fmt.Sprintf("lines %d-%d", w.CallLine, w.ReturnLine),
		Text:    fmt.Sprintf("process %d: %s", w.Process, w.Text),
		Culprit: w.Culprit,
	}
	if w.ReturnLine <= w.CallLine {
		quote.Where = fmt.Sprintf("line %d", w.CallLine)
	}
	if w.Status != linearize.OK {
		quote.Text += fmt.Sprintf(" (%s)", w.Status)
	}
	return quote
}
