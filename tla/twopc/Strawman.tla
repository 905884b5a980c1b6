------------------------------ MODULE Strawman ------------------------------
(***************************************************************************)
(* What two-phase commit replaces: tell every participant to act, and tell *)
(* the client that it is done.  Each action is the handler of the same     *)
(* name in ref/twopc/strawman, or the client's in ref/twopc.               *)
(*                                                                         *)
(* Left out: crashes and losses.  Agreement fails without them, as soon as *)
(* one participant can't do its part.                                      *)
(***************************************************************************)
CONSTANT Participants

VARIABLES client, phase, msgs

vars == <<client, phase, msgs>>

Request   == [type |-> "request"]
Commit(p) == [type |-> "commit", to |-> p]
Done      == [type |-> "reply", outcome |-> "commit"]

Init == client = "waiting" /\ phase = [p \in Participants |-> "not-voted"] /\ msgs = {Request}

ReceiveRequest ==
    /\ Done \notin msgs
    /\ msgs' = msgs \cup {Done} \cup {Commit(p) : p \in Participants}
    /\ UNCHANGED <<client, phase>>

ReceiveCommit(p) ==
    /\ phase[p] = "not-voted" /\ Commit(p) \in msgs
    /\ \E result \in {"committed", "refused"} : phase' = [phase EXCEPT ![p] = result]
    /\ UNCHANGED <<client, msgs>>

ReceiveReply == client = "waiting" /\ Done \in msgs /\ client' = "commit" /\ UNCHANGED <<phase, msgs>>

GiveUp == client = "waiting" /\ client' = "unknown" /\ UNCHANGED <<phase, msgs>>

Next == ReceiveRequest \/ ReceiveReply \/ GiveUp \/ \E p \in Participants : ReceiveCommit(p)

Spec == Init /\ [][Next]_vars

\* No two nodes, the client among them, reach different outcomes.
Agreement == Done \in msgs => \A p \in Participants : phase[p] # "refused"
=============================================================================
