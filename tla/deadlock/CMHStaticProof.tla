--------------------------- MODULE CMHStaticProof ---------------------------
(***************************************************************************)
(* CMHStatic declares no false deadlock, for any graph and placement, and  *)
(* without loss it misses none.  CMHStaticInvariant says why.              *)
(***************************************************************************)
EXTENDS CMHStaticInvariant, TLAPS

\* What is reachable from S contains S, and no edge leaves it.
LEMMA ReachableIsClosed ==
    ASSUME NEW g \in [Procs -> SUBSET Procs], NEW S \in SUBSET Procs
    PROVE  S \subseteq Reachable(g, S) /\ Reachable(g, S) \subseteq Procs /\ Closed(g, Reachable(g, S))
<1>1. S \subseteq Reachable(g, S) /\ Reachable(g, S) \subseteq Procs BY Zenon DEF Reachable
<1>2. ASSUME NEW p \in Reachable(g, S), NEW q \in g[p] PROVE q \in Reachable(g, S) BY Zenon DEF Reachable, Closed
<1> QED BY <1>1, <1>2, Zenon DEF Closed

\* It is the smallest such set.  This stands in for induction on paths.
LEMMA ReachableIsSmallest ==
    ASSUME NEW g, NEW S, NEW T \in SUBSET Procs, S \subseteq T, Closed(g, T)
    PROVE  Reachable(g, S) \subseteq T
  BY Zenon DEF Reachable

\* The local edges are edges.
LEMMA LocalEdges == Shapes => Local \in [Procs -> SUBSET Procs] /\ \A p \in Procs : Local[p] \subseteq waits[p]
  BY DEF Shapes, Local

\* Those that learn of initiator i when it is known to wait on `from`.
Learners(i, from) == {p \in Reachable(Local, from) : Blocked(p) /\ i \notin dependents[p]}

\* Those that then send probes.
Senders(i, from, also) == (Learners(i, from) \ {i}) \cup also

\* What Spread does to each process, and which probes it sends.
Spreads(i, from, also, rest) ==
    /\ dependents' = [p \in Procs |-> dependents[p] \cup IF p \in Learners(i, from) THEN {i} ELSE {}]
    /\ rest \subseteq probes'
    /\ \A p \in Senders(i, from, also) : \A q \in waits[p] \ Local[p] : <<i, p, q>> \in probes'
    /\ \A m \in probes' \ rest : \E p \in Senders(i, from, also) : \E q \in waits[p] : m = <<i, p, q>>

\* Probes go along the edges that leave a site, and along no others.
LEMMA Spreading ==
    ASSUME NEW i, NEW from, NEW also, NEW rest, Spread(i, from, also, rest)
    PROVE  Spreads(i, from, also, rest)
<1>1. /\ dependents' = [p \in Procs |-> dependents[p] \cup IF p \in Learners(i, from) THEN {i} ELSE {}]
      /\ probes' = rest \cup ProbesFrom(i, Senders(i, from, also))
  BY Zenon DEF Spread, Learners, Senders
<1>2. ASSUME NEW S, NEW p \in S, NEW q \in waits[p] \ Local[p] PROVE <<i, p, q>> \in ProbesFrom(i, S)
  <2> DEFINE Out(x) == {<<i, x, y>> : y \in waits[x] \ Local[x]}
  <2>1. <<i, p, q>> \in Out(p) /\ ProbesFrom(i, S) = UNION {Out(x) : x \in S} BY Zenon DEF ProbesFrom
  <2> HIDE DEF Out
  <2> QED BY <2>1
<1>3. \A S : \A m \in ProbesFrom(i, S) : \E p \in S : \E q \in waits[p] : m = <<i, p, q>> BY Zenon DEF ProbesFrom
<1> QED BY <1>1, <1>2, <1>3, Zenon DEF Spreads

\* Spreading from processes that i waits on reaches only processes that i waits on.
LEMMA SpreadIsSound ==
    ASSUME Sound, NEW i \in Procs, NEW from \in SUBSET Procs, NEW also \in SUBSET {i}, NEW rest \in SUBSET probes,
           Spread(i, from, also, rest), \A p \in from : WaitsOn(i, p),
           initiated' = initiated \cup {i}, UNCHANGED <<waits, losses>>
    PROVE  Sound'
<1> DEFINE R == Reachable(waits, waits[i])
           L == Learners(i, from)
