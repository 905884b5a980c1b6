// Package workload has the clients and final checks of standard workloads for
// package fuzz. They know nothing of a system's messages: the system asks a client
// for its next operation, carries it out in its own way, and reports the outcome.
package workload

import (
	"iter"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// The rules of the bank workload, beside linearizability.
const (
	// Conservation is broken if the accounts end with more or less money than they began with.
	Conservation spec.Rule = "conservation"
	// Progress is broken if, once all faults are healed, no new transfer on some account can commit.
	Progress spec.Rule = "progress"
)

// Account is an account, and the node that keeps it.
type Account struct {
	Name    string
	Node    spec.Node
	Opening int64
	// Missing marks an account that clients use, but that its node has never heard of.
	Missing bool
}

// Spread returns accounts with these names, dealt out to the nodes in turn.
func Spread(names []string, nodes []spec.Node, opening int64) []Account {
	accounts := make([]Account, len(names))
	for i, name := range names {
		accounts[i] = Account{Name: name, Node: nodes[i%len(nodes)], Opening: opening}
	}
	return accounts
}

// Bank is one run's transfers and reads of all balances, which must be linearizable.
// An operation refers to accounts by their index in Accounts.
type Bank struct {
	Accounts []Account
	run      *fuzz.Run
	history  *fuzz.BankHistory
}

// NewBank begins the workload, from a system's Setup. There must be at least two accounts.
func NewBank(r *fuzz.Run, accounts []Account) *Bank {
	opening := make([]int64, len(accounts))
	for i, account := range accounts {
		opening[i] = account.Opening
	}
	b := &Bank{Accounts: accounts, run: r, history: r.Bank(opening)}
	b.history.AccountName = func(i int) string { return accounts[i].Name }
	return b
}

// Draw draws a transfer of up to one more than its account opened with. If
// reads is set, one operation in four is a read of all balances instead.
func (b *Bank) Draw(reads bool) linearize.BankOp {
	r, n := b.run, len(b.Accounts)
	op := linearize.BankOp{Read: r.Draw(4) == 3 && reads, From: r.Draw(n)}
	op.To = (op.From + 1 + r.Draw(n-1)) % n
	op.Amount = 1 + int64(r.Draw(int(b.Accounts[op.From].Opening)+1))
	return op
}

// Changes yields, in order, each account that op uses and what it adds to it. A read adds 0 to all.
func (b *Bank) Changes(op linearize.BankOp) iter.Seq2[Account, int64] {
	return func(yield func(Account, int64) bool) {
		for i, account := range b.Accounts {
			var change int64
			switch {
			case op.Read:
			case i == op.From:
				change = -op.Amount
			case i == op.To:
				change = op.Amount
			default:
				continue
			}
			if !yield(account, change) {
				return
			}
		}
	}
}

// Balances lists what balance says of each account.
func (b *Bank) Balances(balance func(Account) int64) []int64 {
	balances := make([]int64, len(b.Accounts))
	for i, account := range b.Accounts {
		balances[i] = balance(account)
	}
	return balances
}

// Audit checks the balances at the end of a run. They must add up to the opening
// total, and they count as a last read, so that what no client read is checked too.
func (b *Bank) Audit(balances []int64) {
	b.Say(balances)
	b.history.Read(balances)
	var before, after int64
	for i, account := range b.Accounts {
		before, after = before+account.Opening, after+balances[i]
	}
	if before != after {
		b.run.Violate(Conservation, "the banks began with %s and end with %s", terminal.Count(before), terminal.Count(after))
	}
}

// Say adds balances to the story.
func (b *Bank) Say(balances []int64) {
	if !b.run.RecordsStory() {
		return
	}
	var parts []string
	for i, account := range b.Accounts {
		if !account.Missing {
			parts = append(parts, account.Name+" has "+terminal.Count(balances[i])+" at "+string(account.Node))
		}
	}
	b.run.Say("balances: %s", strings.Join(parts, "; "))
}
