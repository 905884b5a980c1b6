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

MergeReport ==
    \E m \in Of("report") :
        LET found == Cycles(Merged(m))
            Old(i) == {c \in Range(detector.checks) : c.cycle = found[i]}
            NewUpTo(i) == Cardinality({j \in 1..i : Old(j) = {}})
            checks == [i \in DOMAIN found |->
                IF Old(i) # {} THEN CHOOSE c \in Old(i) : TRUE
                ELSE [stamp |-> <<detector.epoch, detector.number + NewUpTo(i)>>, cycle |-> found[i], confirmed |-> {}]]
            Due(i) == Old(i) = {} \/ \E e \in Range(found[i]) : SiteOf(e.waiter) = m.site
        IN /\ ~Overtaken(m)
           /\ DetectorStep([detector EXCEPT !.reports = Merged(m), !.checks = checks, !.number = @ + NewUpTo(Len(found))],
                UNION {Ask(checks[i]) : i \in {i \in DOMAIN found : Due(i)}})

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

\* No step can be undone, so fairness to all of them is fairness to each.
Spec == Init /\ [][Next]_vars /\ WF_vars(Progress)
=============================================================================