<1>1. Shapes BY DEF Sound
<1>2. waits[i] \subseteq R /\ R \subseteq Procs /\ Closed(waits, R) BY <1>1, ReachableIsClosed, Zenon DEF Shapes
<1>3. Closed(Local, R) /\ from \subseteq R BY <1>1, <1>2, LocalEdges DEF Closed, WaitsOn
<1>4. L \subseteq R BY <1>2, <1>3, ReachableIsSmallest, Zenon DEF Learners
<1>5. Spreads(i, from, also, rest) BY Spreading, Zenon
<1>6. ASSUME NEW m \in probes' PROVE m \in initiated' \X Procs \X Procs /\ m[3] \in Reachable(waits, waits[m[1]])
  <2>1. CASE m \in probes BY <2>1 DEF Sound, Shapes, ProbesFollowPaths, WaitsOn
  <2>2. ASSUME NEW p \in Senders(i, from, also), NEW q \in waits[p], m = <<i, p, q>>
        PROVE  m \in initiated' \X Procs \X Procs /\ m[3] \in Reachable(waits, waits[m[1]])
    BY <2>2, <1>2, <1>4 DEF Closed, Senders
  <2> QED BY <2>1, <2>2, <1>5, Zenon DEF Spreads
<1>7. dependents' = [p \in Procs |-> dependents[p] \cup IF p \in L THEN {i} ELSE {}] BY <1>5, Zenon DEF Spreads
<1>8. Shapes' BY <1>1, <1>6, <1>7 DEF Shapes
<1>9. DependentsAreReal' BY <1>4, <1>7 DEF Sound, DependentsAreReal, WaitsOn
<1> QED BY <1>6, <1>8, <1>9, Zenon DEF Sound, ProbesFollowPaths, WaitsOn

\* The step settles `from`, and covers the edges of each process that learns of i or is in `also`.
Covers(i, from, also, rest) ==
    /\ rest \subseteq probes'
    /\ \A q \in from : Settled(i, q)'
    /\ \A p \in Procs : dependents[p] \subseteq dependents'[p]
    /\ \A p \in also : \A q \in waits[p] \ Local[p] : <<i, p, q>> \in probes'
    /\ \A p \in Procs : \A j \in dependents'[p] \ dependents[p] :
        j = i /\ (p = i \/ \A q \in waits[p] : Settled(i, q)' \/ <<i, p, q>> \in probes')

\* Spread does so.
LEMMA SpreadCovers ==
    ASSUME Shapes, NEW i, NEW from \in SUBSET Procs, NEW also, NEW rest, Spread(i, from, also, rest), UNCHANGED waits
    PROVE  Covers(i, from, also, rest)
<1> DEFINE R == Reachable(Local, from)
           L == Learners(i, from)
<1>1. from \subseteq R /\ R \subseteq Procs /\ Closed(Local, R) BY LocalEdges, ReachableIsClosed, Zenon
<1>2. Spreads(i, from, also, rest) BY Spreading, Zenon
<1>3. dependents' = [p \in Procs |-> dependents[p] \cup IF p \in L THEN {i} ELSE {}] BY <1>2, Zenon DEF Spreads
<1>4. L \subseteq R /\ \A q \in R : Settled(i, q)' BY <1>1, <1>3 DEF Learners, Settled, Blocked
<1> QED BY <1>1, <1>2, <1>4 DEF Spreads, Covers, Closed, Senders

\* The inductive step.
LEMMA StepKeepsInvariant == Invariant /\ [Next]_vars => Invariant'
<1> SUFFICES ASSUME Sound, MaxLosses = 0 => EdgesAreCovered, [Next]_vars
             PROVE  Sound' /\ (MaxLosses = 0 => EdgesAreCovered')
  BY DEF Invariant
<1>1. Shapes BY DEF Sound
<1>2. ASSUME NEW i \in Procs, Initiate(i) PROVE Sound' /\ (EdgesAreCovered => EdgesAreCovered')
  <2>1. Spread(i, Local[i], {i}, probes) /\ initiated' = initiated \cup {i} /\ UNCHANGED <<waits, losses>>
    BY <1>2, Zenon DEF Initiate
  <2>2. Local[i] \in SUBSET Procs /\ \A p \in Local[i] : WaitsOn(i, p)
    BY <1>1, LocalEdges, ReachableIsClosed, Zenon DEF Shapes, WaitsOn
  <2>3. Sound' BY <2>1, <2>2, {i} \in SUBSET {i}, probes \in SUBSET probes, SpreadIsSound, Zenon
  <2>4. Covers(i, Local[i], {i}, probes) BY <1>1, <2>1, <2>2, SpreadCovers, Zenon
  <2> QED BY <1>1, <2>1, <2>3, <2>4 DEF Covers, EdgesAreCovered, Settled, Blocked, Shapes
