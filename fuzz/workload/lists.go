package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// ListOp is one operation of a list-append transaction. Every list starts empty.
type ListOp struct {
	Key string
	// Append is the element to add to the list at Key. If it is 0, the operation is a read.
	Append int
	// Read is where the system puts the list that a read has found.
	Read []int
}

func (op ListOp) String() string {
	if op.Append != 0 {
		return fmt.Sprintf("append %d to %s", op.Append, op.Key)
	}
	return fmt.Sprintf("read %s %v", op.Key, op.Read)
}

// Lists is one run's list-append transactions, which must satisfy an isolation
// level. A violation's rule is the name of the anomaly, such as G-single.
type Lists struct {
	run      *fuzz.Run
	level    isolation.Level
	keys     []string
	elements int
	clock    int64
	txns     []isolation.Txn[string, int]
}

// NewLists begins the workload, from a system's Setup. There must be at least one key.
func NewLists(r *fuzz.Run, level isolation.Level, keys []string) *Lists {
	l := &Lists{run: r, level: level, keys: keys}
	r.AtEnd(l.check)
	return l
}

const maxListOps = 4

// Draw draws a transaction. No element is appended twice in a run.
func (l *Lists) Draw() []ListOp {
	ops := make([]ListOp, 1+l.run.Draw(maxListOps))
	for i := range ops {
		if ops[i].Key = l.keys[l.run.Draw(len(l.keys))]; l.run.Draw(2) == 0 {
			ops[i].Append = l.nextElement()
		}
	}
	return ops
}

// Final returns a new transaction that appends to every list and reads it, for after the faults are healed.
func (l *Lists) Final() []ListOp {
	var ops []ListOp
	for _, key := range l.keys {
		ops = append(ops, ListOp{Key: key, Append: l.nextElement()}, ListOp{Key: key})
	}
	return ops
}

func (l *Lists) nextElement() int {
	l.elements++
	return l.elements
}

// Call records that a client begins a transaction, and returns its number. One that
// never returns may or may not take effect.
func (l *Lists) Call(client int, ops []ListOp) int {
	l.clock++
	l.txns = append(l.txns, isolation.Txn[string, int]{Process: client, Call: l.clock, Ops: historyOps(ops)})
	return len(l.txns) - 1
}

// Return records how a transaction has ended. If it committed, ops has what it read.
func (l *Lists) Return(call int, outcome spec.Outcome, ops []ListOp) {
	if l.run.Halted() {
		return
	}
	l.clock++
	txn := &l.txns[call]
	switch txn.Return = l.clock; outcome {
	case spec.Commit:
		txn.Status, txn.Ops = isolation.OK, historyOps(ops)
	case spec.Abort:
		txn.Status = isolation.Fail
	}
}

func historyOps(ops []ListOp) []isolation.Op[string, int] {
	converted := make([]isolation.Op[string, int], len(ops))
	for i, op := range ops {
		if op.Append != 0 {
			converted[i] = isolation.Append(op.Key, op.Append)
		} else {
			converted[i] = isolation.ReadList(op.Key, slices.Clone(op.Read))
		}
	}
	return converted
}

func (l *Lists) check() {
	if !slices.ContainsFunc(l.txns, func(t isolation.Txn[string, int]) bool { return t.Status == isolation.OK }) {
		return
	}
	result, err := isolation.Check(context.Background(), l.txns, isolation.Options{Level: l.level, Brief: true})
	if err == nil && result.Verdict == spec.Invalid {
		result, err = isolation.Check(context.Background(), l.txns, isolation.Options{Level: l.level})
	}
	switch {
	case err != nil:
		l.run.Abandon(err)
	case result.Verdict == spec.Valid:
		l.run.Judged()
	case result.Verdict == spec.Invalid:
		anomaly := result.Anomalies[0]
		l.run.Violate(anomaly.Rule, "the history is not %s: %s", l.level, anomaly.Message)
		for _, line := range anomaly.Explain() {
			l.run.Say("%s", strings.TrimSpace(line))
		}
	default:
		l.run.Abandon(errors.New("a list-append history is undecided: " + result.Reason))
	}
}
