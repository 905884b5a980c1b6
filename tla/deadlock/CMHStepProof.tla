---------------------------- MODULE CMHStepProof ----------------------------
(***************************************************************************)
(* Each action of the detector keeps the invariant of CMHInvariant.  It    *)
(* sends only messages that are justified when it starts, and a message    *)
(* that is justified stays so.                                             *)
(***************************************************************************)
EXTENDS LockingProof, CMHInvariant

Justified(m) == /\ m.type = "probe" => m.round \in Nat /\ Travelled(m.path)
                /\ m.type = "validate" => Lap(m.cycle, m.at)

\* The detector's messages, by their fields.
LEMMA Messages ==
    /\ \A round, path : Foreign(Probe(round, path)) /\ (round \in Nat /\ Travelled(path) => Justified(Probe(round, path)))
    /\ \A cycle, at : Foreign(Validate(cycle, at)) /\ (Lap(cycle, at) => Justified(Validate(cycle, at)))
    /\ \A m : ~Foreign(m) => Justified(m)
  BY DEF Probe, Validate, Foreign, LockTypes, Justified

\* What has been seen stays seen, and a check that can never pass stays so.
LEMMA Lasting == ASSUME Monotone, NEW m, Justified(m) PROVE Justified(m)'
<1>1. ASSUME NEW path, Travelled(path) PROVE Travelled(path)'
  <2>1. \A i \in 2..Len(path) : path[i - 1] \in Requests /\ path[i] \in Requests BY <1>1 DEF Travelled
  <2>2. \A i \in 2..Len(path) : Seen(path[i - 1], path[i]) => Seen(path[i - 1], path[i])' BY <2>1, Zenon DEF Monotone
  <2> QED BY <1>1, <2>2, Zenon DEF Travelled
<1>2. ASSUME NEW cycle, NEW at, Lap(cycle, at) PROVE Lap(cycle, at)'
  <2>1. cycle \in Seq(Requests) /\ at \in 1..Len(cycle) /\ ~Odd(Len(cycle)) BY <1>2, Zenon DEF Lap
  <2>2. cycle[1] \in Requests BY <2>1
  <2>3. ASSUME NEW i \in at..Len(cycle), Fails(cycle, i) PROVE Fails(cycle, i)'
    <3>1. /\ cycle[i] \in Requests /\ cycle[IF i = Len(cycle) THEN 1 ELSE i + 1] \in Requests
          /\ Odd(i) => cycle[i + 1] \in Requests
      BY <2>1
    <3> QED BY <3>1, <2>3, Zenon DEF Fails, Monotone
  <2> QED BY <1>2, <2>2, <2>3, Zenon DEF Lap, Monotone
<1> QED BY <1>1, <1>2, Zenon DEF Justified

\* So the invariant holds after a stable step whose new messages are justified.
LEMMA Keeping ==
    ASSUME Invariant, Stable, NoPhantom', \A m \in msgs' \ msgs : Justified(m)
    PROVE  Invariant'
<1>1. \A m \in msgs' : Justified(m) BY Zenon DEF Invariant, ProbesHaveTravelled, LapsAreRealOrDoomed, Justified
<1>2. \A m \in msgs' : Justified(m)' BY <1>1, Lasting, Zenon DEF Stable
<1> QED BY <1>2, Zenon DEF Invariant, Stable, ProbesHaveTravelled, LapsAreRealOrDoomed, Justified

\* The messages that one of the detector's steps may send.
Fit(out) == \A m \in out : Foreign(m) /\ Justified(m)

\* A step at a site or a home that sends only such messages keeps the invariant.
LEMMA Stepping ==
    ASSUME Invariant, NEW out, Fit(out)
    PROVE  /\ \A x \in Sites : SiteStep(x, Result(site[x], out)) => Invariant'
           /\ \A t \in Txns, g \in HomeStates :
                SamePlace(home[t], g) /\ g.epochs = home[t].epochs /\ HomeStep(t, g, out) => Invariant'
<1>1. LocksOK /\ \A m \in out : Foreign(m) BY Zenon DEF Invariant, Fit
<1>2. Adds(out) => Invariant'
  <2> HAVE Adds(out)
  <2>1. Stable /\ NoPhantom' /\ \A m \in msgs' \ msgs : Justified(m) BY Zenon DEF Adds, Fit, Invariant, NoPhantom
  <2> QED BY <2>1, Keeping, Zenon
