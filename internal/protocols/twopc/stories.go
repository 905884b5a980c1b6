package twopc

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

type stage = fuzz.Stage[message, record, twopc.Timer]

// transferStory is Alice, who banks at K, sending 1,000 to Bob, who banks at S.
type transferStory struct {
	name, summary string
	breaks        []spec.Rule
	// alter, if set, changes the two accounts beforehand.
	alter   func(alice, bob *workload.Account)
	retries int
	script  func(s *stage)
}

// stories are those of the strawman and of two-phase commit.
func stories() (all []fuzz.Playable) {
	for _, t := range strawmanStories {
		all = append(all, t.scenario(onePhase))
	}
	for _, stories := range [][]transferStory{plainStories, recoveryStories, peerStories} {
		for _, t := range stories {
			all = append(all, t.scenario(twoPhase))
		}
	}
	return all
}

func (t transferStory) scenario(p protocol) fuzz.Playable {
	return fuzz.Scenario[message, record, twopc.Timer]{Name: t.name, Summary: t.summary, Breaks: t.breaks, Script: func(s *stage) {
		alice := workload.Account{Name: "Alice", Node: "K", Opening: 10_000}
		bob := workload.Account{Name: "Bob", Node: "S", Opening: 10_000}
		if t.alter != nil {
			t.alter(&alice, &bob)
		}
		w := newWorld(s.Cluster, []spec.Node{alice.Node, bob.Node}, []workload.Account{alice, bob})
		w.addClient("alice").Add(linearize.BankOp{From: 0, To: 1, Amount: 1000}, requestOptions{retries: t.retries})
		w.addServers(p)
		if t.script != nil {
			t.script(s)
		}
	}}
}

func poorAlice(alice, _ *workload.Account) { alice.Opening = 500 }

// The strawman breaks validity even when it gets away with it: nobody consented.
var (
	halfRefused = []spec.Rule{spec.Agreement, spec.ClientOutcome, spec.Validity, spec.Linearizability, workload.Conservation}
	halfDone    = []spec.Rule{spec.Validity, spec.Linearizability, workload.Conservation}
)

var strawmanStories = []transferStory{
	{
		name: "strawman-no-money", summary: "Alice lacks the money, and Bob is paid anyway",
		breaks: halfRefused, alter: poorAlice,
	},
	{
		name: "strawman-no-account", summary: "Bob has no account, and Alice pays anyway",
		breaks: halfRefused, alter: func(_, bob *workload.Account) { bob.Missing, bob.Opening = true, 0 },
	},
	{
		name: "strawman-bank-down", summary: "K is down, so only Bob's half happens", breaks: halfDone,
		script: func(s *stage) {
			s.Crash("K")
			s.Flush()
		},
	},
	{
		name: "strawman-link-down", summary: "the link to S is down, so only Alice's half happens", breaks: halfDone,
		script: func(s *stage) {
			s.Cut(coordinator, "S")
			s.Flush()
		},
	},
	{
		name: "strawman-coordinator-dies", summary: "the coordinator dies between its two sends", breaks: halfDone,
		script: func(s *stage) {
			s.CrashAfter(fuzz.Sends(coordinator, "K", "COMMIT"))
			s.Flush()
		},
	},
}

var plainStories = []transferStory{
	{name: "transfer", summary: "Alice sends Bob 1,000 by two-phase commit"},
	{name: "transfer-no-money", summary: "Alice lacks the money: K votes no, and nothing moves", alter: poorAlice},
	{
		name: "transfer-late-vote", summary: "a vote is late: the coordinator aborts, and Alice retries under a new id", retries: 1,
		script: func(s *stage) {
			s.Drop("S", coordinator, "VOTE").Once()
			s.Flush()
			s.Say("S's vote is overdue")
			s.Timeout(coordinator)
		},
	},
	{
		name: "blocking", summary: "all have voted yes and the coordinator stays down: nobody can decide",
		breaks: []spec.Rule{spec.Termination},
		script: func(s *stage) {
			s.CrashBefore(fuzz.Forces(coordinator, "committed"))
			s.RunFor(1200 * time.Millisecond)
			s.Say("K and S can't tell whether C logged a commit, so they keep their locks for as long as C is down")
			s.Freeze()
		},
	},
}

