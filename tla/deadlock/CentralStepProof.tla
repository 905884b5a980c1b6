-------------------------- MODULE CentralStepProof --------------------------
(***************************************************************************)
(* Each action of the detector keeps the invariant of CentralInvariant.    *)
(* It leaves the detector with checks, and sends messages, that are        *)
(* justified when it starts.  What is justified stays so.                  *)
(***************************************************************************)
EXTENDS LockingProof, CentralInvariant

Running(d) == Range(d.checks)

\* The detector may go on to be d.
MayBe(d) ==
    /\ d \in DetectorStates /\ \A report \in d.reports : Truthful(report)
    /\ \A stamp \in Stamps : Spent(detector, stamp) => Spent(d, stamp)
    /\ \A c \in Running(d) : Spent(d, c.stamp) /\ Asked(c) /\ RealOrDoomed(c)
    /\ \A c, e \in Running(d) : c.stamp = e.stamp => c.cycle = e.cycle

\* Message m may be sent as it does.
Justified(m, d) ==
    /\ Typed(m)
    /\ m.type = "report" => Truthful(m)
    /\ m.type = "kill" => SafeToKill(m.wait)
    /\ OfCheck(m) => Spent(d, m.check)
    /\ \A c \in Running(d) : c.stamp = m.check =>
        /\ IsQuestion(m) => Matches(m, c.cycle)
        /\ m.type = "confirmed" /\ m.part \in Parts(c) => ~Fails(c.cycle, m.part)

\* The two questions are messages of their own.
LEMMA Questions == \A q \in {EdgeQuestion, WaitQuestion} :
                        /\ q \notin LockTypes /\ q # "report" /\ q # "kill" /\ q # "confirmed"
                        /\ EdgeQuestion # WaitQuestion
  BY Zenon DEF EdgeQuestion, WaitQuestion, LockTypes

\* The types of the detector's parts.
LEMMA DetectorFields ==
    ASSUME NEW d \in DetectorStates
    PROVE  /\ d.central \in BOOLEAN /\ d.epoch \in Nat /\ d.number \in Nat /\ d.reports \subseteq Reports
           /\ d.checks \in Seq(CheckStates) /\ Running(d) \subseteq CheckStates
<1>1. /\ d.central \in BOOLEAN /\ d.epoch \in Nat /\ d.number \in Nat /\ d.reports \subseteq Reports
      /\ d.checks \in Seq(CheckStates)
  BY Zenon DEF DetectorStates
<1>2. \A s \in Seq(CheckStates) : Range(s) \subseteq CheckStates BY DEF Range
<1> QED BY <1>1, <1>2, Zenon DEF Running

\* Each part of a check is about an edge of its cycle.
LEMMA CheckFields ==
    ASSUME NEW c \in CheckStates
    PROVE  /\ c.stamp \in Stamps /\ c.cycle \in Seq(AllEdges) /\ c.confirmed \subseteq Nat
           /\ Len(c.cycle) > 0 => c.cycle[1].waiter \in Requests
           /\ \A part \in Parts(c) : EdgeAt(c.cycle, part).waiter \in Requests /\ EdgeAt(c.cycle, part).blocker \in Requests
<1>1. c.stamp \in Stamps /\ c.cycle \in Seq(AllEdges) /\ c.confirmed \subseteq Nat BY Zenon DEF CheckStates
<1>2. \A s \in Seq(AllEdges) : /\ Len(s) > 0 => s[1] \in AllEdges
                               /\ \A part \in 0..(2 * Len(s) - 1) : EdgeAt(s, part) \in AllEdges
  BY DEF EdgeAt
<1> QED BY <1>1, <1>2, Zenon DEF Parts, AllEdges

\* What the invariant says of the detector and of the messages under way.
LEMMA Unpacking ==
    ASSUME Invariant
    PROVE  /\ LocksOK /\ CyclesAreRecorded /\ NoPhantom /\ MayBe(detector) /\ detector \in DetectorStates
           /\ \A m \in msgs : /\ Typed(m) /\ (OfCheck(m) => Spent(detector, m.check))
                              /\ (m.type = "report" => Truthful(m)) /\ (m.type = "kill" => SafeToKill(m.wait))
  BY DEF Invariant, DetectorOK, DetectorTypeOK, ReportsWereSeen, StampsAreNotReused, QuestionsMatchChecks,
         ChecksAreRealOrDoomed, KillsAreSafe, MayBe, Running

\* The invariant holds after a stable step that is justified.
LEMMA Keeping ==
    ASSUME Invariant, Stable, NoPhantom', NEW d, detector' = d, MayBe(d), \A m \in msgs' \ msgs : Justified(m, d)
    PROVE  Invariant'
<1>1. Monotone /\ d \in DetectorStates BY Zenon DEF Stable, MayBe
<1>2. \A m \in msgs' : /\ Typed(m) /\ (OfCheck(m) => Spent(d, m.check))
                       /\ (m.type = "report" => Truthful(m)) /\ (m.type = "kill" => SafeToKill(m.wait))
  <2> TAKE m \in msgs'
  <2>1. CASE m \in msgs BY <2>1, Unpacking DEF MayBe, Typed
  <2>2. CASE m \notin msgs BY <2>2, Zenon DEF Justified
  <2> QED BY <2>1, <2>2, Zenon
<1>3. ASSUME NEW report, Truthful(report) PROVE Truthful(report)'
  <2>1. \A e \in report.edges : e.waiter \in Requests /\ e.blocker \in Requests
    BY <1>3, Zenon DEF Truthful, Reports, AllEdges
  <2> QED BY <2>1, <1>1, <1>3, Zenon DEF Truthful, Monotone
