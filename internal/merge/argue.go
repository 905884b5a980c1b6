package merge

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// argue sorts the violations of the order just checked into those that no
// allowed order escapes, and the rest, for which it asks for a better order.
//
// Whether a branch is in doubt, and who holds and waits for a lock, follow from
// one node's events alone. So the arguments need only that those have one order.
// The exception is a branch that is lost in some orders and finished in others:
// only in the first does another yes put it in doubt.
func (m *merger) argue(ctx context.Context) (certain, open []spec.Violation) {
	m.learnt = false
	violations := m.checker.Violations()
	if len(violations) == 0 {
		return nil, nil
	}
	m.findUnorderedNodes()
	a := &argument{merger: m}
	a.index(violations)
	mayBeLost := map[spec.Txn]bool{}
	for _, v := range violations {
		unsure := mayBeLost[v.Txn] && (v.Rule == spec.Termination || v.Rule == spec.Forgetting)
		if ctx.Err() == nil && a.inescapable(v) && !unsure {
			certain = append(certain, v)
		} else {
			open = append(open, v)
			mayBeLost[v.Txn] = mayBeLost[v.Txn] || v.Rule == spec.Durability
		}
	}
	return certain, open
}

func (m *merger) findUnorderedNodes() {
	if m.unordered != nil {
		return
	}
	m.unordered = map[spec.Node]bool{}
	latest := map[spec.Node]*moment{}
	for _, e := range m.order {
		if previous := latest[e.Node]; previous != nil && e.Kind != spec.EventEnd && !previous.before(e) {
			m.unordered[e.Node] = true
		}
		latest[e.Node] = e
	}
}

// argument looks events up for one round.
type argument struct {
	*merger
	// mentions holds the events of each transaction that breaks a rule.
	mentions map[spec.Txn]moments
	restarts map[spec.Node]moments
	spans    *spanIndex
}

// moments are in the order just checked.
type moments []*moment

func (ms moments) where(keep func(*moment) bool) moments {
	return slices.DeleteFunc(slices.Clone(ms), func(e *moment) bool { return !keep(e) })
}

// find returns the first match, or nil.
func (ms moments) find(match func(*moment) bool) *moment {
	if i := slices.IndexFunc(ms, match); i >= 0 {
		return ms[i]
	}
	return nil
}

// allAfter reports whether every order has all of them after e.
func (ms moments) allAfter(e *moment) bool {
	return ms.find(func(other *moment) bool { return !e.before(other) }) == nil
}

// anyBefore reports whether every order has one of them before e.
func (ms moments) anyBefore(e *moment) bool {
	return ms.find(func(other *moment) bool { return other.before(e) }) != nil
}

func (m *moment) commits() bool { return m.Outcome == spec.Commit }
func (m *moment) consents() bool {
	return m.Vote == spec.Yes || m.Vote == spec.ReadOnly || m.Kind == spec.EventRecover
}
func (m *moment) finishes() bool { return m.Kind == spec.EventFinish || m.Vote == spec.No }
func (m *moment) kills() bool {
	return m.Kind == spec.EventVictim || m.Kind == spec.EventDecide && m.Outcome == spec.Abort
}

func (a *argument) index(violations []spec.Violation) {
	a.mentions, a.restarts = map[spec.Txn]moments{}, map[spec.Node]moments{}
	for _, v := range violations {
		a.mentions[v.Txn] = nil
	}
	mention := func(t spec.Txn, e *moment) {
		if events, wanted := a.mentions[t]; wanted {
			a.mentions[t] = append(events, e)
		}
	}
	for _, e := range a.order {
		mention(e.Txn, e)
		for _, t := range e.Prepared {
			mention(t, e)
		}
		if e.Prepared != nil {
			a.restarts[e.Node] = append(a.restarts[e.Node], e)
		}
	}
}

