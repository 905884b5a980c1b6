// Package infer works out what a history's reads reveal: which transactions
// committed, which write each read saw, and so the dependencies between
// transactions. It also finds the anomalies that need no cycle to show.
//
// All of it rests on each value being written to a key only once.
package infer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// none is a missing index.
const none = -1

// write is an append, or a write to a register.
type write struct {
	value   history.Value
	txn, op int32
	// position is an append's index in its key's longest list, or none.
	position int32
	// final says that the transaction did not write the key again.
	final bool
}

// read is a transaction's first read of a version that another transaction wrote,
// or of a key's initial state.
type read struct {
	txn, op int32
	// version is an index into the writes, or initialVersion(key).
	version int32
	// ownWrite is the transaction's final write of the key, or none.
	ownWrite int32
}

// Analysis is what a history reveals.
type Analysis struct {
	*history.History
	// Ambiguity, if not empty, names a value that is written twice. Nothing else is then known.
	Ambiguity string
	// Committed marks the OK transactions, and the unfinished ones whose writes were read.
	// The other unfinished ones can be taken as aborted: that never makes an anomaly.
	Committed []bool
	// Findings are the first few anomalies of each kind.
	Findings []Finding

	// writes are sorted by key and value. Those of a key start at firstWrite[key].
	writes     []write
	firstWrite []int32
	// writeOf holds the index of the write that each operation is.
	writeOf []int32
	// retried says that a failed transaction wrote the same value as another.
	retried bool

	reads []read
	// overwriter holds, by version, the first read of it whose transaction then wrote the key, or none.
	overwriter []int32
	// lists parallels History.Lists.
	lists []list
	// disputed marks the keys whose reads fit no one order of appends.
	disputed []bool
}

// Analyze returns ctx's error if ctx ends.
func Analyze(ctx context.Context, h *history.History) (*Analysis, error) {
	a := &Analysis{History: h, Committed: make([]bool, len(h.Txns)), disputed: make([]bool, h.Keys())}
	for txn := range h.Txns {
		a.Committed[txn] = h.Txns[txn].Status == history.OK
	}
	a.indexWrites()
	if a.Ambiguity != "" || ctx.Err() != nil {
		return a, ctx.Err()
	}
	a.resolveLists()
	a.resolveReads(ctx)
	return a, ctx.Err()
}

func (a *Analysis) initialVersion(key int32) int32 { return int32(len(a.writes)) + key }

func (a *Analysis) isInitial(version int32) bool { return int(version) >= len(a.writes) }

func (a *Analysis) failed(txn int32) bool { return a.Txns[txn].Status == history.Fail }

func (a *Analysis) indexWrites() {
	a.firstWrite, a.writeOf = make([]int32, a.Keys()+1), make([]int32, len(a.Ops))
	for _, op := range a.Ops {
		if op.Writes {
			a.firstWrite[op.Key+1]++
		}
	}
	for key := range a.Keys() {
		a.firstWrite[key+1] += a.firstWrite[key]
	}
	a.writes = make([]write, a.firstWrite[a.Keys()])
	next := slices.Clone(a.firstWrite)
	for txn := range int32(len(a.Txns)) {
		for op, end := a.Span(txn); op < end; op++ {
			if !a.Ops[op].Writes {
				continue
			}
			key := a.Ops[op].Key
			if before := next[key] - 1; before >= a.firstWrite[key] && a.writes[before].txn == txn {
				a.writes[before].final = false
			}
			a.writes[next[key]] = write{value: a.Ops[op].Value, txn: txn, op: op, position: none, final: true}
			next[key]++
		}
	}
	for key := range int32(a.Keys()) {
		a.sortWrites(key)
	}
	for i := range a.writes {
		a.writeOf[a.writes[i].op] = int32(i)
	}
}

// sortWrites puts a failed transaction's write after another of the same value.
// A client may retry a failed transaction as it was, and a read then saw the retry.
func (a *Analysis) sortWrites(key int32) {
	writes := a.writes[a.firstWrite[key]:a.firstWrite[key+1]]
	slices.SortFunc(writes, func(x, y write) int {
		switch {
		case x.value != y.value:
			return cmp.Compare(x.value, y.value)
		case a.failed(x.txn) == a.failed(y.txn):
			return cmp.Compare(x.op, y.op)
		case a.failed(x.txn):
			return 1
		default:
			return -1
		}
	})
	for i, w := range writes {
		repeats := i > 0 && writes[i-1].value == w.value
		switch {
		case a.Ambiguity != "":
		case repeats && a.failed(w.txn):
			a.retried = true
		case repeats:
			a.Ambiguity = fmt.Sprintf("%s %s, as did %s", a.Place(w.txn), a.Did(w.op), a.Place(writes[i-1].txn))
		case !a.OfLists && w.value == a.Initial[key] && !a.failed(w.txn):
			a.Ambiguity = fmt.Sprintf("%s %s, which is also its initial value", a.Place(w.txn), a.Did(w.op))
		}
	}
}

// find returns the write of a value to a key, or none.
func (a *Analysis) find(key int32, value history.Value) int32 {
	low, high := a.firstWrite[key], a.firstWrite[key+1]
	for low < high {
		if middle := (low + high) / 2; a.writes[middle].value < value {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == a.firstWrite[key+1] || a.writes[low].value != value {
		return none
	}
	return low
}
