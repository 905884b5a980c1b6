package infer

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// list is what is known of one of History.Lists.
type list struct {
	// writes holds the append of each element, or none.
	writes []int32
	// Each of these is the index of the first element with that flaw. A read has
	// the flaw if it is longer than that.
	garbage, duplicate, aborted, dirtyUpdate, reordered, diverges int32
}

const flawless = math.MaxInt32

// firstFlaw returns the length up to which reads of the list show no flaw.
func (l *list) firstFlaw() int32 {
	return min(l.garbage, l.duplicate, l.aborted, l.reordered, l.diverges)
}

// resolveLists traces each element to its append. The longest list of a key gives the order of its versions.
func (a *Analysis) resolveLists() {
	if !a.OfLists {
		return
	}
	// seenIn holds, by write, the latest list that has it, plus 1.
	seenIn, previous := make([]int32, len(a.writes)), a.previousAppends()
	a.lists = make([]list, len(a.Lists))
	for i, read := range a.Lists {
		l := &a.lists[i]
		*l = list{make([]int32, len(read.Elements)), flawless, flawless, flawless, flawless, flawless, flawless}
		longest := a.LongestList(read.Key)
		for position, element := range read.Elements {
			at, w := int32(position), a.find(read.Key, element)
			l.writes[at] = w
			if element != a.Lists[longest].Elements[at] {
				l.diverges = min(l.diverges, at)
			}
			switch {
			case w == none:
				l.garbage = min(l.garbage, at)
				continue
			case seenIn[w] == int32(i+1):
				l.duplicate = min(l.duplicate, at)
				continue
			case a.failed(a.writes[w].txn):
				l.aborted = min(l.aborted, at)
			case previous[w] != none && seenIn[previous[w]] != int32(i+1):
				l.reordered = min(l.reordered, at)
			case l.aborted < at && a.Txns[a.writes[w].txn].Status == history.OK:
				l.dirtyUpdate = min(l.dirtyUpdate, at)
			}
			seenIn[w], a.Committed[a.writes[w].txn] = int32(i+1), !a.failed(a.writes[w].txn)
			if longest == int32(i) {
				a.writes[w].position = at
			}
		}
		if min(l.duplicate, l.reordered, l.diverges) != flawless {
			a.disputed[read.Key] = true
		}
	}
}

// previousAppends returns, by write, its transaction's previous append to the same key, or none.
func (a *Analysis) previousAppends() []int32 {
	previous, unfinished := make([]int32, len(a.writes)), make([]int32, a.Keys())
	for op := range a.Ops {
		if w, key := a.writeOf[op], a.Ops[op].Key; a.Ops[op].Writes {
			previous[w], unfinished[key] = unfinished[key]-1, w+1
			if a.writes[w].final {
				unfinished[key] = 0
			}
		}
	}
	return previous
}

// longest returns the appends of a key's longest list.
func (a *Analysis) longest(key int32) []int32 {
	if i := a.LongestList(key); i != none {
		return a.lists[i].writes
	}
	return nil
}

// listVersion returns the version that a read of a list saw beneath its own
// transaction's appends, or none if that can't be told.
func (a *Analysis) listVersion(txn, op int32, state *keyState) int32 {
	read := a.Ops[op]
	l := &a.lists[read.Value]
	if read.Length > l.firstFlaw() {
		a.reportFlaws(op, l)
	}
	if read.Length <= l.diverges && (state.longestRead == none || read.Length > a.Ops[state.longestRead].Length) {
		state.longestRead = op
	}
	seen := l.writes[:read.Length]
	own := 0
	for own < len(seen) && seen[len(seen)-1-own] != none && a.writes[seen[len(seen)-1-own]].txn == txn {
		own++
	}
	if state.lastWrite != none && (own < int(state.writes) || seen[len(seen)-1] != state.lastWrite) && (own == 0 || a.writes[seen[len(seen)-1]].op < op) {
		a.reportMissedOwnWrite(op, state.lastWrite)
	}
	if seen = seen[:len(seen)-own]; len(seen) == 0 {
		return a.initialVersion(read.Key)
	}
	last := seen[len(seen)-1]
	if last == none || a.failed(a.writes[last].txn) {
		return none
	}
	return last
}

func (a *Analysis) reportFlaws(op int32, l *list) {
	length, key := a.Ops[op].Length, a.Ops[op].Key
	element := func(at int32) string { return a.ValueText(a.ListRead(a.Ops[op])[at]) }
	appendOf := func(at int32) int32 { return a.writes[l.writes[at]].op }
	if length > l.garbage {
		a.report(GarbageRead, func(f *Finding) string {
			return fmt.Sprintf("%s, but no transaction appended %s to it", a.who(f, op), element(l.garbage))
		})
	}
	if length > l.duplicate && !a.wasRetried(l.writes[l.duplicate]) {
		a.report(DuplicateElements, func(f *Finding) string {
			return fmt.Sprintf("%s, which holds %s twice", a.who(f, op), a.whose(f, appendOf(l.duplicate)))
		})
	} else if length > l.duplicate {
		a.reportAbortedRead(op, a.writes[l.writes[l.duplicate]+1].op)
	}
	if length > l.aborted {
		a.reportAbortedRead(op, appendOf(l.aborted))
	}
	if length > l.dirtyUpdate {
		a.report(DirtyUpdate, func(f *Finding) string {
			return fmt.Sprintf("%s committed on top of %s, which failed: %s", a.whose(f, appendOf(l.dirtyUpdate)), a.whose(f, appendOf(l.aborted)), a.who(f, op))
		})
	}
	if length > l.reordered {
		a.report(IncompatibleOrder, func(f *Finding) string {
			return fmt.Sprintf("%s, in which %s does not follow that transaction's earlier append", a.who(f, op), a.whose(f, appendOf(l.reordered)))
		})
	}
	if length > l.diverges {
		a.report(IncompatibleOrder, func(f *Finding) string {
			longest := a.LongestList(key)
			return fmt.Sprintf("%s and %s; neither is a prefix of the other, since element %d is %s in one and %s in the other",
				a.who(f, op), a.who(f, a.readShowing(longest, l.diverges)), l.diverges+1, element(l.diverges), a.ValueText(a.Lists[longest].Elements[l.diverges]))
		})
	}
}

// wasRetried reports whether a failed transaction wrote the same value to the same key.
func (a *Analysis) wasRetried(w int32) bool {
	return w+1 < a.firstWrite[a.Ops[a.writes[w].op].Key+1] && a.writes[w+1].value == a.writes[w].value
}

// readShowing returns the first read of a list that reaches the element at a position.
func (a *Analysis) readShowing(list, position int32) int32 {
	for op, read := range a.Ops {
		if !read.Writes && read.Value == history.Value(list) && read.Length > position {
			return int32(op)
		}
	}
	return none
}