<1>3. \A s : Result(s, out).site = s /\ Result(s, out).out = out BY DEF Result
<1>4. \A x \in Sites : SiteStep(x, Result(site[x], out)) => Adds(out) BY <1>1, <1>3, DetectingAtSite
<1> QED BY <1>1, <1>2, <1>4, DetectingAtHome, Zenon

\* A path may be extended by an edge that has been seen, or by its last transaction's wait.
LEMMA Extending ==
    ASSUME NEW path, Travelled(path)
    PROVE  /\ path[1] \in Requests /\ Last(path) \in Requests
           /\ \A r \in Requests : (IF Odd(Len(path)) THEN Seen(Last(path), r) ELSE Last(path).txn = r.txn)
                                    => Travelled(Append(path, r))
<1> DEFINE Joined(i, a, b) == IF Odd(i) THEN a.txn = b.txn ELSE Seen(a, b)
<1>1. \A p : Travelled(p) <=> p \in Seq(Requests) /\ Len(p) > 0 /\ \A i \in 2..Len(p) : Joined(i, p[i - 1], p[i])
  BY Zenon DEF Travelled
<1>2. path \in Seq(Requests) /\ Len(path) > 0 /\ \A i \in 2..Len(path) : Joined(i, path[i - 1], path[i]) BY <1>1, Zenon
<1>3. Odd(Len(path) + 1) <=> ~Odd(Len(path)) BY DEF Odd
<1>4. \A r : (IF Odd(Len(path)) THEN Seen(Last(path), r) ELSE Last(path).txn = r.txn) => Joined(Len(path) + 1, Last(path), r)
  BY <1>3, Zenon
<1> HIDE DEF Joined
<1>5. path[1] \in Requests /\ Last(path) \in Requests BY <1>2 DEF Last
<1>6. ASSUME NEW r \in Requests, Joined(Len(path) + 1, Last(path), r) PROVE Travelled(Append(path, r))
  <2> DEFINE p == Append(path, r)
  <2>1. p \in Seq(Requests) /\ Len(p) > 0 /\ \A i \in 2..Len(p) : Joined(i, p[i - 1], p[i]) BY <1>2, <1>6 DEF Last
  <2> QED BY <2>1, <1>1, Zenon
<1> QED BY <1>4, <1>5, <1>6, Zenon

\* When a probe comes home, its path is a cycle of edges that have been seen.
LEMMA ComingHome ==
    ASSUME Mathematics, LocksOK, CyclesAreRecorded, NEW path, Travelled(path), ~Odd(Len(path)), Last(path).txn = path[1].txn
    PROVE  Lap(path, 1)
<1> DEFINE length == Len(path)
           At(j) == path[j]
           n == length \div 2
           waits    == [i \in 1..n |-> At(2 * i - 1)]
           blockers == [i \in 1..n |-> At(2 * i)]
<1>1. /\ path \in Seq(Requests) /\ length > 0 /\ ~Odd(length) /\ At(length).txn = At(1).txn
      /\ \A j \in 2..length : IF Odd(j) THEN At(j - 1).txn = At(j).txn ELSE Seen(At(j - 1), At(j))
  BY Zenon DEF Travelled, Last
<1>2. length \in Nat /\ 1 \in 1..length /\ \A j \in 1..length : At(j) \in Requests BY ONLY Travelled(path) DEF Travelled
<1>3. \A j : Fails(path, j) <=> IF Odd(j) THEN Gone(At(j), At(j + 1)) ELSE Over(At(After(j, length)))
  BY Zenon DEF Fails, After
<1> HIDE DEF length, At
<1>4. n \in Nat \ {0} /\ length = 2 * n
  <2>1. length \in Nat /\ length > 0 /\ ~Odd(length) BY <1>1, <1>2, Zenon
  <2> QED BY ONLY <2>1 DEF Odd
<1> HIDE DEF n
<1>5. \A i \in 1..n : /\ 2 * i - 1 \in 1..length /\ 2 * i \in 1..length /\ 2 * i \in 2..length
                      /\ Odd(2 * i - 1) /\ ~Odd(2 * i) /\ (2 * i - 1) + 1 = 2 * i /\ After(i, n) \in 1..n
                      /\ After(2 * i, length) = 2 * After(i, n) - 1
                      /\ \/ 2 * i = length /\ 2 * After(i, n) - 1 = 1
                         \/ 2 * After(i, n) - 1 \in 2..length /\ (2 * After(i, n) - 1) - 1 = 2 * i
  BY ONLY <1>4 DEF Odd, After
