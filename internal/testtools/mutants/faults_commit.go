package main

const (
	coordinatorFile = "ref/twopc/coordinator.go"
	participantFile = "ref/twopc/participant.go"
)

var commitMutants = []mutant{
	// Logging.
	{
		name: "commit-before-force", system: twoPhaseCommit, file: coordinatorFile,
		from: "out.Force(t.Record)\n\tc.announceCommit(t, out)",
		to:   "c.announceCommit(t, out); out.Force(t.Record)",
	},
	{
		name: "yes-before-force", system: twoPhaseCommit, file: participantFile,
		from: "out.Force(prepared)\n\t\tp.enter(prepared)\n\t\tp.voteYes(&prepared, out)",
		to:   "p.enter(prepared); p.voteYes(&prepared, out); out.Force(prepared)",
	},
	{
		name: "ack-before-force", system: twoPhaseCommit, file: participantFile,
		from: "out.Force(p.settle(id, Committed, out))",
		to:   "out.Append(p.settle(id, Committed, out))",
	},
	{
		name: "recovery-drops-locks", system: twoPhaseCommit, file: participantFile,
		from: "p.resource.Restore(txn, p.branches[txn].Work)",
	},

	// Termination.
	{
		name: "unvoted-peer-stays-open", system: twoPhaseCommit, file: participantFile,
		from: "p.refuse(id, out) // The asker",
		to:   "// The asker",
	},
	{
		name: "peer-abort-not-durable", system: twoPhaseCommit, file: participantFile,
		from: "p.refuse(id, out) // The asker",
		to:   "out.Append(p.settle(id, Refused, out)) // The asker",
	},
	{
		name: "no-not-durable", system: twoPhaseCommit, file: participantFile,
		from: "p.refuse(m.ID, out)",
		to:   "out.Append(p.settle(m.ID, Refused, out)); p.vote(Message[W]{ID: m.ID, Vote: spec.No}, out)",
	},
	{
		name: "forgot-says-not-voted", system: twoPhaseCommit, file: participantFile,
		from: "out.Send(asker, Message[W]{Kind: Answer,",
		to:   "if phase == Forgotten { phase = NotVoted }; out.Send(asker, Message[W]{Kind: Answer,",
	},
	{
		name: "all-peers-yes-commits", system: twoPhaseCommit, file: participantFile,
		from: "case m.Kind == Query:",
		to: `case m.Kind == Answer && m.Phase == Prepared && p.Phase(m.ID) == Prepared:
			var unheard []spec.Node
			for _, peer := range p.branches[m.Txn].Participants {
				if peer != from && peer != p.name { unheard = append(unheard, peer) }
			}
			if p.branches[m.Txn].Participants = unheard; unheard == nil { p.receiveCommit(m.ID, out) }
		case m.Kind == Query:`,
	},
	{
		name: "prepared-times-out", system: twoPhaseCommit, file: participantFile,
		from: "p.inquire(branch, out)",
		to:   "p.receiveAbort(branch.ID, out)",
	},
	{
		name: "nothing-resent", system: twoPhaseCommit, file: participantFile,
		from: "p.inquire(branch, out)",
	},
	{
		name: "read-only-not-durable", system: twoPhaseCommit, file: participantFile,
		from: "out.Force(p.settle(m.ID, Left, out))",
		to:   "out.Append(p.settle(m.ID, Left, out))",
	},

	// The coordinator and its client.
	{
		name: "forgets-after-first-ack", system: twoPhaseCommit, file: coordinatorFile,
		from: "if t.heardFrom(participant) && len(t.awaited) == 0 {",
		to:   "if t.heardFrom(participant) {",
	},
	{
		name: "presumes-abort-early", system: twoPhaseCommit, file: coordinatorFile,
		from: "if !t.heardFrom(voter) {",
		to:   "if !t.heardFrom(voter) { if m.Vote == spec.Yes { c.answerInquiry(nil, voter, m.ID, out) }",
	},
	{
		name: "yes-counted-twice", system: twoPhaseCommit, file: coordinatorFile,
		from: "if !t.heardFrom(voter) {",
		to:   "if first := t.heardFrom(voter); !first && m.Vote == spec.Yes { t.awaited = t.awaited[1:] } else if !first {",
	},
	{
		name: "request-reuses-id", system: twoPhaseCommit, file: coordinatorFile,
		from: "if m.Serial.After(c.latest[client]) {",
		to:   "if true {",
	},
	{
		name: "request-outlives-crash", system: twoPhaseCommit, file: coordinatorFile,
		from: "if m.Epoch != c.serial.Epoch {",
		to:   "if false {",
	},
	{
		name: "timeout-is-failure", system: twoPhaseCommit, file: "ref/twopc/client.go",
		from: "c.result.Outcome = spec.Unknown",
		to:   "c.result.Outcome = spec.Abort",
	},

	// Effects.
	{
		name: "commit-applied-twice", system: twoPhaseCommit, file: participantFile,
		from: "if p.Phase(id) == Prepared {\n\t\twork := p.branches[id.Txn].Work",
		to: `if p.Phase(id) == Prepared || p.Phase(id) == Committed {
			work := p.branches[id.Txn].Work
			defer func() { p.branches[id.Txn].Work = work }()`,
	},
}

var controls = []mutant{
	// What is a fault for a commit is none for an abort: here the branch is
	// finished and unlocked before its record is even written, and never forced.
	{
		name: "abort-before-record", system: twoPhaseCommit, file: participantFile, safe: true,
		from: "out.Append(p.settle(id, Aborted, out))",
		to:   "defer out.Append(p.settle(id, Aborted, out))",
	},
}
