package search

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// Span places an operation among the events. An Indeterminate operation has no events of its own:
// its Call is the place of the first event after its call.
type Span struct {
	Call, Return int32
	slot         int32 // its bit while it is open
	previous     int32 // the operation that held the slot before
}

// timeline is the calls and returns in time order, with a cursor that knows which
// operations are open.
type timeline struct {
	spans    []Span
	events   []int32 // op for a call, ^op for a return
	cursor   int32
	occupant []int32 // by slot, the last operation called before the cursor
}

func newTimeline[T any](ops []Op[T]) timeline {
	t := timeline{spans: make([]Span, len(ops)), events: make([]int32, 0, 2*len(ops)), occupant: make([]int32, 0, 16)}
	open := make([]int32, 0, 16) // the latest to return comes first
	free := make([]int32, 0, 16)
	returnBefore := func(time int64, all bool) {
		for len(open) > 0 && (all || ops[open[len(open)-1]].Return < time) {
			op := open[len(open)-1]
			open, free = open[:len(open)-1], append(free, t.spans[op].slot)
			t.spans[op].Return = t.end()
			t.events = append(t.events, ^op)
		}
	}
	for i := range ops {
		returnBefore(ops[i].Call, false)
		span := &t.spans[i]
		span.Call, span.Return = t.end(), math.MaxInt32
		if ops[i].Need == Indeterminate {
			continue
		}
		if len(free) == 0 {
			free, t.occupant = append(free, int32(len(t.occupant))), append(t.occupant, 0)
		}
		span.slot, free = free[len(free)-1], free[:len(free)-1]
		span.previous, t.occupant[span.slot] = t.occupant[span.slot], int32(i)
		t.events = append(t.events, int32(i))
		place := 0
		for place < len(open) && ops[open[place]].Return > ops[i].Return {
			place++
		}
		open = slices.Insert(open, place, int32(i))
	}
	returnBefore(0, true)
	t.cursor = t.end()
	return t
}

func (t *timeline) end() int32 { return int32(len(t.events)) }

func (t *timeline) seek(at int32) {
	for ; t.cursor < at; t.cursor++ {
		if op := t.events[t.cursor]; op >= 0 {
			t.occupant[t.spans[op].slot] = op
		}
	}
	for ; t.cursor > at; t.cursor-- {
		if op := t.events[t.cursor-1]; op >= 0 {
			t.occupant[t.spans[op].slot] = t.spans[op].previous
		}
	}
}

// in yields the operations that hold the given slots at the cursor.
func (t *timeline) in(set slots) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for w, word := range set {
			for ; word != 0; word &= word - 1 {
				if !yield(t.occupant[w*64+bits.TrailingZeros64(word)]) {
					return
				}
			}
		}
	}
}

// slots is a set of open operations.
type slots []uint64

func (s slots) has(slot int32) bool { return s[slot>>6]&(1<<(slot&63)) != 0 }
func (s slots) add(slot int32)      { s[slot>>6] |= 1 << (slot & 63) }
func (s slots) remove(slot int32)   { s[slot>>6] &^= 1 << (slot & 63) }

func (s slots) within(other slots) bool {
	for w, word := range s {
		if word&^other[w] != 0 {
			return false
		}
	}
	return true
}