<1>6. waits \in [1..n -> Requests] /\ blockers \in [1..n -> Requests] BY <1>2, <1>5, Zenon
<1>7. \A i \in 1..n : waits[i] = At(2 * i - 1) /\ blockers[i] = At(2 * i) BY Zenon
<1> HIDE DEF waits, blockers
<1>8. ASSUME NEW i \in 1..n
      PROVE  /\ Seen(waits[i], blockers[i]) /\ blockers[i].txn = waits[After(i, n)].txn
             /\ Gone(waits[i], blockers[i]) => Fails(path, 2 * i - 1)
             /\ Over(waits[After(i, n)]) => Fails(path, 2 * i)
  <2> DEFINE next == 2 * After(i, n) - 1
  <2>1. waits[i] = At(2 * i - 1) /\ blockers[i] = At(2 * i) /\ waits[After(i, n)] = At(next) /\ Odd(next)
    BY <1>5, <1>7, Zenon
  <2>2. /\ 2 * i \in 2..length /\ Odd(2 * i - 1) /\ ~Odd(2 * i) /\ (2 * i - 1) + 1 = 2 * i /\ After(2 * i, length) = next
        /\ (2 * i = length /\ next = 1) \/ (next \in 2..length /\ next - 1 = 2 * i)
    BY <1>5, Zenon
  <2> HIDE DEF next
  <2>3. Seen(At(2 * i - 1), At(2 * i)) /\ At(2 * i).txn = At(next).txn BY <2>1, <2>2, <1>1, Zenon
  <2>4. (Gone(At(2 * i - 1), At(2 * i)) => Fails(path, 2 * i - 1)) /\ (Over(At(next)) => Fails(path, 2 * i))
    BY <2>2, <1>3, Zenon
  <2> QED BY <2>1, <2>3, <2>4, Zenon
<1>9. SeenCycle(waits, blockers, n) BY <1>4, <1>6, <1>8, Zenon DEF SeenCycle
<1>10. SafeToKill(waits[1]) \/ \E i \in 1..n : Over(waits[i]) \/ Gone(waits[i], blockers[i]) BY <1>9, RealOrEnded, Zenon
<1>11. 1 \in 1..n /\ 2 * 1 - 1 = 1 /\ \A i \in 1..n : \E j \in 1..n : After(j, n) = i
  <2>1. \A i \in 1..n : LET j == IF i = 1 THEN n ELSE i - 1 IN j \in 1..n /\ After(j, n) = i BY ONLY <1>4 DEF After
  <2>2. 1 \in 1..n /\ 2 * 1 - 1 = 1 BY ONLY <1>4
  <2> QED BY <2>1, <2>2, Zenon
<1>12. waits[1] = path[1] BY <1>7, <1>11 DEF At
<1>13. \A i \in 1..n : Over(waits[i]) \/ Gone(waits[i], blockers[i]) => \E j \in 1..length : Fails(path, j)
  <2>1. \A i \in 1..n : 2 * i - 1 \in 1..length /\ 2 * i \in 1..length BY <1>5, Zenon
  <2>2. \A i \in 1..n : /\ Gone(waits[i], blockers[i]) => \E j \in 1..length : Fails(path, j)
                        /\ Over(waits[After(i, n)]) => \E j \in 1..length : Fails(path, j)
    BY <2>1, <1>8, Zenon
  <2> QED BY <2>2, <1>11, Zenon
<1> QED BY <1>2, <1>10, <1>12, <1>13, Zenon DEF Lap, Travelled, length

\* What the invariant says of a message under way.
LEMMA Arriving ==
    ASSUME Invariant
    PROVE  /\ LocksOK /\ CyclesAreRecorded /\ NoPhantom
           /\ \A m \in Of("probe") : m.round \in Nat /\ Travelled(m.path)
           /\ \A m \in Of("validate") : Lap(m.cycle, m.at)
  BY Zenon DEF Invariant, ProbesHaveTravelled, LapsAreRealOrDoomed, Of

