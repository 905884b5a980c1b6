package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// audit is the caller of a read that no client makes.
const audit spec.Node = "the audit"

// BankHistory records what the clients of a bank asked and were told.
type BankHistory struct {
	// AccountName, if set, is what a violation calls each account.
	AccountName func(account int) string

	run     *Run
	opening []int64
	ops     []linearize.Op[linearize.BankOp]
	clock   int64
	// callers is kept only in a run that records its story.
	callers map[int]spec.Node
}

// Bank starts a client history that must be linearizable at the end of the run.
// Accounts are numbered from 0, and opening has their balances.
func (r *Run) Bank(opening []int64) *BankHistory {
	h := &BankHistory{run: r, opening: opening, ops: r.spareOps[:0]}
	r.spareOps = nil
	r.AtEnd(h.check)
	return h
}

// Call records that a client begins an operation, and returns its number. An
// operation that never returns may or may not take effect.
func (h *BankHistory) Call(op linearize.BankOp) int {
	h.clock++
	h.ops = append(h.ops, linearize.Op[linearize.BankOp]{Process: len(h.ops), Call: h.clock, Value: op})
	return len(h.ops) - 1
}

// CallBy is Call, for a violation to name the client.
func (h *BankHistory) CallBy(client spec.Node, op linearize.BankOp) int {
	call := h.Call(op)
	if h.run.recordsStory {
		if h.callers == nil {
			h.callers = map[int]spec.Node{}
		}
		h.callers[call] = client
	}
	return call
}

// Return records what the client was told, and for a read that committed, the balances.
func (h *BankHistory) Return(call int, outcome spec.Outcome, balances []int64) {
	if h.run.Halted() {
		return
	}
	h.clock++
	op := &h.ops[call]
	switch op.Return = h.clock; outcome {
	case spec.Commit:
		op.Status, op.Value.Balances = linearize.OK, balances
	case spec.Abort:
		op.Status = linearize.Fail
	}
}

// Read records a read made at once, such as of the balances at the end.
func (h *BankHistory) Read(balances []int64) {
	h.Return(h.CallBy(audit, linearize.BankOp{Read: true}), spec.Commit, balances)
}

func (h *BankHistory) check() {
	options := linearize.Options{Brief: !h.run.recordsStory}
	if h.run.recordsStory {
		options.Names = &linearize.Names{Operation: h.caller, Account: h.AccountName}
	}
	var result linearize.Result
	h.run.unwatched(func() { result = linearize.CheckBank(context.Background(), h.opening, h.ops, options) })
	h.run.spareOps = h.ops
	switch result.Verdict {
	case spec.Invalid:
		h.run.Violate(spec.Linearizability, "%s", result.Violations[0].Message)
	case spec.Valid:
		h.run.Judged()
	default:
		// With no operation done there is nothing to judge. Any other doubt must not pass.
		if slices.ContainsFunc(h.ops, func(op linearize.Op[linearize.BankOp]) bool { return op.Status == linearize.OK }) {
			h.run.Abandon(errors.New("a client history is undecided: " + result.Reason))
		}
	}
}

// caller names a call by its client, as the story does.
func (h *BankHistory) caller(call int) string {
	client, known := h.callers[call]
	if !known {
		return fmt.Sprintf("in call %d", call)
	}
	place, calls := 0, 0
	for other, caller := range h.callers {
		if caller == client {
			if calls++; other <= call {
				place++
			}
		}
	}
	if calls == 1 {
		return fmt.Sprintf("by %s", client)
	}
	return fmt.Sprintf("by %s (its %s call)", client, humanize.Ordinal(place))
}
