// Package merge judges the logs of separate nodes as one run.
//
// Order within a log is trusted. Across logs, only times that differ by more than
// the skew are. An end comes as late as it can. The run is valid if one of the
// allowed orders breaks no rule, and invalid if some violation holds in them all.
package merge

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Options says how far the logs of one run can be trusted.
type Options struct {
	// Skew is the most by which the clocks of two logs differ.
	Skew time.Duration
	// SkewUnknown says that nobody has vouched for the clocks. They may show that
	// the run is valid, but a violation counts only if it holds under any skew.
	SkewUnknown bool
	// StartsLate and NoBegins are as for a spec.Checker.
	StartsLate, NoBegins bool
}

// Result is the judgement of several logs as one run.
type Result struct {
	Verdict spec.Verdict
	// Reason says why the verdict is Undecided, and Doubts show where.
	Reason string
	Doubts []spec.Violation
	// Violations hold in every allowed order. Their lines are positions for At.
	Violations []spec.Violation
	Counts     spec.Counts

	logs *Logs
	// order is one allowed order, and breaks no rule if the verdict is Valid.
	order []eventID
	// skewNeeded is the least skew that allows it.
	skewNeeded time.Duration
	// breaksRule says that the order breaks a rule, whether or not every order does.
	breaksRule bool
}

// At returns the event at a position, from 1 to Counts.Events, in the order that was judged.
func (r *Result) At(position int) (spec.Event, Origin) {
	id := r.order[position-1]
	return r.logs.expand(id), r.logs.origin(id)
}

const (
	maxRounds = 16
	// maxTrialEvents bounds the work of trying every order, and maxTrialSize the events in one.
	maxTrialEvents = 1 << 20
	maxTrialSize   = 1 << 16
	// eventsPerPoll is how often a long loop looks at its context.
	eventsPerPoll = 1 << 10
)

// Judge judges the logs. No more can be added afterwards.
func (l *Logs) Judge(ctx context.Context, options Options) Result {
	result := newMerger(l, options).judge(ctx, maxTrialEvents)
	if !options.SkewUnknown || !result.breaksRule || len(l.starts) == 1 {
		return result
	}
	options.Skew = math.MaxInt64
	m := newMerger(l, options)
	m.keepsStale = true
	anySkew := m.judge(ctx, maxTrialEvents)
	if anySkew.Verdict == spec.Invalid || ctx.Err() != nil {
		return anySkew
	}
	if result.Verdict == spec.Invalid {
		result.Verdict, result.Doubts, result.Violations, result.Counts.Violations = spec.Undecided, result.Violations, nil, 0
	}
	result.Reason = fmt.Sprintf("%s is broken if the files' clocks agree exactly", result.Doubts[0].Rule)
	if anySkew.breaksRule {
		result.Reason += ", and no skew was found that clears every violation"
	} else {
		result.Reason += fmt.Sprintf(", and a skew of %v clears it", anySkew.skewNeeded)
	}
	result.Reason += ": pass --skew with the most by which they differ, or --skew 0 if they agree"
	return result
}

type merger struct {
	*Logs
	// logs lists the events of each log, without the ends that do not count.
	logs [][]eventID
	skew int64
	index
	ordering
	roles   roles
	checker spec.Checker
	// requestEnd is, for each wait or grant that made a request, the event that ended it.
	requestEnd []eventID
	// unordered holds the nodes whose own events have more than one allowed order.
	unordered map[nameID]bool
	// ahead is how far each log's clock is taken to be ahead. It is estimated only if a name is reused.
	ahead []float64
	// keepsStale spares the search for an order with fewer stale victims.
	keepsStale bool
}

func newMerger(l *Logs, options Options) *merger {
	l.boundTimes()
	m := &merger{Logs: l, skew: int64(max(options.Skew, 0))}
	m.checker = spec.Checker{StartsLate: options.StartsLate, NoBegins: options.NoBegins, UniqueName: m.isUnique}
	ids := make([]eventID, l.size)
	for id := range l.size {
		ids[id] = id
	}
	for log, start := range l.starts {
		m.logs = append(m.logs, ids[start:l.endOf(log)])
	}
	m.keepLatestEnd()
	m.order, m.position, m.latestConstraint = make([]eventID, 0, l.size), make([]int32, l.size), make([]int32, l.size)
	m.firstMoved = slices.Repeat([]eventID{math.MaxInt32}, len(m.logs))
	m.buildIndex()
	return m
}

func (m *merger) isUnique(name spec.Txn) bool { return !m.mayBeReused[m.txns.ids[name]] }

// keepLatestEnd leaves one of the ends that close the logs, because a run ends once.
func (m *merger) keepLatestEnd() {
	var latest *[]eventID
	lastOf := func(log *[]eventID) *event { return m.at((*log)[len(*log)-1]) }
	for i := range m.logs {
		log := &m.logs[i]
		if len(*log) == 0 || lastOf(log).kind != spec.EventEnd {
			continue
		}
		if latest == nil || lastOf(log).latest > lastOf(latest).latest {
			log, latest = latest, log
		}
		if log != nil {
			*log = (*log)[:len(*log)-1]
		}
	}
}

