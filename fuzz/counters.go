package fuzz

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

// Counters says how often each named thing happened: what systems count with
// [Run.Count], the faults, and what the rules saw.
type Counters map[string]int64

// Add adds other to c.
func (c Counters) Add(other Counters) {
	for name, count := range other {
		c[name] += count
	}
}

// String lists the counters in order of name, one a line.
func (c Counters) String() string {
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&table, "%15s  %s\n", terminal.Count(c[name]), terminal.Text(name))
	}
	return table.String()
}

const (
	messagesLost = iota
	messagesRepeated
	partitions
	crashes
	crashesInMidStep
	recordsLost
)

var faultNames = [...]string{
	"fault: message lost", "fault: message repeated", "fault: partition",
	"fault: crash", "fault: crash between two effects", "fault: unforced record lost",
}

func (r *Run) addCheckerCounts() {
	counts := r.checker.Counts()
	r.seen.Commits += counts.Commits
	r.seen.Aborts += counts.Aborts
	r.seen.Deadlocks += counts.Deadlocks
	r.seen.Victims += counts.Victims
	r.seen.Stale += counts.Stale
	r.seen.Innocent += counts.Innocent
}

// takeCounters returns the counts since it was last called.
func (r *Run) takeCounters() Counters {
	taken := maps.Clone(r.counters)
	for name := range r.counters {
		r.counters[name] = 0
	}
	add := func(name string, count int64) {
		if count > 0 {
			taken[name] += count
		}
	}
	for i, name := range faultNames {
		add(name, r.faults[i])
	}
	add("history: commit", int64(r.seen.Commits))
	add("history: abort", int64(r.seen.Aborts))
	add("history: deadlock", int64(r.seen.Deadlocks))
	add("history: victim", int64(r.seen.Victims))
	add("history: stale victim", int64(r.seen.Stale))
	add("history: innocent victim", int64(r.seen.Innocent))
	r.faults, r.seen = [len(faultNames)]int64{}, spec.Counts{}
	return taken
}
