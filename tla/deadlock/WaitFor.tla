------------------------------ MODULE WaitFor ------------------------------
(***************************************************************************)
(* Wait-for graphs over the processes 1..N.  A graph maps each process to  *)
(* the set that it waits for; one that waits for nobody is running.        *)
(***************************************************************************)
EXTENDS Naturals

CONSTANT N

Procs == 1..N

Graphs == {g \in [Procs -> SUBSET Procs] : \A p \in Procs : p \notin g[p]}

\* No edge leaves T.
Closed(g, T) == \A p \in T : g[p] \subseteq T

\* The members of S, and all that a path from one of them leads to: the
\* smallest closed set that contains S.
Reachable(g, S) == {p \in Procs : \A T \in SUBSET Procs : S \subseteq T /\ Closed(g, T) => p \in T}
=============================================================================
