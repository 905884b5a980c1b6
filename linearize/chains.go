package linearize

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// If no value is written twice, each read shows which updates came before it. That sorts the operations on
// one key into chains, each of which must stay together: an overwrite, the updates that build on it, and the
// reads between them. An update that nothing observes is a chain of its own. What is left is to order the
// chains by real time, which needs no search. (Gibbons and Korach do the same for plain reads and writes.)

// none stands in for the place of an operation.
const none = -1

// chain is the operations from one overwrite, or from the first state, up to the next overwrite.
type chain struct {
	steps []chainStep
	// firstReturn and lastCall are the operations with the earliest return and the latest call.
	firstReturn, lastCall int32
}

// chainStep is an update, with the reads that saw its result.
type chainStep struct {
	update  int32 // none for the first state
	shownBy int32 // a Required operation that shows it to be in this chain, or none
	reads   []int32
}

func (s chainStep) operations() []int32 {
	if s.update == none {
		return s.reads
	}
	return append([]int32{s.update}, s.reads...)
}

// orderChains returns the order of all the operations, or else some that break real time in it.
// The first chain is the one from the first state.
func orderChains[T any](ops []search.Op[T], chains []*chain) search.Guess {
	for _, c := range chains {
		c.firstReturn, c.lastCall = none, none
		for _, step := range c.steps {
			for _, i := range step.operations() {
				if c.firstReturn == none || ops[i].Return < ops[c.firstReturn].Return {
					c.firstReturn = i
				}
				if c.lastCall == none || ops[i].Call > ops[c.lastCall].Call {
					c.lastCall = i
				}
			}
		}
	}
	// A chain starts where its first operation returns or its last is called, whichever is earlier.
	start := func(c *chain) int64 { return min(ops[c.firstReturn].Return, ops[c.lastCall].Call) }
	slices.SortStableFunc(chains[1:], func(a, b *chain) int {
		return cmp.Or(cmp.Compare(start(a), start(b)), cmp.Compare(ops[a.lastCall].Call, ops[b.lastCall].Call))
	})

	order := make([]int32, 0, len(ops))
	latestCall := int64(math.MinInt64)
	var latest [4]int32 // the operation with that call, after those that tie it to its place
	for _, c := range chains {
		for _, step := range c.steps {
			for _, i := range step.operations() {
				if ops[i].Return < latestCall {
					return suspect(append(latest[:], c.steps[0].update, step.shownBy, c.lastCall, i)...)
				}
				if order = append(order, i); ops[i].Call > latestCall {
					latestCall, latest = ops[i].Call, [4]int32{c.steps[0].update, step.shownBy, c.firstReturn, i}
				}
			}
		}
	}
	return search.Guess{Order: order}
}

func suspect(ops ...int32) search.Guess {
	return search.Guess{Suspects: slices.DeleteFunc(ops, func(i int32) bool { return i == none })}
}

// always is the heuristic of a guess that more time would not change.
func always(guess search.Guess) search.Heuristic { return func(int) search.Guess { return guess } }
