package search

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// pool holds the Indeterminate operations. Equal ones are interchangeable, so it only
// counts how many of each class are used, earliest call first.
//
// The counts of all the search's nodes form a tree of uses, and used holds the
// counts at one place in that tree.
type pool struct {
	all     []int32   // in order of call
	members [][]int32 // by class, in order of call
	classOf map[int32]int32
	used    []int32
	live    []liveClass // not used up at the root, earliest first
	uses    []use
	current int32
	spent   []int32 // the classes used before the root
	path    []int32
	// unlimited lets each operation be used any number of times. That allows more orders than there
	// are, so a failure is still a proof, and the search need not tell apart the ways to use them.
	unlimited bool
}

type liveClass struct{ class, since int32 }

type use struct {
	parent, class, count int32
	applied              bool
}

func newPool[T comparable](ops []Op[T]) pool {
	p := pool{uses: []use{{applied: true}}}
	var classes map[T]int32
	for i := range ops {
		if ops[i].Need != Indeterminate {
			continue
		}
		if classes == nil {
			classes, p.classOf = map[T]int32{}, map[int32]int32{}
		}
		class, known := classes[ops[i].Value]
		if !known {
			class = int32(len(p.members))
			classes[ops[i].Value], p.members, p.used = class, append(p.members, nil), append(p.used, 0)
		}
		p.all = append(p.all, int32(i))
		p.members[class], p.classOf[int32(i)] = append(p.members[class], int32(i)), class
	}
	return p
}

// take uses one more operation of op's class, and returns the new place.
func (p *pool) take(op int32) int32 {
	if p.unlimited {
		return p.current
	}
	class := p.classOf[op]
	p.used[class]++
	p.uses = append(p.uses, use{p.current, class, p.used[class], true})
	p.current = int32(len(p.uses) - 1)
	return p.current
}

func (p *pool) isNext(op int32) bool {
	class := p.classOf[op]
	left := p.members[class][p.used[class]:]
	return len(left) > 0 && left[0] == op
}

func (p *pool) moveTo(place int32) {
	p.path = p.path[:0]
	fork := place
	for ; !p.uses[fork].applied; fork = p.uses[fork].parent {
		p.path = append(p.path, fork)
	}
	for ; p.current != fork; p.current = p.uses[p.current].parent {
		p.uses[p.current].applied = false
		p.used[p.uses[p.current].class]--
	}
	for _, step := range p.path {
		p.uses[step].applied = true
		p.used[p.uses[step].class]++
	}
	p.current = place
}

// usesNoMore reports whether place has used no more of any class than the current place.
func (p *pool) usesNoMore(place int32) bool {
	for u := &p.uses[place]; !u.applied; u = &p.uses[u.parent] {
		if u.count > p.used[u.class] {
			return false
		}
	}
	return true
}

// commit makes place the root, and returns a mark for rewind.
func (p *pool) commit(place int32) int {
	p.moveTo(place)
	for ; p.current != 0; p.current = p.uses[p.current].parent {
		p.spent = append(p.spent, p.uses[p.current].class)
	}
	return len(p.spent)
}

// rewind starts a new tree at an earlier root.
func (p *pool) rewind(mark int, spans []Span) {
	p.moveTo(0)
	for _, class := range p.spent[mark:] {
		p.used[class]--
	}
	p.spent, p.uses, p.live = p.spent[:mark], p.uses[:1], p.live[:0]
	for class, members := range p.members {
		if left := members[p.used[class]:]; len(left) > 0 {
			p.live = append(p.live, liveClass{int32(class), spans[left[0]].Call})
		}
	}
	slices.SortStableFunc(p.live, func(a, b liveClass) int { return cmp.Compare(a.since, b.since) })
}

// unused yields, for each class, the unused operations called before the event at.
func (p *pool) unused(at int32, spans []Span) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for _, live := range p.live {
			if live.since > at {
				return
			}
			if left := p.left(live.class, at, spans); len(left) > 0 && !yield(left) {
				return
			}
		}
	}
}

// recent is unused for only those classes that have a call between two events.
func (p *pool) recent(since, at int32, spans []Span) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for _, op := range calledBy(p.all, at, spans)[len(calledBy(p.all, since, spans)):] {
			if left := p.left(p.classOf[op], at, spans); len(left) > 0 && left[len(left)-1] == op && !yield(left) {
				return
			}
		}
	}
}

func (p *pool) left(class, at int32, spans []Span) []int32 {
	return calledBy(p.members[class][p.used[class]:], at, spans)
}

func calledBy(ops []int32, at int32, spans []Span) []int32 {
	return ops[:sort.Search(len(ops), func(i int) bool { return spans[ops[i]].Call > at })]
}