<1>4. ASSUME NEW c \in Running(d) PROVE Asked(c)' /\ RealOrDoomed(c)'
  <2>1. c \in CheckStates /\ Asked(c) /\ RealOrDoomed(c) BY <1>1, DetectorFields, Zenon DEF MayBe
  <2>2. \A m \in msgs' \ msgs : c.stamp = m.check =>
          /\ IsQuestion(m) => Matches(m, c.cycle)
          /\ m.type = "confirmed" /\ m.part \in Parts(c) => ~Fails(c.cycle, m.part)
    BY Zenon DEF Justified
  <2>3. Asked(c)' BY <2>1, <2>2, Zenon DEF Asked
  <2>4. ASSUME NEW part \in Parts(c), Withheld(c, part) PROVE Withheld(c, part)'
    <3>1. EdgeAt(c.cycle, part).waiter \in Requests /\ EdgeAt(c.cycle, part).blocker \in Requests
      BY <2>1, CheckFields, Zenon
    <3>2. Fails(c.cycle, part)' BY <3>1, <2>4, <1>1, Zenon DEF Withheld, Fails, Monotone
    <3> QED BY <3>2, <2>2, <2>4 DEF Withheld
  <2>5. c.cycle[1].waiter \in Requests BY <2>1, CheckFields, Zenon DEF RealOrDoomed
  <2> QED BY <2>1, <2>3, <2>4, <2>5, <1>1, Zenon DEF RealOrDoomed, Monotone
<1>5. KillsAreSafe' BY <1>1, <1>2, Zenon DEF KillsAreSafe, Typed, Monotone
<1>6. DetectorTypeOK' /\ ReportsWereSeen' BY <1>2, <1>3, Zenon DEF DetectorTypeOK, ReportsWereSeen, MayBe
<1>7. StampsAreNotReused' /\ QuestionsMatchChecks' /\ ChecksAreRealOrDoomed'
  BY <1>2, <1>4 DEF StampsAreNotReused, QuestionsMatchChecks, ChecksAreRealOrDoomed, MayBe, Running
<1> QED BY <1>5, <1>6, <1>7, Zenon DEF Invariant, DetectorOK, Stable

\* A detector that has just crashed or restarted has no checks, and will use no old stamp.
LEMMA Restarting ==
    ASSUME NEW epoch \in Nat, NEW up \in BOOLEAN
    PROVE  LET d == NewDetector(TRUE, epoch, up)
           IN d \in DetectorStates /\ d.reports = {} /\ Running(d) = {} /\ d.epoch = epoch /\ d.up = up
<1>1. <<>> \in Seq(CheckStates) /\ Range(<<>>) = {} /\ 0 \in Nat /\ TRUE \in BOOLEAN BY DEF Range
<1> QED BY <1>1, Zenon DEF NewDetector, DetectorStates, Running

\* A step that sends only Locking's messages keeps the invariant.
LEMMA QuietKeeps == ASSUME Invariant, Quiet, NoPhantom', DetectorStaysOrRestarts PROVE Invariant'
<1>1. MayBe(detector) /\ detector.epoch \in Nat BY Unpacking, DetectorFields, Zenon
<1>2. ASSUME NEW epoch \in Nat, NEW up \in BOOLEAN, epoch = detector.epoch + 1 \/ (epoch = detector.epoch /\ ~up)
      PROVE  MayBe(NewDetector(TRUE, epoch, up))
  <2> DEFINE d == NewDetector(TRUE, epoch, up)
  <2>1. d \in DetectorStates /\ d.reports = {} /\ Running(d) = {} /\ d.epoch = epoch /\ d.up = up BY Restarting, Zenon
  <2> HIDE DEF d
  <2>2. \A stamp \in Stamps : Spent(detector, stamp) => Spent(d, stamp) BY <2>1, <1>1, <1>2 DEF Spent, Stamps
  <2> QED BY <2>1, <2>2, Zenon DEF MayBe, d
<1>3. detector.epoch + 1 \in Nat /\ TRUE \in BOOLEAN /\ FALSE \in BOOLEAN BY <1>1
<1>4. PICK d : detector' = d /\ MayBe(d) BY <1>1, <1>2, <1>3, Zenon DEF DetectorStaysOrRestarts
<1>5. \A m : ~Foreign(m) => Justified(m, d) BY Questions DEF Foreign, LockTypes, Justified, Typed, OfCheck, IsQuestion
<1> QED BY <1>4, <1>5, Keeping, Zenon DEF Quiet

Fit(out, d) == \A m \in out : Foreign(m) /\ Justified(m, d)

\* So does one that adds justified messages.
LEMMA Adding == ASSUME Invariant, NEW out, Adds(out), NEW d, detector' = d, MayBe(d), Fit(out, d) PROVE Invariant'
<1>1. Stable /\ NoPhantom' /\ \A m \in msgs' \ msgs : Justified(m, d) BY Zenon DEF Adds, Fit, Invariant, NoPhantom
<1> QED BY <1>1, Keeping, Zenon

\* A site reports the edges that it has, and leaves its locks alone.
LEMMA Telling ==
    ASSUME LocksOK, NEW x \in Sites
    PROVE  /\ Reported(x) = Result(Reported(x).site, Reported(x).out)
           /\ SameLocks(site[x], Reported(x).site) /\ Fit(Reported(x).out, detector)
<1> DEFINE s == site[x]
           edges == Edges(s)
           number == IF edges = s.edges THEN s.number ELSE s.number + 1
           next == [s EXCEPT !.number = number, !.edges = edges]
           m == [type |-> "report", site |-> x, stamp |-> <<next.epoch, next.number>>, edges |-> edges]
