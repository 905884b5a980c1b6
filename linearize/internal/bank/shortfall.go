package bank

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Shortfall proves by counting that a history has no order. The money in a group of accounts
// changes only by transfers across the group's border. Each rise from one read to a later one
// that the Required transfers can't account for is the work of Indeterminate transfers, and each
// of those takes effect at most once. Over a chain of reads, the rises add up to more than they have.
type Shortfall struct {
	Accounts []int
	// Outward is set if the money leaves the group, and does not enter it.
	Outward bool
	// Needed is the sum of the rises, and Available that of the Indeterminate transfers that go that way.
	Needed, Available int64
	// Rise is a large one of them, from the read at place Before in ops to the one at After.
	Rise          int64
	Before, After int32
	// Last is the read that ends the chain.
	Last int32
}

// FindShortfall looks for one in every group of a few accounts, and in each account and pair of
// accounts among many. Of those that it finds, it returns the one with the fewest accounts.
func (r Rules) FindShortfall(ops []search.Op[Op], guard *search.Guard) (Shortfall, bool) {
	if !r.readsAreWhole(ops) {
		return Shortfall{}, false
	}
	accounts := r.Accounts
	var events []int32 // op for a call, ^op for a return
	for i := range ops {
		if events = append(events, int32(i)); ops[i].Need == search.Required {
			events = append(events, ^int32(i))
		}
	}
	timeOf := func(event int32) int64 {
		if event < 0 {
			return ops[^event].Return
		}
		return ops[event].Call
	}
	// At one time, calls come first: those operations overlap.
	slices.SortFunc(events, func(a, b int32) int { return cmp.Or(cmp.Compare(timeOf(a), timeOf(b)), cmp.Compare(b, a)) })

	const mostWork = 1 << 26
	c := counter{ops: ops, events: events, reads: make([]readCount, len(ops))}
	work := 0
	for group := range groups(accounts) {
		for _, outward := range []bool{false, true} {
			if shortfall, found := c.count(accounts, group, outward, guard); found {
				return shortfall, true
			}
		}
		if work += len(events); work > mostWork && len(group) > 1 || guard.Err() != nil {
			break
		}
	}
	return Shortfall{}, false
}

// groups yields groups of accounts, smallest first. A group's complement would show nothing new.
func groups(accounts int) iter.Seq[[]int] {
	const few = 12
	return func(yield func([]int) bool) {
		for a := range accounts {
			if !yield([]int{a}) {
				return
			}
		}
		for a := range accounts {
			for b := range a {
				if !yield([]int{b, a}) {
					return
				}
			}
		}
		for size := 3; accounts <= few && size <= accounts/2; size++ {
			for set := range uint(1) << accounts {
				if bits.OnesCount(set) == size && !yield(accountsIn(set)) {
					return
				}
			}
		}
	}
}

func accountsIn(set uint) (group []int) {
	for ; set != 0; set &= set - 1 {
		group = append(group, bits.TrailingZeros(set))
	}
	return group
}

type counter struct {
	ops    []search.Op[Op]
	events []int32
	reads  []readCount // by place in ops
}

// chain is a series of reads, each called after the one before returned.
type chain struct {
	needed int64 // the sum of its rises
	// high is the most that Indeterminate transfers can have added to the group by its last read.
	high int64
	last int32
	// The rise to cite.
	rise          int64
	before, after int32
}

// readCount is what was known at a read's call.
type readCount struct {
	inReturned, outReturned int64
	// longest has needed the most, and lowest leaves the most for a rise from its last read to add.
	longest, lowest chain
}

// count finds the chain with the greatest sum of rises for one group, by dynamic programming.
func (c *counter) count(accounts int, group []int, outward bool, guard *search.Guard) (Shortfall, bool) {
	weight, sign := make([]int64, accounts), int64(1)
	if outward {
		sign = -1
	}
	for _, account := range group {
		weight[account] = sign
	}
	var available, inCalled, outCalled int64
	now := readCount{lowest: chain{high: math.MaxInt64 / 2, last: -1}}
	for _, event := range c.events {
		i := max(event, ^event)
		op := &c.ops[i]
		if op.Value.Read && event >= 0 {
			c.reads[i] = now
			continue
		}
		if !op.Value.Read {
			net := (weight[op.Value.To] - weight[op.Value.From]) * op.Value.Amount
			in, out := max(net, 0), max(-net, 0)
			switch {
			case op.Need != search.Required:
				available += in
			case event >= 0:
				inCalled, outCalled = inCalled+in, outCalled+out
			default:
				now.inReturned, now.outReturned = now.inReturned+in, now.outReturned+out
			}
			continue
		}
		if guard.Stopped() {
			break
		}
		// The read follows the transfers that returned before its call, and may follow those called before its return.
		var held int64
		for _, account := range group {
			held += sign * op.Value.Seen.At(account)
		}
		atCall := &c.reads[i]
		low, high := held-inCalled+atCall.outReturned, held-atCall.inReturned+outCalled
		best := atCall.longest
		if from := atCall.lowest; from.last >= 0 && from.needed+low-from.high > best.needed {
			best = from
			best.needed += low - from.high
			// Of two rises that are much alike, the later is the likelier fault.
			if 2*(low-from.high) > best.rise {
				best.rise, best.before, best.after = low-from.high, from.last, i
			}
		}
		if best.needed > available {
			return Shortfall{group, outward, best.needed, available, best.rise, best.before, best.after, i}, true
		}
		best.high, best.last = high, i
		if best.needed > now.longest.needed {
			now.longest = best
		}
		if best.needed-best.high >= now.lowest.needed-now.lowest.high {
			now.lowest = best
		}
	}
	return Shortfall{}, false
}
