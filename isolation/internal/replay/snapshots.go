package replay

import (
	"math"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// checkSnapshots checks that each transaction read its snapshot, and that no key
// which it wrote changed between its snapshot and its commit.
func (s *store) checkSnapshots() error {
	for i, txn := range s.order.Commits {
		snapshot := s.order.Snapshots[i]
		if snapshot < 0 || snapshot > int32(i) {
			return s.fault(txn, "takes its snapshot after it commits")
		}
		if snapshot == int32(i) {
			continue
		}
		for _, op := range s.OpsOf(txn) {
			if op.Writes && s.versionAt(op.Key, snapshot) != s.versionAt(op.Key, int32(i)) {
				return s.fault(txn, "writes a key that changed after its snapshot")
			}
		}
	}
	return s.eachRead(func(txn, op int32, own []history.Value) bool {
		read := s.Ops[op]
		return s.returns(read, s.versions[read.Key][s.versionAt(read.Key, s.order.Snapshots[s.position[txn]])], own)
	})
}

// checkPrecedence checks that each snapshot holds the OK transactions that it must.
func (s *store) checkPrecedence(precedence history.Precedence) error {
	if precedence >= history.Session {
		latest := map[int]int32{}
		for txn, position := range s.position {
			if position == absent {
				continue
			}
			t := &s.Txns[txn]
			if before, ok := latest[t.Process]; ok && before >= s.order.Snapshots[position] {
				return s.fault(int32(txn), "misses an earlier transaction of its process")
			}
			if t.Status == history.OK {
				latest[t.Process] = position
			}
		}
	}
	if precedence < history.Realtime {
		return nil
	}
	// firstReturn[i] is the earliest return among the commits from i on.
	firstReturn, earliest := make([]int64, len(s.order.Commits)), int64(math.MaxInt64)
	for i := len(firstReturn) - 1; i >= 0; i-- {
		if t := &s.Txns[s.order.Commits[i]]; t.Status == history.OK {
			earliest = min(earliest, t.Return)
		}
		firstReturn[i] = earliest
	}
	for i, txn := range s.order.Commits {
		if firstReturn[s.order.Snapshots[i]] < s.Txns[txn].Call {
			return s.fault(txn, "misses a transaction that finished before it began")
		}
	}
	return nil
}
