package check

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// Strict serializability is linearizability with the whole database as one object. So a
// small history of transactions gets a second verdict from linearize, which Porcupine confirms.

const (
	confirmTransactionsUpTo = 200
	// confirmTransactionsFor bounds the search, which is exponential for a few histories.
	confirmTransactionsFor = 250 * time.Millisecond
)

// linearizeTransactions is undecided if it does not finish quickly.
func (r *Run) linearizeTransactions(ctx context.Context, parsed *jepsen.History, workload string) linearize.Result {
	ctx, cancel := context.WithTimeout(ctx, confirmTransactionsFor)
	defer cancel()
	options := linearize.Options{Brief: true, ConfirmUpTo: confirmTransactionsUpTo}
	if workload == isolation.ListAppend {
		return checkLists(ctx, parsed, options)
	}
	history, err := linearize.Load(ctx, parsed, linearize.ReadOptions{Workload: multiRegister, Init: r.Init})
	if err != nil {
		return linearize.Result{}
	}
	return history.Check(ctx, options)
}

// confirm compares the isolation checker's verdict with a second one.
func (r *Result) confirm(ctx context.Context, second linearize.Result) {
	if second.Err == nil && second.Verdict != spec.Undecided && second.Verdict != r.Verdict {
		second.Err = fmt.Errorf("%w: the isolation checker found this history %s, but the search for a linearization found it %s. "+
			"Please report this as a bug in lockstep, with the history", linearize.ErrDisagreement, r.Verdict, second.Verdict)
	}
	if second.Err == nil {
		r.ConfirmedBy = second.ConfirmedBy
		return
	}
	r.Verdict, r.Violations, r.IsolationResult, r.WritePage = spec.Undecided, r.Violations[:0], nil, nil
	r.stopped(ctx, second.Err)
}