\* A round starts with a path of one wait.
LEMMA StartRoundKeeps == ASSUME Invariant, StartRound PROVE Invariant'
<1> DEFINE Started(h) == [h EXCEPT !.round = @ + 1]
<1>1. PICK t \in Txns : /\ home[t].phase = "waiting"
                        /\ HomeStep(t, Started(home[t]), {Probe(home[t].round + 1, <<WaitOf(t, home[t])>>)})
  BY Zenon DEF StartRound
<1> DEFINE h == home[t]
<1>2. HomeOK(h) /\ h \in HomeStates /\ h.round \in Nat BY Arriving, AboutHome, HomeFields, Zenon
<1>3. WaitOf(t, h) \in Requests BY <1>1, <1>2, WaitOfHome, Zenon DEF Active
<1> HIDE DEF h
<1>4. h.round + 1 \in Nat /\ Travelled(<<WaitOf(t, h)>>) BY <1>2, <1>3 DEF Travelled
<1>5. Started(h) \in HomeStates /\ SamePlace(h, Started(h)) /\ Started(h).epochs = h.epochs
  BY <1>2, <1>4, Zenon DEF HomeStates, SamePlace
<1>6. Fit({Probe(h.round + 1, <<WaitOf(t, h)>>)}) BY <1>4, Messages, Zenon DEF Fit
<1> HIDE DEF Started
<1> QED BY <1>1, <1>5, <1>6, Stepping, Zenon DEF h

\* A site passes a probe on along edges that it has.
LEMMA SiteProbeKeeps == ASSUME Invariant, SiteProbe PROVE Invariant'
<1> DEFINE Out(m) ==
             LET first == m.path[1].txn
             IN {Probe(m.round, Append(m.path, e.blocker)) :
                    e \in {e \in Edges(site[SiteOf(Last(m.path))]) :
                             e.waiter = Last(m.path) /\ (e.blocker.txn.t < first.t \/ e.blocker.txn = first)}}
<1>1. PICK m \in Of("probe") : Odd(Len(m.path)) /\ SiteStep(SiteOf(Last(m.path)), Result(site[SiteOf(Last(m.path))], Out(m)))
  BY Zenon DEF SiteProbe
<1> DEFINE x == SiteOf(Last(m.path))
<1>2. LocksOK /\ m.round \in Nat /\ Travelled(m.path) BY Arriving, Zenon
<1>3. x \in Sites BY <1>2, Extending, RequestFields, Zenon
<1>4. ASSUME NEW e \in Edges(site[x]), e.waiter = Last(m.path) PROVE Travelled(Append(m.path, e.blocker))
  <2>1. e.blocker \in Requests /\ Seen(Last(m.path), e.blocker)
    BY <1>2, <1>3, <1>4, EdgesArePresent, Zenon DEF AllEdges, Seen
  <2> QED BY <2>1, <1>1, <1>2, Extending, Zenon
<1>5. Fit(Out(m)) BY <1>2, <1>4, Messages, Zenon DEF Fit
<1> HIDE DEF Out
<1> QED BY <1>1, <1>3, <1>5, Stepping, Zenon

\* A home adds its own wait to a probe, or starts the second lap from its beginning.
LEMMA FirstLap == ASSUME Mathematics, Invariant, HomeProbe PROVE Invariant'
<1> DEFINE Marked(m, h) ==
             [h EXCEPT !.marks = (@ \ {mark \in h.marks : mark.initiator = m.path[1]})
                                    \cup {[initiator |-> m.path[1], round |-> m.round]}]
           Out(m, wait) == IF wait = m.path[1] THEN {Validate(m.path, 1)}
                           ELSE IF wait.txn # m.path[1].txn THEN {Probe(m.round, Append(m.path, wait))} ELSE {}
<1>1. PICK m \in Of("probe") :
        LET t == Last(m.path).txn.t
        IN ~Odd(Len(m.path)) /\ Stuck(Last(m.path)) /\ HomeStep(t, Marked(m, home[t]), Out(m, WaitOf(t, home[t])))
  BY Zenon DEF HomeProbe
<1> DEFINE b == Last(m.path)
           t == b.txn.t
           h == home[t]
           wait == WaitOf(t, h)
