------------------------------ MODULE Central ------------------------------
(***************************************************************************)
(* A central deadlock detector that has every cycle confirmed by its sites *)
(* and homes, and whose kill names the wait.  It may crash like any node.  *)
(* Each action is the handler of the same name in ref/central.             *)
(***************************************************************************)
EXTENDS Reporting

\* Edge i of a cycle is part 2i - 2 to its site, and 2i - 1 to its waiter's home.
Parts(check) == 0..(2 * Len(check.cycle) - 1)

Ask(check) ==
    UNION {{[type |-> "confirm edge", check |-> check.stamp, part |-> 2 * i - 2, edge |-> check.cycle[i]],
            [type |-> "confirm wait", check |-> check.stamp, part |-> 2 * i - 1, wait |-> check.cycle[i].waiter]}
           : i \in DOMAIN check.cycle}

Confirmed(m) == [type |-> "confirmed", check |-> m.check, part |-> m.part]

Old(cycle)    == {c \in Range(detector.checks) : c.cycle = cycle}
New(found, i) == Cardinality({j \in 1..i : Old(found[j]) = {}})

\* A cycle that was there before keeps its check, and a new one takes the next stamp.
Checks(found) ==
    [i \in DOMAIN found |->
        IF Old(found[i]) # {} THEN CHOOSE c \in Old(found[i]) : TRUE
        ELSE [stamp |-> <<detector.epoch, detector.number + New(found, i)>>, cycle |-> found[i], confirmed |-> {}]]

Due(check, s) == Old(check.cycle) = {} \/ \E e \in Range(check.cycle) : SiteOf(e.waiter) = s

IsCycle(c) == /\ Len(c) > 0
              /\ \A i \in 1..Len(c) : c[i].blocker.txn = c[IF i = Len(c) THEN 1 ELSE i + 1].waiter.txn

\* All that safety needs of the search.  MergeReport states it, so that the proof
\* holds for any search.  It has no effect on TLC's graphs.
AreCycles(found, reports) ==
    found \in Seq(Seq(UNION {r.edges : r \in reports})) /\ \A i \in 1..Len(found) : IsCycle(found[i])

\* The quantifier over one element is a LET that TLC works out only once.
MergeReport ==
    \E m \in Of("report") :
        /\ ~Overtaken(m)
        /\ \E found \in {Cycles(Merged(m))} :
            /\ AreCycles(found, Merged(m))
            /\ DetectorStep([detector EXCEPT !.reports = Merged(m), !.checks = Checks(found), !.number = @ + New(found, Len(found))],
                   UNION {Ask(c) : c \in {c \in Range(Checks(found)) : Due(c, m.site)}})

ConfirmEdge ==
    \E m \in Of("confirm edge") :
        LET s == SiteOf(m.edge.waiter)
        IN SiteStep(s, IF m.edge \in Edges(site[s]) THEN Result(site[s], {Confirmed(m)}) ELSE Reported(s))

ConfirmWait ==
    \E m \in Of("confirm wait") : Waits(m.wait) /\ HomeStep(m.wait.txn.t, home[m.wait.txn.t], {Confirmed(m)})

CountConfirmed ==
    \E m \in Of("confirmed") : \E i \in DOMAIN detector.checks :
        LET c == [detector.checks[i] EXCEPT !.confirmed = @ \cup {m.part}]
        IN /\ c.stamp = m.check
           /\ DetectorStep([detector EXCEPT !.checks[i] = c],
                IF c.confirmed = Parts(c) THEN {[type |-> "kill", wait |-> c.cycle[1].waiter]} ELSE {})

Kill == \E m \in Of("kill") : Waits(m.wait) /\ KillVictim(m.wait.txn.t)

Progress == Locks \/ Report \/ MergeReport \/ ConfirmEdge \/ ConfirmWait \/ CountConfirmed \/ Kill
Next     == Progress \/ Faults

\* WF_vars(Progress), spelled so that TLC need not work out Progress again for each
\* edge.  No step can be undone, so fairness to all of them is fairness to each.
Fairness == []<>(~ENABLED <<Progress>>_vars) \/ []<><<faults' = faults>>_vars

Spec == Init /\ [][Next]_vars /\ Fairness
=============================================================================