// prefer asks for one event to go before another, if the logs leave that open.
func (m *merger) prefer(early, late *moment) {
	if early != late && !early.before(late) && !late.before(early) && !slices.Contains(late.after, early) {
		late.after = append(late.after, early)
		m.learnt = true
	}
}

// preferFirsts asks for each node's first early event to go before all the late.
func (m *merger) preferFirsts(early, late moments) {
	seen := map[spec.Node]bool{}
	for _, e := range early {
		if !seen[e.Node] {
			seen[e.Node] = true
			for _, l := range late {
				m.prefer(e, l)
			}
		}
	}
}

func (a *argument) inescapable(v spec.Violation) bool {
	events := a.mentions[v.Txn]
	proof := make(moments, len(v.Lines))
	for i, line := range v.Lines {
		proof[i] = a.order[line-1]
	}
	ordered := !a.unordered[v.Node]
	switch v.Rule {
	case spec.Agreement, spec.Stability, spec.ClientOutcome:
		return true
	case spec.Validity:
		return a.neverConsents(v.Node, events) && ordered
	case spec.Durability:
		return a.neverDurable(v.Txn, proof, events) && ordered
	case spec.Forgetting:
		return a.alwaysForgets(v, proof, events) && ordered
	case spec.FalseDeadlock:
		return a.neverOnCycle(v.Txn)
	case spec.MissedDeadlock:
		return !slices.ContainsFunc(v.Graph, func(e spec.Edge) bool { return a.unordered[e.Node] })
	default:
		// Every order has the same events before an end.
		return ordered
	}
}

func (a *argument) neverConsents(node spec.Node, events moments) bool {
	commits := events.where((*moment).commits)
	a.preferFirsts(events.where((*moment).consents), commits)
	consent := events.find(func(e *moment) bool { return e.Node == node && e.consents() })
	no := events.find(func(e *moment) bool { return e.Node == node && e.Vote == spec.No })
	return consent == nil || commits.anyBefore(consent) || no != nil && (no.before(consent) || commits.allAfter(no))
}

func (a *argument) neverDurable(t spec.Txn, proof, events moments) bool {
	if proof[0].Kind == spec.EventFinish {
		return true
	}
	missing := proof.find(func(e *moment) bool { return e.Kind == spec.EventRecover && !slices.Contains(e.Prepared, t) })
	decisions := events.where(func(e *moment) bool { return e.commits() && e.Kind != spec.EventReply })
	if missing == proof[0] {
		// The branch was missing and came back.
		return decisions.anyBefore(missing)
	}
	// An earlier reply excuses it too, unless the decision is recorded afterwards.
	excuses := slices.Concat(decisions, events.where((*moment).commits))
	if excuse := excuses.find(func(e *moment) bool { return !missing.before(e) }); excuse != nil {
		a.prefer(excuse, missing)
		return false
	}
	return events.where((*moment).kills).allAfter(missing)
}

func (a *argument) alwaysForgets(v spec.Violation, proof, events moments) bool {
	forget := proof.find(func(e *moment) bool { return e.Kind == spec.EventForget })
	doubt := proof.find((*moment).consents)
	a.preferFirsts(events.where((*moment).finishes), moments{forget})
	resolutions := slices.Concat(
		events.where(func(e *moment) bool { return e.Node == v.Node && e.finishes() }),
		a.restarts[v.Node].where(func(e *moment) bool { return !slices.Contains(e.Prepared, v.Txn) }),
	).where(func(e *moment) bool { return e.line > doubt.line })
	slices.SortFunc(resolutions, func(x, y *moment) int { return x.line - y.line })
	a.preferFirsts(resolutions, moments{forget})
	// A participant's first doubt counts on either side of the forget.
	isFirst := doubt == events.find(func(e *moment) bool { return e.Node == v.Node && e.consents() })
	listed := events.where(func(e *moment) bool { return slices.Contains(e.Participants, v.Node) }).anyBefore(forget)
	return (doubt.before(forget) || isFirst && listed) && resolutions.allAfter(forget) && events.where((*moment).commits).anyBefore(forget)
}
