package locking

import (
	"maps"
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Config is what all homes and sites of one system agree on.
type Config struct {
	// Sites lists every site, so that a home can purge them after a crash.
	Sites    []spec.Node
	Detector Detector
	// Resend is how long a home waits for an answer before it asks again.
	Resend time.Duration
}

// Want is a lock to ask for.
type Want struct {
	Site spec.Node
	Lock spec.Lock
	// Mode is S or X.
	Mode spec.Mode
	// Timeout, if not zero, limits the wait.
	Timeout time.Duration
}

// Result is what has happened to a transaction or to its request.
type Result uint8

// After Locked and TimedOut the transaction goes on with all its locks. After
// Victim and Lost it has been aborted, and may be retried.
const (
	Locked Result = iota + 1
	TimedOut
	Victim
	// Lost says that a site that the transaction used has crashed.
	Lost
)

// Answer is what a home has to tell the owner of a transaction.
type Answer struct {
	Txn    Txn
	Result Result
}

type phase uint8

const (
	running phase = iota
	waiting
	cancelling
	sealed
)

type transaction struct {
	// request is the latest, or number 0 before the first.
	request Request
	want    Want
	phase   phase
	held    []Request
	sites   []spec.Node
}

// Home keeps the transactions that began on one node. Its owner takes the
// answers from [Home.Next] after each input.
type Home struct {
	name   spec.Node
	config Config `explore:"-"`
	agent  Agent[Home]
	epoch  Epoch
	active map[Age]*transaction
	// releasing and purging list the sites that have yet to acknowledge.
	releasing map[Txn][]spec.Node
	purging   []spec.Node
	// epochs has the latest that each site is known to have reached. No
	// transaction that can still ask for a lock has used an earlier one.
	epochs  map[spec.Node]Epoch
	answers []Answer
}

// NewHome returns a home whose first input must be Start.
func NewHome(name spec.Node, config Config) *Home {
	return &Home{
		name: name, config: config, agent: config.Detector.AtHome(),
		active: map[Age]*transaction{}, releasing: map[Txn][]spec.Node{}, epochs: map[spec.Node]Epoch{},
	}
}

// Start takes an epoch that is higher after each crash, and 0 before the first.
func (h *Home) Start(epoch Epoch, out Effects) {
	h.epoch = epoch
	if epoch > 0 {
		h.purging = slices.Clone(h.config.Sites)
		h.sendPurge(out)
	}
}

// Begin starts an attempt under a name that nobody has used before. No other
// transaction that is active at this home may have its age.
func (h *Home) Begin(name spec.Txn, age Age) Txn {
	txn := Txn{Name: name, Age: age, Home: h.name, Epoch: h.epoch}
	h.active[age] = &transaction{request: Request{Txn: txn}}
	return txn
}

// Acquire asks for a lock. The previous request of txn must have been answered.
func (h *Home) Acquire(txn Txn, want Want, out Effects) {
	t := h.find(txn)
	if t == nil {
		return
	}
	t.request = Request{Txn: txn, Number: t.request.Number + 1, Site: want.Site}
	t.want, t.phase = want, waiting
	if !slices.Contains(t.sites, want.Site) {
		t.sites = append(t.sites, want.Site)
	}
	h.sendRequest(t, out)
	if want.Timeout > 0 {
		out.SetTimer(Timer{WaitTimeout, t.request}, want.Timeout)
	}
	h.agent.Blocked(h, t.request, out)
}

// Seal says that txn has all its locks and begins to commit. From here on the
// home never aborts it: [Site.Prepare] finds out whether a crash took a lock.
func (h *Home) Seal(txn Txn) {
	if t := h.find(txn); t != nil {
		t.phase = sealed
	}
}

// Release ends txn and frees its locks, except where it is prepared.
func (h *Home) Release(txn Txn, out Effects) {
	t := h.find(txn)
	if t == nil {
		return
	}
	h.settle(t, out)
	delete(h.active, txn.Age)
	if len(t.sites) > 0 {
		h.releasing[txn] = t.sites
		h.sendRelease(txn, out)
	}
}

// Abort records the decision to abort txn, which is not sealed, and releases it.
func (h *Home) Abort(txn Txn, out Effects) {
	if h.find(txn) != nil {
		out.Emit(spec.Event{Kind: spec.EventDecide, Node: h.name, Txn: txn.Name, Outcome: spec.Abort})
		h.Release(txn, out)
	}
}

// Kill aborts a waiting transaction as the victim of a deadlock.
func (h *Home) Kill(txn Txn, out Effects) {
	if t := h.find(txn); t != nil && t.phase == waiting {
		out.Emit(spec.Event{Kind: spec.EventVictim, Node: h.name, Txn: txn.Name})
		h.Release(txn, out)
		h.answers = append(h.answers, Answer{txn, Victim})
	}
}

// Next takes the oldest answer that has not been taken.
func (h *Home) Next() (Answer, bool) {
	if len(h.answers) == 0 {
		return Answer{}, false
	}
	answer := h.answers[0]
	h.answers = slices.Delete(h.answers, 0, 1)
	return answer, true
}

// Wait returns the request on which the transaction of this age waits, if any.
func (h *Home) Wait(age Age) (Request, bool) {
	if t := h.active[age]; t != nil && t.phase == waiting {
		return t.request, true
	}
	return Request{}, false
}

// Waits reports whether a transaction is still in this very wait.
func (h *Home) Waits(request Request) bool {
	wait, ok := h.Wait(request.Txn.Age)
	return ok && wait == request
}

// Wants reports whether an active transaction holds or waits for request.
func (h *Home) Wants(request Request) bool {
	t := h.find(request.Txn)
	return t != nil && (h.Waits(request) || slices.Contains(t.held, request))
}

// Receive handles a message from a site or for the detector.
func (h *Home) Receive(from spec.Node, message Message, out Effects) {
	switch m := message.(type) {
	case Granted:
		h.answered(m.Request, Locked, out)
	case Cancelled:
		h.answered(m.Request, TimedOut, out)
	case Restarted:
		h.restarted(from, m.Epoch, out)
	case Released:
		h.released(from, m.Txn, out)
	case Purged:
		h.purged(from, m.Epoch, out)
	default:
		h.agent.Receive(h, from, message, out)
	}
}

// Timeout handles a timer that the home or its detector has set.
func (h *Home) Timeout(timer Timer, out Effects) {
	switch txn := timer.Request.Txn; timer.Kind {
	case ResendRequest:
		h.sendRequest(h.find(txn), out)
	case WaitTimeout:
		h.timeOut(h.find(txn), out)
	case ResendRelease:
		h.sendRelease(txn, out)
	case ResendPurge:
		h.sendPurge(out)
	default:
		h.agent.Timeout(h, timer, out)
	}
}

func (h *Home) find(txn Txn) *transaction {
	if t := h.active[txn.Age]; t != nil && t.request.Txn == txn {
		return t
	}
	return nil
}

func (h *Home) answered(request Request, result Result, out Effects) {
	t := h.find(request.Txn)
	if t == nil || t.request != request || t.phase != waiting && t.phase != cancelling {
		return
	}
	h.settle(t, out)
	if result == Locked {
		t.held = append(t.held, request)
	}
	h.answers = append(h.answers, Answer{request.Txn, result})
}

// timeOut withdraws a request. The transaction goes on only once the site has
// answered, so it never waits in two places.
func (h *Home) timeOut(t *transaction, out Effects) {
	h.settle(t, out)
	t.phase = cancelling
	h.sendRequest(t, out)
}

// settle stops resending and timing the latest request, and tells the detector that its
// wait is over.
func (h *Home) settle(t *transaction, out Effects) {
	out.CancelTimer(Timer{ResendRequest, t.request})
	if t.phase == waiting {
		out.CancelTimer(Timer{WaitTimeout, t.request})
		h.agent.Unblocked(h, t.request, out)
	}
	t.phase = running
}

func (h *Home) restarted(site spec.Node, epoch Epoch, out Effects) {
	if epoch <= h.epochs[site] {
		return
	}
	h.epochs[site] = epoch
	for _, age := range slices.Sorted(maps.Keys(h.active)) {
		if t := h.active[age]; t.phase != sealed && slices.Contains(t.sites, site) {
			h.Abort(t.request.Txn, out)
			h.answers = append(h.answers, Answer{t.request.Txn, Lost})
		}
	}
}

func (h *Home) released(site spec.Node, txn Txn, out Effects) {
	h.releasing[txn] = without(h.releasing[txn], site)
	if len(h.releasing[txn]) == 0 {
		delete(h.releasing, txn)
		out.CancelTimer(Timer{ResendRelease, Request{Txn: txn}})
	}
}

func (h *Home) purged(site spec.Node, epoch Epoch, out Effects) {
	if epoch == h.epoch {
		h.purging = without(h.purging, site)
	}
	if len(h.purging) == 0 {
		out.CancelTimer(Timer{Kind: ResendPurge})
	}
}

func (h *Home) sendRequest(t *transaction, out Effects) {
	if site := t.request.Site; t.phase == cancelling {
		out.Send(site, Cancel{t.request, h.epochs[site]})
	} else {
		out.Send(site, Acquire{t.request, t.want.Lock, t.want.Mode, h.epochs[site]})
	}
	out.SetTimer(Timer{ResendRequest, t.request}, h.config.Resend)
}

func (h *Home) sendRelease(txn Txn, out Effects) {
	for _, site := range h.releasing[txn] {
		out.Send(site, Release{txn})
	}
	out.SetTimer(Timer{ResendRelease, Request{Txn: txn}}, h.config.Resend)
}

func (h *Home) sendPurge(out Effects) {
	for _, site := range h.purging {
		out.Send(site, Purge{h.epoch})
	}
	out.SetTimer(Timer{Kind: ResendPurge}, h.config.Resend)
}

func without(nodes []spec.Node, node spec.Node) []spec.Node {
	return slices.DeleteFunc(nodes, func(other spec.Node) bool { return other == node })
}
