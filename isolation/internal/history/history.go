// Package history holds transactions in a compact form, and the terms in which
// the other packages speak of them. It draws no conclusions.
package history

import (
	"iter"
	"sort"
)

// Value stands for a list element or a register's value. Equal values have equal numbers.
type Value uint32

// Status is how a transaction ended.
type Status uint8

// The statuses, as Jepsen names them.
const (
	Info Status = iota
	OK
	Fail
)

// Op is a read, an append or a write.
type Op struct {
	Key int32
	// Value is what was written, or read from a register. For a read of a list it
	// is an index into History.Lists, and the read returned Length elements of that list.
	Value  Value
	Length int32
	Writes bool
}

// Txn is a transaction. One that is not OK has only its writes.
type Txn struct {
	Call, Return         int64
	Process              int
	CallLine, ReturnLine int32
	Index                int32 // in the caller's history
	Status               Status

	firstOp int32
}

// List is the longest of some reads of a key, all of which are prefixes of it.
type List struct {
	Key      int32
	Elements []Value
}

// History is transactions in order of call. Its keys are numbered from 0.
type History struct {
	// OfLists says that every key holds a list. Otherwise every key is a register.
	OfLists bool
	// Untimed says that real-time order is unknown. Call and Return are then only places in the file.
	Untimed bool
	Txns    []Txn
	Ops     []Op
	Lists   []List
	// Initial has an entry for each key: the value of the register before any write.
	Initial []Value

	KeyText   func(key int32) string
	ValueText func(Value) string
	// Indexes is set if the file is all on one line. It has the :index of each transaction's first and last entry.
	Indexes [][2]int64

	// recent holds, for each key, its longest list and the one that was started last.
	recent [][2]int32
	// accessed indexes the keys of large transactions.
	accessed map[int32]map[int32]access
}

// Keys returns the number of keys.
func (h *History) Keys() int { return len(h.Initial) }

// Span returns the range of Ops that belongs to txn.
func (h *History) Span(txn int32) (first, end int32) {
	if int(txn)+1 == len(h.Txns) {
		return h.Txns[txn].firstOp, int32(len(h.Ops))
	}
	return h.Txns[txn].firstOp, h.Txns[txn+1].firstOp
}

// OpsOf returns the operations of txn.
func (h *History) OpsOf(txn int32) []Op {
	first, end := h.Span(txn)
	return h.Ops[first:end]
}

// TxnOf returns the transaction that has the given operation.
func (h *History) TxnOf(op int32) int32 {
	return int32(sort.Search(len(h.Txns), func(i int) bool { return h.Txns[i].firstOp > op }) - 1)
}

// ListRead returns what a read of a list returned.
func (h *History) ListRead(read Op) []Value { return h.Lists[read.Value].Elements[:read.Length] }

// access is a transaction's first read and last write of a key, or -1.
type access struct{ firstRead, lastWrite int32 }

// smallTxn is the size up to which a scan of a transaction is quicker than an index.
const smallTxn = 16

func (h *History) access(txn, key int32) access {
	first, end := h.Span(txn)
	if end-first <= smallTxn {
		found := access{-1, -1}
		for op := first; op < end; op++ {
			if h.Ops[op].Key == key {
				found = found.with(op, h.Ops[op].Writes)
			}
		}
		return found
	}
	if h.accessed[txn] == nil {
		h.indexKeys(txn)
	}
	if found, ok := h.accessed[txn][key]; ok {
		return found
	}
	return access{-1, -1}
}

func (a access) with(op int32, writes bool) access {
	if writes {
		a.lastWrite = op
	} else if a.firstRead < 0 {
		a.firstRead = op
	}
	return a
}

func (h *History) indexKeys(txn int32) {
	keys := map[int32]access{}
	for op, end := h.Span(txn); op < end; op++ {
		found, ok := keys[h.Ops[op].Key]
		if !ok {
			found = access{-1, -1}
		}
		keys[h.Ops[op].Key] = found.with(op, h.Ops[op].Writes)
	}
	if h.accessed == nil {
		h.accessed = map[int32]map[int32]access{}
	}
	h.accessed[txn] = keys
}

// SharedKeys yields writer's last write and reader's first read of each key that
// the one writes and the other reads. Its cost is that of the smaller transaction.
func (h *History) SharedKeys(writer, reader int32) iter.Seq2[int32, int32] {
	return func(yield func(write, read int32) bool) {
		smaller := writer
		if len(h.OpsOf(reader)) < len(h.OpsOf(writer)) {
			smaller = reader
		}
		for op, end := h.Span(smaller); op < end; op++ {
			key := h.Ops[op].Key
			write, read := h.access(writer, key).lastWrite, h.access(reader, key).firstRead
			if write >= 0 && read >= 0 && (op == write || op == read) && !yield(write, read) {
				return
			}
		}
	}
}
