package linearize

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/linearize/internal/bank"
	"github.com/lockstep/lockstep/linearize/internal/jepsen"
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
// If opening is nil, any opening balances that explain the history will do.
func CheckBank(ctx context.Context, opening []int64, history []Op[BankOp], options Options) Result {
	accounts := len(opening)
	for i := 0; opening == nil && i < len(history); i++ {
		if op := &history[i]; op.Status == OK {
			accounts = max(accounts, len(op.Value.Balances), op.Value.From+1, op.Value.To+1)
		}
	}
	l := ledger{object: object[bank.State, bank.Op]{ops: make([]search.Op[bank.Op], 0, len(history))}}
	if err := l.open(bankWords{accounts: accounts}, opening); err != nil {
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
	c := check[bank.State, bank.Op]{[]object[bank.State, bank.Op]{l.object}, func(i int) Witness { return history[i].witness(i) }}
	return c.run(ctx, options)
}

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
	case w.accounts > maxNames:
		return fmt.Errorf("there are more than the limit of %d accounts", maxNames)
	case slices.ContainsFunc(opening, func(balance int64) bool { return balance < 0 }):
		return errors.New("an opening balance is negative")
	case !withinLimit(opening):
		return errTooMuchMoney
	}
	w.opening = bank.Pack(opening)
	l.accounts = w.accounts
	l.workload = &workload[bank.State, bank.Op]{Model: bank.Model(w.accounts, w.opening), words: &w, screen: w.screen}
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

type bankWords struct {
	accounts int
	names    []string // nil if the accounts go by their numbers
	opening  bank.Balances
}

func (w *bankWords) name(account int) string {
	if w.names == nil {
		return strconv.Itoa(account)
	}
	return jepsen.Brief(w.names[account])
}

// screen finds a read that no transfers could explain, however many are in doubt.
func (w *bankWords) screen(ops []search.Op[bank.Op], where func(*search.Op[bank.Op]) string) ([]search.Op[bank.Op], string) {
	var previous []search.Op[bank.Op]
	total, known := w.opening.Total(), w.opening != ""
	for i := range ops {
		read, seen := ops[i:i+1], ops[i].Value.Seen
		if !ops[i].Value.Read {
			continue
		}
		if seen.Len() < w.accounts {
			return read, fmt.Sprintf("the read %s has no balance for account %s", where(&ops[i]), w.name(int(ops[i].Value.From)))
		}
		for account := range seen.Len() {
			if balance := seen.At(account); balance < 0 {
				return read, fmt.Sprintf("the read %s saw %d in account %s, but no account may be overdrawn", where(&ops[i]), balance, w.name(account))
			}
		}
		if known && seen.Total() != total {
			before := "the opening balances came to"
			if previous != nil {
				before = "the read " + where(&previous[0]) + " saw"
			}
			return slices.Concat(previous, read),
				fmt.Sprintf("the read %s saw a total of %d, but %s %d, and no transfer changes the total", where(&ops[i]), seen.Total(), before, total)
		}
		previous, total, known = read, seen.Total(), true
	}
	return nil, ""
}

func (w *bankWords) balances(balances bank.Balances) string {
	parts := make([]string, balances.Len())
	for account := range parts {
		parts[account] = fmt.Sprintf("%s=%d", w.name(account), balances.At(account))
	}
	return jepsen.Brief("{" + strings.Join(parts, " ") + "}")
}

func (w *bankWords) state(state bank.State) string {
	switch state.Certainty {
	case bank.Exact:
		return w.balances(state.Balances)
	case bank.AtLeast:
		return "at least " + w.balances(state.Balances)
	default:
		return "anything"
	}
}

func (w *bankWords) op(op bank.Op) string {
	switch {
	case !op.Read:
		return fmt.Sprintf("transfer %d from %s to %s", op.Amount, w.name(int(op.From)), w.name(int(op.To)))
	case op.Seen.Len() < w.accounts:
		return "read without account " + w.name(int(op.From))
	default:
		return "read " + w.balances(op.Seen)
	}
}

func (w *bankWords) blame(op bank.Op, where string, states []bank.State) string {
	possible := func(account int) (amounts []int64) {
		for _, state := range states {
			amounts = append(amounts, state.Balances.At(account))
		}
		return amounts
	}
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	if !op.Read {
		return fmt.Sprintf("the transfer %s took %d from account %s, which held at most %d", where, op.Amount, w.name(int(op.From)), slices.Max(possible(int(op.From))))
	}
	exact := !slices.ContainsFunc(states, func(state bank.State) bool { return state.Certainty != bank.Exact })
	for account := range op.Seen.Len() {
		saw := fmt.Sprintf("the read %s saw %d in account %s", where, op.Seen.At(account), w.name(account))
		if amounts := possible(account); exact && !slices.Contains(amounts, op.Seen.At(account)) {
			return fmt.Sprintf("%s, but only %s was possible", saw, alternatives(amounts, number))
		} else if least := slices.Min(amounts); op.Seen.At(account) < least {
			return fmt.Sprintf("%s, but transfers had left at least %d there", saw, least)
		}
	}
	return fmt.Sprintf("the read %s saw balances that no choice of the transfers around it leads to", where)
}