// crashAndRestart lets the network run dry before the node comes back.
func crashAndRestart(s *stage, node spec.Node, remark string) {
	s.Flush()
	s.Say("%s", remark)
	s.Restart(node)
}

var recoveryStories = []transferStory{
	{
		name: "recover-coordinator-undecided", summary: "the coordinator crashes before its commit record: no record means abort",
		script: func(s *stage) {
			s.CrashBefore(fuzz.Forces(coordinator, "committed"))
			crashAndRestart(s, coordinator, "C's log has no word of the transaction")
		},
	},
	{
		name: "recover-coordinator-committed", summary: "the coordinator crashes after its commit record: it resends COMMIT and tells Alice",
		script: func(s *stage) {
			s.CrashAfter(fuzz.Forces(coordinator, "committed"))
			crashAndRestart(s, coordinator, "the transaction has committed, and only C's log knows")
		},
	},
	{
		name: "recover-participant-unprepared", summary: "a bank crashes before its prepared record: it has promised nothing",
		script: func(s *stage) {
			s.CrashBefore(fuzz.Forces("S", "prepared"))
			crashAndRestart(s, "S", "S's log has no word of the transaction")
			s.Timeout(coordinator)
		},
	},
	{
		name: "recover-participant-prepared", summary: "a bank crashes after its prepared record: it retakes its locks and resends its yes",
		script: func(s *stage) {
			s.CrashAfter(fuzz.Forces("S", "prepared"))
			crashAndRestart(s, "S", "S's log holds the branch's writes, locks and peers")
		},
	},
	{
		name: "recover-participant-committed", summary: "a bank crashes before it acknowledges: the repeated COMMIT is not applied twice",
		script: func(s *stage) {
			s.CrashBefore(fuzz.Sends("S", coordinator, "ACK"))
			crashAndRestart(s, "S", "S redoes the commit from its log, and C still awaits its ACK")
		},
	},
	{
		name: "recover-participant-aborted", summary: "a bank loses its unforced abort record: it is in doubt again, and asks again", alter: poorAlice,
		script: func(s *stage) {
			s.Flush()
			s.Crash("S")
			crashAndRestart(s, "S", "S's log ends with its prepared record")
		},
	},
}

// askPeer has K, in doubt, ask S.
func askPeer(s *stage, remark string) {
	s.Flush()
	s.Timeout("K")
	s.Flush()
	s.Say("%s", remark)
}

var peerStories = []transferStory{
	{
		name: "peer-silent", summary: "the peer does not answer: the asker waits",
		script: func(s *stage) {
			s.CrashAfter(fuzz.Forces(coordinator, "committed"))
			s.Flush()
			s.Cut("K", "S")
			askPeer(s, "K has heard nothing and must wait: to abort now would contradict C's log")
		},
	},
	{
		name: "peer-knows", summary: "the peer knows the outcome: the asker adopts it",
		script: func(s *stage) {
			s.Drop(coordinator, "K", "COMMIT").Once()
			s.CrashAfter(fuzz.Sends(coordinator, "S", "COMMIT"))
			askPeer(s, "K has committed with no word from C")
		},
	},
	{
		name: "peer-voted-no", summary: "the peer voted no: the asker aborts",
		alter: func(_, bob *workload.Account) { bob.Missing, bob.Opening = true, 0 },
		script: func(s *stage) {
			s.CrashBefore(fuzz.Emits(coordinator, "decide"))
			askPeer(s, "K has aborted with no word from C: a commit needs S's yes")
		},
	},
	{
		name: "peer-not-voted", summary: "the peer has not voted: it aborts durably, then the asker aborts",
		script: func(s *stage) {
			late := s.Hold(coordinator, "S", "PREPARE")
			s.Flush()
			s.Crash(coordinator)
			askPeer(s, "S forced its refusal before it answered, so the late PREPARE gets no yes")
			late.Lift()
			s.Flush()
		},
	},
	{
		name: "peer-also-yes", summary: "the peer also voted yes: the asker waits",
		script: func(s *stage) {
			s.CrashBefore(fuzz.Forces(coordinator, "committed"))
			askPeer(s, "all voted yes, and K must still wait: C may have aborted")
		},
	},
}
