package workload

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// progressRounds is how many times in a row every possible transfer may fail. A
// correct system may refuse a few, as when it finds a connection or an epoch stale.
const progressRounds = 3

// progressCheck picks transfers of 1 until each account has been in one that committed.
// It does not know the balances, so it tries each pair of accounts in both directions.
// Some account has money, so in a healthy system every round commits at least one.
type progressCheck struct {
	bank *Bank
	done []bool
	// round holds the transfers still to be tried in this round.
	round []linearize.BankOp
	// failedRounds and failures count from the latest commit.
	failedRounds, failures int
	// last is how the latest transfer ended, or 0 if it got no answer.
	last spec.Outcome
}

func newProgressCheck(b *Bank) *progressCheck {
	return &progressCheck{bank: b, done: make([]bool, len(b.Accounts))}
}

func (p *progressCheck) next() (op linearize.BankOp, ok bool) {
	hasMoney := slices.ContainsFunc(p.bank.Accounts, func(a Account) bool { return a.Opening > 0 })
	if !hasMoney || !slices.Contains(p.done, false) {
		return op, false
	}
	if len(p.round) == 0 {
		if p.failedRounds == progressRounds {
			p.violate()
			return op, false
		}
		p.beginRound()
	}
	op, p.round = p.round[0], p.round[1:]
	p.failures, p.last = p.failures+1, 0
	return op, true
}

// beginRound lists the transfers that would add an account, with those that would add two first.
func (p *progressCheck) beginRound() {
	p.failedRounds++
	var addOne []linearize.BankOp
	for from, fromDone := range p.done {
		for to, toDone := range p.done {
			switch op := (linearize.BankOp{From: from, To: to, Amount: 1}); {
			case from == to || fromDone && toDone:
			case fromDone || toDone:
				addOne = append(addOne, op)
			default:
				p.round = append(p.round, op)
			}
		}
	}
	p.round = append(p.round, addOne...)
}

func (p *progressCheck) record(op linearize.BankOp, outcome spec.Outcome) {
	if p.last = outcome; outcome == spec.Commit {
		p.done[op.From], p.done[op.To] = true, true
		p.round, p.failedRounds, p.failures = p.round[:0], 0, 0
	}
}

func (p *progressCheck) violate() {
	var stuck []string
	for i, account := range p.bank.Accounts {
		if !p.done[i] {
			stuck = append(stuck, account.Name)
		}
	}
	last := "got no answer"
	if p.last == spec.Abort {
		last = "aborted"
	}
	p.bank.run.Violate(Progress, "with all faults healed, no transfer from or to %s commits: %d were tried one at a time, and the last %s",
		strings.Join(stuck, " or "), p.failures, last)
}
