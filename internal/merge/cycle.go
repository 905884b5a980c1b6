package merge

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/spec"
)

// trace records the life of each request, so that Merge can ask which cycles
// other orders would have had.
type trace struct{ spans []span }

// span is the life of one wait or one held lock, from a line to a line.
type span struct {
	txn      spec.Txn
	place    place
	mode     spec.Mode
	waiting  bool
	from, to int
	// reach is the latest end of this span and those before it on its lock.
	reach int
}

type place struct {
	node spec.Node
	lock spec.Lock
}

// never ends a span that outlasts the history.
const never = math.MaxInt

func (tr *trace) add(r spec.Request) {
	tr.spans = append(tr.spans, span{txn: r.Txn, place: place{r.Node, r.Lock}, mode: r.Mode, waiting: r.Waiting, from: r.From, to: cmp.Or(r.To, never)})
}

type spanIndex struct {
	at    map[place][]*span
	waits map[spec.Txn][]*span
	kills map[spec.Txn]moments
	// ordered says that the spans are the same in every order.
	ordered bool
}

func (a *argument) indexSpans() *spanIndex {
	trace := &a.trace
	for r := range a.checker.Requests() {
		trace.add(r)
	}
	slices.SortFunc(trace.spans, func(x, y span) int { return x.from - y.from })
	index := &spanIndex{at: map[place][]*span{}, waits: map[spec.Txn][]*span{}, kills: map[spec.Txn]moments{}, ordered: true}
	for i := range trace.spans {
		s := &trace.spans[i]
		earlier := index.at[s.place]
		if s.reach = s.to; len(earlier) > 0 {
			s.reach = max(s.to, earlier[len(earlier)-1].reach)
		}
		index.at[s.place] = append(earlier, s)
		if s.waiting {
			index.waits[s.txn] = append(index.waits[s.txn], s)
		}
		index.ordered = index.ordered && !a.unordered[s.place.node]
	}
	for _, e := range a.order {
		if e.kills() {
			index.kills[e.Txn] = append(index.kills[e.Txn], e)
		}
	}
	return index
}

// blockers returns the spans that a wait had an edge to at some time.
func (index *spanIndex) blockers(wait *span) (found []*span) {
	spans := index.at[wait.place]
	for i := sort.Search(len(spans), func(i int) bool { return spans[i].from >= wait.to }) - 1; i >= 0 && spans[i].reach > wait.from; i-- {
		s := spans[i]
		if s.to > wait.from && s.txn != wait.txn && wait.mode.Conflicts(s.mode) && (!s.waiting || s.from < wait.from) {
			found = append(found, s)
		}
	}
	return found
}

// maxCycleSteps bounds the search for one victim's cycle.
const maxCycleSteps = 1 << 22

// neverOnCycle reports whether no order has the victim on a cycle during its
// latest wait. If one may, it asks for that order.
func (a *argument) neverOnCycle(victim spec.Txn) bool {
	if a.spans == nil {
		a.spans = a.indexSpans()
	}
	verdicts := a.mentions[victim].where(func(e *moment) bool { return e.Kind == spec.EventVictim })
	waits := a.spans.waits[victim]
	certain := a.spans.ordered
	for _, wait := range slices.Backward(waits) {
		superseded := wait.to != never && slices.ContainsFunc(waits, func(later *span) bool {
			start := a.order[later.from-1]
			return a.order[wait.to-1].before(start) && verdicts.allAfter(start)
		})
		search := instantSearch{argument: a, victim: victim, budget: maxCycleSteps}
		if superseded || !search.during(wait, false) {
			continue
		}
		if search.during(wait, true) && search.budget > 0 {
			for _, end := range search.ends {
				for _, start := range search.starts {
					a.prefer(start, end)
				}
			}
			return false
		}
		certain = certain && search.budget > 0
	}
	return certain
}

// instantSearch looks for a cycle whose edges can all be alive at one instant:
// none of them must end before another starts.
type instantSearch struct {
	*argument
	victim       spec.Txn
	starts, ends moments
	visited      map[spec.Txn]bool
	// exact compares every edge with every other. Without it they are compared
	// only with the victim's wait, which is quick, and rules most victims out.
	exact  bool
	budget int
}

// during also reports true when the budget runs out.
func (s *instantSearch) during(wait *span, exact bool) bool {
	s.starts, s.ends, s.visited, s.exact = nil, nil, map[spec.Txn]bool{}, exact
	return s.admit(wait) && s.closesFrom(s.victim)
}

func (s *instantSearch) closesFrom(t spec.Txn) bool {
	s.visited[t] = true
	starts, ends := len(s.starts), len(s.ends)
	for _, wait := range s.spans.waits[t] {
		for _, blocker := range s.spans.blockers(wait) {
			s.budget -= 1 + len(s.starts)
			if s.budget <= 0 {
				return true
			}
			closes := blocker.txn == s.victim
			fits := (closes || !s.visited[blocker.txn]) && s.admit(wait) && s.admit(blocker)
			if !s.exact {
				s.starts, s.ends = s.starts[:starts], s.ends[:ends]
			}
			if fits && (closes || s.closesFrom(blocker.txn)) {
				return true
			}
			s.starts, s.ends = s.starts[:starts], s.ends[:ends]
		}
	}
	s.visited[t] = !s.exact
	return false
}

// admit adds a span to the instant, and reports whether there can still be one.
func (s *instantSearch) admit(sp *span) bool {
	start := s.order[sp.from-1]
	known := len(s.ends)
	s.starts, s.ends = append(s.starts, start), append(s.ends, s.spans.kills[sp.txn]...)
	if sp.to != never {
		s.ends = append(s.ends, s.order[sp.to-1])
	}
	return !s.ends.anyBefore(start) && !slices.Contains(s.ends, start) &&
		s.starts.find(func(e *moment) bool { return s.ends[known:].anyBefore(e) || slices.Contains(s.ends[known:], e) }) == nil
}
