package linearize

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/linearize/internal/bank"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// BankOp is a transfer between accounts numbered from 0, or a read of all of them.
type BankOp struct {
	Read     bool
	Balances []int64 // what an OK read saw
	From, To int
	Amount   int64
}

// CheckBank is Check for transfers that never overdraw, and reads of all balances.
// If opening is nil, any opening balances that explain the history will do, and a
// history with no read is undecided.
func CheckBank(ctx context.Context, opening []int64, history []Op[BankOp], options Options) Result {
	accounts := len(opening)
	for i := 0; opening == nil && i < len(history); i++ {
		if op := &history[i]; op.Status == OK {
			accounts = max(accounts, len(op.Value.Balances), op.Value.From+1, op.Value.To+1)
		}
	}
	l := ledger{ops: make([]search.Op[bank.Op], 0, len(history))}
	words := bankWords{Accounts: accounts, name: strconv.Itoa}
	if options.Names != nil && options.Names.Account != nil {
		words.name = options.Names.Account
	}
	if err := l.open(words, opening); err != nil {
		return Result{Reason: err.Error()}
	}
	for i := range history {
		op := &history[i]
		err := op.validate()
		if err == nil {
			err = l.record(i, op.Call, op.Return, op.Status, op.Value)
		}
		if err != nil {
			return Result{Reason: fmt.Sprintf("operation %d: %v", i, err)}
		}
	}
	c := check[bank.State, bank.Op]{objects: []object[bank.State, bank.Op]{l.object}, witness: func(i int) Witness { return history[i].witness(i) }}
	if opening == nil {
		c.observes = isRead
	}
	return c.run(ctx, options)
}

func isRead(effect Effect) bool { return effect == Reads }

// maxMoney bounds the balances of one read, and all the transfers together, so that no sum overflows.
const maxMoney = 1 << 60

var errTooMuchMoney = errors.New("the amounts add up to more than the limit of 2^60")

// ledger builds a bank's one object.
type ledger struct {
	object[bank.State, bank.Op]
	accounts int
	moved    int64
}

func (l *ledger) open(w bankWords, opening []int64) error {
	switch {
	case w.Accounts > maxNames:
		return fmt.Errorf("there are more than the limit of %d accounts", maxNames)
	case !w.AllowNegative && slices.ContainsFunc(opening, func(balance int64) bool { return balance < 0 }):
		return errors.New("an opening balance is negative")
	case !withinLimit(opening):
		return errTooMuchMoney
	}
	w.Opening = bank.Pack(opening)
	if w.Total != nil && opening != nil && w.Opening.Total() != *w.Total {
		return fmt.Errorf("the balances come to %d, but --total is %d", w.Opening.Total(), *w.Total)
	}
	l.accounts = w.Accounts
	l.workload = &workload[bank.State, bank.Op]{
		Model: w.Model(), words: &w, blameWithoutStates: w.compareReads, counter: w.counter,
		precheck: w.precheck, prechecked: "every read has all the accounts and the right total",
	}
	return nil
}

func withinLimit(amounts []int64) bool {
	var sum uint64
	for _, amount := range amounts {
		if sum += uint64(max(amount, -amount)); sum > maxMoney {
			return false
		}
	}
	return true
}

// record adds an operation. A read with too few balances lacks the account after them.
func (l *ledger) record(index int, call, ret int64, status Status, op BankOp) error {
	unknown := min(op.From, op.To) < 0 || max(op.From, op.To) >= l.accounts
	switch {
	case status == Fail, status == Info && (op.Read || unknown):
	case op.Read && len(op.Balances) < l.accounts:
		l.add(index, call, ret, status, Reads, bank.Op{Read: true, From: int16(len(op.Balances))})
	case op.Read && len(op.Balances) > l.accounts, !op.Read && unknown:
		return errors.New("an account has no opening balance")
	case op.Read && !withinLimit(op.Balances), op.Amount > maxMoney-l.moved:
		return errTooMuchMoney
	case op.Read:
		l.add(index, call, ret, status, Reads, bank.Op{Read: true, Seen: bank.Pack(op.Balances)})
	case op.Amount < 0:
		return fmt.Errorf("the amount %d is negative", op.Amount)
	default:
		l.moved += op.Amount
		l.add(index, call, ret, status, Updates, bank.Op{From: int16(op.From), To: int16(op.To), Amount: op.Amount})
	}
	return nil
}

// total returns the sum of the opening balances or else of the first whole read, or nil.
func (l *ledger) total() *int64 {
	if l.Init.Certainty == bank.Exact {
		return new(l.Init.Balances.Total())
	}
	for i := range l.ops {
		if seen := l.ops[i].Value.Seen; seen != "" {
			return new(seen.Total())
		}
	}
	return nil
}
