package check

import (
	"fmt"
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// This file recognises the logs of separate nodes of one run that were given
// without --merge. Each alone can hide a fault, such as half a deadlock, or show one
// that is not there, such as a commit with no votes.

// footprint says whom and when a protocol history is about.
type footprint struct {
	// nodes have events, and listed are participants.
	nodes, listed map[spec.Node]bool
	// txns holds the hashes of the transactions' names.
	txns        map[uint64]struct{}
	first, last int64
}

var nameSeed = maphash.MakeSeed()

func newFootprint() *footprint {
	return &footprint{
		nodes: map[spec.Node]bool{}, listed: map[spec.Node]bool{}, txns: map[uint64]struct{}{},
		first: math.MaxInt64, last: math.MinInt64,
	}
}

func (f *footprint) add(record *eventlog.Record) {
	if record.Node != "" {
		f.nodes[record.Node] = true
	}
	if record.Txn != "" {
		f.txns[maphash.String(nameSeed, string(record.Txn))] = struct{}{}
	}
	for _, node := range record.Participants {
		f.listed[node] = true
	}
	if record.Timed {
		f.first, f.last = min(f.first, record.Time), max(f.last, record.Time)
	}
}

func shareNode(a, b map[spec.Node]bool) bool {
	for node := range a {
		if b[node] {
			return true
		}
	}
	return false
}

// isOfOneRunWith judges two histories that share a transaction's name. Separate
// runs often do too, so it asks for one more sign.
func (f *footprint) isOfOneRunWith(other *footprint) bool {
	eachOfOneNode := len(f.nodes) == 1 && len(other.nodes) == 1
	atOneTime := f.first <= other.last && other.first <= f.last
	listsTheOther := shareNode(f.listed, other.nodes) || shareNode(other.listed, f.nodes)
	return !shareNode(f.nodes, other.nodes) && (eachOfOneNode || atOneTime || listsTheOther)
}

// refuseSeparateLogs holds the results back from the first protocol history on,
// since a later file may show that it is only a part of its run.
func refuseSeparateLogs(results iter.Seq[*Result]) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		var held []*Result
		for result := range results {
			if held != nil || result.footprint != nil {
				held = append(held, result)
			} else if !yield(result) {
				return
			}
		}
		for result, partner := range partnersAmong(held) {
			result.markAsPart(partner)
		}
		for _, result := range held {
			if !yield(result) {
				return
			}
		}
	}
}

// partnersAmong gives each history that is part of a run another part.
func partnersAmong(results []*Result) map[*Result]*Result {
	// Each is compared with so many of the first files and of those before it, not with all.
	const compared = 16
	partners := map[*Result]*Result{}
	for i, result := range results {
		if result.Error != "" {
			// The exit status already says that something is wrong.
			result.footprint = nil
		}
		if result.footprint == nil {
			continue
		}
		for _, earlier := range slices.Concat(results[:min(i, compared)], results[max(min(i, compared), i-compared):i]) {
			if earlier.footprint != nil && result.footprint.isOfOneRunWith(earlier.footprint) && result.footprint.sharesTxn(earlier.footprint) {
				partners[result], partners[earlier] = earlier, result
			}
		}
	}
	return partners
}

func (f *footprint) sharesTxn(other *footprint) bool {
	for txn := range f.txns {
		if _, shared := other.txns[txn]; shared {
			return true
		}
	}
	return false
}

// markAsPart keeps only the violations that no other node's events could undo.
func (r *Result) markAsPart(partner *Result) {
	r.Violations = slices.DeleteFunc(r.Violations, func(v Violation) bool {
		return !eventlog.IsContradiction(v.Violation) && v.Rule != spec.MutualExclusion
	})
	r.Counts.Violations, r.Note, r.Doubts = len(r.Violations), "", nil
	if len(r.Violations) == 0 {
		r.Verdict = spec.Undecided
		r.Reason = fmt.Sprintf("it shares transactions with %s, and they look like the logs of separate nodes: "+
			"add --merge, or check them one at a time if they are of separate runs", partner.File)
	}
}
