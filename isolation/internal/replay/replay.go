// Package replay checks that an order explains a history at an isolation level,
// by running the transactions in that order. It is the definition of "valid", and
// knows nothing of the dependency graph or the search that found the order.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// absent is the position of a transaction that did not commit.
const absent = math.MaxInt32

// version is the state of a key after a commit.
type version struct {
	position int32
	value    history.Value // of a register
	length   int32         // of a list
}

// store is the database after all the commits, with every version kept.
type store struct {
	*history.History
	order    history.Order
	position []int32 // by transaction
	// versions start with the initial state, at position -1.
	versions [][]version
	lists    [][]history.Value
}

// Check returns nil if order explains h at the level.
func Check(h *history.History, level history.Level, order history.Order) error {
	s := &store{History: h, order: order}
	if err := s.place(); err != nil {
		return err
	}
	s.applyWrites()
	switch level.Visibility {
	case history.Uncommitted:
		return s.checkDirtyReads()
	case history.Committed, history.Atomic:
		return s.checkCommittedReads(level.Visibility == history.Atomic)
	case history.Serial:
		s.order.Snapshots = make([]int32, len(order.Commits))
		for i := range s.order.Snapshots {
			s.order.Snapshots[i] = int32(i)
		}
	}
	if len(s.order.Snapshots) != len(order.Commits) {
		return errors.New("the order lacks snapshots")
	}
	return cmp.Or(s.checkSnapshots(), s.checkPrecedence(level.Precedence))
}

func (s *store) fault(txn int32, what string) error {
	return fmt.Errorf("transaction %d %s", s.Txns[txn].Index, what)
}

// place checks that every OK transaction commits once, and no failed one does.
func (s *store) place() error {
	s.position = slices.Repeat([]int32{absent}, len(s.Txns))
	for i, txn := range s.order.Commits {
		if s.position[txn] != absent || s.Txns[txn].Status == history.Fail {
			return s.fault(txn, "commits twice, or after it failed")
		}
		s.position[txn] = int32(i)
	}
	for txn := range int32(len(s.Txns)) {
		if s.Txns[txn].Status == history.OK && s.position[txn] == absent {
			return s.fault(txn, "is not in the order")
		}
	}
	return nil
}

func (s *store) applyWrites() {
	writes, total := make([]int, s.Keys()), 0
	for _, op := range s.Ops {
		if op.Writes {
			writes[op.Key]++
			total++
		}
	}
	s.versions, s.lists = make([][]version, s.Keys()), make([][]history.Value, s.Keys())
	versions, elements := make([]version, total+s.Keys()), make([]history.Value, total)
	for key, n := range writes {
		s.versions[key], versions = append(versions[:0:n+1], version{position: -1, value: s.Initial[key]}), versions[n+1:]
		s.lists[key], elements = elements[:0:n], elements[n:]
	}
	for i, txn := range s.order.Commits {
		for _, op := range s.OpsOf(txn) {
			if !op.Writes {
				continue
			}
			s.lists[op.Key] = append(s.lists[op.Key], op.Value)
			versions := s.versions[op.Key]
			if versions[len(versions)-1].position == int32(i) {
				versions = versions[:len(versions)-1]
			}
			s.versions[op.Key] = append(versions, version{int32(i), op.Value, int32(len(s.lists[op.Key]))})
		}
	}
}

// versionAt returns the index of key's version after the first commits of the order.
func (s *store) versionAt(key, commits int32) int {
	versions := s.versions[key]
	low, high := 0, len(versions)
	for high-low > 1 {
		if middle := (low + high) / 2; versions[middle].position < commits {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// returns reports whether a read returned the given version, changed by the
// writes that its own transaction had made to the key.
func (s *store) returns(read history.Op, v version, own []history.Value) bool {
	switch {
	case s.OfLists:
		list := s.ListRead(read)
		return len(list) >= int(v.length) && slices.Equal(list[:v.length], s.lists[read.Key][:v.length]) && slices.Equal(list[v.length:], own)
	case len(own) > 0:
		return read.Value == own[len(own)-1]
	default:
		return read.Value == v.value
	}
}

// eachRead calls check for the reads of every committed transaction, with the
// values that the transaction had by then written to the key.
func (s *store) eachRead(check func(txn, op int32, own []history.Value) bool) error {
	own := make([][]history.Value, s.Keys())
	for _, txn := range s.order.Commits {
		for op, end := s.Span(txn); op < end; op++ {
			if key := s.Ops[op].Key; s.Ops[op].Writes {
				own[key] = append(own[key], s.Ops[op].Value)
			} else if !check(txn, op, own[key]) {
				return s.fault(txn, s.Did(op)+", which the order does not allow")
			}
		}
		for _, op := range s.OpsOf(txn) {
			own[op.Key] = own[op.Key][:0]
		}
	}
	return nil
}
