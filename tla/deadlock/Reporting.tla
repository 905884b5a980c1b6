----------------------------- MODULE Reporting -----------------------------
(***************************************************************************)
(* What Central and CentralPlain share: sites report their edges, and one  *)
(* node looks for cycles in the union of the latest reports.               *)
(***************************************************************************)
EXTENDS Locking

\* A site numbers a report anew only if its edges have changed.
Reported(s) ==
    LET edges == Edges(site[s])
        next == [site[s] EXCEPT !.number = IF edges = site[s].edges THEN @ ELSE @ + 1, !.edges = edges]
    IN Result(next, {[type |-> "report", site |-> s, stamp |-> <<next.epoch, next.number>>, edges |-> edges]})

Report == \E s \in Sites : site[s].ticking /\ SiteStep(s, [Reported(s) EXCEPT !.site.ticking = Edges(site[s]) # {}])

Earlier(m)   == {r \in detector.reports : r.site = m.site}
Overtaken(m) == \E r \in Earlier(m) : r.stamp[1] > m.stamp[1] \/ (r.stamp[1] = m.stamp[1] /\ r.stamp[2] > m.stamp[2])
Merged(m)    == (detector.reports \ Earlier(m)) \cup {m}

\* The ways from the victim back to it through older transactions, as sequences of edges.
\* This and CyclesOf recur as functions, since TLAPS rejects RECURSIVE operators.
Paths(edges, victim) ==
    LET ways[rest \in SUBSET edges, from \in {victim} \cup {e.blocker.txn : e \in edges}] ==
            LET out == {e \in rest : e.waiter.txn = from}
            IN UNION {IF e.blocker.txn = victim THEN {<<e>>}
                      ELSE IF Before(e.blocker.txn, victim) THEN {<<e>> \o p : p \in ways[rest \ out, e.blocker.txn]}
                      ELSE {} : e \in out}
    IN ways[edges, victim]

\* One cycle for each victim, which is its youngest and comes first.
CyclesOf(all) ==
    LET cycles[edges \in SUBSET all] ==
            LET youngest == {txn \in {e.waiter.txn : e \in edges} : Paths(edges, txn) # {}}
                victim == Oldest(youngest)
            IN IF youngest = {} THEN <<>>
               ELSE <<CHOOSE c \in Paths(edges, victim) : TRUE>> \o cycles[{e \in edges : e.waiter.txn # victim}]
    IN cycles[all]

Cycles(reports) == CyclesOf(UNION {r.edges : r \in reports})

DetectorStep(d, out) ==
    /\ detector.up
    /\ detector' = d
    /\ msgs' = msgs \cup out
    /\ UNCHANGED <<home, site, faults>>
    /\ Observe({})

Init == LockingInit(TRUE)
=============================================================================
