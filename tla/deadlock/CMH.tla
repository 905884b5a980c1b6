-------------------------------- MODULE CMH --------------------------------
(***************************************************************************)
(* Chandy-Misra-Haas edge chasing, validated by a second lap so that it    *)
(* stays right under aborts, timeouts, loss, repeats and crashes.  Each    *)
(* action is the handler of the same name in ref/cmh.                      *)
(*                                                                         *)
(* A path is the initiator's wait, the request that blocks it, the wait of *)
(* that request's transaction, and so on.                                  *)
(***************************************************************************)
EXTENDS Locking

CONSTANTS
    MaxRounds,      \* of each wait
    SpareRounds     \* TRUE allows one more for each fault so far, as liveness needs

Probe(round, path)  == [type |-> "probe", round |-> round, path |-> path]
Validate(cycle, at) == [type |-> "validate", cycle |-> cycle, at |-> at]

Last(path) == path[Len(path)]
Odd(n)     == n % 2 = 1

\* The blocker is not about to let go: it is wanted, and its transaction waits.
Stuck(blocker) == Wants(blocker) /\ home[blocker.txn.t].phase = "waiting"

Spare == IF SpareRounds THEN faults.aborts + faults.timeouts + faults.crashes + faults.losses ELSE 0

StartRound ==
    \E t \in Txns :
        LET h == home[t]
        IN /\ h.phase = "waiting" /\ h.round < MaxRounds + Spare
           /\ HomeStep(t, [h EXCEPT !.round = @ + 1], {Probe(h.round + 1, <<WaitOf(t, h)>>)})

SiteProbe ==
    \E m \in Of("probe") :
        LET s == SiteOf(Last(m.path))
            initiator == m.path[1].txn
            Eligible(e) == e.waiter = Last(m.path) /\ (e.blocker.txn.t < initiator.t \/ e.blocker.txn = initiator)
        IN /\ Odd(Len(m.path))
           /\ SiteStep(s, Result(site[s],
                {Probe(m.round, Append(m.path, e.blocker)) : e \in {e \in Edges(site[s]) : Eligible(e)}}))

HomeProbe ==
    \E m \in Of("probe") :
        LET t == Last(m.path).txn.t
            wait == WaitOf(t, home[t])
            initiator == m.path[1]
            earlier == {mark \in home[t].marks : mark.initiator = initiator}
        IN /\ ~Odd(Len(m.path)) /\ Stuck(Last(m.path))
           /\ \A mark \in earlier : mark.round < m.round
           /\ HomeStep(t, [home[t] EXCEPT !.marks = (@ \ earlier) \cup {[initiator |-> initiator, round |-> m.round]}],
                IF wait = initiator THEN {Validate(m.path, 1)}
                ELSE IF wait.txn # initiator.txn THEN {Probe(m.round, Append(m.path, wait))} ELSE {})

SiteValidate ==
    \E m \in Of("validate") :
        LET s == SiteOf(m.cycle[m.at])
        IN /\ Odd(m.at) /\ Edge(m.cycle[m.at], m.cycle[m.at + 1]) \in Edges(site[s])
           /\ SiteStep(s, Result(site[s], {Validate(m.cycle, m.at + 1)}))

HomeValidate ==
    \E m \in Of("validate") :
        LET t == m.cycle[m.at].txn.t
            next == (m.at % Len(m.cycle)) + 1
        IN /\ ~Odd(m.at) /\ Stuck(m.cycle[m.at]) /\ Waits(m.cycle[next])
           /\ IF next = 1 THEN KillVictim(t) ELSE HomeStep(t, home[t], {Validate(m.cycle, next)})

Init     == LockingInit(FALSE)
Progress == Locks \/ StartRound \/ SiteProbe \/ HomeProbe \/ SiteValidate \/ HomeValidate
Next     == Progress \/ Faults

\* No step can be undone, so fairness to all of them is fairness to each.
Spec == Init /\ [][Next]_vars /\ WF_vars(Progress)
=============================================================================
