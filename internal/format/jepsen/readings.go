package jepsen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Reading is another history that an ambiguous file may stand for. A verdict on the
// file holds only if every reading has the same one.
type Reading struct {
	*History
	asWritten, otherwise, advice string
}

// Doubt explains that the verdict on the file as written differs from the one on r.
func (r Reading) Doubt(asWritten, otherwise fmt.Stringer) string {
	return fmt.Sprintf("it is %s %s, but %s %s: %s", asWritten, r.asWritten, otherwise, r.otherwise, r.advice)
}

// OtherReadings returns the history in the order of its times, if the order of its lines
// differs, and with its last value completed, if that may be cut short. Known lists the
// values that may be read though no operation writes them, such as the first state.
func (h *History) OtherReadings(known ...Value) []Reading {
	readings := h.completedReadings(known)
	if late := h.times.conflict; late.line != 0 && !h.OnlyCompletions {
		where := fmt.Sprintf("line %d has an earlier time than line %d. Sort", late.line, late.after)
		if h.onOneLine() {
			where = "sort"
		}
		readings = append(readings, Reading{
			h.inOrderOfTime(), "in the order of its lines", "in the order of its times",
			where + " the file by time, or remove the times if its order is the real one",
		})
	}
	return readings
}

// maxCompletions is how many longer values are tried in place of one that may be cut.
const maxCompletions = 8

// completedReadings puts in place of the last read's value each longer one that the file
// has. No other completion could be explained, nor be told from a read that was never logged.
func (h *History) completedReadings(known []Value) (readings []Reading) {
	if h.Unended == 0 {
		return nil
	}
	last := slices.IndexFunc(h.Ops, func(op Op) bool { return op.Return == h.entries })
	if last < 0 || int(h.Ops[last].ReturnLine) != h.Unended || h.Ops[last].Outcome != OK || !h.Ops[last].F.IsRead() {
		return nil
	}
	cut := h.Result(&h.Ops[last]).String()
	add := func(otherwise string) *Op {
		other := *h
		other.Ops = slices.Clone(h.Ops)
		readings = append(readings, Reading{
			&other, fmt.Sprintf("if line %d ends in %s", h.Unended, cut), otherwise,
			"the line has no line break, so it may be cut short. Add one if it is whole, or else delete it",
		})
		return &other.Ops[last]
	}
	var tried []Token
	var visit func(Value)
	visit = func(v Value) {
		for item := range v.Items() {
			visit(item)
		}
		if v.isCollection() || len(tried) > maxCompletions || slices.Contains(tried, v.ID()) {
			return
		}
		if text := v.String(); len(text) > len(cut) && strings.HasPrefix(text, cut) {
			tried = append(tried, v.ID())
			add("if that was " + text).result = v.at
		}
	}
	for _, v := range known {
		visit(v)
	}
	// The latest writes are the likeliest to have been read.
	for i := len(h.Ops) - 1; i >= 0 && len(tried) <= maxCompletions; i-- {
		visit(h.Argument(&h.Ops[i]))
	}
	if len(tried) > maxCompletions {
		add("without that line").Outcome = Info
	}
	return readings
}

// inOrderOfTime renumbers the entries by their times.
func (h *History) inOrderOfTime() *History {
	type event struct {
		time     stamp
		position int32
		// run counts the times that the clock has gone back before this entry.
		run     int32
		returns bool
	}
	events := make([]event, 0, h.entries)
	var run int32
	for time := range h.times.all() {
		if len(events) > 0 && time.compare(events[len(events)-1].time) < 0 {
			run++
		}
		events = append(events, event{time: time, position: int32(len(events) + 1), run: run})
	}
	for i := range h.Ops {
		if op := &h.Ops[i]; op.Return != 0 {
			call, ret := &events[op.Call-1], &events[op.Return-1]
			ret.returns = true
			// No reading lets an operation return before its own call.
			if ret.time.compare(call.time) < 0 {
				ret.time = call.time
			}
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(a.time.compare(b.time), cmp.Compare(a.position, b.position)) })

	// Lines break a tie of times only within one run, which is one writer's log. Otherwise the
	// operations overlap, so the calls go first.
	positions := make([]int32, 1+len(events))
	other := *h
	other.indexes = slices.Clone(h.indexes)
	for start, end := 0, 0; start < len(events); start = end {
		for end < len(events) && events[end].time.compare(events[start].time) == 0 {
			end++
		}
		next, oneRun := start, events[start].run == events[end-1].run
		for _, deferred := range []bool{false, true} {
			for _, e := range events[start:end] {
				if (e.returns && !oneRun) != deferred {
					continue
				}
				if h.onOneLine() {
					other.indexes[next] = h.indexes[e.position-1]
				}
				next++
				positions[e.position] = int32(next)
			}
		}
	}
	other.Ops = slices.Clone(h.Ops)
	for i := range other.Ops {
		op := &other.Ops[i]
		op.Call, op.Return = positions[op.Call], positions[op.Return]
	}
	slices.SortFunc(other.Ops, func(a, b Op) int { return cmp.Compare(a.Call, b.Call) })
	return &other
}
