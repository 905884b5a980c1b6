package check

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/report/page"
	"github.com/lockstep/lockstep/spec"
)

// protocol judges one source as a whole run.
func (r *Run) protocol(ctx context.Context, source Source, result *Result) {
	var checker spec.Checker
	var where places
	var nodes soleNode
	err := eachInParallel(ctx, source, func(record *eventlog.Record) {
		nodes.add(record.Node)
		checker.Observe(record.Event, where.add(record))
	})
	caveats := caveatsOf(source)
	checker.StartsLate = r.StartsLate || caveats.NoBegins
	counts := checker.Counts()
	result.Verdict, result.Counts, result.SoleNode = checker.Verdict(), &counts, nodes.name
	if result.Verdict == spec.Undecided {
		result.Reason = checker.Doubt()
	}
	violations := result.applyCaveats(caveats, checker.Violations())
	switch node := unheard(violations); {
	case err != nil:
		result.stopped(ctx, err)
	case result.Verdict == spec.Valid:
		result.note(unendedNote(&checker))
	case node != "" && lacksNode(ctx, source, node, counts.Events):
		result.note(silentNote(node))
	}
	result.Violations = quote(context.WithoutCancel(ctx), source, &where, violations)
	result.WritePage = func(ctx context.Context, w io.Writer) error {
		history := result.page(violations)
		// The page shows what can be read again. The result has told of any error.
		reread(ctx, source, counts.Events, func(record *eventlog.Record, position int) {
			history.Add(record.Event, position, func() string { return strconv.Itoa(record.Line) })
		})
		return history.Write(w)
	}
}

// eachInParallel reads the source on a second goroutine.
func eachInParallel(ctx context.Context, source Source, visit func(*eventlog.Record)) (err error) {
	const batches, batchSize = 4, 2048
	full, empty := make(chan []eventlog.Record, batches), make(chan []eventlog.Record, batches)
	for range batches - 1 {
		empty <- nil
	}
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
	for batch := range full {
		for i := range batch {
			visit(&batch[i])
		}
		empty <- batch[:0]
	}
	return err
}

func (r *Result) page(violations []spec.Violation) *page.History {
	return page.NewHistory(r.File, r.Verdict, r.Reason+r.Error, *r.Counts, violations)
}

// quote turns the positions in proofs into lines, and reads those lines again.
func quote(ctx context.Context, source Source, where *places, violations []spec.Violation) []Violation {
	texts := map[int]string{}
	for _, v := range violations {
		for _, position := range v.Lines {
			texts[position] = ""
		}
	}
	fillTexts(ctx, source, texts)
	quoted := make([]Violation, len(violations))
	for i, v := range violations {
		quoted[i].Violation, quoted[i].Lines = v, nil
		for _, position := range v.Lines {
			file, line := where.at(position)
			if line == 0 {
				continue
			}
			q := Quote{Where: "line " + strconv.Itoa(line), Text: texts[position]}
			if len(where.files) > 1 {
				q.Where, quoted[i].Files = fmt.Sprintf("%s:%d", file, line), append(quoted[i].Files, file)
			}
			quoted[i].Lines, quoted[i].Quotes = append(quoted[i].Lines, line), append(quoted[i].Quotes, q)
		}
	}
	return quoted
}
