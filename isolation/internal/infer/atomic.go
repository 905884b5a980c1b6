package infer

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
)

// sighting says that a transaction saw a writer through one read, and that
// another of its reads returned a different write to a key that the writer wrote.
type sighting struct {
	// seen is the write that the first read shows. missed is the writer's write to the second read's key.
	seen, missed  int32
	first, second read
}

// Atomicity is what atomic visibility adds to the dependencies.
type Atomicity struct {
	*Analysis
	// Fractured is a transaction that certainly saw only part of another, as a cycle of two. It may be nil.
	Fractured *Finding
	// forced holds the sightings whose missed write must be older than the version that was read.
	forced []sighting
}

// Atomicity looks for transactions that were seen in part. It takes the
// committed transactions in an order that respects the ww and wr edges.
func (a *Analysis) Atomicity(ctx context.Context, commits []int32) *Atomicity {
	result := &Atomicity{Analysis: a}
	rank := make([]int32, len(a.Txns))
	for i, txn := range commits {
		rank[txn] = int32(i)
	}
	metBy := make([]int32, len(a.Txns))
	for reads := range a.readsByTxn() {
		if ctx.Err() != nil {
			break
		}
		for s := range a.sightings(reads, rank, metBy) {
			if !a.OfLists && !a.isInitial(s.second.version) {
				result.forced = append(result.forced, s)
				continue
			}
			result.Fractured = a.explainFracture(s)
			return result
		}
	}
	return result
}

func (a *Analysis) readsByTxn() iter.Seq[[]read] {
	return func(yield func([]read) bool) {
		for rest := a.reads; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].txn == rest[0].txn {
				n++
			}
			if n > 1 && !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// sightings takes the reads of one transaction. For lists, it yields only writes that are certainly missed.
// So that it looks at a writer only once, metBy holds the latest reader, plus 1, of each.
func (a *Analysis) sightings(reads []read, rank, metBy []int32) iter.Seq[sighting] {
	return func(yield func(sighting) bool) {
		// No writer that is ranked before this can have been missed.
		firstMissed := int32(math.MaxInt32)
		for _, r := range reads {
			firstMissed = min(firstMissed, a.firstMissed(r, rank))
		}
		for _, first := range reads {
			for seen := range a.shown(first) {
				writer := a.writes[seen].txn
				if rank[writer] < firstMissed {
					break
				}
				if metBy[writer] == first.txn+1 {
					continue
				}
				metBy[writer] = first.txn + 1
				for write, op := range a.SharedKeys(writer, first.txn) {
					i, found := slices.BinarySearchFunc(reads, op, func(r read, op int32) int { return int(r.op - op) })
					if found && a.Ops[op].Key != a.Ops[first.op].Key && a.misses(reads[i], a.writeOf[write]) && !yield(sighting{seen, a.writeOf[write], first, reads[i]}) {
						return
					}
				}
			}
		}
	}
}

// shown yields the writes of other transactions that a read shows, newest first.
func (a *Analysis) shown(r read) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		key := a.Ops[r.op].Key
		if a.isInitial(r.version) || a.disputed[key] || !yield(r.version) || !a.OfLists {
			return
		}
		for _, w := range slices.Backward(a.longest(key)[:a.writes[r.version].position]) {
			if w != none && a.Committed[a.writes[w].txn] && a.writes[w].txn != r.txn && !yield(w) {
				return
			}
		}
	}
}

// firstMissed returns a lower bound on the rank of the writers that a read misses.
func (a *Analysis) firstMissed(r read, rank []int32) int32 {
	key := a.Ops[r.op].Key
	if !a.OfLists || a.disputed[key] {
		return 0
	}
	list, next := a.longest(key), int32(0)
	if !a.isInitial(r.version) {
		next = a.writes[r.version].position + 1
	}
	switch {
	case int(next) < len(list) && list[next] != none:
		return rank[a.writes[list[next]].txn]
	case next > 0:
		return rank[a.writes[r.version].txn]
	default:
		return 0
	}
}

// misses reports whether a read does not show a write.
func (a *Analysis) misses(r read, w int32) bool {
	switch {
	case a.disputed[a.Ops[r.op].Key]:
		return false
	case a.isInitial(r.version):
		return true
	case a.writes[w].txn == a.writes[r.version].txn:
		return false
	default:
		return a.writes[w].position == none || a.writes[w].position > a.writes[r.version].position
	}
}

// Forces reports whether atomic visibility orders any writes to registers.
func (t *Atomicity) Forces() bool { return len(t.forced) > 0 }

// Dependencies yields the analysis's, and a ww edge from each writer that a
// transaction saw to the writer that it read instead. AWDIT checks read atomicity so.
func (t *Atomicity) Dependencies(yield func(depend.Dependency) bool) {
	for _, s := range t.forced {
		if !yield(t.dependency(s)) {
			return
		}
	}
	t.Analysis.Dependencies(yield)
}

func (t *Atomicity) dependency(s sighting) depend.Dependency {
	older, newer := t.writes[s.missed], t.writes[s.second.version]
	return depend.Dependency{From: older.txn, To: newer.txn, Kind: depend.WW, FromOp: older.op, ToOp: newer.op}
}
