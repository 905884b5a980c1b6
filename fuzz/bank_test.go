package fuzz_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

func TestAViolationNamesClientsAndAccounts(t *testing.T) {
	pay, read := linearize.BankOp{From: 0, To: 1, Amount: 4}, linearize.BankOp{Read: true}
	for want, play := range map[string]func(*fuzz.BankHistory){
		"the read by b saw 5 in account alice": func(h *fuzz.BankHistory) {
			h.Return(h.CallBy("b", read), spec.Commit, []int64{5, 5})
		},
		"the transfer by a (its 2nd call) took 4 from account alice": func(h *fuzz.BankHistory) {
			h.Return(h.CallBy("a", pay), spec.Commit, nil)
		},
		"the read by the audit saw -1 in account bob": func(h *fuzz.BankHistory) { h.Read([]int64{11, -1}) },
		"the read in call 1 saw a total of 2": func(h *fuzz.BankHistory) {
			h.Return(h.Call(read), spec.Commit, []int64{1, 1})
		},
	} {
		report := failure(t, system{Setup: func(c *cluster) {
			history := c.Bank([]int64{5, 5})
			history.AccountName = func(account int) string { return []string{"alice", "bob"}[account] }
			history.Return(history.CallBy("a", pay), spec.Commit, nil)
			play(history)
		}}, spec.Linearizability)
		if got := report.Violations[0].Message; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
