----------------------------- MODULE CycleProof -----------------------------
(***************************************************************************)
(* A cycle of edges that have each been seen, at different times, is real  *)
(* now unless one of its waits or edges has ended for good.  These lemmas  *)
(* are about one state.                                                    *)
(***************************************************************************)
EXTENDS SiteProof

\* Either `reached` is closed, or it has more than k members.
Grown(edges, reached, k) == Widen(edges, reached) = reached \/ Cardinality(reached) > k

\* A set that is not closed grows when it is widened, and there are only N transactions.
LEMMA ReachIsClosed ==
    ASSUME Mathematics, NEW edges, \A e \in edges : e[2] \in Txns, NEW from \in SUBSET Txns
    PROVE  LET R == Reach(edges, from) IN from \subseteq R /\ Widen(edges, R) = R /\ (from = {} => R = {})
<1> DEFINE S == {y \in SUBSET Txns : from \subseteq y /\ (from = {} => y = {})}
           n == N - 1
           F == [y \in S |-> Widen(edges, y)]
           Next(f) == [k \in 0..n |-> IF k = 0 THEN from ELSE Widen(edges, f[k - 1])]
           after == CHOOSE f : f = Next(f)
<1>1. Reach(edges, from) = after[n] BY Zenon DEF Reach, Repeat
<1>2. from \in S /\ n \in Nat /\ n \in 0..n /\ N \in Nat /\ N = n + 1 BY SizeAssumption
<1>3. \A y \in S : y \in SUBSET Txns /\ y \in SUBSET Widen(edges, y) /\ Widen(edges, y) \in S BY Zenon DEF Widen
<1>4. F \in [S -> S] /\ \A y \in S : F[y] = Widen(edges, y) BY <1>3, Zenon
<1>5. Grown(edges, from, 0)
  <2>1. CASE from = {} BY <2>1, Zenon DEF Grown, Widen
  <2>2. CASE from # {}
    <3>1. Cardinality(from) \in Nat /\ Cardinality({}) \in Nat /\ Cardinality({}) < Cardinality(from)
      BY <2>2, <1>2, {} \in SUBSET from, Zenon DEF Mathematics, Counting, Txns
    <3> QED BY ONLY <3>1 DEF Grown
  <2> QED BY <2>1, <2>2, Zenon
<1> HIDE DEF S, n, F, after
<1>6. PICK f \in [0..n -> S] : Traces(f, S, F, from, n) BY <1>2, <1>4, Zenon DEF Mathematics, TraceExists
<1>7. f = Next(f) BY <1>2, <1>4, <1>6 DEF Traces
<1>8. \A g : g = Next(g) => Traces(g, S, F, from, n) BY <1>2, <1>4 DEF Traces
<1> HIDE DEF Next
<1>9. Traces(after, S, F, from, n) BY <1>7, <1>8, Zenon DEF after
<1>10. \A k \in 0..n : after[k] \in S BY <1>2, <1>4, <1>9, Zenon DEF Mathematics, TraceStays
<1> DEFINE Good == {k \in 0..n : Grown(edges, after[k], k)}
<1>11. 0 \in Good /\ 0 \in Nat BY <1>2, <1>5, <1>9 DEF Traces
<1>12. ASSUME NEW k \in 0..n, k \in Good, k < n PROVE k + 1 \in Good
  <2> DEFINE y == after[k]
             z == Widen(edges, y)
  <2>1. k \in Nat /\ k + 1 \in 1..n /\ k + 1 \in 0..n /\ (k + 1) - 1 = k BY ONLY <1>2, <1>12, k \in 0..n
  <2>2. y \in S /\ after[k + 1] = z /\ Grown(edges, y, k) BY <2>1, <1>4, <1>9, <1>10, <1>12, Zenon DEF Traces
  <2> HIDE DEF y, Good
  <2>3. z \in SUBSET (1..N) /\ y \in SUBSET z BY <2>2, <1>3, Zenon DEF Txns
  <2>4. Cardinality(y) \in Nat /\ Cardinality(z) \in Nat /\ (y = z \/ Cardinality(y) < Cardinality(z))
    BY <2>3, <1>2, Zenon DEF Mathematics, Counting
  <2>5. Grown(edges, z, k + 1) BY ONLY <2>1, <2>2, <2>4 DEF Grown
  <2> QED BY <2>1, <2>2, <2>5, Zenon DEF Good
