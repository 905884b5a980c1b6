package solve

import (
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
)

// arc is an edge between events. Its literal is noLiteral if it is one of the view's.
type arc struct {
	from, to int32
	kind     depend.Kind
	literal  literal
}

// order is a topological order of a view and of the edges that the search has
// assumed. It stays one when edges are taken away, so backtracking costs nothing.
type order struct {
	view     *depend.View
	events   []int32
	position []int32 // by event

	// assumed is a stack. The edges into one event form a list, which starts at
	// newest and goes on through older. Both hold an index plus 1.
	assumed       []arc
	newest, older []int32

	// floor holds, by event, an instant that the guide keeps before it, or -1.
	floor []int32

	// mark holds, for each event, the latest walk that reached it.
	mark           []int64
	walk           int64
	moved, sources []int32
	// work counts edges crossed and events shifted.
	work int
}

func newOrder(view *depend.View, events []int32) order {
	o := order{view: view, events: events, position: make([]int32, view.Size()), newest: make([]int32, view.Size()), mark: make([]int64, view.Size())}
	o.floor = slices.Repeat([]int32{-1}, int(view.Size()))
	for i, event := range events {
		o.position[event] = int32(i)
	}
	return o
}

func (o *order) link(a arc) {
	o.assumed, o.older = append(o.assumed, a), append(o.older, o.newest[a.to])
	o.newest[a.to] = int32(len(o.assumed))
}

// unlink takes away all but the first n assumed edges.
func (o *order) unlink(n int) {
	for i := len(o.assumed) - 1; i >= n; i-- {
		o.newest[o.assumed[i].to] = o.older[i]
	}
	o.assumed, o.older = o.assumed[:n], o.older[:n]
}

// precedesAny reports whether target must precede one of the sources. If not, it
// has marked and listed in moved the events after target that must precede a source, or are one.
func (o *order) precedesAny(target int32, sources []int32) bool {
	o.walk++
	o.moved = o.moved[:0]
	low := o.position[target]
	reach := func(event int32) {
		if o.position[event] >= low && o.mark[event] != o.walk {
			o.mark[event], o.moved = o.walk, append(o.moved, event)
		}
	}
	for _, source := range sources {
		reach(source)
	}
	for i := 0; i < len(o.moved) && o.mark[target] != o.walk; i++ {
		edges := o.view.Into(o.moved[i])
		o.work += len(edges) + 1
		for _, e := range edges {
			reach(e.From())
		}
		if floor := o.floor[o.moved[i]]; floor >= 0 {
			reach(floor)
		}
		for a := o.newest[o.moved[i]]; a > 0; a = o.older[a-1] {
			reach(o.assumed[a-1].from)
			o.work++
		}
	}
	return o.mark[target] == o.walk
}

// moveBefore moves the sources, and what must precede them, to just before target,
// as in the algorithm of Marchetti-Spaccamela, Nanni and Rohnert. It returns the
// events that moved, in order, or false if target itself must precede a source.
func (o *order) moveBefore(sources []int32, target int32) ([]int32, bool) {
	if o.precedesAny(target, sources) {
		return nil, false
	}
	low, high := o.position[target], o.position[target]
	for _, source := range sources {
		high = max(high, o.position[source])
	}
	if len(o.moved) == 0 {
		return nil, true
	}
	free, unplaced := high, len(o.moved)
	for i := high; i >= low; i-- {
		if event := o.events[i]; o.mark[event] == o.walk {
			unplaced--
			o.moved[unplaced] = event
		} else {
			o.events[free], o.position[event] = event, free
			free--
		}
	}
	for i, event := range o.moved {
		o.events[low+int32(i)], o.position[event] = event, low+int32(i)
	}
	o.work += int(high-low) / 2
	return o.moved, true
}

// cheapestPath returns a path from start to one of the ends that crosses as few
// assumed edges as possible, since the fewer it crosses, the more its clause rules out.
func (o *order) cheapestPath(start int32, ends []int32) []arc {
	type visit struct {
		arc
		next int // in visits
	}
	o.walk++
	var visits, costlier []visit
	for _, end := range ends {
		costlier = append(costlier, visit{arc{from: end}, -1})
	}
	reach := func(v visit) {
		if o.position[v.from] >= o.position[start] && o.mark[v.from] != o.walk {
			o.mark[v.from], visits = o.walk, append(visits, v)
		}
	}
	for i := 0; ; i++ {
		if i == len(visits) {
			for _, v := range costlier {
				reach(v)
			}
			costlier = costlier[:0]
		}
		event := visits[i].from
		if event == start {
			var path []arc
			for v := visits[i]; v.next >= 0; v = visits[v.next] {
				path = append(path, v.arc)
			}
			return slices.Clip(path)
		}
		edges := o.view.Into(event)
		o.work += 2 * (len(edges) + 1)
		for _, e := range edges {
			reach(visit{arc{e.From(), event, e.Kind(), noLiteral}, i})
		}
		if floor := o.floor[event]; floor >= 0 {
			costlier = append(costlier, visit{arc{floor, event, depend.Realtime, noLiteral}, i})
		}
		for a := o.newest[event]; a > 0; a = o.older[a-1] {
			costlier = append(costlier, visit{o.assumed[a-1], i})
		}
	}
}
