package linearize

import (
	"context"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/lockstep/lockstep/spec"
)

// BankOp is a transfer between accounts numbered from 0, or a read of all of them.
type BankOp struct {
	Read     bool
	Balances []int64 // what an OK read saw
	From, To int
	Amount   int64
}

// CheckBank checks transfers that never overdraw, and reads of all balances.
func CheckBank(_ context.Context, opening []int64, history []Op[BankOp], _ Options) Result {
	var ops []porcupine.Operation
	for _, op := range history {
		if op.Status == Info {
			op.Return = math.MaxInt64
		}
		if op.Status == OK || op.Status == Info && !op.Value.Read {
			ops = append(ops, porcupine.Operation{Input: op, Call: op.Call, Return: op.Return})
		}
	}
	if porcupine.CheckOperations(porcupine.Model{
		Init:  func() any { return opening },
		Equal: func(a, b any) bool { return slices.Equal(a.([]int64), b.([]int64)) },
		Step: func(state, input, _ any) (bool, any) {
			balances, op := state.([]int64), input.(Op[BankOp])
			if op.Value.Read {
				return slices.Equal(balances, op.Value.Balances), state
			}
			if balances[op.Value.From] < op.Value.Amount {
				return op.Status == Info, state
			}
			balances = slices.Clone(balances)
			balances[op.Value.From] -= op.Value.Amount
			balances[op.Value.To] += op.Value.Amount
			return true, balances
		},
	}, ops) {
		return Result{Verdict: spec.Valid}
	}
	return Result{Verdict: spec.Invalid, Violations: []Violation{{Violation: spec.Violation{
		Rule: spec.Linearizability, Message: "no order of the transfers explains the reads"}}}}
}
