---------------------------- MODULE AtomicCommit ----------------------------
(***************************************************************************)
(* What any commit protocol must look like from outside: each participant  *)
(* of one transaction ends up committed or aborted, all the same way, and  *)
(* none commits unless all have prepared.  The problem is stated as in     *)
(* Gray and Lamport, "Consensus on Transaction Commit" (2006).             *)
(*                                                                         *)
(* Left out: the coordinator, messages, logs, failures and progress.  The  *)
(* protocols that refine this module add them.                             *)
(***************************************************************************)
CONSTANT Participants

VARIABLE state

Phases == {"working", "prepared", "committed", "aborted"}

TypeOK == state \in [Participants -> Phases]

Those(phase) == {p \in Participants : state[p] = phase}

Move(p, from, to) == state[p] \in from /\ state' = [state EXCEPT ![p] = to]

Init == state = [p \in Participants |-> "working"]

Prepare(p) == Move(p, {"working"}, "prepared")

Commit(p) == /\ Those("working") \cup Those("aborted") = {}
             /\ Move(p, {"prepared"}, "committed")

Abort(p) == /\ Those("committed") = {}
            /\ Move(p, {"working", "prepared"}, "aborted")

Next == \E p \in Participants : Prepare(p) \/ Commit(p) \/ Abort(p)

Spec == Init /\ [][Next]_state

Agreement == Those("committed") = {} \/ Those("aborted") = {}
=============================================================================
