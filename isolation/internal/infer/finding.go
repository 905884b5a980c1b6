package infer

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
	"github.com/lockstep/lockstep/isolation/internal/history"
)

// Rule is an anomaly that is not a class of cycle.
type Rule struct {
	Name string
	// Weakest is the weakest visibility that forbids it.
	Weakest history.Visibility
}

// The rules. Elle has all these names but garbage-read and fractured-read.
var (
	GarbageRead       = Rule{"garbage-read", history.Uncommitted}
	DuplicateElements = Rule{"duplicate-elements", history.Uncommitted}
	AbortedRead       = Rule{"G1a", history.Committed}
	IntermediateRead  = Rule{"G1b", history.Committed}
	DirtyUpdate       = Rule{"dirty-update", history.Committed}
	IncompatibleOrder = Rule{"incompatible-order", history.Committed}
	FutureRead        = Rule{"future-read", history.Committed}
	Internal          = Rule{"internal", history.Atomic}
	FracturedRead     = Rule{"fractured-read", history.Atomic}
	LostUpdate        = Rule{"lost-update", history.Snapshot}
)

// keptPerRule is how many findings of one kind are kept.
const keptPerRule = 3

// Finding is an anomaly, explained. Its texts call the transactions T1, T2 and so on.
type Finding struct {
	Rule Rule
	// Anomaly is set if the rule is a kind of cycle.
	Anomaly depend.Anomaly
	Message string
	Txns    []int32
	// Cycles is empty if the message says it all. If there are several, the order of some
	// writes is unknown, and each order closes one of them.
	Cycles [][]Reason
	// MoreCycles is the number of such cycles that are left out.
	MoreCycles int

	numbers map[int32]int
}

// Reason is an edge of a cycle. From and To are indexes into the finding's Txns.
type Reason struct {
	From, To int
	Kind     depend.Kind
	Assumed  bool
	Key      string
	Text     string
}

// number returns the index of txn among the finding's, to which it adds it if need be.
func (f *Finding) number(txn int32) int {
	if f.numbers == nil {
		f.numbers = map[int32]int{}
	}
	if _, known := f.numbers[txn]; !known {
		f.numbers[txn], f.Txns = len(f.Txns), append(f.Txns, txn)
	}
	return f.numbers[txn]
}

func (f *Finding) name(txn int32) string { return fmt.Sprintf("T%d", f.number(txn)+1) }

// report adds a finding, unless there are enough of its kind or one that says the same.
func (a *Analysis) report(rule Rule, message func(f *Finding) string) {
	kept := 0
	for i := range a.Findings {
		if a.Findings[i].Rule == rule {
			kept++
		}
	}
	if kept == keptPerRule {
		return
	}
	f := Finding{Rule: rule}
	f.Message = message(&f)
	if !slices.ContainsFunc(a.Findings, func(other Finding) bool { return other.Rule == rule && slices.Equal(other.Txns, f.Txns) }) {
		a.Findings = append(a.Findings, f)
	}
}

// who names the transaction of an operation, and says what the operation did.
func (a *Analysis) who(f *Finding, op int32) string { return f.name(a.TxnOf(op)) + " " + a.Did(op) }

// whose names a write, as in "T2's append of 5".
func (a *Analysis) whose(f *Finding, op int32) string {
	return fmt.Sprintf("%s's %s of %s", f.name(a.TxnOf(op)), a.WriteNoun(), a.ValueOf(op))
}
