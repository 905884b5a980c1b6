package infer

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
	"github.com/lockstep/lockstep/isolation/internal/history"
	"github.com/lockstep/lockstep/isolation/internal/solve"
)

// A key's versions begin with those whose order the reads reveal: the longest list,
// or only the initial value of a register. The last of these is the frontier. The
// other committed writes come after it in an unknown order, and are called unplaced.

// unplaced yields the unplaced writes of a key that are the last of their transactions.
func (a *Analysis) unplaced(key int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for w := a.firstWrite[key]; w < a.firstWrite[key+1] && !a.disputed[key]; w++ {
			if a.isUnplaced(w) && !yield(w) {
				return
			}
		}
	}
}

func (a *Analysis) isUnplaced(w int32) bool {
	return w != none && a.writes[w].position == none && a.writes[w].final && a.Committed[a.writes[w].txn]
}

func (a *Analysis) isFrontier(key, version int32) bool {
	if a.isInitial(version) {
		return len(a.longest(key)) == 0
	}
	return a.OfLists && int(a.writes[version].position) == len(a.longest(key))-1
}

// emitter passes on the dependencies between different transactions, until it is told to stop.
type emitter struct {
	yield   func(depend.Dependency) bool
	stopped bool
}

func (e *emitter) emit(kind depend.Kind, from, fromOp, to, toOp int32) {
	if from != to && !e.stopped {
		e.stopped = !e.yield(depend.Dependency{From: from, To: to, Kind: kind, FromOp: fromOp, ToOp: toOp})
	}
}

// Dependencies yields the edges that hold in every order of the unplaced writes.
func (a *Analysis) Dependencies(yield func(depend.Dependency) bool) {
	e := &emitter{yield: yield}
	// firstUpdater holds, by key, the first read of the frontier whose transaction has an unplaced write.
	firstUpdater := slices.Repeat([]int32{none}, a.Keys())
	for i, r := range a.reads {
		key := a.Ops[r.op].Key
		if !a.isInitial(r.version) {
			e.emit(depend.WR, a.writes[r.version].txn, a.writes[r.version].op, r.txn, r.op)
		}
		switch {
		case a.disputed[key] && a.Ops[r.op].Length > min(a.lists[a.Ops[r.op].Value].diverges, a.lists[a.Ops[r.op].Value].duplicate):
		case !a.isFrontier(key, r.version):
			a.emitOverwrite(e, r)
		case a.disputed[key]:
		case !a.isUnplaced(r.ownWrite):
			e.emit(depend.RW, r.txn, r.op, depend.Hub(a.History, key), none)
		case firstUpdater[key] == none:
			// The hub would lead this reader back to itself.
			firstUpdater[key] = int32(i)
			for w := range a.unplaced(key) {
				e.emit(depend.RW, r.txn, r.op, a.writes[w].txn, a.writes[w].op)
			}
		default:
			// With the edge that comes back, this is already a cycle.
			first := a.reads[firstUpdater[key]]
			e.emit(depend.RW, r.txn, r.op, first.txn, a.writes[first.ownWrite].op)
		}
	}
	for key := range int32(a.Keys()) {
		last := a.emitAppendOrder(e, a.longest(key), a.Committed)
		for w := range a.unplaced(key) {
			if last != none {
				e.emit(depend.WW, a.writes[last].txn, a.writes[last].op, a.writes[w].txn, a.writes[w].op)
			}
			e.emit(depend.Fanout, depend.Hub(a.History, key), none, a.writes[w].txn, a.writes[w].op)
		}
	}
}

// emitOverwrite joins a reader to a transaction that is known to have replaced the version that it read.
func (a *Analysis) emitOverwrite(e *emitter, r read) {
	if a.OfLists {
		next := int32(0)
		if !a.isInitial(r.version) {
			next = a.writes[r.version].position + 1
		}
		w := a.longest(a.Ops[r.op].Key)[next]
		if w != none && a.Committed[a.writes[w].txn] && (next == 0 || a.writes[r.version].final) {
			e.emit(depend.RW, r.txn, r.op, a.writes[w].txn, a.writes[w].op)
		}
		return
	}
	if i := a.overwriter[r.version]; i != none {
		updater := a.reads[i]
		e.emit(depend.RW, r.txn, r.op, updater.txn, a.writes[updater.ownWrite].op)
		if r.ownWrite != none && a.writes[r.ownWrite].op > r.op {
			e.emit(depend.RW, updater.txn, updater.op, r.txn, a.writes[r.ownWrite].op)
		}
	}
}

