package workload_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// serialBank is a system that does each request at once. fault may change how a transfer ends.
func serialBank(opening []int64, fault func(op linearize.BankOp, balances []int64) spec.Outcome) fuzz.Target {
	return fuzz.System[string, string, string]{Setup: func(c *fuzz.Cluster[string, string, string]) {
		accounts := workload.Spread([]string{"alice", "bob", "carol", "dave"}[:len(opening)], []spec.Node{"K"}, 0)
		for i := range accounts {
			accounts[i].Opening = opening[i]
		}
		bank, balances := workload.NewBank(c.Run, accounts), slices.Clone(opening)
		client := workload.NewClient[struct{}](bank, "a")
		serve := func() {
			request, _ := client.Current()
			client.Call()
			outcome := fault(request.BankOp, balances)
			if !request.Read && balances[request.From] < request.Amount {
				outcome = spec.Abort
			}
			if outcome == spec.Commit && !request.Read {
				balances[request.From] -= request.Amount
				balances[request.To] += request.Amount
			}
			client.Return(outcome, slices.Clone(balances))
		}
		for range c.Length() {
			client.Add(bank.Draw(true), struct{}{})
			serve()
		}
		c.OnSettled(func() bool {
			more := client.AddFinalTransfer()
			if more {
				serve()
			}
			return more
		})
		c.AtEnd(func() { bank.Audit(balances) })
	}}
}

func TestBankRules(t *testing.T) {
	type fault = func(linearize.BankOp, []int64) spec.Outcome
	sound := func(linearize.BankOp, []int64) spec.Outcome { return spec.Commit }
	calls := 0
	for name, test := range map[string]struct {
		opening []int64
		fault   fault
		want    string
	}{
		"sound":                {[]int64{10, 10, 10}, sound, ""},
		"one coin in the bank": {[]int64{0, 0, 0, 1}, sound, ""},
		"no money":             {[]int64{0, 0}, sound, ""},
		"refuses two in three": {[]int64{900, 900}, func(linearize.BankOp, []int64) spec.Outcome {
			if calls++; calls%3 != 0 {
				return spec.Abort
			}
			return spec.Commit
		}, ""},
		"carol is locked": {[]int64{10, 10, 10}, func(op linearize.BankOp, _ []int64) spec.Outcome {
			if op.From == 2 || op.To == 2 {
				return spec.Abort
			}
			return spec.Commit
		}, "progress: with all faults healed, no transfer from or to carol commits"},
		"makes money": {[]int64{10, 10}, func(_ linearize.BankOp, balances []int64) spec.Outcome {
			balances[0]++
			return spec.Commit
		}, "conservation: the banks began with 20"},
	} {
		result, err := fuzz.Campaign{Runs: 200, Workers: 1}.Run(t.Context(), serialBank(test.opening, test.fault))
		switch {
		case err != nil:
			t.Errorf("%s: %v", name, err)
		case test.want == "" && result.Verdict != spec.Valid:
			t.Errorf("%s: %v\n%v", name, result.Verdict, result.Failure)
		case test.want != "" && (result.Failure == nil || !strings.Contains(result.Failure.String(), test.want)):
			t.Errorf("%s: want %q\n%v", name, test.want, result.Failure)
		}
	}
}
