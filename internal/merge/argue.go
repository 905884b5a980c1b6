package merge

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// argument sorts the violations of the order just checked into those that no
// allowed order escapes, and the rest, for which it wishes for a better order.
//
// Whether a branch is in doubt, and who holds and waits for a lock, mostly follow
// from one node's events alone. So the direct arguments need only that those have
// one order. Where more matters, as for a reused name, it tries every order of the
// few events that the violation depends on.
type argument struct {
	*merger
	wishes []wish
	// trialEvents is what is left of the budget for trying orders.
	trialEvents int
	trial       *spec.Checker
	requests    *requestIndex
	// requestsVary is set once it is known whether some request lasts longer in another order.
	requestsVary *bool
}

// maxViolationTrial bounds the work of trying every order for one violation.
const maxViolationTrial = 1 << 17

func newArgument(m *merger, trialEvents int) *argument {
	if m.unordered == nil {
		m.unordered = map[nameID]bool{}
		latest := slices.Repeat([]eventID{noEvent}, len(m.nodes.list))
		for _, id := range m.order {
			e := m.at(id)
			if previous := latest[e.node]; previous != noEvent && e.kind != spec.EventEnd && !m.before(previous, id) {
				m.unordered[e.node] = true
			}
			latest[e.node] = id
		}
	}
	return &argument{merger: m, trialEvents: trialEvents, trial: m.newChecker()}
}

func (a *argument) requestIndex() *requestIndex {
	if a.requests == nil {
		a.requests = a.newRequestIndex()
	}
	return a.requests
}

// claim is a violation, in the merger's terms.
type claim struct {
	spec.Violation
	txn, node nameID
	// proof holds the events of its lines, and events all those of its transaction, in the current order.
	proof, events []eventID
}

func (a *argument) sortViolations(ctx context.Context) (certain, open []spec.Violation) {
	for _, v := range a.checker.Violations() {
		if ctx.Err() != nil {
			open = append(open, v)
			continue
		}
		c := claim{Violation: v, txn: a.txns.ids[v.Txn], node: a.nodes.ids[v.Node]}
		c.events = a.inOrder(a.eventsOf(c.txn))
		for _, line := range v.Lines {
			c.proof = append(c.proof, a.order[line-1])
		}
		if a.holdsAlways(ctx, c) {
			certain = append(certain, v)
		} else {
			open = append(open, v)
		}
	}
	return certain, open
}

func (a *argument) holdsAlways(ctx context.Context, c claim) bool {
	switch c.Rule {
	case spec.FalseDeadlock:
		return a.neverOnCycle(c)
	case spec.MutualExclusion:
		return a.alwaysOverlaps(c)
	case spec.MissedDeadlock:
		return a.alwaysAtEnd(ctx, c, c.proof)
	case spec.StuckWait:
		wait := a.find(c.proof, func(e *event) bool { return e.kind == spec.EventWait && e.txn == c.txn })
		return a.alwaysAtEnd(ctx, c, append(slices.Collect(a.requestIndex().overlapping(wait)), wait))
	}
	if a.isOneAttempt(c.txn) {
		if certain, settled := a.argueDirectly(c); settled {
			return certain
		}
	}
	return a.holdsInEveryTrial(ctx, c, []nameID{c.txn})
}

// argueDirectly handles the rules of commitment for a name with one attempt. It
// reports whether it settled the matter.
func (a *argument) argueDirectly(c claim) (certain, settled bool) {
	c.events = a.withoutReadOnlyEndings(c.events)
	begins := a.where(c.events, isKind(spec.EventBegin))
	plain := len(begins) == 0 || len(begins) == 1 && a.at(begins[0]).presume != spec.Commit
	switch {
	case c.Rule == spec.Agreement, c.Rule == spec.Stability, c.Rule == spec.ClientOutcome:
		return true, true
	case a.unordered[c.node]:
		return false, false
	case c.Rule == spec.Validity:
		return true, a.neverConsents(c, begins)
	case c.Rule == spec.EarlyRelease:
		return true, a.alwaysReleasesEarly(c, plain)
	case c.Rule == spec.Termination:
		// Every order has the same events before an end.
		return true, !a.doubtVaries(c.txn, c.node)
	case !plain:
		return false, false
	case c.Rule == spec.Durability:
		return a.neverDurable(c), true
	default:
		return a.alwaysForgets(c) && !a.doubtVaries(c.txn, c.node), true
	}
}

