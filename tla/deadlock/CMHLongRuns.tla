---------------------------- MODULE CMHLongRuns ----------------------------
(***************************************************************************)
(* CMH, for TLC to check runs with eight transactions.  Under a prime, TLC *)
(* evaluates an operator's argument again at every use, so OnCycle' takes  *)
(* time exponential in N.  The configurations replace it with the same set *)
(* written so that each argument is a bound variable, which TLC evaluates  *)
(* once.  cmh-eager.cfg checks that the two definitions agree.             *)
(***************************************************************************)
EXTENDS CMH

RECURSIVE EagerReach(_, _)
EagerReach(edges, from) ==
    UNION {IF more = from THEN from ELSE EagerReach(edges, more) :
           more \in {from \cup {e[2] : e \in {e \in edges : e[1] \in from}}}}

EagerOnCycle ==
    UNION {{t \in Txns : \E next \in {{e[2] : e \in {e \in edges : e[1] = t}}} : t \in EagerReach(edges, next)} :
           edges \in {WaitsFor}}

SameCycles == EagerOnCycle = OnCycle
=============================================================================
