package service

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// BankClient is how one client uses a bank.
type BankClient interface {
	// Transfer reports whether the money has moved. False promises that it never will, and
	// is the answer if from has too little. After an error it may or may not move, even later.
	Transfer(ctx context.Context, from, to string, amount int64) (committed bool, err error)
	// Balances reads every account in one transaction.
	Balances(ctx context.Context) (map[string]int64, error)
}

// AddBankClients adds clients that make transfers and read the balances, which must be
// linearizable. After healing, a new transfer on every account must be able to commit,
// and the money must add up. opening has two or more accounts. Each client calls connect once.
func (c *Cluster) AddBankClients(opening map[string]int64, connect func(ctx context.Context, n *Node) BankClient) {
	if len(opening) < 2 {
		panic("a bank needs at least two accounts")
	}
	var accounts []workload.Account
	for _, name := range slices.Sorted(maps.Keys(opening)) {
		accounts = append(accounts, workload.Account{Name: name, Node: "the bank", Opening: opening[name]})
	}
	bank := workload.NewBank(c.Run, accounts)
	plans := drawPlans(c, 1, math.MaxInt, func() linearize.BankOp { return bank.Draw(true) })
	for i, plan := range plans {
		history := workload.NewClient[struct{}](bank, clientName(i))
		c.AddClient(clientName(i), func(ctx context.Context, n *Node) error {
			t := teller{n, connect(ctx, n), bank, history}
			for _, op := range plan {
				n.Record(func() { history.Add(op, struct{}{}) })
				if t.do(ctx, op) == spec.Unknown && !pause(ctx, pauseAfterError) {
					break
				}
			}
			return nil
		})
	}
	c.AddAudit(auditName, func(ctx context.Context, n *Node) error {
		return teller{n, connect(ctx, n), bank, workload.NewClient[struct{}](bank, auditName)}.audit(ctx)
	})
}

// teller carries out the operations of one client, and records them.
type teller struct {
	node    *Node
	client  BankClient
	bank    *workload.Bank
	history *workload.Client[struct{}]
}

// do carries out op, which is the next in the client's history.
func (t teller) do(ctx context.Context, op linearize.BankOp) spec.Outcome {
	t.node.Record(func() { t.history.Call() })
	var balances []int64
	var err error
	committed, accounts := true, t.bank.Accounts
	if op.Read {
		balances, err = t.read(ctx)
	} else {
		committed, err = t.client.Transfer(ctx, accounts[op.From].Name, accounts[op.To].Name, op.Amount)
	}
	outcome := outcomeOf(committed, err)
	t.node.Record(func() { t.history.Return(outcome, balances) })
	t.node.say(func() string {
		if op.Read {
			return withError(fmt.Sprintf("reads the balances: %v", balances), err)
		}
		return withError(fmt.Sprintf("transfer of %d from %s to %s: %v", op.Amount, accounts[op.From].Name, accounts[op.To].Name, outcome), err)
	})
	return outcome
}

// read counts an account that is missing as empty, so that the rules show its loss.
func (t teller) read(ctx context.Context) ([]int64, error) {
	byName, err := t.client.Balances(ctx)
	if err != nil {
		return nil, err
	}
	return t.bank.Balances(func(a workload.Account) int64 { return byName[a.Name] }), nil
}

func (t teller) audit(ctx context.Context) error {
	retries := newBackoff(t.node)
	for {
		var next workload.Request[struct{}]
		var more bool
		t.node.consult(func() {
			t.history.AddFinalTransfer()
			next, more = t.history.Current()
		})
		if !more || ctx.Err() != nil {
			break
		}
		if t.do(ctx, next.BankOp) == spec.Commit {
			retries = newBackoff(t.node)
		} else {
			retries.wait(ctx)
		}
	}
	return retry(ctx, t.node, "a read of the balances", func() error {
		balances, err := t.read(ctx)
		if err == nil {
			t.node.say(func() string { return fmt.Sprintf("reads the balances: %v", balances) })
			t.node.Record(func() { t.bank.Audit(balances) })
		}
		return err
	})
}
