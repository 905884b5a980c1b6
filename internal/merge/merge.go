// Package merge judges the logs of separate nodes as one run.
package merge

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// Options says how far the logs of one run can be trusted.
type Options struct {
	// Skew is the most by which the clocks of two logs differ.
	Skew time.Duration
	// StartsLate is as for a Checker.
	StartsLate bool
}

// Merged is the judgement of several logs as one run.
type Merged struct {
	Verdict spec.Verdict
	// Doubt says why the verdict is Undecided.
	Doubt string
	// Violations hold in every allowed order. Their line n is Order[n-1].
	Violations []spec.Violation
	// Order is one allowed order, and breaks no rule if the verdict is Valid.
	Order  []Source
	Counts spec.Counts
}

// Source is a record, and the number of the log that it came from.
type Source struct {
	*eventlog.Record
	Log int
}

const (
	maxRepairs = 32
	// maxTrialEvents bounds the work of trying every order.
	maxTrialEvents = 4 << 20
	// eventsPerPoll is how often a long loop looks at its context.
	eventsPerPoll = 1 << 14
)

// Merge judges the logs of one run. Order within a log is trusted; across logs,
// only times that differ by more than the skew. An end comes as late as it can.
//
// The run is Valid if an allowed order breaks no rule, and Invalid if some
// violation holds in them all. Merge checks the order of the times, and for each
// violation either shows that no order escapes it, or learns which events should
// change places and checks again. What that leaves open is settled by trying
// every order, if there are few enough.
func Merge(ctx context.Context, logs []Log, options Options) Merged {
	return newMerger(logs, options).judge(ctx, maxTrialEvents)
}

type merger struct {
	logs    [][]moment
	size    int
	order   []*moment
	checker spec.Checker
	trace   trace
	// unordered holds the nodes whose own events have more than one allowed order.
	unordered map[spec.Node]bool
	// learnt says that the latest round has asked for a new order.
	learnt bool
}

func newMerger(logs []Log, options Options) *merger {
	m := &merger{checker: spec.Checker{StartsLate: options.StartsLate}}
	m.checker.Trace = m.trace.add
	for i, log := range logs {
		m.logs = append(m.logs, momentsOf(log, i, max(options.Skew, 0)))
	}
	keepLatestEnd(m.logs)
	for _, log := range m.logs {
		m.size += len(log)
	}
	return m
}

func (m *merger) judge(ctx context.Context, trialEvents int) Merged {
	var certain, open []spec.Violation
	for round := 0; round == 0 || m.learnt && len(open) > 0 && round < maxRepairs; round++ {
		m.schedule(ctx)
		m.check(ctx, m.order)
		certain, open = m.argue(ctx)
		if ctx.Err() != nil {
			return Merged{Doubt: context.Cause(ctx).Error()}
		}
	}
	merged := m.result(m.order)
	if len(open) > 0 {
		always, valid, triedAll := m.tryEveryOrder(ctx, open, trialEvents)
		if valid != nil {
			return m.result(valid)
		}
		certain = append(certain, always...)
		merged.Verdict, merged.Doubt = spec.Undecided, doubtAbout(open[0], triedAll)
	}
	if len(certain) > 0 {
		merged.Verdict, merged.Doubt = spec.Invalid, ""
	}
	merged.Counts.Violations = len(certain)
	listed := map[spec.Rule]int{}
	for _, v := range certain {
		if listed[v.Rule]++; listed[v.Rule] <= spec.MaxPerRule {
			merged.Violations = append(merged.Violations, v)
		}
	}
	return merged
}

func doubtAbout(v spec.Violation, triedAll bool) string {
	finding := "no order was found that breaks no rule, and there are too many to try"
	if triedAll {
		finding = "every allowed order breaks a rule, but no one violation is in them all"
	}
	return fmt.Sprintf("%s; the likeliest breaks %s (%s); closer times or a smaller skew would settle it", finding, v.Rule, v.Message)
}

