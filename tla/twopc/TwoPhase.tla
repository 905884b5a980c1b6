------------------------------ MODULE TwoPhase ------------------------------
(***************************************************************************)
(* Two-phase commit at the level of Gray and Lamport, "Consensus on        *)
(* Transaction Commit" (2006).  The model twophase is the same in Go.      *)
(*                                                                         *)
(* A message, once sent, can be received at any time, any number of times  *)
(* or never, which covers delay, repeats and loss.  The decision is sent   *)
(* to all participants as it is made.                                      *)
(*                                                                         *)
(* Left out: the request to prepare and the "no" vote (a participant       *)
(* prepares or refuses of its own accord, and the coordinator may give up  *)
(* whenever it likes), logs, crashes, acknowledgements and progress.       *)
(***************************************************************************)
EXTENDS TLC

CONSTANT Participants

VARIABLES state,     \* each participant's phase
          decision,  \* the coordinator's: "none", "commit" or "abort"
          counted,   \* the participants whose yes the coordinator has received
          votes      \* the participants whose yes has been sent

vars == <<state, decision, counted, votes>>

Abstract == INSTANCE AtomicCommit

TypeOK == /\ Abstract!TypeOK
          /\ decision \in {"none", "commit", "abort"}
          /\ counted \subseteq Participants
          /\ votes \subseteq Participants

Init == /\ Abstract!Init
        /\ decision = "none"
        /\ counted = {}
        /\ votes = {}

Enter(p, phase) == state' = [state EXCEPT ![p] = phase]

Announce(outcome) == decision' = outcome /\ UNCHANGED <<state, counted, votes>>

\* The coordinator.

CountVote(p) == /\ decision = "none" /\ p \in votes
                /\ counted' = counted \cup {p}
                /\ UNCHANGED <<state, decision, votes>>

DecideCommit == decision = "none" /\ counted = Participants /\ Announce("commit")

DecideAbort == decision = "none" /\ Announce("abort")

\* A participant.

Prepare(p) == /\ state[p] = "working"
              /\ Enter(p, "prepared")
              /\ votes' = votes \cup {p}
              /\ UNCHANGED <<decision, counted>>

Refuse(p) == /\ state[p] = "working"
             /\ Enter(p, "aborted")
             /\ UNCHANGED <<decision, counted, votes>>

ObeyCommit(p) == /\ decision = "commit"
                 /\ Enter(p, "committed")
                 /\ UNCHANGED <<decision, counted, votes>>

ObeyAbort(p) == /\ decision = "abort"
                /\ Enter(p, "aborted")
                /\ UNCHANGED <<decision, counted, votes>>

Next == \/ DecideCommit \/ DecideAbort
        \/ \E p \in Participants :
              CountVote(p) \/ Prepare(p) \/ Refuse(p) \/ ObeyCommit(p) \/ ObeyAbort(p)

Spec == Init /\ [][Next]_vars

Agreement == Abstract!Agreement

RefinesAtomicCommit == Abstract!Spec

Symmetry == Permutations(Participants)
=============================================================================
