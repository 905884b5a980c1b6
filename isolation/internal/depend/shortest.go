package depend

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

const (
	// shortCycle is the length up to which a cycle is sought first. Once one anomaly
	// has been found, another is worth showing only if it is that short.
	shortCycle = 16
	// The searches for a short cycle and for a long one may cross each edge so often, and leastWork edges more.
	shortPasses, longPasses = 8, 1
	leastWork               = 200_000
)

// Cycles returns a shortest cycle of each kind that it finds, among mildest and
// those that are worse. If there is any such cycle, and ctx does not end, it finds one.
// It leaves out a process or real-time anomaly if one as bad needs no such edge.
func (g *Graph) Cycles(ctx context.Context, mildest Anomaly) []Cycle {
	best := map[Anomaly]Cycle{}
	var cycles []Cycle
	classes := mildest.Class + 1 // those that are still of interest
	for precedence := history.Unordered; precedence <= mildest.Precedence; precedence++ {
		// Once a view has no cycle, neither have those of worse anomalies.
		var searches []*search
		for class := classes; class > G0 && ctx.Err() == nil; class-- {
			s := &search{target: Anomaly{class - 1, precedence}, best: best}
			if s.target.Class == GSingle && len(searches) > 0 {
				s.View, s.component = searches[len(searches)-1].View, searches[len(searches)-1].component
			} else {
				s.View = g.View(s.target)
				s.component = s.components()
			}
			if s.component == nil {
				break
			}
			searches = append(searches, s)
		}
		for i := len(searches) - 1; i >= 0; i-- {
			searches[i].run(ctx)
			searches[i] = nil
		}
		for class, interesting := G0, classes; class < interesting; class++ {
			if cycle := best[Anomaly{class, precedence}]; cycle != nil {
				cycles, classes = append(cycles, cycle), min(classes, class)
			}
		}
	}
	return cycles
}

// search looks backward from each transaction for the shortest cycle in which it
// is the earliest. Most edges go forward in time, so each look stays near its root.
type search struct {
	*View
	target    Anomaly
	component []int32
	best      map[Anomaly]Cycle

	work int
	// A state is twice an event, plus 1 if the search is for G-single and has crossed its rw edge.
	// visited holds the root, plus 1, of the latest search that reached each state.
	visited []int32
	// reached is the tree of the current search, and the queues are indexes into it.
	reached        []visit
	current, later []int32
}

type visit struct {
	state, parent int32
	kind          Kind // of the edge from this state's event to its parent's
}

func (s *search) run(ctx context.Context) {
	s.visited = make([]int32, 2*s.Size())
	if len(s.best) > 0 {
		s.tryRoots(ctx, shortCycle, leastWork)
		return
	}
	if s.tryRoots(ctx, shortCycle, leastWork+shortPasses*len(s.edges)); len(s.best) == 0 {
		clear(s.visited)
		s.tryRoots(ctx, math.MaxInt, leastWork+longPasses*len(s.edges))
	}
}

// tryRoots looks for cycles of up to limit steps, until it has crossed budget edges.
func (s *search) tryRoots(ctx context.Context, limit, budget int) {
	s.work = 0
	for root := int32(0); s.isTxn(root) && ctx.Err() == nil; root++ {
		if cycle := s.best[s.target]; cycle != nil {
			limit = min(limit, len(cycle)-1)
		}
		if limit < 2 || s.work > budget {
			return
		}
		if s.component[root] == 0 {
			continue
		}
		if walk := s.walkThrough(root, limit); walk != nil {
			cycle := s.Cycle(walk)
			s.graph.strengthen(cycle)
			if known := s.best[cycle.Anomaly()]; known == nil || len(cycle) < len(known) {
				s.best[cycle.Anomaly()] = cycle
			}
			s.work += 32 * len(walk)
		}
	}
}

// walkThrough returns a shortest closed walk through root that has at most limit steps between transactions.
func (s *search) walkThrough(root int32, limit int) []Step {
	s.reached, s.current, s.later = append(s.reached[:0], visit{state: 2 * root, parent: -1}), append(s.current[:0], 0), s.later[:0]
	for length := 0; length <= limit && len(s.current) > 0; length++ {
		for i := 0; i < len(s.current); i++ { //nolint:intrange // expand makes the queue longer
			at := s.current[i]
			if at > 0 && s.reached[at].state/2 == root {
				return s.walkFrom(at)
			}
			s.expand(at, root, length < limit)
		}
		s.current, s.later = s.later, s.current[:0]
	}
	return nil
}

func (s *search) expand(at, root int32, mayLengthen bool) {
	state, component, earliest := s.reached[at].state, s.component[root], s.node(root)
	edges := s.Into(state / 2)
	s.work += len(edges) + 1
	for _, e := range edges {
		from := e.From()
		if s.precedes(from, earliest) || s.component[from] != component {
			continue
		}
		next := 2*from + state%2
		if e.Kind() == RW && s.target.Class == GSingle {
			if state%2 == 1 {
				continue
			}
			next++
		}
		isStep := s.isTxn(from) && e.Kind() != Duration
		if s.visited[next] == root+1 && e.Kind() != Duration || isStep && !mayLengthen {
			continue
		}
		s.visited[next] = root + 1
		if isStep {
			s.later = append(s.later, int32(len(s.reached)))
		} else {
			s.current = append(s.current, int32(len(s.reached)))
		}
		s.reached = append(s.reached, visit{next, at, e.Kind()})
	}
}

// precedes reports whether an event can be left out of a cycle whose earliest transaction is txn.
func (s *search) precedes(event, txn int32) bool {
	node := s.node(event)
	if node >= s.graph.firstInstant {
		return s.graph.nextCall[node-s.graph.firstInstant] <= txn
	}
	return node < txn
}

func (s *search) walkFrom(at int32) []Step {
	var walk []Step
	for v := s.reached[at]; v.parent >= 0; v = s.reached[v.parent] {
		walk = append(walk, Step{From: v.state / 2, To: s.reached[v.parent].state / 2, Kind: v.kind})
	}
	return walk
}
