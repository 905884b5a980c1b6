---------------------- MODULE TwoPhaseCommitInvariant ----------------------
(***************************************************************************)
(* Why TwoPhaseCommit is safe.  TLC checks this invariant at a small size, *)
(* and TwoPhaseCommitProof proves it for any participants, crashes and     *)
(* losses.  No part needs a message to be present, so a loss breaks none.  *)
(***************************************************************************)
EXTENDS TwoPhaseCommit

ASSUME VotesAssumption == Votes \subseteq {"yes", "no", "read-only"}

Records == {"started", "prepared", "refused", "left", "committed", "aborted", "forgotten"}

IsLog(l) == l \in [records : Seq(Records), unforced : Nat] /\ l.unforced <= Len(l.records)

TypeOK ==
    /\ coordinator \in [phase : {"forgotten", "collecting", "committed", "down"}, begun : BOOLEAN,
                        yes : SUBSET Participants, awaited : SUBSET Participants]
    /\ IsLog(coordinatorLog)
    /\ voters \subseteq Participants
    /\ phase \in [Participants -> Records \cup {"not-voted", "down"}]
    /\ log \in [Participants -> [records : Seq(Records), unforced : Nat]]

-----------------------------------------------------------------------------
(* Logs.                                                                   *)

\* The phase that a participant is in after the first n records of log l.
PhaseAfter(l, n) == IF n = 0 THEN "not-voted" ELSE l.records[n]
LastPhase(l)     == PhaseAfter(l, Len(l.records))

Follows(before, after) ==
    \/ before = "not-voted" /\ after \in {"prepared", "refused", "left"}
    \/ before = "prepared" /\ after \in {"committed", "aborted"}
    \/ before \in Finished /\ after = "forgotten"

InOrder(l) == \A n \in 1..Len(l.records) : Follows(PhaseAfter(l, n - 1), l.records[n])

\* A participant logs each phase that it enters, and a crash only shortens the log.
LogsAreInOrder == \A p \in Participants : IsLog(log[p]) /\ InOrder(log[p])

\* Memory and log change together, and recovery reads the last record.
MemoryMatchesLog == \A p \in Participants : phase[p] \in {"down", LastPhase(log[p])}

KeepsPromises(l) == \A r \in Written(l) : r \in Durable(l) \/ r = "aborted" \/ r = "forgotten"

\* Only "aborted" and "forgotten" are written unforced, so a crash takes nothing else.
PromisesAreForced ==
    /\ \A p \in Participants : KeepsPromises(log[p])
    /\ KeepsPromises(coordinatorLog) /\ "started" \in Written(coordinatorLog)

Logged(p, record) == record \in Written(log[p])

-----------------------------------------------------------------------------
(* The coordinator.                                                        *)

CommitLogged == "committed" \in Written(coordinatorLog)

\* It has not yet received the request, and would run it.
Unstarted == coordinator.phase = "forgotten" /\ ~coordinator.begun /\ coordinatorLog.records = <<"started">>

\* It can still decide to commit.  Once false, this stays false.
Undecided == Unstarted \/ coordinator.phase = "collecting"

\* Nobody prepares before PREPARE is sent, so presumed abort is never told too early.
NothingBeforeRequest == Unstarted => \A p \in Participants : Prepare(p) \notin msgs /\ ~Logged(p, "prepared")

\* A vote is sent with its record or after it, and only a prepared participant asks its peers.
VotesAreLogged ==
    \A p \in Participants :
        /\ Vote(p, "yes") \in msgs => Logged(p, "prepared")
        /\ Vote(p, "read-only") \in msgs => Logged(p, "left")
        /\ \A q \in Participants : Query(p, q) \in msgs => Logged(p, "prepared")

\* The coordinator stops awaiting a participant only on a yes or a read-only vote.
CountedVotesAreLogged ==
    coordinator.phase = "collecting" =>
        /\ coordinator.begun /\ ~CommitLogged
        /\ \A p \in coordinator.yes : Logged(p, "prepared")
        /\ \A p \in Participants : p \in coordinator.yes \/ p \in coordinator.awaited \/ Logged(p, "left")

\* The commit record is written when no vote is awaited, and lists the yes-voters.
CommitHasConsent ==
    CommitLogged => \A p \in Participants : IF p \in voters THEN Logged(p, "prepared") ELSE Logged(p, "left")

\* Every commit goes back to that record, also one learned from a peer, and ACK follows it.
CommitsFollowRecord ==
    \A p \in Participants :
        /\ Commit(p) \in msgs => CommitLogged /\ p \in voters
        /\ Logged(p, "committed") => CommitLogged
        /\ Ack(p) \in msgs => Logged(p, "committed")

\* The coordinator remembers a commit, through crashes too, until every voter has sent ACK.
CommitIsRemembered ==
    /\ coordinator.phase = "committed" =>
        /\ CommitLogged /\ coordinator.awaited \subseteq voters
        /\ \A p \in voters : p \in coordinator.awaited \/ Logged(p, "committed")
    /\ coordinator.phase = "forgotten" /\ CommitLogged => "forgotten" \in Written(coordinatorLog)
    /\ "forgotten" \in Written(coordinatorLog) => CommitLogged /\ \A p \in voters : Logged(p, "committed")

-----------------------------------------------------------------------------
(* Outcomes.                                                               *)

\* No commit record can ever be written: the chance has passed, or someone has refused.
CannotCommit == (~CommitLogged /\ ~Undecided) \/ \E p \in Participants : Logged(p, "refused")

\* ABORT is sent only then, except that presumed abort may answer the old vote
\* of a participant that has committed, which ignores it.
AbortsAreSafe ==
    \A p \in Participants :
        /\ Abort(p) \in msgs => CannotCommit \/ Logged(p, "committed")
        /\ Logged(p, "aborted") => CannotCommit

Told(outcome) == Reply(outcome) \in msgs \/ client = outcome

\* The coordinator decides once.  A commit without a record had only read-only votes.
RepliesAreFinal ==
    /\ Told("commit") => ~Undecided /\ (CommitLogged \/ \A p \in Participants : Logged(p, "left"))
    /\ Told("abort") => ~Undecided /\ ~CommitLogged /\ ~Told("commit")

Storage == TypeOK /\ LogsAreInOrder /\ MemoryMatchesLog /\ PromisesAreForced

Protocol == /\ NothingBeforeRequest /\ VotesAreLogged /\ CountedVotesAreLogged /\ CommitHasConsent
            /\ CommitsFollowRecord /\ CommitIsRemembered /\ AbortsAreSafe /\ RepliesAreFinal

Invariant == Storage /\ Protocol
=============================================================================