<1>3. ASSUME ReceiveProbe PROVE Sound' /\ (EdgesAreCovered => EdgesAreCovered')
  <2>1. PICK m \in probes : Spread(m[1], {m[3]}, {}, probes \ {m}) /\ UNCHANGED <<waits, initiated, losses>>
    BY <1>3, Zenon DEF ReceiveProbe
  <2>2. /\ m[1] \in Procs /\ {m[3]} \in SUBSET Procs /\ initiated' = initiated \cup {m[1]}
        /\ \A p \in {m[3]} : WaitsOn(m[1], p)
    BY <2>1 DEF Sound, Shapes, ProbesFollowPaths
  <2>3. Sound' BY <2>1, <2>2, {} \in SUBSET {m[1]}, probes \ {m} \in SUBSET probes, SpreadIsSound, Zenon
  <2>4. Covers(m[1], {m[3]}, {}, probes \ {m}) BY <1>1, <2>1, <2>2, SpreadCovers, Zenon
  <2> QED BY <1>1, <2>1, <2>3, <2>4 DEF Covers, EdgesAreCovered, Settled, Blocked, Shapes
<1>4. CASE Lose BY <1>4 DEF Lose, Sound, Shapes, ProbesFollowPaths, DependentsAreReal, WaitsOn
<1>5. CASE UNCHANGED vars
  BY <1>5 DEF vars, Sound, Shapes, ProbesFollowPaths, DependentsAreReal, WaitsOn, EdgesAreCovered, Settled, Blocked
<1> QED BY <1>2, <1>3, <1>4, <1>5, InitiatorsAssumption, Zenon DEF Next

\* The invariant holds in every state of every behaviour.
LEMMA Invariance == Spec => []Invariant
<1>1. Init => Invariant
  BY DEF Init, Graphs, Invariant, Sound, Shapes, ProbesFollowPaths, DependentsAreReal, EdgesAreCovered
<1> QED BY <1>1, StepKeepsInvariant, PTL DEF Spec

THEOREM NoFalseDeadlockHolds == Spec => []NoFalseDeadlock
<1>1. Invariant => NoFalseDeadlock
  BY DEF Invariant, Sound, DependentsAreReal, WaitsOn, NoFalseDeadlock, Declared, OnCycle
<1> QED BY <1>1, Invariance, PTL

\* With none of i's probes under way, no edge leaves the processes that are settled for i.
\* So an initiator on a cycle is among them, and since it is blocked, it knows.
LEMMA CoveredMissesNothing == Shapes /\ EdgesAreCovered => NoMissedDeadlock
<1> SUFFICES ASSUME Shapes, EdgesAreCovered, NEW i \in initiated, \A m \in probes : m[1] # i, OnCycle(i)
             PROVE  Declared(i)
  BY Zenon DEF NoMissedDeadlock
<1> DEFINE T == {q \in Procs : Settled(i, q)}
<1>1. \A p, q : <<i, p, q>> \notin probes BY Zenon
<1>2. waits[i] \subseteq T /\ Closed(waits, T) BY <1>1, Zenon DEF Shapes, EdgesAreCovered, Closed, Settled, Blocked
<1>3. i \in T BY <1>2, T \in SUBSET Procs, ReachableIsSmallest, Zenon DEF OnCycle
<1>4. Blocked(i) BY {} \in SUBSET Procs, Closed(waits, {}), ReachableIsSmallest, Zenon DEF OnCycle, Blocked, Closed
<1> QED BY <1>3, <1>4 DEF Settled, Declared

THEOREM NoMissedDeadlockWithoutLoss == ASSUME MaxLosses = 0 PROVE Spec => []NoMissedDeadlock
<1>1. Invariant => NoMissedDeadlock BY CoveredMissesNothing DEF Invariant, Sound
<1> QED BY <1>1, Invariance, PTL
=============================================================================