<1>2. LocksOK /\ CyclesAreRecorded /\ m.round \in Nat /\ Travelled(m.path) BY Arriving, Zenon
<1>3. m.path[1] \in Requests /\ b \in Requests /\ t \in Txns BY <1>2, Extending, RequestFields, Zenon
<1>4. HomeOK(h) /\ h \in HomeStates /\ h.marks \subseteq Marks BY <1>2, <1>3, AboutHome, HomeFields, Zenon
<1>5. Active(h) /\ (wait = b \/ TxnOf(t, h) = b.txn) /\ ~Odd(Len(m.path)) BY <1>1, Zenon DEF Stuck, Wants, Waits, Active
<1> HIDE DEF t, h
<1>6. wait \in Requests /\ b.txn = wait.txn BY <1>3, <1>4, <1>5, WaitOfHome, Zenon
<1> HIDE DEF wait
<1>7. Travelled(Append(m.path, wait)) BY <1>2, <1>5, <1>6, Extending, Zenon
<1>8. wait = m.path[1] => Lap(m.path, 1) BY <1>2, <1>5, <1>6, ComingHome, Zenon
<1>9. Fit(Out(m, wait)) BY <1>2, <1>7, <1>8, Messages, Zenon DEF Fit
<1>10. Marked(m, h) \in HomeStates /\ SamePlace(h, Marked(m, h)) /\ Marked(m, h).epochs = h.epochs
  <2> DEFINE new == [initiator |-> m.path[1], round |-> m.round]
             marks == (h.marks \ {mark \in h.marks : mark.initiator = m.path[1]}) \cup {new}
  <2>1. new \in Marks BY <1>2, <1>3, Zenon DEF Marks
  <2>2. Marked(m, h) = [h EXCEPT !.marks = marks] BY Zenon
  <2> HIDE DEF new, Marked
  <2>3. marks \subseteq Marks BY <2>1, <1>4, Zenon
  <2> HIDE DEF marks
  <2> QED BY <2>2, <2>3, <1>4, Zenon DEF HomeStates, SamePlace
<1> HIDE DEF Marked, Out
<1> QED BY <1>1, <1>3, <1>9, <1>10, Stepping, Zenon DEF t, h, wait

\* A check that passes is not the one that must fail.
LEMMA Passing ==
    ASSUME NEW cycle, NEW at, Lap(cycle, at)
    PROVE  /\ cycle[1] \in Requests /\ cycle[at] \in Requests /\ cycle[After(at, Len(cycle))] \in Requests
           /\ (at % Len(cycle)) + 1 = After(at, Len(cycle))
           /\ Odd(at) => at # Len(cycle)
           /\ After(at, Len(cycle)) = 1 <=> at = Len(cycle)
           /\ ~Fails(cycle, at) => IF at = Len(cycle) THEN SafeToKill(cycle[1]) ELSE Lap(cycle, at + 1)
