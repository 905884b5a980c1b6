package check

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"slices"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// IsolationResult is the part of a Result that only a history of transactions has.
type IsolationResult struct {
	Isolation isolation.Level `json:"isolation"`
	// Strongest are the strongest levels that hold. UndecidedLevels were neither shown to hold nor ruled out.
	Strongest       []isolation.Level `json:"strongest"`
	UndecidedLevels []isolation.Level `json:"undecided_levels,omitzero"`
	// Holds says the same in a sentence.
	Holds string `json:"-"`
}

// AnomalyProof is the part of a Violation that only an isolation anomaly has.
type AnomalyProof struct {
	Transactions     []isolation.Witness `json:"transactions,omitzero"`
	Cycle            []isolation.Edge    `json:"cycle,omitzero"`
	Alternatives     [][]isolation.Edge  `json:"alternatives,omitzero"`
	MoreAlternatives int                 `json:"more_alternatives,omitzero"`
	// Explanation says the same in lines of text.
	Explanation []string `json:"-"`
}

// Workloads returns the names that ClientOptions.Workload may have.
func Workloads() []string {
	return append(linearize.Workloads(), isolation.ListAppend, isolation.RWRegister)
}

// multiRegister is linearize's name for the transactions that isolation calls rw-register.
const multiRegister = "multi-register"

// From this many transactions on, the heap may grow by only so many percent between
// collections. A file of that size is checked with no other beside it.
const largeHistory, largeHistoryGCPercent = 300_000, 25

// judgeTransactions judges a file at an isolation level. It returns the file instead
// if it is to be checked for linearizability, which is strict serializability by another name.
func (r *Run) judgeTransactions(ctx context.Context, parsed *jepsen.History, result *Result) *jepsen.History {
	level, workload := isolation.StrictSerializable, r.Workload
	if r.Isolation != nil {
		level = *r.Isolation
	}
	strict, named := level == isolation.StrictSerializable, workload == isolation.ListAppend || workload == isolation.RWRegister
	switch {
	case len(parsed.Ops) == 0:
		return parsed
	case workload == multiRegister && r.Isolation != nil:
		workload = isolation.RWRegister
	case strict && !named && (workload != "" || parsed.Ops[0].F != jepsen.Txn):
		return parsed
	}
	if r.Total != nil || r.AllowNegative {
		result.stopped(ctx, errors.New("--total and --allow-negative are for a bank, but this is a history of transactions"))
		return nil
	}
	if len(parsed.Ops) >= largeHistory && parsed.Ops[0].F == jepsen.Txn {
		// The check keeps a few large arrays without pointers, so collecting often costs little.
		defer debug.SetGCPercent(debug.SetGCPercent(largeHistoryGCPercent))
	}
	history, err := isolation.Load(ctx, parsed, isolation.ReadOptions{Workload: workload, Init: r.Init})
	if err != nil {
		result.stopped(ctx, err)
		return nil
	}
	searched := strict && !parsed.OnlyCompletions && (history.Ambiguity != "" || r.Engine == linearize.Porcupine)
	if searched && history.Workload == isolation.RWRegister {
		return parsed
	}
	result.Workload, result.Operations, result.Outcomes = history.Workload, history.Transactions, new(parsed.Counts())
	if searched {
		r.searchLists(ctx, parsed, result)
		return nil
	}
	result.RecordIsolation(history.Check(ctx, isolation.Options{Level: level}))
	if result.Verdict == spec.Valid {
		result.Note = history.Warning
	}
	if history.Ambiguity != "" && !strict {
		result.Findings = append(result.Findings, "only strict-serializable, the default, can be decided for such a history")
	}
	return nil
}

// RecordIsolation takes over the outcome of a check at an isolation level.
func (r *Result) RecordIsolation(checked isolation.Result) {
	r.Verdict, r.Reason = checked.Verdict, checked.Reason
	r.IsolationResult = &IsolationResult{
		Isolation: checked.Level, Strongest: append([]isolation.Level{}, checked.Strongest...), UndecidedLevels: checked.Undecided, Holds: checked.Holds(),
	}
	for _, a := range checked.Anomalies {
		v := Violation{
			Rule: a.Rule, Lines: a.Lines, Message: a.Message,
			AnomalyProof: AnomalyProof{a.Txns, a.Cycle, a.Alternatives, a.MoreAlternatives, a.Explain()},
		}
		for _, w := range a.Txns {
			v.Indexes = append(v.Indexes, w.Entries...)
		}
		slices.Sort(v.Indexes)
		r.Violations = append(r.Violations, v)
	}
	file := r.File
	r.WritePage = func(_ context.Context, w io.Writer) error { return checked.WriteHTML(w, file) }
}
