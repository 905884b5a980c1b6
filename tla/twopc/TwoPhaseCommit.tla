--------------------------- MODULE TwoPhaseCommit ---------------------------
(***************************************************************************)
(* Two-phase commit in full, for one transaction: logs, crashes, timeouts, *)
(* presumed abort, acknowledgements, forgetting, the client's reply and    *)
(* cooperative termination.  Each action is the handler of the same name   *)
(* in ref/twopc.                                                           *)
(*                                                                         *)
(* A message stays in msgs when it is received, so it can arrive again, in *)
(* any order, or never.  Lose takes one out, which matters for liveness.   *)
(*                                                                         *)
(* An action logs and sends at once.  In the code it logs first, so a      *)
(* crash in between is the action, a crash, and messages that never come.  *)
(*                                                                         *)
(* Left out: the data, other transactions, damaged logs, and the crash of  *)
(* the client, which is to the others as if it gave up.                    *)
(***************************************************************************)
EXTENDS Naturals, Sequences, TLC

CONSTANTS
    Participants,
    Votes,          \* what a resource may say: "yes", "no", "read-only"
    MaxCrashes,     \* in a whole behaviour, of all nodes together
    MaxLosses

VARIABLES
    client,         \* "waiting", or the outcome that it has settled on
    coordinator,    \* its memory
    coordinatorLog,
    voters,         \* the yes-voters that the commit record lists
    phase,          \* each participant's memory
    log,            \* each participant's log
    msgs,
    crashes,
    losses

coordinatorVars == <<coordinator, coordinatorLog, voters>>
participantVars == <<phase, log>>
faultVars       == <<crashes, losses>>
vars            == <<client, coordinatorVars, participantVars, msgs, faultVars>>

-----------------------------------------------------------------------------
(* Messages.  COMMIT and ABORT name no sender, since a peer's answer has   *)
(* the same force as the coordinator's word.  A peer's answer that leaves  *)
(* the asker in doubt is as good as silence, and is not kept.              *)

Request       == [type |-> "request"]
Prepare(p)    == [type |-> "prepare", to |-> p]
Vote(p, vote) == [type |-> "vote", from |-> p, vote |-> vote]
Commit(p)     == [type |-> "commit", to |-> p]
Abort(p)      == [type |-> "abort", to |-> p]
Ack(p)        == [type |-> "ack", from |-> p]
Query(p, q)   == [type |-> "query", from |-> p, to |-> q]
Reply(o)      == [type |-> "reply", outcome |-> o]

Outcomes == {"commit", "abort", "unknown"}

Send(new) == msgs' = msgs \cup new

-----------------------------------------------------------------------------
(* Logs.  A record is the name of the phase that was entered.              *)

EmptyLog       == [records |-> <<>>, unforced |-> 0]
Forced(l, r)   == [records |-> Append(l.records, r), unforced |-> 0]
Unforced(l, r) == [records |-> Append(l.records, r), unforced |-> l.unforced + 1]

WithoutLast(l, n) == SubSeq(l.records, 1, Len(l.records) - n)
Range(s)          == {s[i] : i \in DOMAIN s}
Written(l)        == Range(l.records)
Durable(l)        == Range(WithoutLast(l, l.unforced))

\* A crash takes any number of unforced records off the end.
AfterCrash(l) == {[records |-> WithoutLast(l, n), unforced |-> 0] : n \in 0..l.unforced}

-----------------------------------------------------------------------------
(* The client.  One that times out knows nothing.                          *)

ReceiveReply ==
    /\ client = "waiting"
    /\ client' \in {o \in Outcomes : Reply(o) \in msgs}
    /\ UNCHANGED <<coordinatorVars, participantVars, msgs, faultVars>>

GiveUp ==
    /\ client = "waiting"
    /\ client' = "unknown"
    /\ UNCHANGED <<coordinatorVars, participantVars, msgs, faultVars>>

-----------------------------------------------------------------------------
(* The coordinator.  "forgotten" is having no record, also before it has   *)
(* heard of the transaction.  It awaits first votes, then acknowledgements.*)

Blank(ph) == [phase |-> ph, begun |-> FALSE, yes |-> {}, awaited |-> {}]
Dropped   == [Blank("forgotten") EXCEPT !.begun = coordinator.begun]

CoordinatorStep == UNCHANGED <<client, participantVars, faultVars>>

\* The request names the first epoch.  After a restart it may have run already.
ReceiveRequest ==
    /\ coordinator.phase = "forgotten" /\ ~coordinator.begun /\ Request \in msgs
    /\ IF coordinatorLog.records = <<"started">>
       THEN /\ coordinator' = [phase |-> "collecting", begun |-> TRUE,
                               yes |-> {}, awaited |-> Participants]
            /\ Send({Prepare(p) : p \in Participants})
       ELSE /\ Send({Reply("unknown")})
            /\ UNCHANGED coordinator
    /\ UNCHANGED <<coordinatorLog, voters>> /\ CoordinatorStep

Aborts(told) ==
    /\ coordinator' = Dropped
    /\ Send({Reply("abort")} \cup {Abort(p) : p \in told})
    /\ UNCHANGED <<coordinatorLog, voters>>

CommitMessages(yes) == {Reply("commit")} \cup {Commit(p) : p \in yes}

\* If all were read-only, nobody will ever ask, and nothing is logged.
DecideCommit(yes) ==
    /\ Send(CommitMessages(yes))
    /\ voters' = yes
    /\ IF yes = {}
       THEN coordinator' = Dropped /\ UNCHANGED coordinatorLog
       ELSE /\ coordinatorLog' = Forced(coordinatorLog, "committed")
            /\ coordinator' = [coordinator EXCEPT !.phase = "committed", !.yes = yes, !.awaited = yes]

ReceiveVote(p) ==
    /\ coordinator.phase = "collecting" /\ p \in coordinator.awaited
    /\ \E vote \in {"yes", "no", "read-only"} :
        LET yes     == IF vote = "yes" THEN coordinator.yes \cup {p} ELSE coordinator.yes
            awaited == coordinator.awaited \ {p}
        IN /\ Vote(p, vote) \in msgs
           /\ IF vote = "no" THEN Aborts(yes \cup awaited)
              ELSE IF awaited = {} THEN DecideCommit(yes)
              ELSE /\ coordinator' = [coordinator EXCEPT !.yes = yes, !.awaited = awaited]
                   /\ UNCHANGED <<coordinatorLog, voters, msgs>>
    /\ CoordinatorStep

\* The votes are late.
DecideAbort ==
    /\ coordinator.phase = "collecting"
    /\ Aborts(coordinator.yes \cup coordinator.awaited)
    /\ CoordinatorStep

ResendCommit ==
    /\ coordinator.phase = "committed"
    /\ Send({Commit(p) : p \in coordinator.awaited})
    /\ UNCHANGED coordinatorVars /\ CoordinatorStep

\* A yes that comes after the decision asks for it.  No record means abort.
AnswerInquiry(p) ==
    /\ coordinator.phase \in {"committed", "forgotten"} /\ Vote(p, "yes") \in msgs
    /\ Send({IF coordinator.phase = "committed" THEN Commit(p) ELSE Abort(p)})
    /\ UNCHANGED coordinatorVars /\ CoordinatorStep

ReceiveAck(p) ==
    /\ coordinator.phase = "committed" /\ p \in coordinator.awaited /\ Ack(p) \in msgs
    /\ IF coordinator.awaited = {p}
       THEN coordinator' = Dropped /\ coordinatorLog' = Unforced(coordinatorLog, "forgotten")
       ELSE coordinator' = [coordinator EXCEPT !.awaited = @ \ {p}] /\ UNCHANGED coordinatorLog
    /\ UNCHANGED <<voters, msgs>> /\ CoordinatorStep

CrashCoordinator ==
    /\ coordinator.phase # "down" /\ crashes < MaxCrashes
    /\ coordinator' = Blank("down")
    /\ coordinatorLog' \in AfterCrash(coordinatorLog)
    /\ crashes' = crashes + 1
    /\ UNCHANGED <<client, voters, participantVars, msgs, losses>>

RecoverCoordinator ==
    /\ coordinator.phase = "down"
    /\ coordinatorLog' = Forced(coordinatorLog, "started")
    /\ IF "committed" \in Written(coordinatorLog) /\ "forgotten" \notin Written(coordinatorLog)
       THEN /\ coordinator' = [Blank("committed") EXCEPT !.yes = voters, !.awaited = voters]
            /\ Send(CommitMessages(voters))
       ELSE coordinator' = Blank("forgotten") /\ UNCHANGED msgs
    /\ UNCHANGED voters /\ CoordinatorStep

-----------------------------------------------------------------------------
(* A participant.  "refused" is an abort before any yes, "aborted" one     *)
(* after it, and "left" follows a read-only vote.                          *)

Finished == {"committed", "aborted", "refused", "left"}

ParticipantStep == UNCHANGED <<client, coordinatorVars, faultVars>>

Enter(p, ph, Write(_, _)) ==
    /\ phase' = [phase EXCEPT ![p] = ph]
    /\ log' = [log EXCEPT ![p] = Write(@, ph)]

\* Even a read-only vote is forced: a crash must not turn it into "not voted".
ReceivePrepare(p) ==
    /\ phase[p] = "not-voted" /\ Prepare(p) \in msgs
    /\ \E vote \in Votes :
        /\ Enter(p, CASE vote = "yes" -> "prepared" [] vote = "no" -> "refused" [] OTHER -> "left", Forced)
        /\ Send({Vote(p, vote)})
    /\ ParticipantStep

ReceiveCommit(p) ==
    /\ phase[p] # "down" /\ Commit(p) \in msgs
    /\ IF phase[p] = "prepared" THEN Enter(p, "committed", Forced) ELSE UNCHANGED participantVars
    /\ Send({Ack(p)})
    /\ ParticipantStep

ReceiveAbort(p) ==
    /\ phase[p] \in {"not-voted", "prepared"} /\ Abort(p) \in msgs
    /\ IF phase[p] = "prepared"
       THEN Enter(p, "aborted", Unforced) /\ UNCHANGED msgs
       ELSE Enter(p, "refused", Forced) /\ Send({Vote(p, "no")})
    /\ ParticipantStep

Inquire(p) ==
    /\ phase[p] = "prepared"
    /\ Send({Vote(p, "yes")} \cup {Query(p, q) : q \in Participants \ {p}})
    /\ UNCHANGED participantVars /\ ParticipantStep

\* The asker will abort, so no late PREPARE may get a yes.
AnswerUnvoted(p, asker) == Enter(p, "refused", Forced) /\ Send({Vote(p, "no"), Abort(asker)})

AnswerPeer(p, asker) ==
    /\ phase[p] # "down" /\ Query(asker, p) \in msgs
    /\ IF phase[p] = "not-voted"
       THEN AnswerUnvoted(p, asker)
       ELSE /\ Send(CASE phase[p] = "committed"              -> {Commit(asker)}
                      [] phase[p] \in {"aborted", "refused"} -> {Abort(asker)}
                      [] OTHER                               -> {})
            /\ UNCHANGED participantVars
    /\ ParticipantStep

Forget(p) ==
    /\ phase[p] \in Finished
    /\ Enter(p, "forgotten", Unforced)
    /\ UNCHANGED msgs /\ ParticipantStep

CrashParticipant(p) ==
    /\ phase[p] # "down" /\ crashes < MaxCrashes
    /\ phase' = [phase EXCEPT ![p] = "down"]
    /\ \E left \in AfterCrash(log[p]) : log' = [log EXCEPT ![p] = left]
    /\ crashes' = crashes + 1
    /\ UNCHANGED <<client, coordinatorVars, msgs, losses>>

RecoverParticipant(p) ==
    /\ phase[p] = "down"
    /\ LET records == log[p].records
           last    == IF records = <<>> THEN "not-voted" ELSE records[Len(records)]
       IN /\ phase' = [phase EXCEPT ![p] = last]
          /\ Send(IF last = "prepared" THEN {Vote(p, "yes")} ELSE {})
    /\ UNCHANGED log /\ ParticipantStep

-----------------------------------------------------------------------------

Lose ==
    /\ losses < MaxLosses
    /\ \E m \in msgs : msgs' = msgs \ {m}
    /\ losses' = losses + 1
    /\ UNCHANGED <<client, coordinatorVars, participantVars, crashes>>

Init ==
    /\ client = "waiting"
    /\ coordinator = Blank("forgotten")
    /\ coordinatorLog = Forced(EmptyLog, "started")
    /\ voters = {}
    /\ phase = [p \in Participants |-> "not-voted"]
    /\ log = [p \in Participants |-> EmptyLog]
    /\ msgs = {Request}
    /\ crashes = 0
    /\ losses = 0

Next ==
    \/ ReceiveReply \/ GiveUp \/ Lose
    \/ ReceiveRequest \/ DecideAbort \/ ResendCommit \/ CrashCoordinator \/ RecoverCoordinator
    \/ \E p \in Participants :
        \/ ReceiveVote(p) \/ AnswerInquiry(p) \/ ReceiveAck(p)
        \/ ReceivePrepare(p) \/ ReceiveCommit(p) \/ ReceiveAbort(p) \/ Inquire(p) \/ Forget(p)
        \/ CrashParticipant(p) \/ RecoverParticipant(p)
        \/ \E asker \in Participants \ {p} : AnswerPeer(p, asker)

Spec == Init /\ [][Next]_vars

Symmetry == Permutations(Participants)

-----------------------------------------------------------------------------
(* Fairness.  Crashes and losses come to an end.  Timers fire, a message   *)
(* that waits at a running node is handled, and participants restart.      *)

RunningNodesAreFair ==
    /\ WF_vars(GiveUp) /\ WF_vars(DecideAbort) /\ WF_vars(ResendCommit)
    /\ WF_vars(\E p \in Participants : AnswerInquiry(p))
    /\ WF_vars(\E p \in Participants : ReceiveAck(p))
    /\ \A p \in Participants :
        /\ WF_vars(ReceiveCommit(p)) /\ WF_vars(ReceiveAbort(p)) /\ WF_vars(Inquire(p))
        /\ WF_vars(\E asker \in Participants \ {p} : AnswerPeer(p, asker))
        /\ WF_vars(RecoverParticipant(p))

FairSpec == Spec /\ RunningNodesAreFair /\ WF_vars(RecoverCoordinator)

\* The coordinator may stay down.  Termination fails: this is blocking.
CoordinatorMayStayDown == Spec /\ RunningNodesAreFair

Termination == []<>(\A p \in Participants : phase[p] \notin {"prepared", "down"})

Cleanup == []<>(client # "waiting" /\ coordinator.phase = "forgotten")

-----------------------------------------------------------------------------
(* Safety.                                                                 *)

SomeoneCommitted ==
    \/ "committed" \in Written(coordinatorLog)
    \/ \E p \in Participants : "committed" \in Written(log[p])
    \/ Reply("commit") \in msgs \/ client = "commit"

SomeoneAborted ==
    \/ \E p \in Participants : Written(log[p]) \cap {"aborted", "refused"} # {}
    \/ Reply("abort") \in msgs \/ client = "abort"

\* No two nodes, the client among them, reach different outcomes.
Agreement == ~(SomeoneCommitted /\ SomeoneAborted)

\* A commit has everyone's consent, where no crash can take it back.
Validity ==
    SomeoneCommitted => \A p \in Participants : Durable(log[p]) \cap {"prepared", "left"} # {}

\* Nothing is promised before its record is on disk.
Durability ==
    \A p \in Participants :
        /\ Vote(p, "yes") \in msgs => "prepared" \in Durable(log[p])
        /\ Commit(p) \in msgs => "committed" \in Durable(coordinatorLog)
        /\ Ack(p) \in msgs => "committed" \in Durable(log[p])

Forgetting ==
    "forgotten" \in Written(coordinatorLog) => \A p \in voters : "committed" \in Durable(log[p])

\* What the disks say is an atomic commit.  A read-only voter stays "prepared".
Stage(l) == IF Durable(l) = {} THEN "working"
            ELSE IF "committed" \in Durable(l) THEN "committed"
            ELSE IF Durable(l) \cap {"aborted", "refused"} # {} THEN "aborted"
            ELSE "prepared"

Stages == [p \in Participants |-> Stage(log[p])]

Atomic == INSTANCE AtomicCommit WITH state <- Stages

Refinement == Atomic!Spec
=============================================================================