// isOneAttempt reports whether each event of a name means the same in every order.
// That fails if it is reused, or if a read-only vote may take back an outcome.
func (a *argument) isOneAttempt(txn nameID) bool {
	if a.mayBeReused[txn] {
		return false
	}
	events := a.eventsOf(txn)
	for _, vote := range a.where(events, func(e *event) bool { return e.vote == spec.ReadOnly }) {
		node := a.at(vote).node
		own := a.where(events, func(e *event) bool { return e.node == node && !e.isAboutLocks() })
		alsoWrites := a.has(own, func(e *event) bool { return e.vote == spec.No || e.consents() && e.vote != spec.ReadOnly })
		isSubordinate := a.has(own, isKind(spec.EventDecide)) && a.has(events, func(e *event) bool { return e.node != node && a.lists(e, node) })
		finishesFirst := !a.allAfter(a.where(own, isKind(spec.EventFinish)), vote)
		if alsoWrites || isSubordinate || finishesFirst {
			return false
		}
	}
	return true
}

func (a *argument) withoutReadOnlyEndings(events []eventID) []eventID {
	readOnly := map[nameID]bool{}
	return a.where(events, func(e *event) bool {
		readOnly[e.node] = readOnly[e.node] || e.vote == spec.ReadOnly
		return e.kind != spec.EventFinish || !readOnly[e.node]
	})
}

// doubtVaries reports whether the order of other nodes' events can change when a
// branch is in doubt. That is so if it may decide alone, or if it votes yes again
// after it went missing or committed, which counts only in some orders.
func (a *argument) doubtVaries(txn, node nameID) bool {
	if a.mayBeReused[txn] {
		return true
	}
	own := a.inOrder(a.where(a.eventsOf(txn), func(e *event) bool { return e.node == node }))
	prepares := a.where(own, (*event).consents)
	decide := a.find(own, func(e *event) bool { return e.kind == spec.EventDecide && e.commits() })
	if decide != noEvent && !a.anyBefore(prepares, decide) && a.has(a.eventsOf(txn), func(e *event) bool { return a.lists(e, node) }) {
		return true
	}
	if len(prepares) == 0 {
		return false
	}
	first, last := prepares[0], prepares[len(prepares)-1]
	commit := a.find(own, func(e *event) bool { return e.kind == spec.EventFinish && e.commits() })
	return commit != noEvent && !a.before(last, commit) || slices.ContainsFunc(a.restarts[node], func(id eventID) bool {
		return !a.before(id, first) && !a.before(last, id) && a.omits(a.at(id), txn)
	})
}

func (a *argument) wishFor(late eventID, anyOf ...eventID) {
	a.wishes = append(a.wishes, wish{anyOf, late})
}

// neverConsents reports whether the claim's node is too late, or refuses, in every order.
func (a *argument) neverConsents(c claim, begins []eventID) bool {
	own := a.where(c.events, func(e *event) bool { return e.node == c.node })
	consent, no := a.find(own, (*event).consents), a.find(own, func(e *event) bool { return e.vote == spec.No })
	commits := a.where(c.events, (*event).commits)
	if vote := a.voteOfParent(c, begins); vote != noEvent && (consent == noEvent || a.before(vote, consent) || no != noEvent && a.before(no, vote)) {
		return true
	}
	if len(commits) == 0 {
		return false
	}
	listed := a.has(begins, func(e *event) bool { return a.lists(e, c.node) })
	ownCommit := a.find(own, func(e *event) bool { return e.commits() && e.kind != spec.EventReply })
	if no != noEvent && (consent == noEvent || a.before(no, consent) || a.allAfter(commits, no)) {
		return ownCommit == noEvent || a.before(no, ownCommit) || a.anyBefore(commits, ownCommit)
	}
	if consent != noEvent && (ownCommit == noEvent || a.before(consent, ownCommit)) {
		a.wishFor(commits[0], consent)
	}
	switch takesPart := consent != noEvent || a.has(own, func(e *event) bool { return e.kind == spec.EventFinish && e.commits() }); {
	case !listed && (!takesPart || !a.isSeenFromStart(begins)):
		return false
	case a.has(own, func(e *event) bool { return e.kind == spec.EventBegin && !a.lists(e, c.node) }):
		// A coordinator with no resource of its own needs no vote if it hands the decision down.
		return false
	case ownCommit == noEvent || consent != noEvent && a.before(consent, ownCommit):
		return consent == noEvent || a.anyBefore(commits, consent)
	default:
		// It is a last resource in any order that has its commit first, unless it also votes.
		return a.anyBefore(commits, ownCommit) || a.has(own, func(e *event) bool { return e.vote == spec.Yes }) ||
			listed && len(begins) == 1 && a.anotherNeverConsents(c, begins[0])
	}
}

func (a *argument) isSeenFromStart(begins []eventID) bool {
	return a.checker.NoBegins && !a.checker.StartsLate || a.has(begins, func(e *event) bool { return len(a.participants[e.detail]) > 0 })
}