<1>1. s \in SiteStates /\ s.number \in Nat BY AboutSite, SiteFields, Zenon
<1>2. Reported(x) = Result(next, {m}) BY Zenon DEF Reported
<1>3. edges \subseteq AllEdges /\ \A e \in edges : Seen(e.waiter, e.blocker) BY EdgesArePresent, Zenon DEF Seen
<1> HIDE DEF s, edges
<1>4. number \in Nat BY <1>1
<1> HIDE DEF number
<1>5. SameLocks(s, next) BY <1>1, <1>3, <1>4, Zenon DEF SameLocks, Alike, SameNotes, SiteStates
<1> HIDE DEF next
<1>6. next.epoch \in Nat /\ next.number \in Nat BY <1>5, SiteFields, Zenon DEF SameLocks, Alike
<1>7. m \in Reports /\ m.type = "report" /\ m.edges = edges BY <1>3, <1>6, Zenon DEF Reports, Stamps
<1> HIDE DEF m
<1>8. Truthful(m) BY <1>3, <1>7, Zenon DEF Truthful
<1>9. Foreign(m) /\ Justified(m, detector)
  BY <1>7, <1>8, Questions DEF Foreign, LockTypes, Justified, Typed, OfCheck, IsQuestion
<1>10. Reported(x).site = next /\ Reported(x).out = {m} BY <1>2 DEF Result
<1> QED BY <1>2, <1>5, <1>9, <1>10, Zenon DEF Fit, s

\* A question's answer is justified if what it asks about has not ended.
LEMMA Confirming ==
    ASSUME Invariant, NEW m \in msgs,
           \/ m.type = EdgeQuestion /\ ~Gone(m.edge.waiter, m.edge.blocker)
           \/ m.type = WaitQuestion /\ ~Over(m.wait)
    PROVE  Fit({Confirmed(m)}, detector)
<1> DEFINE answer == Confirmed(m)
<1>1. IsQuestion(m) /\ OfCheck(m) BY Zenon DEF IsQuestion, OfCheck
<1>2. m.part \in Nat /\ m.check \in Stamps /\ Spent(detector, m.check) BY <1>1, Unpacking, Zenon DEF Typed
<1>3. ASSUME NEW c \in Running(detector), c.stamp = m.check PROVE ~Fails(c.cycle, m.part)
  <2>1. Matches(m, c.cycle) BY <1>1, <1>3, Unpacking, Zenon DEF MayBe, Asked
  <2> QED BY <2>1, Questions, Zenon DEF Matches, Fails
<1>4. answer.type = "confirmed" /\ answer.check = m.check /\ answer.part = m.part BY Zenon DEF Confirmed
<1> HIDE DEF answer
<1>5. Foreign(answer) /\ Justified(answer, detector)
  BY ONLY <1>2, <1>3, <1>4, Questions DEF Foreign, LockTypes, Justified, Typed, OfCheck, IsQuestion
<1> QED BY <1>5, Zenon DEF Fit, answer

\* A site reports its edges, or confirms one that it has.
LEMMA SitesKeep == ASSUME Invariant, Report \/ ConfirmEdge PROVE Invariant'
<1>1. LocksOK /\ MayBe(detector) BY Unpacking, Zenon
<1>2. ASSUME NEW x \in Sites, NEW result, SiteStep(x, result), Fit(result.out, detector),
             result.site = site[x] \/ SameLocks(site[x], result.site)
      PROVE  Invariant'
  <2>1. Adds(result.out) /\ UNCHANGED detector BY <1>1, <1>2, DetectingAtSite, Zenon DEF Fit
  <2> QED BY <2>1, <1>1, <1>2, Adding, Zenon
