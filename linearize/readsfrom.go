package linearize

import (
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Among many registers, a wrong order of two writes shows only at a much later read, and
// the choices made in between multiply. Knowing which writes a read may have seen
// rules out most wrong orders at once.

type transactionOp = search.Op[*transaction]

// accessors are the transactions that make one access, in order of call.
type accessors []accessor

type accessor struct {
	op   int32
	call int64
	// lastReturn is the latest of this transaction and those before it.
	lastReturn int64
}

func listAccessors(ops []transactionOp, writes bool) map[access]accessors {
	lists := map[access]accessors{}
	for i := range ops {
		for _, a := range ops[i].Value.accesses {
			if a.writes == writes {
				lists[a] = lists[a].with(i, &ops[i])
			}
		}
	}
	return lists
}

func (list accessors) with(place int, op *transactionOp) accessors {
	lastReturn := op.Return
	if len(list) > 0 {
		lastReturn = max(lastReturn, list[len(list)-1].lastReturn)
	}
	return append(list, accessor{int32(place), op.Call, lastReturn})
}

func (list accessors) calledBy(time int64) accessors {
	return list[:sort.Search(len(list), func(i int) bool { return list[i].call > time })]
}

// returnsFrom reports whether any of them returns at the given time or later.
func (list accessors) returnsFrom(time int64) bool {
	return len(list) > 0 && list[len(list)-1].lastReturn >= time
}

// anySince reports whether holds is true of any of them. It may skip those that returned before the given time.
func (list accessors) anySince(time int64, holds func(op int32) bool) bool {
	for ; list.returnsFrom(time); list = list[:len(list)-1] {
		if holds(list[len(list)-1].op) {
			return true
		}
	}
	return false
}

// mergeUnreadWrites gives one value to all the writes that are surely overwritten
// before anything reads what they wrote.
func mergeUnreadWrites(ops []transactionOp) func(registerValues, *transaction) (registerValues, bool) {
	readers, shared := listAccessors(ops, false), map[string]*transaction{}
	// By register, the Required writes after the one in hand, latest call first.
	type overwrite struct{ call, firstReturn int64 }
	later := map[int][]overwrite{}
	overwrittenBy := func(register int, returned int64) int64 {
		list := later[register]
		if n := sort.Search(len(list), func(i int) bool { return list[i].call <= returned }); n > 0 {
			return list[n-1].firstReturn
		}
		return search.Never
	}
	for i := len(ops) - 1; i >= 0; i-- {
		op := &ops[i]
		accesses := slices.Clone(op.Value.accesses)
		for j, a := range accesses {
			if !a.writes {
				continue
			}
			if !readers[access{a.register, a.value, false}].calledBy(overwrittenBy(a.register, op.Return)).returnsFrom(op.Call) {
				accesses[j].value = unseenValue
			}
			if list, firstReturn := later[a.register], op.Return; op.Need == search.Required {
				if len(list) > 0 {
					firstReturn = min(firstReturn, list[len(list)-1].firstReturn)
				}
				later[a.register] = append(list, overwrite{op.Call, firstReturn})
			}
		}
		op.Value = share(shared, accesses)
	}
	return stepTransaction
}

// need is a value that a Required transaction must find in a register.
type need struct {
	access
	op int32
	// sources write that value, and overwriters are the earlier Required writers of any.
	sources, overwriters accessors
}

// needsOf yields the needs in order of call.
func needsOf(ops []transactionOp) iter.Seq[need] {
	return func(yield func(need) bool) {
		writers, overwriters := listAccessors(ops, true), map[int]accessors{}
		for i := range ops {
			op := &ops[i]
			for j, a := range op.Value.accesses {
				switch {
				case op.Need != search.Required:
				case a.writes:
					overwriters[a.register] = overwriters[a.register].with(i, op)
				case slices.ContainsFunc(op.Value.accesses[:j], func(earlier access) bool { return earlier.register == a.register }):
				case !yield(need{a, int32(i), writers[access{a.register, a.value, true}].calledBy(op.Return), overwriters[a.register]}):
					return
				}
			}
		}
	}
}

// findStaleRead finds a read of a value that had surely been overwritten.
func (w transactionWords) findStaleRead(ops []transactionOp, where locator[*transaction]) ([]transactionOp, string) {
	for n := range needsOf(ops) {
		read := &ops[n.op]
		for _, overwriter := range slices.Backward(n.overwriters) {
			write := &ops[overwriter.op]
			if write.Return >= read.Call {
				continue
			}
			if n.sources.returnsFrom(write.Call) {
				break
			}
			return []transactionOp{*write, *read}, fmt.Sprintf("the txn %s saw %s in %s, but the txn %s had written another value there, and none wrote %[2]s since",
				where(read), w.values.state(n.value), w.names[n.register].Brief(), where(write))
		}
	}
	return nil, ""
}

// nearNeeds is how many of a register's reads are looked at on each side of a write.
const nearNeeds = 8

// pruner sees when a value that is still to be read has been overwritten, or
// surely will be, and nothing can write it again in time.
type pruner struct {
	ops   []transactionOp
	needs map[int][]need // by register, in order of call
}

func newLostValuePruner(ops []transactionOp) search.Pruner[registerValues] {
	l := pruner{ops, map[int][]need{}}
	for n := range needsOf(ops) {
		l.needs[n.register] = append(l.needs[n.register], n)
	}
	return l.isDeadEnd
}

func (l pruner) isDeadEnd(state registerValues, op int32, pending func(int32) bool) bool {
	now := l.ops[op].Call // What returned before is settled.
	for _, a := range l.ops[op].Value.accesses {
		if !a.writes {
			continue
		}
		all := l.needs[a.register]
		middle := sort.Search(len(all), func(i int) bool { return all[i].op > op })
		for _, n := range all[max(0, middle-nearNeeds):min(len(all), middle+nearNeeds)] {
			if !pending(n.op) || n.sources.returnsFrom(search.Never) || n.sources.anySince(now, pending) {
				continue
			}
			comesFirst := func(write int32) bool { return l.ops[write].Return < l.ops[n.op].Call && pending(write) }
			if n.value != state.at(a.register) || n.overwriters.anySince(now, comesFirst) {
				return true
			}
		}
	}
	return false
}

// observableTransactions keeps an optional transaction only if another reads a value that it writes.
func observableTransactions(ops []transactionOp) []transactionOp {
	readers := listAccessors(ops, false)
	return withoutUnobservable(ops, func(t *transaction) bool {
		return slices.ContainsFunc(t.accesses, func(a access) bool { return a.writes && readers[access{a.register, a.value, false}] != nil })
	})
}