// anotherNeverConsents reports whether a second listed participant has no vote. Only one can decide alone.
func (a *argument) anotherNeverConsents(c claim, begin eventID) bool {
	return slices.ContainsFunc(a.participants[a.at(begin).detail], func(name spec.Node) bool {
		node := a.nodes.ids[name]
		return node != c.node && node != a.at(begin).node && !a.has(c.events, func(e *event) bool { return e.node == node && e.consents() })
	})
}

// voteOfParent returns the first consenting vote of the claim's node's coordinator,
// if that is a subordinate and the tree is the same in every order.
func (a *argument) voteOfParent(c claim, begins []eventID) eventID {
	listing := a.where(begins, func(e *event) bool { return a.lists(e, c.node) })
	if len(listing) != 1 {
		return noEvent
	}
	parent := a.at(listing[0]).node
	above := a.where(begins, func(e *event) bool { return a.lists(e, parent) })
	mayDecideAlone := a.has(c.events, func(e *event) bool { return e.commits() && e.kind != spec.EventReply && a.lacksConsent(c.events, e) })
	if len(above) != 1 || parent == c.node || a.at(above[0]).node == parent || a.unordered[parent] || mayDecideAlone {
		return noEvent
	}
	return a.find(c.events, func(e *event) bool { return e.node == parent && e.kind == spec.EventVote && e.consents() })
}

// lacksConsent reports whether a listed or finishing node commits before it has consented.
func (a *argument) lacksConsent(events []eventID, commit *event) bool {
	first := a.find(events, func(e *event) bool { return e.node == commit.node && (e == commit || e.consents()) })
	return a.at(first) == commit && (commit.kind == spec.EventFinish || a.has(events, func(e *event) bool { return a.lists(e, commit.node) }))
}

func (a *argument) neverDurable(c claim) bool {
	if a.at(c.proof[0]).kind == spec.EventFinish {
		return true
	}
	missing := a.find(c.proof, func(e *event) bool { return a.omits(e, c.txn) })
	decisions := a.where(c.events, func(e *event) bool { return e.commits() && e.kind != spec.EventReply })
	switch {
	case missing == noEvent, a.doubtVaries(c.txn, c.node) && a.at(c.proof[0]).kind == spec.EventDecide:
		return false
	case missing == c.proof[0]:
		// The branch was missing and came back.
		return a.anyBefore(decisions, missing)
	}
	// An earlier reply excuses it too, unless the decision is recorded afterwards.
	excuses := slices.Concat(decisions, a.where(c.events, (*event).commits))
	if !a.allAfter(excuses, missing) {
		a.wishFor(missing, excuses...)
		return false
	}
	return a.allAfter(a.where(c.events, (*event).kills), missing)
}

func (a *argument) alwaysForgets(c claim) bool {
	forget, inDoubt := a.find(c.proof, isKind(spec.EventForget)), a.find(c.proof, (*event).consents)
	if inDoubt == noEvent {
		return false
	}
	resolutions := a.inOrder(slices.Concat(
		a.where(c.events, func(e *event) bool { return e.node == c.node && e.finishes() }),
		a.where(a.restarts[c.node], func(e *event) bool { return a.omits(e, c.txn) }),
	))
	resolutions = slices.DeleteFunc(resolutions, func(id eventID) bool { return a.position[id] < a.position[inDoubt] })
	a.wishFor(forget, resolutions[:min(len(resolutions), 1)]...)

	// A listed participant that is first in doubt only after the forget had not finished either.
	firstDoubt := inDoubt == a.find(c.events, func(e *event) bool { return e.node == c.node && e.consents() })
	listedBefore := a.anyBefore(a.where(c.events, func(e *event) bool { return a.lists(e, c.node) }), forget)
	doubtCounts := a.before(inDoubt, forget) || firstDoubt && listedBefore
	resolvedTooLate := a.allAfter(resolutions, forget)
	committedBefore := a.anyBefore(a.where(c.events, (*event).commits), forget)
	return doubtCounts && resolvedTooLate && committedBefore
}

// alwaysReleasesEarly reports whether the rival's grant and the vote come before
// every sign of the commit, and the decision is logged by a node that is no participant or has voted.
func (a *argument) alwaysReleasesEarly(c claim, plain bool) bool {
	rival := a.find(c.proof, func(e *event) bool { return e.kind == spec.EventGrant && e.txn != c.txn })
	commits := a.where(c.events, (*event).commits)
	if !a.allAfter(commits, rival) {
		a.wishFor(rival, commits...)
		return false
	}
	vote := a.find(c.events, func(e *event) bool { return e.node == c.node && e.consents() })
	decided := a.has(commits, isKind(spec.EventDecide))
	return plain && decided && vote != noEvent && a.allAfter(commits, vote) && !a.has(c.events, (*event).aborts) && !a.doubtVaries(c.txn, c.node)
}