<1> HIDE DEF Good
<1>13. n \in Good BY <1>2, <1>11, <1>12, Zenon DEF Mathematics, Induction
<1> DEFINE R == after[n]
<1>14. R \in S /\ Grown(edges, R, n) BY <1>2, <1>10, <1>13, Zenon DEF Good
<1> HIDE DEF R
<1>15. Cardinality(R) \in Nat /\ Cardinality(Txns) = N /\ (R = Txns \/ Cardinality(R) < Cardinality(Txns))
  BY <1>2, <1>3, <1>14, 1..N \in SUBSET (1..N), Zenon DEF Mathematics, Counting, Txns
<1>16. Widen(edges, R) = R \/ R = Txns BY ONLY <1>2, <1>14, <1>15 DEF Grown
<1>17. Widen(edges, Txns) = Txns BY Zenon DEF Widen
<1> QED BY <1>1, <1>14, <1>16, <1>17, Zenon DEF R, S

\* What LocksOK says of one request.
LEMMA AboutRequest ==
    ASSUME LocksOK, NEW r \in Requests
    PROVE  /\ HomeOK(home[r.txn.t]) /\ SiteOK(site[SiteOf(r)]) /\ site[SiteOf(r)] \in SiteStates
           /\ Queued(site[SiteOf(r)], r) => Begun(r)
  BY RequestFields, Zenon DEF LocksOK, TypeOK, AdmittedOnce, RequestsAreBegun, Queued

\* What it means that r is the present wait of its home.
LEMMA Waiting ==
    ASSUME NEW r \in Requests, Waits(r)
    PROVE  LET h == home[r.txn.t]
           IN /\ h.phase = "waiting" /\ WaitOf(r.txn.t, h) = r /\ TxnOf(r.txn.t, h) = r.txn
              /\ h.epoch = r.txn.epoch /\ h.try = r.txn.try /\ h.n = r.n
              /\ Live(r.txn) /\ ~Over(r)
<1> DEFINE t == r.txn.t
           h == home[t]
<1>1. h.phase = "waiting" /\ WaitOf(t, h) = r BY Zenon DEF Waits
<1> HIDE DEF t, h
<1>2. \A a, n : Request(a, n).txn = a /\ Request(a, n).n = n BY DEF Request
<1>3. \A x, e, y : Attempt(x, e, y).epoch = e /\ Attempt(x, e, y).try = y BY DEF Attempt
<1>4. TxnOf(t, h) = r.txn /\ h.n = r.n BY <1>1, <1>2 DEF WaitOf
<1>5. h.epoch = r.txn.epoch /\ h.try = r.txn.try BY <1>3, <1>4 DEF TxnOf
<1>6. r.txn.epoch \in Nat /\ r.txn.try \in Nat /\ r.n \in Nat BY RequestFields, Zenon DEF Attempts
<1>7. h.phase = "waiting" /\ h.n = r.n BY <1>1, <1>4, Zenon
<1>8. ~Passed(h, r) BY <1>5, <1>6, <1>7 DEF Passed
<1> QED BY <1>1, <1>4, <1>5, <1>8, Zenon DEF t, h, Live, Active, Over

\* An edge that is present has not gone, and a wait on an edge that has been seen has begun.
LEMMA Seeing ==
    ASSUME LocksOK, NEW r \in Requests, NEW b
    PROVE  (Present(r, b) => ~Gone(r, b)) /\ (Seen(r, b) => Begun(r))
<1> DEFINE s == site[SiteOf(r)]
<1>1. s \in SiteStates /\ (Queued(s, r) => Begun(r)) BY AboutRequest, Zenon
<1>2. Expired(r) => ~Queued(s, r) BY Zenon DEF Expired, Queued
<1> HIDE DEF s
<1>3. Ahead(s.queue, b, r) => b \in Range(s.queue) BY <1>1, SiteFields, Members, Zenon
<1>4. Blocks(s, r, b) => Queued(s, r) /\ ~Removed(s, r, b)
  BY <1>3, Zenon DEF Blocks, Removed, Left, Queued, Opposes, Holds
<1> QED BY <1>1, <1>2, <1>4, Zenon DEF Seen, Present, Gone, s

\* Every edge that a detector follows is present.
LEMMA EdgesArePresent ==
    ASSUME LocksOK, NEW x \in Sites, NEW e \in Edges(site[x])
    PROVE  e \in AllEdges /\ Present(e.waiter, e.blocker)
<1>1. site[x] \in SiteStates BY Zenon DEF LocksOK, TypeOK
<1>2. e \in AllEdges /\ Blocks(site[x], e.waiter, e.blocker) BY <1>1, EdgesBlock, Zenon
<1>3. SiteOf(e.waiter) = x BY <1>2, Zenon DEF Blocks, LocksOK, RequestsAreBegun
<1> QED BY <1>2, <1>3, Zenon DEF Present

