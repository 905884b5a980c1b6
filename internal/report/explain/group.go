package explain

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/format/logtime"
)

// Groups gathers deadlocks by shape. Of each shape it keeps one deadlock, and the times of all.
type Groups struct {
	byShape    map[string]*group
	groups     []*group
	total      int
	hasRepeats bool
}

type group struct {
	// example is the first with the shortest cycle.
	example *Deadlock
	// file is the one that holds the example.
	file  string
	count int
	// times are those that could be read, in Unix seconds. first and last are as they were written.
	times       []int64
	first, last moment
}

type moment struct {
	text string
	time time.Time
}

// parseTime returns the zero time for one that it can't read. It takes a time without a zone for UTC.
func parseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	parsed, err := logtime.Format{}.Parse(text)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(0, parsed.Nanos).UTC()
}

// Add counts a deadlock that was found in file. One that PostgreSQL avoided gets an entry
// too, but is left out of the total.
func (g *Groups) Add(d *Deadlock, file string) {
	entry := g.byShape[d.Shape]
	if entry == nil {
		if g.byShape == nil {
			g.byShape = map[string]*group{}
		}
		entry = &group{example: d, file: file}
		g.byShape[d.Shape], g.groups = entry, append(g.groups, entry)
	}
	if len(d.Transactions) < len(entry.example.Transactions) {
		entry.example, entry.file = d, file
	}
	g.hasRepeats = g.hasRepeats || entry.count > 0
	if entry.count++; !d.Avoided {
		g.total++
	}
	at := moment{d.Time, parseTime(d.Time)}
	if at.time.IsZero() {
		return
	}
	if len(entry.times) == 0 || at.time.Before(entry.first.time) {
		entry.first = at
	}
	if len(entry.times) == 0 || at.time.After(entry.last.time) {
		entry.last = at
	}
	entry.times = append(entry.times, at.time.Unix())
}

// Total counts the deadlocks.
func (g *Groups) Total() int { return g.total }

// HasRepeats reports whether any shape has come more than once.
func (g *Groups) HasRepeats() bool { return g.hasRepeats }

func (g *Groups) commonestFirst() []*group {
	return slices.SortedStableFunc(slices.Values(g.groups), func(a, b *group) int { return cmp.Compare(b.count, a.count) })
}
