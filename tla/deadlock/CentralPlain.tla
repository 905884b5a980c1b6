---------------------------- MODULE CentralPlain ----------------------------
(***************************************************************************)
(* The textbook central detector, which kills the youngest transaction on  *)
(* any cycle in the union of the reports.  One abort breaks NoPhantom.     *)
(***************************************************************************)
EXTENDS Reporting

MergeReport ==
    \E m \in Of("report") :
        /\ ~Overtaken(m)
        /\ DetectorStep([detector EXCEPT !.reports = Merged(m)],
             {[type |-> "abort", txn |-> c[1].waiter.txn] : c \in Range(Cycles(Merged(m)))})

Kill == \E m \in Of("abort") : Waits(Request(m.txn, home[m.txn.t].n)) /\ KillVictim(m.txn.t)

Progress == Locks \/ Report \/ MergeReport \/ Kill
Next     == Progress \/ Faults
Spec     == Init /\ [][Next]_vars /\ WF_vars(Progress)
=============================================================================