<1>3. CASE Report
  <2>1. PICK x \in Sites : SiteStep(x, [Reported(x) EXCEPT !.site.ticking = Edges(site[x]) # {}])
    BY <1>3, Zenon DEF Report
  <2> DEFINE s == Reported(x).site
             out == Reported(x).out
             ticking == Edges(site[x]) # {}
             t == [s EXCEPT !.ticking = ticking]
             result == [Reported(x) EXCEPT !.site.ticking = ticking]
  <2>2. Reported(x) = Result(s, out) /\ SameLocks(site[x], s) /\ Fit(out, detector) /\ ticking \in BOOLEAN
    BY <1>1, Telling, Zenon
  <2>3. SiteStep(x, result) /\ result = [Reported(x) EXCEPT !.site = t] BY <2>1, Zenon
  <2> HIDE DEF s, out, ticking, result
  <2>4. SameLocks(s, t) BY <2>2, s \in SiteStates, Zenon DEF SameLocks, Alike, SameNotes, SiteStates
  <2> HIDE DEF t
  <2>5. result.site = t /\ result.out = out BY <2>2, <2>3 DEF Result
  <2>6. SameLocks(site[x], t) BY <2>2, <2>4 DEF SameLocks, Alike, SameNotes
  <2> QED BY <2>2, <2>3, <2>5, <2>6, <1>2, Zenon
<1>4. CASE ConfirmEdge
  <2>1. PICK m \in Of(EdgeQuestion) :
          LET x == SiteOf(m.edge.waiter)
          IN SiteStep(x, IF m.edge \in Edges(site[x]) THEN Result(site[x], {Confirmed(m)}) ELSE Reported(x))
    BY <1>4, Zenon DEF ConfirmEdge, EdgeQuestion
  <2> DEFINE x == SiteOf(m.edge.waiter)
  <2>2. m \in msgs /\ m.type = EdgeQuestion /\ m.edge.waiter \in Requests BY Unpacking, Zenon DEF Of, Typed, AllEdges
  <2>3. x \in Sites BY <2>2, RequestFields, Zenon
  <2>4. CASE m.edge \in Edges(site[x])
    <3>1. ~Gone(m.edge.waiter, m.edge.blocker) BY <2>2, <2>3, <2>4, <1>1, EdgesArePresent, Seeing, Zenon
    <3>2. Fit({Confirmed(m)}, detector) BY <3>1, <2>2, Confirming, Zenon
    <3>3. \A s, out : Result(s, out).site = s /\ Result(s, out).out = out BY DEF Result
    <3>4. SiteStep(x, Result(site[x], {Confirmed(m)})) BY <2>1, <2>4, Zenon
    <3> QED BY <3>2, <3>3, <3>4, <2>3, <1>2
  <2>5. CASE m.edge \notin Edges(site[x])
    <3>1. SiteStep(x, Reported(x)) BY <2>1, <2>5, Zenon
    <3> QED BY <3>1, <2>3, <1>1, <1>2, Telling, Zenon
  <2> QED BY <2>4, <2>5, Zenon
<1> QED BY <1>3, <1>4, Zenon

\* A home confirms only a wait that it is still in, and so one that is not over.
LEMMA ConfirmWaitKeeps == ASSUME Invariant, ConfirmWait PROVE Invariant'
<1>1. PICK m \in Of(WaitQuestion) : Waits(m.wait) /\ HomeStep(m.wait.txn.t, home[m.wait.txn.t], {Confirmed(m)})
  BY Zenon DEF ConfirmWait, WaitQuestion
<1> DEFINE t == m.wait.txn.t
<1>2. LocksOK /\ MayBe(detector) /\ m \in msgs /\ m.type = WaitQuestion /\ m.wait \in Requests
  BY Unpacking, Zenon DEF Of, Typed
<1>3. Fit({Confirmed(m)}, detector) BY <1>1, <1>2, Waiting, Confirming, Zenon
<1>4. t \in Txns /\ home[t] \in HomeStates /\ SamePlace(home[t], home[t])
  BY <1>2, RequestFields, AboutHome, Zenon DEF SamePlace
<1>5. Adds({Confirmed(m)}) /\ UNCHANGED detector BY <1>1, <1>2, <1>3, <1>4, DetectingAtHome, Zenon DEF Fit
<1> QED BY <1>2, <1>3, <1>5, Adding, Zenon

\* A kill finds a wait that is safe to kill.
LEMMA KillKeeps == ASSUME Invariant, Kill PROVE Invariant'
<1>1. PICK m \in Of("kill") : Waits(m.wait) /\ KillVictim(m.wait.txn.t) BY Zenon DEF Kill
<1>2. LocksOK /\ NoPhantom /\ m.wait \in Requests /\ SafeToKill(m.wait) BY Unpacking, Zenon DEF Of, Typed
<1>3. Quiet /\ UNCHANGED detector /\ NoPhantom' BY <1>1, <1>2, Killing, Zenon
<1> QED BY <1>3, QuietKeeps, Zenon DEF DetectorStaysOrRestarts

\* A step of the detector keeps the invariant if it is justified.
LEMMA Detecting == ASSUME Invariant, NEW d, NEW out, DetectorStep(d, out), MayBe(d), Fit(out, d) PROVE Invariant'
<1>1. detector' = d /\ msgs' = msgs \cup out /\ UNCHANGED <<home, site>> /\ Observe({}) BY DEF DetectorStep
<1>2. LocksOK /\ detector'.central \in BOOLEAN /\ \A m \in msgs' \ msgs : Foreign(m)
  BY <1>1, DetectorFields, Zenon DEF Invariant, MayBe, Fit
<1>3. Adds(out) BY <1>1, <1>2, Elsewhere, Zenon DEF Adds
<1> QED BY <1>1, <1>3, Adding, Zenon

\* A part that is withheld is never confirmed, so a check that is complete was real.
LEMMA CountConfirmedKeeps == ASSUME Invariant, CountConfirmed PROVE Invariant'
<1> DEFINE Counted(m, i) == [detector.checks[i] EXCEPT !.confirmed = @ \cup {m.part}]
           Order(c) == [type |-> "kill", wait |-> c.cycle[1].waiter]
<1>1. PICK m \in Of("confirmed"), i \in DOMAIN detector.checks :
        LET c == Counted(m, i)
        IN /\ c.stamp = m.check
           /\ DetectorStep([detector EXCEPT !.checks[i] = c], IF c.confirmed = Parts(c) THEN {Order(c)} ELSE {})
  BY Zenon DEF CountConfirmed
<1> DEFINE before == detector.checks
           old == before[i]
           c == Counted(m, i)
           after == [before EXCEPT ![i] = c]
           d == [detector EXCEPT !.checks = after]
<1>2. MayBe(detector) /\ detector \in DetectorStates /\ m \in msgs /\ m.type = "confirmed" /\ m.part \in Nat
  BY Unpacking, Zenon DEF Of, Typed, OfCheck
<1>3. before \in Seq(CheckStates) /\ i \in DOMAIN before /\ old \in Running(detector) /\ old \in CheckStates
  BY <1>2, DetectorFields, Zenon DEF Running, Range
<1>4. /\ c = [old EXCEPT !.confirmed = old.confirmed \cup {m.part}] /\ c.stamp = m.check
      /\ DetectorStep(d, IF c.confirmed = Parts(c) THEN {Order(c)} ELSE {})
  BY <1>1, Zenon
<1> HIDE DEF Counted, before, old, c
<1>5. c \in CheckStates /\ c.stamp = old.stamp /\ c.cycle = old.cycle /\ c.confirmed = old.confirmed \cup {m.part}
  BY <1>2, <1>3, <1>4, Zenon DEF CheckStates
<1>6. after \in Seq(CheckStates) /\ \A e \in Range(after) : e = c \/ e \in Range(before)
  <2>1. c \in CheckStates BY <1>5, Zenon
  <2> QED BY ONLY <2>1, <1>3 DEF Range
<1> HIDE DEF after
<1>7. /\ d \in DetectorStates /\ d.checks = after /\ d.reports = detector.reports
      /\ d.epoch = detector.epoch /\ d.number = detector.number /\ d.up = detector.up
  BY <1>2, <1>6, Zenon DEF DetectorStates
<1> HIDE DEF d
<1>8. Asked(c) /\ RealOrDoomed(c)
  <2>1. Asked(old) /\ RealOrDoomed(old) BY <1>2, <1>3, Zenon DEF MayBe
  <2>2. c.stamp = m.check /\ c.stamp = old.stamp /\ c.cycle = old.cycle /\ m \in msgs /\ m.type = "confirmed"
    BY <1>2, <1>4, <1>5, Zenon
  <2>3. \A part \in c.confirmed : part \in old.confirmed \/ part = m.part BY <1>5, Zenon
  <2>4. \A part : Withheld(old, part) => Withheld(c, part) BY <2>2, <2>3, Zenon DEF Withheld
  <2>5. Parts(c) = Parts(old) BY <2>2, Zenon DEF Parts
  <2> QED BY <2>1, <2>2, <2>4, <2>5 DEF Asked, RealOrDoomed
<1>9. MayBe(d)
  <2>1. \A stamp : Spent(d, stamp) <=> Spent(detector, stamp) BY <1>7 DEF Spent
  <2>2. /\ \A e \in Running(d) : e = c \/ e \in Running(detector)
        /\ old \in Running(detector) /\ c.stamp = old.stamp /\ c.cycle = old.cycle
    BY <1>3, <1>5, <1>6, <1>7, Zenon DEF Running, before
  <2> QED BY <2>1, <2>2, <1>2, <1>7, <1>8 DEF MayBe
<1>10. ASSUME c.confirmed = Parts(c) PROVE Fit({Order(c)}, d)
  <2> DEFINE order == Order(c)
  <2>1. order.type = "kill" /\ order.wait = c.cycle[1].waiter BY Zenon
  <2> HIDE DEF order, Order
  <2>2. SafeToKill(order.wait) /\ order.wait \in Requests
    BY <2>1, <1>5, <1>8, <1>10, CheckFields, Zenon DEF RealOrDoomed, Withheld
  <2>3. Foreign(order) /\ Justified(order, d)
    BY <2>1, <2>2, Questions DEF Foreign, LockTypes, Justified, Typed, OfCheck, IsQuestion
  <2> QED BY <2>3, Zenon DEF Fit, order
<1> HIDE DEF Order
<1>11. Fit(IF c.confirmed = Parts(c) THEN {Order(c)} ELSE {}, d) BY <1>10, Zenon DEF Fit
<1> QED BY <1>4, <1>9, <1>11, Detecting, Zenon

\* The parts that ask about edge i of a cycle.
LEMMA PartsOfEdge ==
    ASSUME NEW n \in Nat, NEW i \in 1..n
    PROVE  /\ 2 * i - 2 \in 0..(2 * n - 1) /\ 2 * i - 2 \in Nat /\ (2 * i - 2) % 2 = 0 /\ (2 * i - 2) \div 2 + 1 = i
           /\ 2 * i - 1 \in 0..(2 * n - 1) /\ 2 * i - 1 \in Nat /\ (2 * i - 1) % 2 # 0 /\ (2 * i - 1) \div 2 + 1 = i
  OBVIOUS

\* A check with a new stamp, of a cycle of edges that have been seen, is real or doomed from the start.
LEMMA Opening ==
    ASSUME Mathematics, Invariant, NEW c \in CheckStates, ~Spent(detector, c.stamp), c.confirmed = {},
           IsCycle(c.cycle), \A i \in 1..Len(c.cycle) : Seen(c.cycle[i].waiter, c.cycle[i].blocker)
    PROVE  Asked(c) /\ RealOrDoomed(c)
<1> DEFINE cycle == c.cycle
           n == Len(cycle)
           waits    == [i \in 1..n |-> cycle[i].waiter]
           blockers == [i \in 1..n |-> cycle[i].blocker]
<1>1. LocksOK /\ CyclesAreRecorded /\ \A m \in msgs : OfCheck(m) => m.check # c.stamp BY Unpacking, Zenon
<1>2. Asked(c) /\ \A part : Fails(cycle, part) => Withheld(c, part) BY <1>1, Zenon DEF Asked, Withheld, OfCheck
<1>3. /\ cycle \in Seq(AllEdges) /\ n > 0 /\ Parts(c) = 0..(2 * n - 1)
      /\ \A i \in 1..n : Seen(cycle[i].waiter, cycle[i].blocker) /\ cycle[i].blocker.txn = cycle[After(i, n)].waiter.txn
  BY CheckFields, Zenon DEF IsCycle, After, Parts
<1> HIDE DEF cycle
<1>4. n \in Nat /\ n \in Nat \ {0} /\ 1 \in 1..n /\ \A i \in 1..n : cycle[i] \in AllEdges /\ After(i, n) \in 1..n
  <2>1. cycle \in Seq(AllEdges) /\ n > 0 BY <1>3, Zenon
  <2> QED BY ONLY <2>1 DEF After
<1> HIDE DEF n
<1>5. /\ waits \in [1..n -> Requests] /\ blockers \in [1..n -> Requests]
      /\ \A i \in 1..n : waits[i] = cycle[i].waiter /\ blockers[i] = cycle[i].blocker
  BY <1>4, Zenon DEF AllEdges
<1> HIDE DEF waits, blockers
<1>6. SeenCycle(waits, blockers, n) BY <1>3, <1>4, <1>5, Zenon DEF SeenCycle
<1>7. SafeToKill(waits[1]) \/ \E i \in 1..n : Over(waits[i]) \/ Gone(waits[i], blockers[i])
  BY <1>1, <1>6, RealOrEnded, Zenon
<1>8. ASSUME NEW i \in 1..n, Over(waits[i]) \/ Gone(waits[i], blockers[i]) PROVE \E part \in Parts(c) : Fails(cycle, part)
  <2>1. /\ 2 * i - 2 \in Parts(c) /\ (2 * i - 2) % 2 = 0 /\ EdgeAt(cycle, 2 * i - 2) = cycle[i]
        /\ 2 * i - 1 \in Parts(c) /\ (2 * i - 1) % 2 # 0 /\ EdgeAt(cycle, 2 * i - 1) = cycle[i]
    BY <1>3, <1>4, PartsOfEdge, Zenon DEF EdgeAt
  <2>2. Over(cycle[i].waiter) \/ Gone(cycle[i].waiter, cycle[i].blocker) BY <1>5, <1>8, Zenon
  <2>3. Fails(cycle, 2 * i - 2) \/ Fails(cycle, 2 * i - 1) BY <2>1, <2>2, Zenon DEF Fails
  <2> QED BY <2>1, <2>3, Zenon
<1>9. Len(c.cycle) > 0 /\ waits[1] = c.cycle[1].waiter BY <1>4, <1>5, Zenon DEF IsCycle, cycle
<1> QED BY <1>2, <1>7, <1>8, <1>9, Zenon DEF RealOrDoomed

\* The questions of a running check are about its cycle.
LEMMA Questioning == ASSUME NEW d, MayBe(d), NEW c \in Running(d) PROVE Fit(Ask(c), d)
<1> DEFINE cycle == c.cycle
           OfEdge(i) == [type |-> EdgeQuestion, check |-> c.stamp, part |-> 2 * i - 2, edge |-> cycle[i]]
           OfWait(i) == [type |-> WaitQuestion, check |-> c.stamp, part |-> 2 * i - 1, wait |-> cycle[i].waiter]
<1>1. c.stamp \in Stamps /\ cycle \in Seq(AllEdges) BY DetectorFields, CheckFields, Zenon DEF MayBe
<1>2. Spent(d, c.stamp) /\ \A e \in Running(d) : e.stamp = c.stamp => e.cycle = cycle BY Zenon DEF MayBe
<1>3. Ask(c) = UNION {{OfEdge(i), OfWait(i)} : i \in DOMAIN cycle} BY Zenon DEF Ask, EdgeQuestion, WaitQuestion
<1> HIDE DEF cycle
<1>4. ASSUME NEW i \in DOMAIN cycle, NEW m \in {OfEdge(i), OfWait(i)} PROVE Foreign(m) /\ Justified(m, d)
  <2>1. Len(cycle) \in Nat /\ i \in 1..Len(cycle) /\ cycle[i] \in AllEdges BY ONLY <1>1, i \in DOMAIN cycle
  <2>2. /\ 2 * i - 2 \in Nat /\ (2 * i - 2) % 2 = 0 /\ EdgeAt(cycle, 2 * i - 2) = cycle[i]
        /\ 2 * i - 1 \in Nat /\ (2 * i - 1) % 2 # 0 /\ EdgeAt(cycle, 2 * i - 1) = cycle[i]
    BY <2>1, PartsOfEdge, Zenon DEF EdgeAt
  <2>3. /\ m.check = c.stamp
        /\ \/ m.type = EdgeQuestion /\ m.part = 2 * i - 2 /\ m.edge = cycle[i]
           \/ m.type = WaitQuestion /\ m.part = 2 * i - 1 /\ m.wait = cycle[i].waiter
    OBVIOUS
  <2> HIDE DEF OfEdge, OfWait
  <2>4. Matches(m, cycle) /\ m.part \in Nat /\ m.check = c.stamp BY <2>2, <2>3, Zenon DEF Matches
  <2>5. (m.type = EdgeQuestion /\ m.edge \in AllEdges) \/ (m.type = WaitQuestion /\ m.wait \in Requests)
    BY <2>1, <2>3, Zenon DEF AllEdges
  <2>6. \A e \in Running(d) : e.stamp = m.check => Matches(m, e.cycle) BY <2>4, <1>2, Zenon
  <2>7. m.check \in Stamps /\ Spent(d, m.check) BY <2>4, <1>1, <1>2, Zenon
  <2> QED BY <2>4, <2>5, <2>6, <2>7, Questions DEF Foreign, Justified, Typed
<1> HIDE DEF OfEdge, OfWait
<1> QED BY <1>3, <1>4 DEF Fit

\* The new cycles take the next numbers, one each.
LEMMA Numbering ==
    ASSUME Mathematics, NEW found, NEW n \in Nat
    PROVE  /\ New(found, n) \in Nat
           /\ \A i \in 1..n : /\ New(found, i) \in Nat /\ New(found, i) <= New(found, n)
                              /\ Old(found[i]) = {} => New(found, i) > 0 /\ \A j \in 1..n : j < i => New(found, j) < New(found, i)
<1> DEFINE Fresh(j) == Old(found[j]) = {}
           Upto(i) == {j \in 1..i : Fresh(j)}
<1>1. \A i : New(found, i) = Cardinality(Upto(i)) BY Zenon DEF New
<1> HIDE DEF Fresh
<1>2. ASSUME NEW i \in 0..n, NEW j \in 0..n, j <= i
      PROVE  /\ New(found, j) \in Nat /\ New(found, i) \in Nat /\ New(found, j) <= New(found, i)
             /\ j < i /\ Fresh(i) => New(found, j) < New(found, i)
  <2>1. Upto(i) \in SUBSET (1..n) /\ Upto(j) \in SUBSET Upto(i) /\ (j < i /\ Fresh(i) => i \in Upto(i) /\ i \notin Upto(j))
    BY <1>2
  <2> HIDE DEF Upto
  <2>2. /\ Cardinality(Upto(j)) \in Nat /\ Cardinality(Upto(i)) \in Nat
        /\ Upto(j) = Upto(i) \/ Cardinality(Upto(j)) < Cardinality(Upto(i))
    BY <2>1, Zenon DEF Mathematics, Counting
  <2> QED BY <2>1, <2>2, <1>1
<1> HIDE DEF Upto
<1>3. 0 \in 0..n /\ n \in 0..n /\ n <= n /\ \A i \in 1..n : i \in 0..n /\ i <= n /\ 0 <= i /\ 0 < i OBVIOUS
<1>4. /\ New(found, n) \in Nat
      /\ \A i \in 1..n : /\ New(found, i) \in Nat /\ New(found, i) <= New(found, n)
                         /\ Fresh(i) => New(found, i) > 0 /\ \A j \in 1..n : j < i => New(found, j) < New(found, i)
  BY <1>2, <1>3
<1> QED BY <1>4, Zenon DEF Fresh

\* A merge keeps old checks, and opens new ones with stamps that were never used.
LEMMA MergeReportKeeps == ASSUME Mathematics, Invariant, MergeReport PROVE Invariant'
<1> DEFINE Merging(m, found) ==
             [detector EXCEPT !.reports = Merged(m), !.checks = Checks(found), !.number = @ + New(found, Len(found))]
           Out(m, found) == UNION {Ask(c) : c \in {c \in Range(Checks(found)) : Due(c, m.site)}}
<1>1. PICK m \in Of("report") : \E found : AreCycles(found, Merged(m)) /\ DetectorStep(Merging(m, found), Out(m, found))
  BY Zenon DEF MergeReport
<1>2. PICK found : AreCycles(found, Merged(m)) /\ DetectorStep(Merging(m, found), Out(m, found)) BY <1>1, Zenon
<1> DEFINE n == Len(found)
           checks == Checks(found)
           edges == UNION {r.edges : r \in Merged(m)}
           number == detector.number + New(found, n)
           d == Merging(m, found)
           Stamp(i) == <<detector.epoch, detector.number + New(found, i)>>
           Fresh(i) == Old(found[i]) = {}
<1>3. MayBe(detector) /\ detector \in DetectorStates /\ detector.up BY <1>2, Unpacking, Zenon DEF DetectorStep
<1>4. \A report \in Merged(m) : Truthful(report) BY <1>3, Unpacking, Zenon DEF Merged, MayBe, Of
<1>5. edges \subseteq AllEdges /\ \A e \in edges : Seen(e.waiter, e.blocker) BY <1>4, Zenon DEF Truthful, Reports
<1>6. found \in Seq(Seq(edges)) /\ \A i \in 1..n : IsCycle(found[i]) BY <1>2, Zenon DEF AreCycles
<1>7. d = [detector EXCEPT !.reports = Merged(m), !.checks = checks, !.number = number]
  BY <1>3, Zenon DEF DetectorStates
<1> HIDE DEF edges, Merging, d, Out
<1>8. n \in Nat /\ DOMAIN found = 1..n /\ \A i \in 1..n : found[i] \in Seq(edges) BY ONLY <1>6
<1> HIDE DEF n
<1>9. /\ detector.epoch \in Nat /\ detector.number \in Nat /\ New(found, n) \in Nat
      /\ \A i \in 1..n : /\ New(found, i) \in Nat /\ New(found, i) <= New(found, n)
                         /\ Fresh(i) => New(found, i) > 0 /\ \A j \in 1..n : j < i => New(found, j) < New(found, i)
  BY <1>3, <1>8, DetectorFields, Numbering, Zenon
<1> DEFINE At(i) == checks[i]
           Opened(i) == [stamp |-> Stamp(i), cycle |-> found[i], confirmed |-> {}]
<1>10. \A i \in 1..n : IF Fresh(i) THEN At(i) = Opened(i) ELSE At(i) \in Running(detector)
  <2> TAKE i \in 1..n
  <2>1. At(i) = IF Old(found[i]) # {} THEN CHOOSE c \in Old(found[i]) : TRUE ELSE Opened(i) BY <1>8, Zenon DEF Checks
  <2>2. Old(found[i]) \subseteq Running(detector) BY Zenon DEF Old, Running
  <2> HIDE DEF At, Opened
  <2> QED BY <2>1, <2>2, Zenon
<1> HIDE DEF Fresh, At
<1>11. /\ \A i \in 1..n : Fresh(i) => Stamp(i) \in Stamps /\ ~Spent(detector, Stamp(i))
       /\ \A i, j \in 1..n : Fresh(i) /\ Fresh(j) /\ Stamp(i) = Stamp(j) => i = j
  BY <1>3, <1>8, <1>9 DEF Stamps, Spent
<1> HIDE DEF Stamp
<1>12. ASSUME NEW i \in 1..n, Fresh(i)
       PROVE  At(i) \in CheckStates /\ At(i).stamp = Stamp(i) /\ Asked(At(i)) /\ RealOrDoomed(At(i))
  <2> DEFINE cycle == found[i]
  <2>1. cycle \in Seq(edges) /\ IsCycle(cycle) BY <1>6, <1>8, Zenon
  <2>2. At(i).stamp = Stamp(i) /\ At(i).cycle = cycle /\ At(i).confirmed = {}
    <3>1. At(i) = Opened(i) BY ONLY <1>10, <1>12, Zenon
    <3> QED BY ONLY <3>1
  <2> HIDE DEF cycle
  <2>3. cycle \in Seq(AllEdges) /\ \A j \in 1..Len(cycle) : cycle[j] \in edges BY ONLY <2>1, <1>5
  <2>4. At(i) \in CheckStates /\ ~Spent(detector, At(i).stamp)
    <3>1. At(i) = Opened(i) /\ Stamp(i) \in Stamps /\ ~Spent(detector, Stamp(i)) BY ONLY <1>10, <1>11, <1>12, Zenon
    <3>2. Opened(i) \in CheckStates BY ONLY <3>1, <2>3, Zenon DEF CheckStates, cycle
    <3> QED BY ONLY <3>1, <3>2, <2>2, Zenon
  <2>5. IsCycle(At(i).cycle) /\ \A j \in 1..Len(At(i).cycle) : Seen(At(i).cycle[j].waiter, At(i).cycle[j].blocker)
    BY <2>1, <2>2, <2>3, <1>5, Zenon
  <2> QED BY <2>2, <2>4, <2>5, Opening, Zenon
<1> HIDE DEF Opened
<1>13. checks \in Seq(CheckStates) /\ \A c \in Range(checks) : \E i \in 1..n : c = At(i)
  <2>1. \A i \in 1..n : At(i) \in CheckStates BY <1>3, <1>10, <1>12, DetectorFields, Zenon
  <2>2. checks \in [1..n -> CheckStates] BY <2>1, <1>8, Zenon DEF At, Checks
  <2> HIDE DEF checks
  <2>3. checks \in Seq(CheckStates) BY ONLY <2>2, <1>8
  <2> QED BY <2>2, <2>3, Zenon DEF Range, At
<1>14. number \in Nat /\ Merged(m) \subseteq Reports BY <1>4, <1>9 DEF Truthful
<1> HIDE DEF checks, number
<1>15. /\ d \in DetectorStates /\ d.reports = Merged(m) /\ d.checks = checks /\ d.number = number
       /\ d.epoch = detector.epoch /\ d.up = detector.up
  BY <1>3, <1>7, <1>13, <1>14, Zenon DEF DetectorStates
<1>16. /\ \A stamp \in Stamps : Spent(detector, stamp) => Spent(d, stamp)
       /\ \A i \in 1..n : Spent(d, Stamp(i))
  <2>1. d.number = number /\ d.epoch = detector.epoch /\ d.up = detector.up BY <1>15, Zenon
  <2> QED BY ONLY <2>1, <1>9 DEF Spent, Stamps, Stamp, number
<1>17. MayBe(d)
  <2>1. \A c \in Running(d) : c \in Running(detector) \/ \E i \in 1..n : Fresh(i) /\ c = At(i)
    BY <1>10, <1>13, <1>15, Zenon DEF Running
  <2>2. \A c \in Running(detector) : c.stamp \in Stamps BY <1>3, DetectorFields, CheckFields, Zenon
  <2>3. d \in DetectorStates /\ \A report \in d.reports : Truthful(report) BY <1>4, <1>15, Zenon
  <2> QED BY <2>1, <2>2, <2>3, <1>3, <1>11, <1>12, <1>16 DEF MayBe
<1>18. Fit(Out(m, found), d)
  <2>1. \A c \in Range(Checks(found)) : Fit(Ask(c), d) BY <1>15, <1>17, Questioning, Zenon DEF Running, checks
  <2> QED BY <2>1, Zenon DEF Fit, Out
<1> QED BY <1>2, <1>17, <1>18, Detecting, Zenon DEF d

\* At first there is no report and no check.
LEMMA InitGivesInvariant == Mathematics /\ Init => Invariant
<1> HAVE Mathematics /\ Init
<1>1. LocksOK /\ CyclesAreRecorded /\ NoPhantom /\ \A m \in msgs : ~Foreign(m)
  BY TRUE \in BOOLEAN, Starting, Zenon DEF Init
<1>2. detector \in DetectorStates /\ detector.reports = {} /\ Range(detector.checks) = {}
  <2>1. detector = NewDetector(TRUE, 0, TRUE) /\ TRUE \in BOOLEAN /\ 0 \in Nat BY Zenon DEF Init, LockingInit
  <2> QED BY <2>1, Restarting, Zenon DEF Running
<1>3. \A m \in msgs : Typed(m) /\ ~OfCheck(m) /\ m.type # "report" /\ m.type # "kill"
  BY <1>1, Questions DEF Foreign, LockTypes, Typed, OfCheck, IsQuestion
<1> QED BY <1>1, <1>2, <1>3, Zenon
        DEF Invariant, DetectorOK, DetectorTypeOK, ReportsWereSeen, StampsAreNotReused, QuestionsMatchChecks,
            ChecksAreRealOrDoomed, KillsAreSafe
=============================================================================
