package check

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

const (
	// confirmUpTo is the size of a valid history that Porcupine confirms in less time
	// than the command takes to start.
	confirmUpTo = 1000
	// stopGrace is how long a check may take to wind up after a limit or Ctrl-C.
	stopGrace = 500 * time.Millisecond
)

// ClientOptions are the flags for clients' histories.
type ClientOptions struct {
	Workload, Init string
	Total          *int64
	AllowNegative  bool
	Engine         linearize.Engine
	// Isolation is nil unless a level was asked for.
	Isolation *isolation.Level
}

// ClientResult is the part of a Result that only a clients' history has.
type ClientResult struct {
	Workload   string `json:"workload,omitzero"`
	Operations int    `json:"operations,omitzero"`
	*Outcomes
	*IsolationResult
	Total       *int64 `json:"total,omitzero"`
	ConfirmedBy string `json:"confirmed_by,omitzero"`
	// Findings say how far a check that is undecided had come.
	Findings []string `json:"findings,omitzero"`
}

// Outcomes counts operations by how they ended.
type Outcomes = jepsen.Counts

// ExpandFolders replaces each folder among paths by the Jepsen histories in it.
func ExpandFolders(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		histories, err := jepsen.FindHistories(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(histories) == 0 {
			return nil, fmt.Errorf("%s is a directory with no history.edn, history.txt or jepsen.log in it: name the files to check", path)
		}
		files = append(files, histories...)
	}
	return files, nil
}

// client judges a clients' history. A few passes over a huge one, such as a sort, can't be
// interrupted, so it does not wait for them once ctx has ended.
func (r *Run) client(ctx context.Context, j *job, text io.Reader, result *Result) {
	own, done := *result, make(chan struct{})
	go func() {
		defer close(done)
		r.judgeClient(ctx, j, text, &own)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(stopGrace):
			result.stopped(ctx, ctx.Err())
			return
		}
	}
	*result = own
}

func (r *Run) judgeClient(ctx context.Context, j *job, text io.Reader, result *Result) {
	parsed, err := jepsen.Parse(text, func(int) error { return ctx.Err() })
	if err != nil {
		result.stopped(ctx, err)
		return
	}
	if parsed = r.judgeTransactions(ctx, parsed, result); parsed == nil {
		return
	}
	memory, workload := int64(min(r.Memory, math.MaxInt64)), r.Workload
	if workload == isolation.RWRegister || workload == isolation.ListAppend {
		workload = multiRegister
	}
	history, err := linearize.Load(ctx, parsed, linearize.ReadOptions{
		Workload: workload, Init: r.Init, Total: r.Total, AllowNegative: r.AllowNegative, Memory: memory,
	})
	if err != nil {
		result.stopped(ctx, err)
		return
	}
	result.Workload, result.Operations, result.Total, result.Note = history.Workload, history.Operations, history.Total, history.Warning
	if history.Operations > 0 {
		result.Outcomes = new(history.Counts)
	}
	j.checking.Store(true)
	result.record(ctx, history.Check(ctx, linearize.Options{Engine: r.Engine, Memory: memory, ConfirmUpTo: confirmUpTo, Progress: &j.progress}))
}

// record takes over the outcome of a check for linearizability.
func (r *Result) record(ctx context.Context, checked linearize.Result) {
	r.Verdict, r.Reason, r.ConfirmedBy, r.Findings = checked.Verdict, checked.Reason, checked.ConfirmedBy, checked.Findings
	switch {
	case checked.Err != nil:
		r.stopped(ctx, checked.Err)
	case checked.Verdict == spec.Undecided && ctx.Err() != nil:
		r.stopped(ctx, ctx.Err())
	}
	for _, v := range checked.Violations {
		quoted := Violation{Violation: v.Violation}
		for _, w := range v.Witnesses {
			quoted.Quotes = append(quoted.Quotes, quoteWitness(w))
			if w.ByIndex {
				quoted.Indexes = append(quoted.Indexes, w.CallIndex, w.ReturnIndex)
			}
		}
		quoted.Indexes = slices.Compact(slices.Sorted(slices.Values(quoted.Indexes)))
		r.Violations = append(r.Violations, quoted)
	}
	file := r.File
	r.WritePage = func(ctx context.Context, w io.Writer) error { return checked.WriteHTMLContext(ctx, w, file) }
}

func quoteWitness(w linearize.Witness) Quote {
	quote := Quote{Text: fmt.Sprintf("process %d: %s", w.Process, w.Text), Culprit: w.Culprit}
	switch {
	case w.ByIndex && w.ReturnIndex == w.CallIndex:
		quote.Where = fmt.Sprintf("index %d", w.CallIndex)
	case w.ByIndex:
		quote.Where = fmt.Sprintf("indexes %d-%d", w.CallIndex, w.ReturnIndex)
	case w.ReturnLine <= w.CallLine:
		quote.Where = fmt.Sprintf("line %d", w.CallLine)
	default:
		quote.Where = fmt.Sprintf("lines %d-%d", w.CallLine, w.ReturnLine)
	}
	if w.Status != linearize.OK {
		quote.Text += fmt.Sprintf(" (%s)", w.Status)
	}
	return quote
}