\* The edges of WaitsFor that start at place i of site x.
EdgesAt(x, i) ==
    LET r == site[x].queue[i]
    IN {<<r.txn.t, b.txn.t>> :
            b \in {b \in BlockingHolders(site[x], r) \cup BlockingWaiters(site[x], i) : Live(r.txn) /\ Live(b.txn)}}

\* WaitsFor is the union of those.
LEMMA WaitsForByPlace == \A e : e \in WaitsFor <=> \E x \in Sites : \E i \in DOMAIN site[x].queue : e \in EdgesAt(x, i)
<1> DEFINE At(x) == UNION {EdgesAt(x, i) : i \in DOMAIN site[x].queue}
<1>1. WaitsFor = UNION {At(x) : x \in Sites} BY Zenon DEF WaitsFor, EdgesAt
<1>2. \A x, e : e \in At(x) <=> \E i \in DOMAIN site[x].queue : e \in EdgesAt(x, i) OBVIOUS
<1> HIDE DEF At
<1>3. \A e : e \in WaitsFor <=> \E x \in Sites : e \in At(x) BY <1>1
<1> QED BY <1>2, <1>3, Zenon

\* WaitsFor leads to transactions, and has each present edge between live attempts.
LEMMA WaitsForIsExact ==
    ASSUME LocksOK
    PROVE  /\ \A e \in WaitsFor : e[2] \in Txns
           /\ \A r, b \in Requests : Present(r, b) /\ Live(r.txn) /\ Live(b.txn) => <<r.txn.t, b.txn.t>> \in WaitsFor
<1>1. ASSUME NEW x \in Sites, NEW i \in DOMAIN site[x].queue, NEW e \in EdgesAt(x, i) PROVE e[2] \in Txns
  <2>1. site[x] \in SiteStates BY Zenon DEF LocksOK, TypeOK
  <2>2. PICK b \in BlockingHolders(site[x], site[x].queue[i]) \cup BlockingWaiters(site[x], i) : e[2] = b.txn.t
    <3>1. \E b \in BlockingHolders(site[x], site[x].queue[i]) \cup BlockingWaiters(site[x], i) :
            e = <<site[x].queue[i].txn.t, b.txn.t>>
      BY <1>1, Zenon DEF EdgesAt
    <3> QED BY <3>1
  <2>3. b \in Requests BY <2>1, Blockers, Zenon
  <2> QED BY <2>2, <2>3, RequestFields, Zenon
<1>2. ASSUME NEW r \in Requests, NEW b \in Requests, Present(r, b), Live(r.txn), Live(b.txn)
      PROVE  <<r.txn.t, b.txn.t>> \in WaitsFor
  <2> DEFINE s == site[SiteOf(r)]
  <2>1. s \in SiteStates /\ Distinct(s.queue) /\ Blocks(s, r, b) BY <1>2, AboutRequest, Zenon DEF SiteOK, Present
  <2> HIDE DEF s
  <2>2. PICK i \in DOMAIN s.queue : s.queue[i] = r BY <2>1, Zenon DEF Blocks, Range
  <2>3. b \in BlockingHolders(s, s.queue[i]) \cup BlockingWaiters(s, i) BY <2>1, <2>2, Blockers, Zenon
  <2>4. <<r.txn.t, b.txn.t>> \in EdgesAt(SiteOf(r), i) BY <1>2, <2>2, <2>3, Zenon DEF EdgesAt, s
  <2>5. SiteOf(r) \in Sites /\ i \in DOMAIN site[SiteOf(r)].queue BY RequestFields, Zenon DEF s
  <2> QED BY <2>4, <2>5, WaitsForByPlace, Zenon
<1> QED BY <1>1, <1>2, WaitsForByPlace, Zenon

After(i, n) == IF i = n THEN 1 ELSE i + 1

\* OnCycle finds a cycle of any length n.
LEMMA CyclesAreFound ==
    ASSUME Mathematics, LocksOK, NEW n \in Nat \ {0}, NEW c \in [1..n -> Txns],
           \A i \in 1..n : <<c[i], c[After(i, n)]>> \in WaitsFor
    PROVE  c[1] \in OnCycle
<1> DEFINE from == {e[2] : e \in {e \in WaitsFor : e[1] = c[1]}}
           R == Reach(WaitsFor, from)
           Good == {i \in 1..n : c[After(i, n)] \in R}