// result describes the order that the checker has just seen.
func (m *merger) result(order []*moment) Merged {
	merged := Merged{Verdict: m.checker.Verdict(), Counts: m.checker.Counts(), Order: make([]Source, len(order))}
	if merged.Verdict == spec.Undecided {
		merged.Doubt = m.checker.Doubt()
	}
	for i, e := range order {
		merged.Order[i] = Source{e.Record, e.log}
	}
	return merged
}

func (m *merger) check(ctx context.Context, order []*moment) {
	m.checker.Reset()
	m.trace.spans = m.trace.spans[:0]
	for i, e := range order {
		if i%eventsPerPoll == 0 && ctx.Err() != nil {
			return
		}
		m.checker.Observe(e.Event, i+1)
	}
}

// frontier holds the next event of each log that has one, by earliest time.
type frontier []*moment

func (m *merger) start() frontier {
	var heads frontier
	for _, log := range m.logs {
		heads = heads.with(log)
	}
	return heads
}

func (f frontier) with(rest []moment) frontier {
	if len(rest) == 0 {
		return f
	}
	at, _ := slices.BinarySearchFunc(f, &rest[0], func(a, b *moment) int {
		return cmp.Or(cmp.Compare(a.earliest, b.earliest), cmp.Compare(a.log, b.log))
	})
	return slices.Insert(f, at, &rest[0])
}

func (m *merger) advance(heads frontier, taken int) frontier {
	e := heads[taken]
	return slices.Delete(heads, taken, taken+1).with(m.logs[e.log][e.index+1:])
}

// choices yields the places of the events that may come next.
func (f frontier) choices() iter.Seq[int] {
	return func(yield func(int) bool) {
		deadline, onlyEnds := int64(math.MaxInt64), true
		for i, e := range f {
			if e.earliest > deadline {
				break
			}
			deadline = min(deadline, e.latest)
			if e.Kind != spec.EventEnd {
				if onlyEnds = false; !yield(i) {
					return
				}
			}
		}
		if onlyEnds {
			yield(0)
		}
	}
}

// schedule picks the allowed order that follows the times, except that an event
// lets those that it should come after go first.
func (m *merger) schedule(ctx context.Context) {
	for _, e := range m.order {
		e.line = 0
	}
	m.order = slices.Grow(m.order[:0], m.size)
	for heads := m.start(); len(heads) > 0 && (len(m.order)%eventsPerPoll != 0 || ctx.Err() == nil); {
		next := -1
		for i := range heads.choices() {
			ready := !slices.ContainsFunc(heads[i].after, func(e *moment) bool { return e.line == 0 })
			if ready || next < 0 {
				next = i
			}
			if ready {
				break
			}
		}
		m.order = append(m.order, heads[next])
		heads[next].line = len(m.order)
		heads = m.advance(heads, next)
	}
}

// tryEveryOrder returns an order that breaks no rule, or else those of the
// violations that every order has.
func (m *merger) tryEveryOrder(ctx context.Context, violations []spec.Violation, budget int) (always []spec.Violation, valid []*moment, triedAll bool) {
	if m.size*m.size > budget {
		return nil, nil, false
	}
	always = slices.Clone(violations)
	var try func(heads frontier, order []*moment) bool
	try = func(heads frontier, order []*moment) bool {
		for i := range heads.choices() {
			if len(heads) > 0 && !try(m.advance(slices.Clone(heads), i), append(order, heads[i])) {
				return false
			}
		}
		if len(heads) > 0 {
			return true
		}
		if m.check(ctx, order); ctx.Err() != nil {
			return false
		}
		found := m.checker.Violations()
		if len(found) == 0 {
			valid = order
		}
		always = slices.DeleteFunc(always, func(v spec.Violation) bool {
			return !slices.ContainsFunc(found, func(other spec.Violation) bool { return sameViolation(v, other) })
		})
		budget -= m.size
		return valid == nil && budget > 0
	}
	if !try(m.start(), make([]*moment, 0, m.size)) {
		return nil, valid, false
	}
	return always, nil, true
}

// sameViolation matches violations across orders, where either holder of a lock may come second.
func sameViolation(v, other spec.Violation) bool {
	if v.Rule == spec.MutualExclusion {
		return other.Rule == v.Rule && other.Node == v.Node
	}
	return other.Rule == v.Rule && other.Txn == v.Txn
}
