---------------------------- MODULE CMHInvariant ----------------------------
(***************************************************************************)
(* Why CMH kills no transaction that was not deadlocked.  When a probe     *)
(* comes home, each wait and edge on its path either still stands or has   *)
(* ended for good.  If all stand, the cycle is real at that instant.  If   *)
(* one has ended, the second lap stops there.                              *)
(*                                                                         *)
(* TLC checks this invariant at small sizes, and CMHProof proves it for    *)
(* any number of transactions, rounds and faults.                          *)
(***************************************************************************)
EXTENDS CMH, LockingInvariant

\* Each edge on the path has been seen at its site, and each wait after the
\* first belongs to the transaction of the blocker before it.
Travelled(path) ==
    /\ path \in Seq(Requests) /\ Len(path) > 0
    /\ \A i \in 2..Len(path) : IF Odd(i) THEN path[i - 1].txn = path[i].txn ELSE Seen(path[i - 1], path[i])

\* A site adds only the blocker of an edge that it has, and a home only its present wait.
ProbesHaveTravelled == \A m \in msgs : m.type = "probe" => m.round \in Nat /\ Travelled(m.path)

\* The check at this position of the second lap can never pass again.
Fails(cycle, at) ==
    IF Odd(at) THEN Gone(cycle[at], cycle[at + 1])
    ELSE Over(cycle[IF at = Len(cycle) THEN 1 ELSE at + 1])

Lap(cycle, at) ==
    /\ cycle \in Seq(Requests) /\ at \in 1..Len(cycle)
    /\ ~Odd(Len(cycle)) /\ Last(cycle).txn = cycle[1].txn
    /\ SafeToKill(cycle[1]) \/ \E later \in at..Len(cycle) : Fails(cycle, later)

\* The cycle was real when the second lap began, or a check that is still to come will fail.
LapsAreRealOrDoomed == \A m \in msgs : m.type = "validate" => Lap(m.cycle, m.at)

Invariant == LocksOK /\ CyclesAreRecorded /\ ProbesHaveTravelled /\ LapsAreRealOrDoomed /\ NoPhantom
=============================================================================