// judge starts from the order that the times and the protocol suggest. For each
// violation it either shows that no order escapes it, or changes the order and
// checks again. What that leaves open is settled by trying every order, if there
// are few enough.
func (m *merger) judge(ctx context.Context, trialEvents int) Result {
	m.constrainByCause(ctx)
	m.schedule(ctx)
	var best Result
	var certain, open []spec.Violation
	for r := newRepairer(m, trialEvents); ; {
		m.checkWithTrace(ctx)
		if ctx.Err() != nil {
			return Result{Reason: context.Cause(ctx).Error()}
		}
		if len(m.checker.Violations()) == 0 && (best.order == nil || m.improvesOn(&best)) {
			best = m.result(slices.Clone(m.order))
		}
		var again bool
		if certain, open, again = r.nextRound(ctx, best.order != nil); !again {
			break
		}
	}
	if best.Verdict == spec.Valid {
		return best
	}
	result := m.result(m.order)
	if best.order != nil {
		result, certain, open = best, nil, nil
	}
	// A doubt about one order may not be in another.
	if len(open) > 0 || len(result.Doubts) > 0 {
		always, sound, triedAll := m.tryEveryOrder(ctx, open, trialEvents)
		if sound.order != nil && (sound.Verdict == spec.Valid || len(open) > 0) {
			return sound
		}
		if certain = append(certain, always...); len(open) > 0 {
			result.Verdict, result.Reason, result.Doubts = spec.Undecided, reasonFor(triedAll), open[:1]
		}
	}
	if ctx.Err() != nil && len(certain) == 0 {
		return Result{Reason: context.Cause(ctx).Error()}
	}
	result.list(certain)
	return result
}

func (m *merger) improvesOn(best *Result) bool {
	if valid := m.checker.Verdict() == spec.Valid; valid != (best.Verdict == spec.Valid) {
		return valid
	}
	return m.checker.Counts().Stale < best.Counts.Stale
}

func (r *Result) list(certain []spec.Violation) {
	if r.Counts.Violations = len(certain); len(certain) > 0 {
		r.Verdict, r.Reason, r.Doubts = spec.Invalid, "", nil
	}
	listed := map[spec.Rule]int{}
	for _, v := range certain {
		if listed[v.Rule]++; listed[v.Rule] <= spec.MaxPerRule {
			r.Violations = append(r.Violations, v)
		}
	}
}

func reasonFor(triedAll bool) string {
	finding := "no order was found that breaks no rule, and there are too many to try"
	if triedAll {
		finding = "every allowed order breaks a rule, but no one violation is in them all"
	}
	return finding + ": closer times or a smaller skew would settle it"
}

// result describes the order that the checker has just seen.
func (m *merger) result(order []eventID) Result {
	result := Result{
		Verdict: m.checker.Verdict(), Counts: m.checker.Counts(), logs: m.Logs, order: order,
		skewNeeded: time.Duration(m.skewNeeded(order)), breaksRule: len(m.checker.Violations()) > 0,
	}
	if result.Verdict == spec.Undecided {
		result.Reason, result.Doubts = m.checker.Doubt(), m.checker.Doubts()
	}
	return result
}

// check runs a checker over an order, in which line n is order[n-1].
func (m *merger) check(ctx context.Context, checker *spec.Checker, order []eventID) {
	checker.Reset()
	for i, id := range order {
		if i%eventsPerPoll == eventsPerPoll-1 && ctx.Err() != nil {
			return
		}
		checker.Observe(m.expand(id), i+1)
	}
}

// newChecker returns one with the run's options, for trials.
func (m *merger) newChecker() *spec.Checker {
	return &spec.Checker{
		StartsLate: m.checker.StartsLate, NoBegins: m.checker.NoBegins, UniqueName: m.isUnique,
		// Tracing makes it list every violation.
		Trace: func(spec.Request) {},
	}
}

// tryEveryOrder returns the best order that breaks no rule, or else those of the
// violations that every order has.
func (m *merger) tryEveryOrder(ctx context.Context, violations []spec.Violation, budget int) (always []spec.Violation, sound Result, triedAll bool) {
	if len(m.order)*len(m.order) > budget {
		return nil, sound, false
	}
	always = slices.Clone(violations)
	m.checker = *m.newChecker()
	triedAll = m.tryOrders(ctx, m.logs, budget, func(order []eventID) bool {
		m.check(ctx, &m.checker, order)
		found := m.checker.Violations()
		if len(found) == 0 && ctx.Err() == nil && (sound.order == nil || m.checker.Verdict() == spec.Valid) {
			sound = m.result(slices.Clone(order))
		}
		always = slices.DeleteFunc(always, func(v spec.Violation) bool { return !Includes(found, v) })
		return sound.Verdict != spec.Valid
	})
	if !triedAll || ctx.Err() != nil {
		return nil, sound, false
	}
	return always, sound, true
}

// Includes reports whether the violations of one order include one that was found
// in another. Either holder of a lock may come second.
func Includes(violations []spec.Violation, v spec.Violation) bool {
	return slices.ContainsFunc(violations, func(other spec.Violation) bool {
		if v.Rule == spec.MutualExclusion {
			return other.Rule == v.Rule && other.Node == v.Node
		}
		return other.Rule == v.Rule && other.Txn == v.Txn
	})
}
