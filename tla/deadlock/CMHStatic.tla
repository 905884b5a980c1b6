----------------------------- MODULE CMHStatic -----------------------------
(***************************************************************************)
(* Deadlock detection in the AND model, after Chandy, Misra and Haas,      *)
(* "Distributed Deadlock Detection" (1983).  A behaviour starts from any   *)
(* wait-for graph, with the processes shared out among sites in any way.   *)
(* A site follows its own edges in one step, and sends probes along those  *)
(* that leave it.  Probes arrive in any order.                             *)
(*                                                                         *)
(* Left out: any change to the graph, and crashes.  ref/cmh/static is the  *)
(* same machine in Go.                                                     *)
(***************************************************************************)
EXTENDS WaitFor, Bags, FiniteSets

CONSTANTS Initiators,      \* the processes that may initiate
          MaxInitiations,  \* how many of them do, in one behaviour
          MaxLosses        \* 0, unless to show what a lost probe does

VARIABLES waits,       \* the wait-for graph
          site,        \* each process's site
          initiated,   \* the processes that have initiated
          dependents,  \* for each process, the initiators known to wait on it
          probes,      \* those on their way, as <<initiator, sender, receiver>>
          sent,        \* the bag of all that were ever sent
          losses

vars == <<waits, site, initiated, dependents, probes, sent, losses>>

\* Each way to group the processes, once: a site has the number of its first process.
Placements == {s \in [Procs -> Procs] : \A p \in Procs : s[p] <= p /\ s[s[p]] = s[p]}

Probe == Procs \X Procs \X Procs

TypeOK == /\ initiated \subseteq Initiators
          /\ dependents \in [Procs -> SUBSET initiated]
          /\ probes \subseteq BagToSet(sent) /\ BagToSet(sent) \subseteq Probe
          /\ losses \in 0..MaxLosses

Init == /\ waits \in Graphs
        /\ site \in Placements
        /\ initiated = {}
        /\ dependents = [p \in Procs |-> {}]
        /\ probes = {}
        /\ sent = EmptyBag
        /\ losses = 0

Blocked(p) == waits[p] # {}

Local == [p \in Procs |-> {q \in waits[p] : site[q] = site[p]}]

ProbesFrom(i, senders) == UNION {{<<i, p, q>> : q \in waits[p] \ Local[p]} : p \in senders}

\* Initiator i waits on the processes in `from`, and so on all that those wait
\* on within their site.  Each that learns it now sends probes, as do `also`.
Spread(i, from, also, rest) ==
    LET learners == {p \in Reachable(Local, from) : Blocked(p) /\ i \notin dependents[p]}
        fresh    == ProbesFrom(i, (learners \ {i}) \cup also)
    IN  /\ dependents' = [p \in Procs |-> dependents[p] \cup IF p \in learners THEN {i} ELSE {}]
        /\ probes' = rest \cup fresh
        /\ sent' = sent (+) SetToBag(fresh)

Initiate(i) == /\ Blocked(i) /\ i \notin initiated
               /\ Cardinality(initiated) < MaxInitiations
               /\ initiated' = initiated \cup {i}
               /\ Spread(i, Local[i], {i}, probes)
               /\ UNCHANGED <<waits, site, losses>>

ReceiveProbe == \E m \in probes : /\ Spread(m[1], {m[3]}, {}, probes \ {m})
                                  /\ UNCHANGED <<waits, site, initiated, losses>>

Lose == /\ losses < MaxLosses
        /\ losses' = losses + 1
        /\ \E m \in probes : probes' = probes \ {m}
        /\ UNCHANGED <<waits, site, initiated, dependents, sent>>

Next == ReceiveProbe \/ Lose \/ \E i \in Initiators : Initiate(i)

Spec == Init /\ [][Next]_vars /\ WF_vars(ReceiveProbe)

-----------------------------------------------------------------------------
Declared(p) == p \in dependents[p]

OnCycle(p) == p \in Reachable(waits, waits[p])

NoFalseDeadlock == \A p \in Procs : Declared(p) => OnCycle(p)

\* By the time that its last probe has arrived, an initiator on a cycle knows.
NoMissedDeadlock == \A p \in initiated : Declared(p) \/ (\E m \in probes : m[1] = p) \/ ~OnCycle(p)

OneProbeAnEdge == \A m \in BagToSet(sent) :
                      sent[m] = 1 /\ m[3] \in waits[m[2]] /\ site[m[2]] # site[m[3]]

Termination == []<>(probes = {})
=============================================================================
