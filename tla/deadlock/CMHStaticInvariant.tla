------------------------- MODULE CMHStaticInvariant -------------------------
(***************************************************************************)
(* Why CMHStatic is exact.  TLC checks these invariants at a small size,   *)
(* and CMHStaticProof proves them for any graph and placement.             *)
(***************************************************************************)
EXTENDS CMHStatic

ASSUME InitiatorsAssumption == Initiators \subseteq Procs

Shapes == /\ waits \in [Procs -> SUBSET Procs]
          /\ initiated \subseteq Procs
          /\ dependents \in [Procs -> SUBSET initiated]
          /\ probes \subseteq initiated \X Procs \X Procs
          /\ losses \in Nat

\* A path of one or more edges leads from i to p.
WaitsOn(i, p) == p \in Reachable(waits, waits[i])

\* A probe starts on an edge of its initiator, and is passed on only along edges.
ProbesFollowPaths == \A m \in probes : WaitsOn(m[1], m[3])

\* A process learns of an initiator only at the end of a local path from a
\* probe's receiver or from the initiator.
DependentsAreReal == \A p \in Procs : \A i \in dependents[p] : WaitsOn(i, p)

Sound == Shapes /\ ProbesFollowPaths /\ DependentsAreReal

\* Initiator i has nothing to tell q: q knows of it, or is running.
Settled(i, q) == i \in dependents[q] \/ ~Blocked(q)

\* A process that initiates, or learns of an initiator, settles its local edges
\* at once and sends a probe along each of the others.  Only a loss breaks this.
EdgesAreCovered ==
    \A i \in initiated : \A p \in Procs :
        p = i \/ i \in dependents[p] => \A q \in waits[p] : Settled(i, q) \/ <<i, p, q>> \in probes

Invariant == Sound /\ (MaxLosses = 0 => EdgesAreCovered)
=============================================================================
