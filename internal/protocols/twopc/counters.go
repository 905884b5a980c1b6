package twopc

import (
	"slices"

	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

const (
	countRead       = "client: reads all balances"
	countGivesUp    = "client: times out"
	countStaleEpoch = "client: asks a restarted coordinator"
	countNo         = "vote: no"
	countReadOnly   = "vote: read-only"

	countResendsCommit = "recovery: coordinator resends COMMIT"
	countPresumesAbort = "recovery: coordinator has no record, presumes abort"
	countUnforgets     = "recovery: coordinator resumes a commit that it had forgotten"
	countNoRecord      = "recovery: participant has no record of a PREPARE"
	countInDoubt       = "recovery: participant is in doubt, retakes its locks"
	countInDoubtAgain  = "recovery: participant has lost its abort record"
	countRedoes        = "recovery: participant redoes a commit"
	countKeepsRefusal  = "recovery: participant stands by its no"

	countSilent      = "peer: is silent"
	countKnowsCommit = "peer: knows the outcome, commit"
	countKnowsAbort  = "peer: knows the outcome, abort"
	countVotedNo     = "peer: voted no"
	countNotVoted    = "peer: has not voted"
	countAlsoYes     = "peer: also voted yes"
	countCannotSay   = "peer: has forgotten or left"
)

var counterNames = []string{
	countRead, countGivesUp, countStaleEpoch, countNo, countReadOnly,
	countResendsCommit, countPresumesAbort, countUnforgets,
	countNoRecord, countInDoubt, countInDoubtAgain, countRedoes, countKeepsRefusal,
	countSilent, countKnowsCommit, countKnowsAbort, countVotedNo, countNotVoted, countAlsoYes, countCannotSay,
}

var answerCounters = [...]string{
	twopc.NotVoted: countNotVoted, twopc.Prepared: countAlsoYes, twopc.Committed: countKnowsCommit,
	twopc.Aborted: countKnowsAbort, twopc.Refused: countVotedNo, twopc.Left: countCannotSay, twopc.Forgotten: countCannotSay,
}

// pathCounter counts the paths of two-phase commit that a run takes, from outside the nodes.
type pathCounter struct {
	*world
	// undecided are begun and not decided. The first of them, as many as orphans, were begun
	// before the coordinator's last crash.
	undecided []spec.Txn
	orphans   int
	forgotten []spec.Txn
	aborted   []branchID
	// preparing is the latest PREPARE to arrive, and cutShort are those that a crash followed.
	preparing branchID
	cutShort  []branchID
}

type branchID struct {
	node spec.Node
	id   twopc.ID
}

func countPaths(w *world) {
	counter := &pathCounter{world: w}
	w.OnEvent(counter.event)
	w.OnReceive = counter.received
	w.OnLose = func(_, _ spec.Node, m message) { w.countIf(m.Kind == twopc.Query, countSilent) }
}

func (w *world) countIf(happened bool, counter string) {
	if happened {
		w.Count(counter)
	}
}

func (w *pathCounter) received(from, to spec.Node, m message) {
	switch m.Kind {
	case twopc.Prepare:
		w.preparing = branchID{to, m.ID}
	case twopc.Answer:
		w.Count(answerCounters[m.Phase])
	case twopc.Abort:
		w.countIf(from == coordinator && slices.Contains(w.undecided[:w.orphans], m.Txn), countPresumesAbort)
	case twopc.Reply:
		w.countIf(m.Outcome == spec.Unknown, countStaleEpoch)
	}
}

func (w *pathCounter) event(e spec.Event) {
	switch e.Kind {
	case spec.EventBegin:
		w.undecided = append(w.undecided, e.Txn)
	case spec.EventDecide:
		if i := slices.Index(w.undecided[w.orphans:], e.Txn); i >= 0 {
			w.undecided = slices.Delete(w.undecided, w.orphans+i, w.orphans+i+1)
		}
		w.countIf(slices.Contains(w.forgotten, e.Txn), countUnforgets)
	case spec.EventForget:
		w.forgotten = append(w.forgotten, e.Txn)
	case spec.EventVote:
		w.countIf(e.Vote == spec.No, countNo)
		w.countIf(e.Vote == spec.ReadOnly, countReadOnly)
	case spec.EventFinish:
		if e.Outcome == spec.Abort {
			w.aborted = append(w.aborted, branchID{e.Node, twopc.ID{Txn: e.Txn}})
		}
	case spec.EventReply:
		w.countIf(e.Outcome == spec.Unknown, countGivesUp)
	case spec.EventCrash:
		if e.Node == w.preparing.node {
			w.cutShort = append(w.cutShort, w.preparing)
			w.preparing = branchID{}
		}
	case spec.EventRecover:
		w.recovered(e)
	}
}

func (w *pathCounter) recovered(e spec.Event) {
	switch node := w.Node(e.Node).(type) {
	case *twopc.Coordinator[ledger.Work]:
		w.orphans = len(w.undecided)
		w.countIf(node.Pending() > 0, countResendsCommit)
	case *twopc.Participant[ledger.Work]:
		logged := func(phase twopc.Phase) bool {
			return slices.ContainsFunc(w.Log(e.Node), func(r record) bool { return r.Phase == phase })
		}
		w.countIf(logged(twopc.Committed), countRedoes)
		w.countIf(logged(twopc.Refused), countKeepsRefusal)
		w.countIf(len(e.Prepared) > 0, countInDoubt)
		w.countIf(slices.ContainsFunc(w.aborted, func(b branchID) bool {
			return b.node == e.Node && slices.Contains(e.Prepared, b.id.Txn)
		}), countInDoubtAgain)
		w.countIf(slices.ContainsFunc(w.cutShort, func(b branchID) bool {
			return b.node == e.Node && node.Phase(b.id) == twopc.NotVoted
		}), countNoRecord)
	}
}
