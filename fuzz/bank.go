package fuzz

import (
	"context"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// BankHistory records what the clients of a bank asked and were told.
type BankHistory struct {
	run     *Run
	opening []int64
	ops     []linearize.Op[linearize.BankOp]
	clock   int64
}

// Bank starts a client history that must be linearizable at the end of the run.
// Accounts are numbered from 0, and opening has their balances.
func (r *Run) Bank(opening []int64) *BankHistory {
	h := &BankHistory{run: r, opening: opening}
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
	h.Return(h.Call(linearize.BankOp{Read: true}), spec.Commit, balances)
}

func (h *BankHistory) check() {
	result := linearize.CheckBank(context.Background(), h.opening, h.ops, linearize.Options{})
	for _, v := range result.Violations {
		h.run.Violate(spec.Linearizability, "%s", v.Message)
	}
}