<1>1. n \in Nat /\ 1 \in Nat /\ 1 \in 1..n /\ n \in 1..n /\ After(n, n) = 1 BY DEF After
<1>2. from \in SUBSET Txns /\ \A e \in WaitsFor : e[2] \in Txns BY WaitsForIsExact, Zenon
<1>3. \A t : <<c[1], t>> \in WaitsFor => t \in from OBVIOUS
<1> HIDE DEF from
<1>4. from \subseteq R /\ Widen(WaitsFor, R) = R BY <1>2, ReachIsClosed, Zenon
<1> HIDE DEF R
<1>5. \A t \in R : \A u : <<t, u>> \in WaitsFor => u \in Widen(WaitsFor, R) BY DEF Widen
<1>6. 1 \in Good BY <1>1, <1>3, <1>4, Zenon
<1>7. ASSUME NEW i \in 1..n, i \in Good, i < n PROVE i + 1 \in Good
  <2>1. After(i, n) = i + 1 /\ i + 1 \in 1..n BY <1>1, <1>7 DEF After
  <2> QED BY <2>1, <1>4, <1>5, <1>7, Zenon
<1> HIDE DEF Good
<1>8. n \in Good BY <1>1, <1>6, <1>7, Zenon DEF Mathematics, Induction
<1>9. c[1] \in R /\ c[1] \in Txns BY <1>1, <1>8, Zenon DEF Good
<1> QED BY <1>9, Zenon DEF OnCycle, R, from

\* Each edge from waits[i] to blockers[i] has been seen, and leads to the attempt of the next wait.
SeenCycle(waits, blockers, n) ==
    /\ n \in Nat \ {0} /\ waits \in [1..n -> Requests] /\ blockers \in [1..n -> Requests]
    /\ \A i \in 1..n : Seen(waits[i], blockers[i]) /\ blockers[i].txn = waits[After(i, n)].txn

\* If no piece of such a cycle has ended, all are there now, and the last step has recorded it.
LEMMA RealOrEnded ==
    ASSUME Mathematics, LocksOK, CyclesAreRecorded, NEW waits, NEW blockers, NEW n, SeenCycle(waits, blockers, n)
    PROVE  SafeToKill(waits[1]) \/ \E i \in 1..n : Over(waits[i]) \/ Gone(waits[i], blockers[i])
<1> SUFFICES ASSUME \A i \in 1..n : ~Over(waits[i]) /\ ~Gone(waits[i], blockers[i]) PROVE SafeToKill(waits[1]) BY Zenon
<1> DEFINE c == [i \in 1..n |-> waits[i].txn.t]
<1>1. n \in Nat \ {0} BY Zenon DEF SeenCycle
<1>2. 1 \in 1..n /\ \A i \in 1..n : After(i, n) \in 1..n BY ONLY <1>1 DEF After
<1>3. ASSUME NEW i \in 1..n
      PROVE  /\ waits[i] \in Requests /\ blockers[i] \in Requests /\ Present(waits[i], blockers[i])
             /\ Waits(waits[i]) /\ Live(waits[i].txn) /\ waits[i].txn.t \in Txns
  <2>1. waits[i] \in Requests /\ blockers[i] \in Requests /\ Seen(waits[i], blockers[i]) BY Zenon DEF SeenCycle
  <2>2. Waits(waits[i]) /\ Present(waits[i], blockers[i]) BY <2>1, Seeing, Zenon DEF Begun, Seen
  <2> QED BY <2>1, <2>2, Waiting, RequestFields, Zenon
<1>4. c \in [1..n -> Txns] /\ \A i \in 1..n : c[i] = waits[i].txn.t BY <1>3, Zenon
<1> HIDE DEF c
<1>5. ASSUME NEW i \in 1..n PROVE <<c[i], c[After(i, n)]>> \in WaitsFor
  <2>1. After(i, n) \in 1..n /\ blockers[i].txn = waits[After(i, n)].txn BY <1>2, Zenon DEF SeenCycle
  <2>2. Live(blockers[i].txn) /\ c[After(i, n)] = blockers[i].txn.t /\ c[i] = waits[i].txn.t BY <2>1, <1>3, <1>4, Zenon
  <2>3. <<waits[i].txn.t, blockers[i].txn.t>> \in WaitsFor BY <2>2, <1>3, WaitsForIsExact, Zenon
  <2> QED BY <2>2, <2>3, Zenon
<1>6. c[1] \in OnCycle BY <1>1, <1>4, <1>5, CyclesAreFound, Zenon
<1>7. Waits(waits[1]) /\ c[1] = waits[1].txn.t BY <1>2, <1>3, <1>4, Zenon
<1> QED BY <1>6, <1>7, Zenon DEF SafeToKill, CyclesAreRecorded, Waits
=============================================================================
