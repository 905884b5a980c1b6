package replay

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

type keyValue struct {
	key   int32
	value history.Value
}

// checkDirtyReads checks that reads return only what somebody wrote. A list must
// hold no element twice, and its committed elements must be a prefix of the final list.
func (s *store) checkDirtyReads() error {
	committed := map[keyValue]bool{}
	for txn := range int32(len(s.Txns)) {
		for _, op := range s.OpsOf(txn) {
			if written := (keyValue{op.Key, op.Value}); op.Writes {
				committed[written] = committed[written] || s.position[txn] != absent
			}
		}
	}
	// Every read of a list is a prefix of one of Lists, and is allowed if that list is.
	allowed := make([]bool, len(s.Lists))
	for i, list := range s.Lists {
		allWritten := true
		kept := slices.DeleteFunc(slices.Clone(list.Elements), func(element history.Value) bool {
			stays, written := committed[keyValue{list.Key, element}]
			allWritten = allWritten && written
			return !stays
		})
		distinct := slices.Compact(slices.Sorted(slices.Values(list.Elements)))
		final := s.lists[list.Key]
		allowed[i] = allWritten && len(distinct) == len(list.Elements) && slices.Equal(kept, final[:min(len(kept), len(final))])
	}
	return s.eachRead(func(_, op int32, _ []history.Value) bool {
		read := s.Ops[op]
		if s.OfLists {
			return allowed[read.Value]
		}
		_, written := committed[keyValue{read.Key, read.Value}]
		return written || read.Value == s.Initial[read.Key]
	})
}

// checkCommittedReads checks that each read returns an earlier version of its key,
// or one that its own transaction has made. If atomic, a transaction must see its
// own writes, one version of each key, and all or nothing of each other transaction.
func (s *store) checkCommittedReads(atomic bool) error {
	versionOf := s.versionFinder()
	// seen holds the version that each read returned, or -1 for a register that the reader had written.
	seen := make([]int, len(s.Ops))
	err := s.eachRead(func(txn, op int32, own []history.Value) bool {
		read := s.Ops[op]
		if !s.OfLists && slices.Contains(own, read.Value) {
			seen[op] = -1
			return !atomic || read.Value == own[len(own)-1]
		}
		// A transaction's appends go on the end of the list as its predecessors left it.
		latest := s.versionAt(read.Key, s.position[txn])
		if extra := int(read.Length - s.versions[read.Key][latest].length); s.OfLists && extra > 0 && extra <= len(own) {
			seen[op] = latest
			return s.returns(read, s.versions[read.Key][latest], own[:extra]) && (!atomic || extra == len(own))
		}
		seen[op] = versionOf(read)
		return seen[op] >= 0 && seen[op] <= latest && s.returns(read, s.versions[read.Key][seen[op]], nil) && (!atomic || len(own) == 0)
	})
	if err != nil || !atomic {
		return err
	}
	firstSeen, checkedFor := slices.Repeat([]int{-1}, s.Keys()), slices.Repeat([]int32{-1}, len(s.Txns))
	for _, txn := range s.order.Commits {
		if !s.readsRepeat(txn, seen, firstSeen) {
			return s.fault(txn, "reads two versions of a key")
		}
		if !s.seesWholeTransactions(txn, seen, checkedFor) {
			return s.fault(txn, "sees part of another transaction")
		}
	}
	return nil
}

// versionFinder returns a function that gives the only version that a read can have returned, or -1.
func (s *store) versionFinder() func(read history.Op) int {
	if s.OfLists {
		return func(read history.Op) int {
			i, found := slices.BinarySearchFunc(s.versions[read.Key], read.Length, func(v version, length int32) int { return cmp.Compare(v.length, length) })
			if !found {
				return -1
			}
			return i
		}
	}
	index := map[keyValue]int{}
	for key, versions := range s.versions {
		for i, v := range versions {
			index[keyValue{int32(key), v.value}] = i
		}
	}
	return func(read history.Op) int {
		if i, found := index[keyValue{read.Key, read.Value}]; found {
			return i
		}
		return -1
	}
}

// readsRepeat takes scratch space, by key, that holds -1 before and after.
func (s *store) readsRepeat(txn int32, seen, firstSeen []int) bool {
	repeat := true
	for op, end := s.Span(txn); op < end; op++ {
		if key := s.Ops[op].Key; !s.Ops[op].Writes && seen[op] >= 0 {
			repeat = repeat && (firstSeen[key] < 0 || firstSeen[key] == seen[op])
			firstSeen[key] = seen[op]
		}
	}
	for _, op := range s.OpsOf(txn) {
		firstSeen[op.Key] = -1
	}
	return repeat
}

// seesWholeTransactions checks that no read misses a write of a transaction that another read shows.
// checkedFor holds the latest reader that each writer was checked for.
func (s *store) seesWholeTransactions(txn int32, seen []int, checkedFor []int32) bool {
	// missedFrom is the position of the first write to its key that a read does not show.
	missedFrom := func(op int32) int32 {
		if versions := s.versions[s.Ops[op].Key]; !s.Ops[op].Writes && seen[op] >= 0 && seen[op]+1 < len(versions) {
			return versions[seen[op]+1].position
		}
		return absent
	}
	first, end := s.Span(txn)
	firstMissed := int32(absent)
	for op := first; op < end; op++ {
		firstMissed = min(firstMissed, missedFrom(op))
	}
	for op := first; op < end; op++ {
		if s.Ops[op].Writes {
			continue
		}
		// A register shows one writer, and a list all its writers.
		versions := s.versions[s.Ops[op].Key]
		for i := seen[op]; i > 0 && versions[i].position >= firstMissed && (s.OfLists || i == seen[op]); i-- {
			writer := s.order.Commits[versions[i].position]
			if checkedFor[writer] == txn {
				continue
			}
			checkedFor[writer] = txn
			for _, read := range s.SharedKeys(writer, txn) {
				if versions[i].position >= missedFrom(read) {
					return false
				}
			}
		}
	}
	return true
}
