package lock

import (
	"fmt"
	"iter"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// The most that a state has room for.
const (
	MaxTransactions = 6
	MaxLocks        = 4
)

const (
	acquire model.Action = iota
	cancel
	release
)

var actions = []string{"Acquire", "Cancel", "Release"}

// ModelOptions says how large the model is, and whether the table looks for deadlocks.
type ModelOptions struct {
	Transactions, Locks int
	Detect              bool
}

// NewModel returns the model.
func NewModel(c ModelOptions) (model.Explorable, error) {
	if c.Transactions < 2 || c.Transactions > MaxTransactions || c.Locks < 1 || c.Locks > MaxLocks {
		return nil, fmt.Errorf("lock takes 2 to %d transactions and 1 to %d locks, not %d and %d",
			MaxTransactions, MaxLocks, c.Transactions, c.Locks)
	}
	m := &model.Model[state]{
		Name:      "lock",
		Actions:   actions,
		Init:      []state{{}},
		Next:      c.next,
		Variables: c.variables,
		Describe:  describe,
		Narrate:   c.narrate,
	}
	c.addProperties(m)
	return m, nil
}

// input is what a step hands to the table.
type input struct {
	action    model.Action
	txn, lock int
	mode      spec.Mode
	// running marks the Release of a transaction that is not waiting.
	running bool
}

func (in input) step() model.Step {
	detail := uint32(in.lock)<<16 | uint32(in.mode)<<8
	if in.running {
		detail |= 1
	}
	return model.Step{Action: in.action, Actor: uint16(in.txn), Detail: detail}
}

func inputOf(step model.Step) input {
	return input{step.Action, int(step.Actor), int(step.Detail >> 16), spec.Mode(step.Detail >> 8), step.Detail&1 != 0}
}

func (c ModelOptions) next(s state, out *model.Successors[state]) {
	try := func(in input) { out.Add(in.step(), c.apply(s, in, silence{})) }
	for t, txn := range s[:c.Transactions] {
		if txn.waits() {
			try(input{action: cancel, txn: t})
		}
		if txn != (transaction{}) {
			try(input{action: release, txn: t, running: !txn.waits()})
		}
	}
	for in := range c.requests(s) {
		try(in)
	}
}

// requests yields every Acquire that is possible in a state.
func (c ModelOptions) requests(s state) iter.Seq[input] {
	return func(yield func(input) bool) {
		for t, txn := range s[:c.Transactions] {
			for l := range c.Locks {
				for _, mode := range []spec.Mode{spec.S, spec.X} {
					if txn.mayAsk(l, mode) && !yield(input{action: acquire, txn: t, lock: l, mode: mode}) {
						return
					}
				}
			}
		}
	}
}

// apply gives one input to a real table in state s.
func (c ModelOptions) apply(s state, in input, out lock.Emitter) state {
	table := s.table(lock.Options{Detect: c.Detect})
	var changes lock.Changes
	switch name := txnNames[in.txn]; in.action {
	case acquire:
		changes = table.Acquire(name, lockNames[in.lock], in.mode, out)
	case cancel:
		changes = table.Cancel(name, out)
	case release:
		changes = table.Release(name, out)
		s[in.txn].victim = false
	}
	for _, victim := range changes.Victims {
		s[indexOf(victim)].victim = true
	}
	return s.updated(table, c.Locks)
}

type silence struct{}

func (silence) Emit(spec.Event) {}