// emitAppendOrder joins the included transactions of a list in turn, and returns the last one's append, or none.
func (a *Analysis) emitAppendOrder(e *emitter, list []int32, included []bool) (last int32) {
	last = none
	for position, w := range list {
		// A repeated element has the position of its first appearance.
		if w == none || !included[a.writes[w].txn] || a.writes[w].position != int32(position) {
			continue
		}
		if last != none {
			e.emit(depend.WW, a.writes[last].txn, a.writes[last].op, a.writes[w].txn, a.writes[w].op)
		}
		last = w
	}
	return last
}

// Chains groups the unplaced writes into runs, in which each writer read the
// version before its own. It leaves out the keys that have only one run. The runs
// mean something only if there is no lost update, internal anomaly or G1c.
func (a *Analysis) Chains() []solve.Chain {
	var chains []solve.Chain
	continues, endsChain := make([]bool, len(a.writes)), make([]int32, len(a.writes))
	for _, i := range a.overwriter[:len(a.writes)] {
		if i != none && !a.OfLists {
			continues[a.reads[i].ownWrite] = true
		}
	}
	for key := range int32(a.Keys()) {
		before := len(chains)
		for first := range a.unplaced(key) {
			if continues[first] {
				continue
			}
			last := first
			for a.overwriter[last] != none {
				last = a.reads[a.overwriter[last]].ownWrite
			}
			chains = append(chains, solve.Chain{Key: key, First: a.access(first), Last: a.access(last)})
			endsChain[last] = int32(len(chains))
		}
		if len(chains) == before+1 {
			endsChain[a.writeOf[chains[before].Last.Op]], chains = 0, chains[:before]
		}
	}
	for _, r := range a.reads {
		if !a.isInitial(r.version) && endsChain[r.version] != 0 {
			chain := &chains[endsChain[r.version]-1]
			chain.Readers = append(chain.Readers, solve.Access{Txn: r.txn, Op: r.op})
		}
	}
	return chains
}

func (a *Analysis) access(w int32) solve.Access {
	return solve.Access{Txn: a.writes[w].txn, Op: a.writes[w].op}
}

// Acknowledged marks the OK transactions. Where reads may be dirty, no other is known to have committed.
func (a *Analysis) Acknowledged() []bool {
	marks := make([]bool, len(a.Txns))
	for txn := range marks {
		marks[txn] = a.Txns[txn].Status == history.OK
	}
	return marks
}

// DirtyDependencies yields the ww edges between OK transactions that hold even if reads may be dirty.
func (a *Analysis) DirtyDependencies() iter.Seq[depend.Dependency] {
	acknowledged := a.Acknowledged()
	orders := make([][][]int32, a.Keys())
	for i, l := range a.lists {
		order := slices.DeleteFunc(slices.Clone(l.writes[:min(l.duplicate, int32(len(l.writes)))]), func(w int32) bool {
			return w == none || !acknowledged[a.writes[w].txn]
		})
		orders[a.Lists[i].Key] = append(orders[a.Lists[i].Key], order)
	}
	return func(yield func(depend.Dependency) bool) {
		e, wasRead := &emitter{yield: yield}, make([]bool, len(a.writes))
		join := func(from, to int32) {
			e.emit(depend.WW, a.writes[from].txn, a.writes[from].op, a.writes[to].txn, a.writes[to].op)
		}
		for key, lists := range orders {
			for _, order := range lists {
				for i, w := range order {
					if wasRead[w] = true; i > 0 {
						join(order[i-1], w)
					}
				}
			}
			last := agreedEnd(lists)
			for w := a.firstWrite[key]; w < a.firstWrite[key+1] && last != none; w++ {
				if !wasRead[w] && acknowledged[a.writes[w].txn] {
					join(last, w)
				}
			}
		}
	}
}

// agreedEnd returns the last append of the longest list, or none unless all the lists are prefixes of it.
func agreedEnd(lists [][]int32) int32 {
	var longest []int32
	for _, list := range lists {
		if len(list) > len(longest) {
			longest = list
		}
	}
	if len(longest) == 0 || slices.ContainsFunc(lists, func(list []int32) bool { return !slices.Equal(list, longest[:len(list)]) }) {
		return none
	}
	return longest[len(longest)-1]
}

// Retried reports whether a failed transaction wrote a value that another wrote too.
// A dirty read of that value can't be traced to its writer.
func (a *Analysis) Retried() bool { return a.retried }
