package linearize

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/bank"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

type bankWords struct {
	bank.Rules
	name func(account int) string
}

// precheck finds a read that no transfers could explain, however many are in doubt.
func (w *bankWords) precheck(ops []search.Op[bank.Op], where locator[bank.Op]) ([]search.Op[bank.Op], string) {
	var previous []search.Op[bank.Op]
	total, known := w.Opening.Total(), w.Opening != ""
	for i := range ops {
		read, seen := ops[i:i+1], ops[i].Value.Seen
		if !ops[i].Value.Read {
			continue
		}
		if seen.Len() < w.Accounts {
			return read, fmt.Sprintf("the read %s has no balance for account %s", where(&ops[i]), w.name(int(ops[i].Value.From)))
		}
		for account := range seen.Len() {
			if balance := seen.At(account); balance < 0 && !w.AllowNegative {
				return read, fmt.Sprintf("the read %s saw %d in account %s, but no account may be overdrawn", where(&ops[i]), balance, w.name(account))
			}
		}
		if w.Total != nil && seen.Total() != *w.Total {
			return read, fmt.Sprintf("the read %s saw a total of %d, but the bank holds %d", where(&ops[i]), seen.Total(), *w.Total)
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

// counter first looks for a shortfall, which is quick to find and easy to follow.
func (w *bankWords) counter(ops []search.Op[bank.Op], where locator[bank.Op], guard *search.Guard) counter {
	if cited, message := w.findShortfall(ops, where, guard); message != "" {
		return func(int) ([]int32, string) { return cited, message }
	}
	turns, relaxation := 0, sync.OnceValue(func() *bank.Relaxation { return w.NewRelaxation(ops, guard) })
	return func(steps int) ([]int32, string) {
		// Most histories are valid, so the heuristic gets a turn before this is set up.
		if turns++; turns == 1 || relaxation() == nil {
			return nil, ""
		}
		culprit, proved := relaxation().Refute(steps)
		if !proved {
			return nil, ""
		}
		return []int32{culprit}, fmt.Sprintf("the read %s saw balances that the transfers can't lead to and from: "+
			"the other reads leave too few of the info transfers unused, however those are shared out", where(&ops[culprit]))
	}
}

// findShortfall shows that the reads need more from the timed-out transfers than those have.
func (w *bankWords) findShortfall(ops []search.Op[bank.Op], where locator[bank.Op], guard *search.Guard) ([]int32, string) {
	s, found := w.FindShortfall(ops, guard)
	if !found {
		return nil, ""
	}
	names := make([]string, len(s.Accounts))
	for i, account := range s.Accounts {
		names[i] = w.name(account)
	}
	group, verb := "account "+names[0], "entered"
	if len(names) > 1 {
		group = "the group of accounts " + strings.Join(names, ", ")
	}
	if s.Outward {
		verb = "left"
	}
	return []int32{s.Before, s.After}, fmt.Sprintf(
		"between the reads %s and %s, at least %d %s %s that no ok transfer explains. "+
			"Such changes add up to %d by the read %s, but the info transfers until then could move only %d that way",
		where(&ops[s.Before]), where(&ops[s.After]), s.Rise, verb, group, s.Needed, where(&ops[s.Last]), s.Available)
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
	case op.Seen.Len() < w.Accounts:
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
		} else if least := slices.Min(amounts); op.Seen.At(account) < least && !w.AllowNegative {
			return fmt.Sprintf("%s, but transfers had left at least %d there", saw, least)
		}
	}
	return ""
}

// compareReads words the failure of a read by how far it is from an earlier one.
func (w *bankWords) compareReads(proof search.Proof[bank.State, bank.Op], where locator[bank.Op]) string {
	culprit := &proof.Ops[proof.Culprit]
	if !culprit.Value.Read {
		return ""
	}
	in, out := make([]int64, w.Accounts), make([]int64, w.Accounts)
	var earlier *search.Op[bank.Op]
	for i := range proof.Ops {
		if op := &proof.Ops[i]; !op.Value.Read {
			in[op.Value.To] += op.Value.Amount
			out[op.Value.From] += op.Value.Amount
		} else if op.Return < culprit.Call {
			earlier = op
		}
	}
	for account := 0; earlier != nil && account < w.Accounts; account++ {
		before, after := earlier.Value.Seen.At(account), culprit.Value.Seen.At(account)
		verb, most := "add", in[account]
		if after < before {
			verb, most = "take", out[account]
		}
		if max(after-before, before-after) > most {
			return fmt.Sprintf("the read %s saw %d in account %s, but the read %s had seen %d, and the transfers between them could %s at most %d",
				where(culprit), after, w.name(account), where(earlier), before, verb, most)
		}
	}
	return fmt.Sprintf("the read %s saw balances that no choice of the transfers around it leads to", where(culprit))
}
