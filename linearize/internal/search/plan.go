package search

import (
	"iter"
	"slices"
)

// Planner looks ahead from a state. A plan only says what to try first, but a
// result of Impossible must be true.
type Planner[S any] func(state S, view *View) (Plan, PlanResult)

// Plan is a way to reach a read.
type Plan struct {
	Goal int32
	By   int32 // the event before which the goal is placed
	// Steps are the operations to place on the way, in any order, besides those that
	// are owed and return before By.
	Steps []int32
	// Doubtful says that some other read seems out of reach, so an earlier choice was probably wrong.
	Doubtful bool
}

// PlanResult is a planner's answer.
type PlanResult uint8

// The results.
const (
	NoGoal PlanResult = iota // there is nothing to aim for
	Planned
	NotFound   // no plan was found within the view's limits
	Impossible // no order goes on from here
)

// Unlimited is more Indeterminate operations than any history has.
const Unlimited = 1 << 30

// planAttempts are tried in turn until one gives a plan. An Indeterminate operation most often takes
// effect soon after its call, so the recent ones are allowed before any of the older ones.
var planAttempts = [...]struct {
	recent bool
	older  int
	work   int // in shares of the patience
	// failureCost is added to the cost of the next attempt, in penalties.
	failureCost float64
}{
	{work: 1, failureCost: 0.25},
	{recent: true, work: 1, failureCost: 1},
	{recent: true, older: 1, work: 1, failureCost: 1},
	{recent: true, older: 2, work: 1, failureCost: 1},
	{recent: true, older: Unlimited, work: 8, failureCost: offPlanFactor},
}

const (
	// offPlanFactor multiplies the penalty for an Indeterminate operation that no plan asks for.
	offPlanFactor = 8
	// A plan's share of the patience is one in planShares, and at least minPlanSteps.
	planShares, minPlanSteps = 64, 16
	// A call is recent for recentPenalties times as many events as the usual penalty.
	recentPenalties = 3
)

// View shows a planner what is still to be placed.
type View struct {
	Spans               []Span
	At                  int32 // the event reached
	MayUseIndeterminate bool  // the plan may use Indeterminate operations
	Older               int   // how many that are not recent, or Unlimited
	Work                int   // the steps that the planner may take; it leaves here what remains

	timeline     *timeline
	pool         *pool
	usable, owed slots
	recentSince  int32
}

// Ahead yields the calls and returns of the operations that are still to be placed
// and are not Indeterminate: first the calls of the open ones, then the rest in order.
func (v *View) Ahead() iter.Seq2[int32, bool] {
	return func(yield func(op int32, returns bool) bool) {
		t := v.timeline
		unsettled := func(slot int32) bool { return v.usable.has(slot) || v.owed.has(slot) }
		for slot, op := range t.occupant {
			if unsettled(int32(slot)) && !yield(op, false) {
				return
			}
		}
		for _, event := range t.events[v.At:] {
			op := max(event, ^event)
			if span := &t.spans[op]; (span.Call > v.At || unsettled(span.slot)) && !yield(op, event < 0) {
				return
			}
		}
	}
}

// Unused yields the Indeterminate operations that the plan may use and that are called
// before the event at, equal ones together. A plan takes them from the front. Those
// that are not recent count against Older.
func (v *View) Unused(at int32) iter.Seq2[[]int32, bool] {
	return func(yield func(equal []int32, recent bool) bool) {
		classes := v.pool.unused(at, v.Spans)
		if v.Older == 0 {
			classes = v.pool.recent(v.recentSince, at, v.Spans)
		}
		for equal := range classes {
			if !yield(equal, v.Spans[equal[len(equal)-1]].Call > v.recentSince) {
				return
			}
		}
	}
}

// Complete reports whether a planner that finds nothing has tried everything.
func (v *View) Complete() bool { return v.Work >= 0 && (v.Older == Unlimited || len(v.pool.live) == 0) }

// recentSince returns the event after which an Indeterminate call counts as recent. Calls before
// the first event never do: a window starts with all those of the history before it.
func (s *searcher[S, T]) recentSince(at int32) int32 {
	return max(0, at-int32(recentPenalties*s.usualPenalty()))
}

func (s *searcher[S, T]) makePlan(n int32, attempt, cost int) {
	from, effort := s.visit(n), planAttempts[attempt]
	allowed := max(s.patience/planShares, minPlanSteps) * effort.work
	s.view = View{
		Spans: s.spans, At: from.at, MayUseIndeterminate: effort.recent, Older: effort.older, Work: allowed,
		timeline: &s.timeline, pool: &s.pool, recentSince: s.recentSince(from.at),
	}
	s.view.usable, s.view.owed = s.sets(n)
	plan, result := s.planner(from.state, &s.view)
	s.work += allowed - s.view.Work
	from.plan = 0
	switch result {
	case Impossible:
		return
	case NotFound:
		if cost += int(float64(s.penalty) * effort.failureCost); attempt+1 < len(planAttempts) {
			s.queue.push(cost, task{node: n, op: int32(attempt + 1), action: makePlan})
			return
		}
	case Planned:
		for _, op := range plan.Steps {
			if s.ops[op].Need == Indeterminate {
				cost += s.penalty / 4
			}
		}
		if plan.Doubtful {
			cost += s.penalty / 2
		}
		s.plans = append(s.plans, plan)
		from.plan = int32(len(s.plans))
	case NoGoal:
	}
	s.offer(n, cost)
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
	return s.spans[op].Return < plan.By && owed.has(s.spans[op].slot) || slices.Contains(plan.Steps, op)
}

func (s *searcher[S, T]) offerPlanned(n int32, cost int) {
	from := &s.nodes[n]
	usable, owed := s.sets(n)
	for op := range s.in(usable) {
		if s.onPlan(from.plan, op, owed) {
			s.moves = append(s.moves, move{op, int64(s.spans[op].Return)})
		}
	}
	for _, op := range s.plans[from.plan-1].Steps {
		if s.ops[op].Need == Indeterminate && s.spans[op].Call <= from.at && s.pool.isNext(op) {
			s.moves = append(s.moves, move{op, int64(s.spans[op].Return)})
		}
	}
	s.queueMoves(n, cost)
}