<1> DEFINE n == Len(cycle)
<1>1. cycle \in Seq(Requests) /\ at \in 1..n /\ ~Odd(n) BY Zenon DEF Lap
<1>2. n \in Nat /\ \A i \in 1..n : cycle[i] \in Requests BY <1>1
<1> HIDE DEF n
<1>3. /\ 1 \in 1..n /\ After(at, n) \in 1..n /\ (After(at, n) = 1 <=> at = n) /\ (at # n => at + 1 \in 1..n)
      /\ \A i \in at..n : i = at \/ (at # n /\ i \in (at + 1)..n)
  BY <1>1, <1>2 DEF After
<1>4. \A k \in Nat : \A i \in 1..k : (i % k) + 1 = After(i, k) BY DEF After
<1>5. ~Fails(cycle, at) => IF at = n THEN SafeToKill(cycle[1]) ELSE Lap(cycle, at + 1) BY <1>3, Zenon DEF Lap, n
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, Zenon DEF n

\* A site passes the second lap on only if its edge is present, and so has not gone.
LEMMA SiteValidateKeeps == ASSUME Invariant, SiteValidate PROVE Invariant'
<1>1. PICK m \in Of("validate") :
        LET x == SiteOf(m.cycle[m.at])
        IN /\ Odd(m.at) /\ Edge(m.cycle[m.at], m.cycle[m.at + 1]) \in Edges(site[x])
           /\ SiteStep(x, Result(site[x], {Validate(m.cycle, m.at + 1)}))
  BY Zenon DEF SiteValidate
<1> DEFINE r == m.cycle[m.at]
           b == m.cycle[m.at + 1]
<1>2. LocksOK /\ Lap(m.cycle, m.at) BY Arriving, Zenon
<1>3. r \in Requests /\ SiteOf(r) \in Sites BY <1>2, Passing, RequestFields, Zenon
<1>4. \A u, v : Edge(u, v).waiter = u /\ Edge(u, v).blocker = v BY DEF Edge
<1>5. Present(r, b) BY <1>1, <1>2, <1>3, <1>4, EdgesArePresent
<1>6. Odd(m.at) /\ ~Fails(m.cycle, m.at) BY <1>1, <1>2, <1>3, <1>5, Seeing, Zenon DEF Fails
<1>7. Lap(m.cycle, m.at + 1) BY <1>2, <1>6, Passing, Zenon
<1>8. Fit({Validate(m.cycle, m.at + 1)}) BY <1>7, Messages, Zenon DEF Fit
<1> QED BY <1>1, <1>3, <1>8, Stepping, Zenon

\* A home passes it on only if its wait is not over.  After the last check, the cycle must have been real.
LEMMA HomeValidateKeeps == ASSUME Invariant, HomeValidate PROVE Invariant'
<1>1. PICK m \in Of("validate") :
        LET t == m.cycle[m.at].txn.t
            next == (m.at % Len(m.cycle)) + 1
        IN /\ ~Odd(m.at) /\ Waits(m.cycle[next])
           /\ IF next = 1 THEN KillVictim(t) ELSE HomeStep(t, home[t], {Validate(m.cycle, next)})
  BY Zenon DEF HomeValidate
<1> DEFINE cycle == m.cycle
           at == m.at
           t == cycle[at].txn.t
           next == After(at, Len(cycle))
<1>2. LocksOK /\ NoPhantom /\ Lap(cycle, at) BY Arriving, Zenon
<1>3. /\ cycle[1] \in Requests /\ cycle[at] \in Requests /\ cycle[next] \in Requests
      /\ (at % Len(cycle)) + 1 = next /\ (next = 1 <=> at = Len(cycle))
      /\ ~Fails(cycle, at) => IF at = Len(cycle) THEN SafeToKill(cycle[1]) ELSE Lap(cycle, at + 1)
  BY <1>2, Passing, Zenon
<1>4. /\ ~Odd(at) /\ Waits(cycle[next])
      /\ IF next = 1 THEN KillVictim(t) ELSE HomeStep(t, home[t], {Validate(cycle, next)})
  BY <1>1, <1>3, Zenon
<1> HIDE DEF cycle, at
<1>5. ~Fails(cycle, at) BY <1>3, <1>4, Waiting, Zenon DEF Fails, After
<1>6. CASE next = 1
  <2>1. at = Len(cycle) /\ SafeToKill(cycle[1]) /\ Waits(cycle[1]) BY <1>3, <1>4, <1>5, <1>6, Zenon
  <2>2. KillVictim(cycle[1].txn.t) BY <2>1, <1>2, <1>4, <1>6, Zenon DEF Lap, Last
  <2>3. Quiet /\ NoPhantom' BY <2>1, <2>2, <1>2, <1>3, Killing, Zenon
  <2> QED BY <2>3, Messages, Keeping, Zenon DEF Quiet
<1>7. CASE next # 1
  <2>1. Lap(cycle, next) BY <1>3, <1>5, <1>7, Zenon DEF After
  <2>2. Fit({Validate(cycle, next)}) BY <2>1, Messages, Zenon DEF Fit
  <2>3. t \in Txns /\ home[t] \in HomeStates /\ SamePlace(home[t], home[t])
    BY <1>2, <1>3, RequestFields, AboutHome, Zenon DEF SamePlace
  <2> HIDE DEF t, next
  <2> QED BY <2>2, <2>3, <1>4, <1>7, Stepping, Zenon
<1> QED BY <1>6, <1>7, Zenon

\* At first there is no probe.
LEMMA InitGivesInvariant == Mathematics /\ Init => Invariant
<1> HAVE Mathematics /\ Init
<1>1. LocksOK /\ CyclesAreRecorded /\ NoPhantom /\ \A m \in msgs : ~Foreign(m)
  BY FALSE \in BOOLEAN, Starting, Zenon DEF Init
<1> QED BY <1>1 DEF Invariant, ProbesHaveTravelled, LapsAreRealOrDoomed, Foreign, LockTypes
=============================================================================
