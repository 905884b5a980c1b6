package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

const (
	// staleRounds is how many rounds go into a valid order with fewer stale victims.
	staleRounds = 3
	// failuresBeforeStale is how often a victim is tried on a live cycle before a broken one will do.
	failuresBeforeStale = 2
	// workPerEvent and leastWork bound one round's search for victims' cycles.
	workPerEvent = 4096
	leastWork    = 1 << 24
)

// repairer changes the order, round by round, to escape the violations that it can.
type repairer struct {
	*merger
	trialEvents int
	round       int
	// lasting is how many constraints outlast a round. Those above it keep victims on their cycles.
	lasting int
	// failures counts the rounds in which no live cycle could be arranged for a victim,
	// and innocent those in which none at all was.
	failures, innocent map[eventID]int
}

func newRepairer(m *merger, trialEvents int) *repairer {
	return &repairer{merger: m, trialEvents: trialEvents, lasting: len(m.constraints), failures: map[eventID]int{}, innocent: map[eventID]int{}}
}

// nextRound sorts the violations of the order just checked. It reports whether it
// has changed the order, which must then be checked again.
func (r *repairer) nextRound(ctx context.Context, foundSound bool) (certain, open []spec.Violation, again bool) {
	r.round++
	counts := r.checker.Counts()
	wantsFewerStale := counts.Stale > 0 && !r.keepsStale && r.round <= staleRounds
	if len(r.checker.Violations()) == 0 && !wantsFewerStale || foundSound && r.round > staleRounds {
		return nil, nil, false
	}
	a := newArgument(r.merger, r.trialEvents)
	certain, open = a.sortViolations(ctx)
	// Each round keeps some budget, because the last one's arguments are those that count.
	r.trialEvents = max(a.trialEvents, min(r.trialEvents, maxViolationTrial))
	if r.round == maxRounds || ctx.Err() != nil || len(open) == 0 && (!wantsFewerStale || r.round > 1 && len(certain) > 0) {
		return certain, open, false
	}
	retry := wantsFewerStale
	for _, v := range open {
		if v.Rule == spec.FalseDeadlock {
			victim := r.order[v.Lines[len(v.Lines)-1]-1]
			r.innocent[victim]++
			retry = retry || r.innocent[victim] <= 2*failuresBeforeStale
		}
	}
	var requests *requestIndex
	if len(r.victims) > 0 {
		requests = a.requestIndex()
	}
	r.dropConstraints(r.lasting)
	for _, w := range a.wishes {
		retry = r.grant(w) || retry
	}
	if r.lasting = len(r.constraints); retry && requests != nil {
		r.arrangeCycles(ctx, requests)
	}
	return certain, open, retry
}

// wish asks for one of some events to come before another.
type wish struct {
	anyOf []eventID
	late  eventID
}

// grant reports whether the wish added a constraint.
func (r *repairer) grant(w wish) bool {
	known := len(r.constraints)
	for _, early := range w.anyOf {
		if r.anyPredecessor(w.late, func(id eventID) bool { return id == early && r.position[id] < r.position[w.late] }) || r.require(early, w.late) {
			break
		}
	}
	return len(r.constraints) > known
}

// arrangeCycles puts each victim on a cycle. The choice for one may rule out all
// of another's, so those that failed in earlier rounds choose first.
func (r *repairer) arrangeCycles(ctx context.Context, requests *requestIndex) {
	victims := r.inOrder(r.victims)
	priority := func(victim eventID) int { return r.failures[victim] + maxRounds*max(r.innocent[victim]-1, 0) }
	slices.SortStableFunc(victims, func(a, b eventID) int { return cmp.Compare(priority(b), priority(a)) })
	lastWork := r.work + leastWork + workPerEvent*len(r.order)
	for _, victim := range victims {
		if ctx.Err() != nil || r.work > lastWork {
			return
		}
		search := cycleSearch{requestIndex: requests, victim: victim}
		settlesForStale := r.innocent[victim] > failuresBeforeStale+1
		if settlesForStale || !search.arrange(keepLive) && !search.arrange(makeLive) {
			r.failures[victim]++
			search.arrange(makeStale)
		}
	}
}
