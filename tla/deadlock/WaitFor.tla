------------------------------ MODULE WaitFor ------------------------------
(***************************************************************************)
(* Wait-for graphs over the processes 1..N.  A graph maps each process to  *)
(* the set that it waits for; one that waits for nobody is running.        *)
(***************************************************************************)
EXTENDS Naturals

CONSTANT N

Procs == 1..N

Graphs == {g \in [Procs -> SUBSET Procs] : \A p \in Procs : p \notin g[p]}

Successors(g, S) == UNION {g[p] : p \in S}

\* The members of S, and all that a path from one of them leads to.
RECURSIVE Reachable(_, _)
Reachable(g, S) == LET more == S \cup Successors(g, S)
                   IN  IF more = S THEN S ELSE Reachable(g, more)
=============================================================================