// alwaysOverlaps holds unless a restart may keep the first lock in one order and drop it in another.
func (a *argument) alwaysOverlaps(c claim) bool {
	first, last := c.proof[0], c.proof[len(c.proof)-1]
	restartBetween := slices.ContainsFunc(a.restarts[c.node], func(id eventID) bool { return a.before(first, id) && !a.before(last, id) })
	return !a.unordered[c.node] && (!restartBetween || !a.doubtVaries(a.at(first).txn, c.node))
}

// alwaysAtEnd judges a violation that some requests make at an end. Every order has
// the same events before it, so only the requests' own lives can differ.
func (a *argument) alwaysAtEnd(ctx context.Context, c claim, requests []eventID) bool {
	var txns []nameID
	varies := false
	for _, id := range requests {
		if e := a.at(id); e.requestsLock() {
			txns = append(txns, e.txn)
			varies = varies || a.unordered[e.node] || !a.isOneAttempt(e.txn) || a.doubtVaries(e.txn, e.node)
		}
	}
	slices.Sort(txns)
	// Trying a cycle's transactions alone is sound for a missed deadlock, but a
	// wait is stuck only if no other transaction can be in its way.
	return !varies || !a.unordered[c.node] && (c.Rule == spec.MissedDeadlock || len(a.restarts[c.node]) == 0) &&
		a.holdsInEveryTrial(ctx, c, slices.Compact(txns))
}

func (a *argument) neverOnCycle(c claim) bool {
	victim := c.proof[len(c.proof)-1]
	if a.mayBeReused[c.txn] && a.count(c.events, (*event).kills) > 1 || a.mayBeReused[c.txn] && a.hasOutcomeBesides(c.events, victim) {
		return false
	}
	search := cycleSearch{requestIndex: a.requestIndex(), victim: victim}
	return !a.anyRequestVaries() && search.isAlwaysInnocent()
}

func (a *argument) hasOutcomeBesides(events []eventID, victim eventID) bool {
	return slices.ContainsFunc(events, func(id eventID) bool {
		e := a.at(id)
		return id != victim && !a.before(victim, id) && (e.commits() || e.aborts() || e.kind == spec.EventForget)
	})
}

// anyRequestVaries reports whether some wait or held lock may last longer in another order.
func (a *argument) anyRequestVaries() bool {
	if a.requestsVary == nil {
		a.requestsVary = new(slices.ContainsFunc(a.requestIndex().byLock, func(id eventID) bool {
			e, end := a.at(id), a.requestEnd[id]
			return a.unordered[e.node] || end != neverEnded && a.at(end).restarts() && e.kind == spec.EventGrant && a.doubtVaries(e.txn, e.node)
		}))
	}
	return *a.requestsVary
}

// holdsInEveryTrial tries every order of the events that the claim depends on:
// those of some transactions, their nodes' restarts, the ends, and its own proof.
// If one of them breaks no rule, it wishes for that order.
func (a *argument) holdsInEveryTrial(ctx context.Context, c claim, txns []nameID) bool {
	if a.trialEvents <= 0 {
		return false
	}
	always, budget, before := true, min(a.trialEvents, maxViolationTrial), a.work
	triedAll := a.tryOrders(ctx, a.relevantLogs(c, txns), budget, func(order []eventID) bool {
		a.check(ctx, a.trial, order)
		found := a.trial.Violations()
		always = always && Includes(found, c.Violation)
		if slices.ContainsFunc(found, func(v spec.Violation) bool { return v.Txn == c.Txn }) {
			return true
		}
		for i := 1; i < len(order); i++ {
			a.wishFor(order[i], order[i-1])
		}
		return false
	})
	a.trialEvents -= a.work - before + len(c.events)
	return triedAll && always && ctx.Err() == nil
}

func (a *argument) relevantLogs(c claim, txns []nameID) (logs [][]eventID) {
	ids, nodes := slices.Concat(c.proof, a.ends), map[nameID]bool{}
	aboutLocks := c.Rule == spec.EarlyRelease || c.Rule == spec.StuckWait || c.Rule == spec.MissedDeadlock
	for _, txn := range txns {
		for _, id := range a.eventsOf(txn) {
			e := a.at(id)
			if e.isAboutLocks() && !aboutLocks && !a.mayBeReused[txn] {
				continue
			}
			if ids = append(ids, id); !nodes[e.node] {
				nodes[e.node], ids = true, append(ids, a.restarts[e.node]...)
			}
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for i, id := range ids {
		if i == 0 || a.at(id).log != a.at(ids[i-1]).log {
			logs = append(logs, nil)
		}
		logs[len(logs)-1] = append(logs[len(logs)-1], id)
	}
	return logs
}
