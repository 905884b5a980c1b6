------------------------------ MODULE CMHPlain ------------------------------
(***************************************************************************)
(* The textbook Chandy-Misra-Haas algorithm on transactions that abort.    *)
(* One abort breaks NoPhantom, and lost probes break Termination.          *)
(* Each action is the handler of the same name in ref/cmh/plain.go.        *)
(***************************************************************************)
EXTENDS Locking

\* probe(initiator, sender, receiver) learns its receiver at the sender's site.
Chase(initiator, wait) ==
    [type |-> "chase", initiator |-> initiator, sender |-> wait.txn, site |-> SiteOf(wait)]

Probe(chase, receiver) ==
    [type |-> "probe", initiator |-> chase.initiator, sender |-> chase.sender, site |-> chase.site,
     receiver |-> receiver]

StartRound ==
    \E t \in Txns :
        LET h == home[t]
        IN /\ h.phase = "waiting" /\ h.round = 0
           /\ HomeStep(t, [h EXCEPT !.round = 1], {Chase(TxnOf(t, h), WaitOf(t, h))})

SiteProbe ==
    \E m \in Of("chase") :
        SiteStep(m.site, Result(site[m.site],
            {Probe(m, e.blocker.txn) : e \in {e \in Edges(site[m.site]) : e.waiter.txn = m.sender}}))

HomeProbe ==
    \E m \in Of("probe") :
        LET t == m.receiver.t
            h == home[t]
        IN /\ h.phase = "waiting" /\ TxnOf(t, h) = m.receiver /\ m.initiator \notin h.marks
           /\ IF m.receiver = m.initiator THEN KillVictim(t)
              ELSE HomeStep(t, [h EXCEPT !.marks = @ \cup {m.initiator}], {Chase(m.initiator, WaitOf(t, h))})

Init     == LockingInit(FALSE)
Progress == Locks \/ StartRound \/ SiteProbe \/ HomeProbe
Next     == Progress \/ Faults
Spec     == Init /\ [][Next]_vars /\ WF_vars(Progress)
=============================================================================
