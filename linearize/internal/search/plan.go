package search

import (
	"iter"
	"slices"
)

// Planner looks ahead from a state. A plan only says what to try first, but an
// Outlook of Hopeless must be true.
type Planner[S any] func(state S, view *View) (Plan, Outlook)

// Plan is a way to reach a read.
type Plan struct {
	Goal int32
	// Steps are the operations to place on the way, in any order, besides those that
	// are owed and return before the goal is called.
	Steps []int32
}

// Outlook is a planner's answer.
type Outlook uint8

// The outlooks.
const (
	Unguided Outlook = iota // there is nothing to aim for
	Planned
	Harder   // no plan was found within the view's allowances
	Hopeless // no order goes on from here
)

const (
	// lastEffort is the attempt at which a planner may use any number of Spares.
	lastEffort = 4
	// offPlanFactor is how many times dearer a Spare is when no plan asks for it.
	offPlanFactor = 2 * lastEffort
)

// Unlimited is more Spare operations than any history has.
const Unlimited = 1 << 30

// View shows a planner what is still to be placed.
type View struct {
	Spans  []Span
	At     int32 // the event reached
	Spares int   // the most Spare operations that the plan may use, or Unlimited
	Work   int   // the steps that the planner may take; it leaves here what remains

	timeline     *timeline
	pool         *pool
	usable, owed slots
}

// Ahead yields each operation still to be placed that is not Spare: first the open
// ones, then the others in order of call.
func (v *View) Ahead() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		t := v.timeline
		for slot, op := range t.occupant {
			if (v.usable.has(int32(slot)) || v.owed.has(int32(slot))) && !yield(op) {
				return
			}
		}
		for _, op := range t.events[t.cursor:] {
			if op >= 0 && !yield(op) {
				return
			}
		}
	}
}

// Unused yields the Spare operations called before the event at, equal ones
// together. A plan takes them from the front.
func (v *View) Unused(at int32) iter.Seq[[]int32] { return v.pool.unused(at, v.Spans) }

// HasSpares reports whether Unused could yield anything.
func (v *View) HasSpares() bool { return len(v.pool.live) > 0 }

func (s *searcher[S, T]) makePlan(n int32, effort, lag int) {
	from := s.visit(n)
	s.view = View{Spans: s.spans, At: from.at, Spares: effort, Work: max(s.patience/64, 16), timeline: &s.timeline, pool: &s.pool}
	if effort == lastEffort {
		s.view.Spares, s.view.Work = Unlimited, 8*s.view.Work
	}
	s.view.usable, s.view.owed = s.sets(n)
	allowed := s.view.Work
	plan, outlook := s.planner(from.state, &s.view)
	s.work += allowed - s.view.Work
	from.plan = 0
	switch {
	case outlook == Hopeless:
		return
	case outlook == Harder && effort < lastEffort:
		s.queue.push(lag+s.penalty, task{node: n, op: int32(effort + 1), action: makePlan})
		return
	case outlook == Harder:
		lag += offPlanFactor * s.penalty
	case outlook == Planned:
		s.plans = append(s.plans, plan)
		from.plan = int32(len(s.plans))
	}
	s.offer(n, lag)
}

// followsPlan reports whether node n has a plan whose goal is still ahead.
func (s *searcher[S, T]) followsPlan(n int32) bool {
	from := &s.nodes[n]
	if from.plan == 0 {
		return false
	}
	_, owed := s.sets(n)
	goal := s.spans[s.plans[from.plan-1].Goal]
	return goal.Call > from.at || goal.Return >= from.at && owed.has(goal.slot)
}

func (s *searcher[S, T]) onPlan(id, op int32, owed slots) bool {
	plan := &s.plans[id-1]
	return s.spans[op].Return < s.spans[plan.Goal].Call && owed.has(s.spans[op].slot) || slices.Contains(plan.Steps, op)
}

func (s *searcher[S, T]) offerPlanned(n int32, lag int) {
	from := &s.nodes[n]
	usable, owed := s.sets(n)
	for op := range s.in(usable) {
		if s.onPlan(from.plan, op, owed) {
			s.moves = append(s.moves, move{op, int64(s.spans[op].Return)})
		}
	}
	for _, op := range s.plans[from.plan-1].Steps {
		if s.ops[op].Need == Spare && s.spans[op].Call <= from.at && s.pool.isNext(op) {
			s.moves = append(s.moves, move{op, int64(s.spans[op].Return)})
		}
	}
	s.queueMoves(n, lag)
}
