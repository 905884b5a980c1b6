---------------------------- MODULE LockingProof ----------------------------
(***************************************************************************)
(* No action of Locking resumes a wait that is over, or brings back an     *)
(* edge that has gone.  Each action is shown to move the homes and the     *)
(* sites forward, and one lemma draws the conclusion for all of them.      *)
(***************************************************************************)
EXTENDS CycleProof

-----------------------------------------------------------------------------
(* From one record h of a home to the next, g.                             *)

\* Whatever h was waiting for, or had passed, g has passed.
Advances(h, g) ==
    \/ g.epoch > h.epoch
    \/ g.epoch = h.epoch /\ g.phase = "down"
    \/ /\ g.epoch = h.epoch /\ h.phase # "down"
       /\ \/ g.try > h.try
          \/ g.try = h.try /\ g.phase = "done"
          \/ g.try = h.try /\ h.phase # "done" /\ (g.n > h.n \/ (g.n = h.n /\ g.phase = "cancelling"))

SamePlace(h, g) == g.epoch = h.epoch /\ g.phase = h.phase /\ g.try = h.try /\ g.n = h.n

\* The types of a home's parts.
LEMMA HomeFields ==
    ASSUME NEW h \in HomeStates
    PROVE  /\ h.epoch \in Nat /\ h.try \in Nat /\ h.n \in Nat /\ h.n \in 0..Steps /\ h.round \in Nat
           /\ h.held \subseteq Nat /\ h.marks \subseteq Marks /\ h.releasing \subseteq Releases
           /\ h.epochs \in [Sites -> Nat]
  BY DEF HomeStates, Steps

\* An active home's wait is a request, at a site that it has used.
LEMMA WaitOfHome ==
    ASSUME NEW t \in Txns, NEW h, HomeOK(h)
    PROVE  /\ TxnOf(t, h) \in Attempts /\ Used(t, h) \subseteq Sites
           /\ WaitOf(t, h).txn = TxnOf(t, h) /\ TxnOf(t, h).t = t
           /\ Active(h) => WaitOf(t, h) \in Requests /\ SiteOf(WaitOf(t, h)) \in Used(t, h)
<1>1. h.epoch \in Nat /\ h.try \in Nat /\ h.n \in 0..Steps /\ (Active(h) => h.n >= 1) BY HomeFields, Zenon DEF HomeOK
<1>2. TxnOf(t, h) \in Attempts /\ TxnOf(t, h).t = t BY <1>1 DEF TxnOf, Attempt, Attempts
<1>3. 1..h.n \subseteq 1..Steps /\ (Active(h) => h.n \in 1..h.n) BY <1>1 DEF Steps
<1>4. \A a, n : /\ Request(a, n).txn = a /\ Request(a, n).n = n
                /\ a \in Attempts /\ n \in 1..Steps => Request(a, n) \in Requests
  BY Zenon DEF Request, Requests
<1>5. Used(t, h) \subseteq Sites
  <2>1. \A n \in 1..h.n : Request(TxnOf(t, h), n) \in Requests BY <1>2, <1>3, <1>4, Zenon
  <2> QED BY <2>1, RequestFields, Zenon DEF Used
<1>6. WaitOf(t, h).txn = TxnOf(t, h) /\ WaitOf(t, h).n = h.n /\ (Active(h) => WaitOf(t, h) \in Requests)
  BY <1>2, <1>3, <1>4, Zenon DEF WaitOf
<1>7. Active(h) => SiteOf(WaitOf(t, h)) \in Used(t, h) BY <1>3, Zenon DEF WaitOf, Used
<1> QED BY <1>2, <1>5, <1>6, <1>7, Zenon

\* Home g is in the same epoch as h, and knows the same epochs of sites.
Continues(h, g) == g \in HomeStates /\ g.epoch = h.epoch /\ g.epochs = h.epochs

\* Enter sets the phase and the number.
LEMMA Entering ==
    ASSUME NEW h \in HomeStates, NEW phase \in {"waiting", "cancelling", "done"}, NEW n \in 0..Steps
    PROVE  LET g == Enter(h, phase, n) IN Continues(h, g) /\ g.phase = phase /\ g.n = n /\ g.try = h.try
  BY Zenon DEF Enter, Continues, HomeStates

\* Begin starts the next try.
LEMMA Beginning ==
    ASSUME NEW h \in HomeStates
    PROVE  LET g == Begin(h) IN Continues(h, g) /\ g.phase = "waiting" /\ g.n = 1 /\ g.try = h.try + 1
<1> DEFINE e == Enter(h, "waiting", 1)
<1>1. 1 \in 0..Steps /\ "waiting" \in {"waiting", "cancelling", "done"} BY DEF Steps
<1>2. Continues(h, e) /\ e.phase = "waiting" /\ e.n = 1 /\ e.try = h.try BY <1>1, Entering
<1>3. Begin(h) = [e EXCEPT !.try = e.try + 1] BY Zenon DEF Begin
<1> HIDE DEF e
<1>4. e.try + 1 \in Nat BY <1>2 DEF Continues, HomeStates
<1>5. LET g == [e EXCEPT !.try = e.try + 1] IN Continues(e, g) /\ g.phase = e.phase /\ g.n = e.n /\ g.try = e.try + 1
  BY ONLY <1>2, <1>4, Zenon DEF Continues, HomeStates
<1> QED BY <1>2, <1>3, <1>5, Zenon DEF Continues

\* End finishes the present one.
LEMMA Ending ==
    ASSUME NEW t \in Txns, NEW h, HomeOK(h)
    PROVE  LET g == End(t, h) IN Continues(h, g) /\ g.phase = "done" /\ g.try = h.try
<1> DEFINE e == Enter(h, "done", 0)
           all == e.releasing \cup {[type |-> "release", txn |-> TxnOf(t, h), site |-> s] : s \in Used(t, h)}
<1>1. h \in HomeStates /\ 0 \in 0..Steps /\ "done" \in {"waiting", "cancelling", "done"} BY DEF Steps, HomeOK
<1>2. Continues(h, e) /\ e.phase = "done" /\ e.try = h.try BY <1>1, Entering
<1>3. End(t, h) = [e EXCEPT !.held = {}, !.releasing = all] BY <1>2, Zenon DEF End, Continues, HomeStates
<1> HIDE DEF e
<1>4. all \subseteq Releases
  <2>1. e.releasing \subseteq Releases BY <1>2, HomeFields, Zenon DEF Continues
  <2>2. TxnOf(t, h) \in Attempts /\ Used(t, h) \subseteq Sites BY WaitOfHome, Zenon
  <2> QED BY <2>1, <2>2 DEF Releases
<1> HIDE DEF all
<1> QED BY ONLY <1>2, <1>3, <1>4, Zenon DEF Continues, HomeStates

MovesOn(h, g) == HomeOK(g) /\ Advances(h, g) /\ g.epochs = h.epochs

\* A running home that aborts moves on.
LEMMA Aborting == ASSUME NEW t \in Txns, NEW h, HomeOK(h), h.phase # "down" PROVE MovesOn(h, Abort(t, h))
<1> DEFINE e == End(t, h)
           b == Begin(e)
<1>1. Continues(h, e) /\ e.phase = "done" /\ e.try = h.try BY Ending, Zenon
<1> HIDE DEF e
<1>2. Continues(e, b) /\ b.n = 1 /\ b.try = e.try + 1 BY <1>1, Beginning, Zenon DEF Continues
<1> HIDE DEF b
<1>3. h.try \in Nat BY HomeFields, Zenon DEF HomeOK
<1>4. MovesOn(h, e) /\ MovesOn(h, b) BY <1>1, <1>2, <1>3 DEF MovesOn, HomeOK, Advances, Continues, Active
<1> QED BY <1>4, Zenon DEF Abort, e, b

\* So does an active one that proceeds.
LEMMA Proceeding == ASSUME NEW t \in Txns, NEW h, HomeOK(h), Active(h) PROVE MovesOn(h, Proceed(t, h))
<1> DEFINE e == End(t, h)
           g == Enter(h, "waiting", h.n + 1)
<1>1. Continues(h, e) /\ e.phase = "done" /\ e.try = h.try BY Ending, Zenon
<1>2. h \in HomeStates /\ h.n \in Nat BY HomeFields, Zenon DEF HomeOK
<1>3. h.n < Steps => Continues(h, g) /\ g.n = h.n + 1 /\ g.try = h.try
  <2>1. (h.n < Steps => h.n + 1 \in 0..Steps) /\ "waiting" \in {"waiting", "cancelling", "done"} BY <1>2 DEF Steps
  <2> QED BY <2>1, <1>2, Entering
<1> HIDE DEF e, g
<1>4. MovesOn(h, e) /\ (h.n < Steps => MovesOn(h, g))
  BY <1>1, <1>2, <1>3 DEF MovesOn, HomeOK, Advances, Continues, Active
<1> QED BY <1>2, <1>4, Zenon DEF Proceed, e, g

\* A new home knows no epoch of a site but the first.
LEMMA Renewing ==
    ASSUME NEW epoch \in Nat, NEW phase \in {"done", "down"}
    PROVE  LET g == NewHome(epoch, phase)
           IN HomeOK(g) /\ g.epoch = epoch /\ g.phase = phase /\ \A x \in Sites : g.epochs[x] = 0
<1>1. 0 \in 0..Steps /\ 0 \in Nat /\ [s \in Sites |-> 0] \in [Sites -> Nat] BY DEF Steps
<1>2. NewHome(epoch, phase) \in HomeStates BY <1>1, Zenon DEF NewHome, HomeStates
<1> QED BY <1>2 DEF NewHome, HomeOK, Active

\* A new site has no locks.
LEMMA Clearing ==
    ASSUME Mathematics, NEW epoch \in Nat, NEW up \in BOOLEAN
    PROVE  LET s == NewSite(epoch, up) IN SiteOK(s) /\ s.epoch = epoch /\ s.up = up /\ s.queue = <<>>
<1> DEFINE s == NewSite(epoch, up)
<1>1. <<>> \in Seq(Requests) /\ 0 \in Nat /\ [t \in Txns |-> 0] \in [Txns -> Nat] /\ FALSE \in BOOLEAN OBVIOUS
<1>2. s \in SiteStates BY <1>1, Zenon DEF NewSite, SiteStates
<1>3. s.epoch = epoch /\ s.up = up /\ s.queue = <<>> /\ s.holders = {} /\ s.branches = {} BY DEF NewSite
<1>4. Distinct(<<>>) /\ Range(<<>>) = {} BY DEF Distinct, Range
<1> QED BY <1>2, <1>3, <1>4, Zenon DEF Mathematics, FiniteBasics, SiteOK

-----------------------------------------------------------------------------
(* Steps in general.  The short names keep records away from the provers.  *)

EpochOf(x)     == site[x].epoch
Believed(t, x) == home[t].epochs[x]
Named(r)       == Believed(r.txn.t, SiteOf(r))
Past(x, epoch) == Ended(site[x], epoch)
QueuedAt(x, r) == Queued(site[x], r)
Asks(r, epoch) == \E m \in msgs : m.type = "acquire" /\ m.request = r /\ m.epoch = epoch

HomesOK == /\ home \in [Txns -> HomeStates] /\ \A t \in Txns : HomeOK(home[t])
SitesOK == /\ site \in [Sites -> SiteStates] /\ \A x \in Sites : SiteOK(site[x])

\* A wait that is over stays over.  One that goes on names the same epoch of its site.
HomesMove ==
    /\ HomesOK'
    /\ \A t \in Txns, x \in Sites : Believed(t, x)' <= EpochOf(x)
    /\ \A r \in Requests : /\ Over(r) => Over(r)'
                           /\ Waits(r) => Over(r)' \/ (Waits(r)' /\ Named(r)' = Named(r))

SiteKeeps(x) == KeepsEdges(site[x], site'[x])

\* A site queues only what is asked of its present epoch.  It keeps its edges, or ends that epoch.
SiteMoves(x) ==
    /\ EpochOf(x) <= EpochOf(x)' /\ \A epoch \in Nat : Past(x, epoch) => Past(x, epoch)'
    /\ \A r \in Requests : QueuedAt(x, r)' =>
        QueuedAt(x, r) \/ (SiteOf(r) = x /\ Asks(r, EpochOf(x)) /\ ~Past(x, EpochOf(x)))
    /\ \/ SiteKeeps(x)
       \/ (\A r \in Requests : ~QueuedAt(x, r)') /\ \A epoch \in Nat : epoch <= EpochOf(x) => Past(x, epoch)'

SitesMove == SitesOK' /\ \A x \in Sites : SiteMoves(x)

\* A home asks only for its present wait, and a site tells only its own epoch.
Sendable(m) ==
    /\ WellFormed(m)
    /\ m.type = "acquire" => Waits(m.request)' /\ m.epoch = Named(m.request)'
    /\ m.type = "restarted" => m.epoch <= EpochOf(m.site)

\* What has ended stays ended, and what stands either stays or ends.
Monotone ==
    \A r \in Requests :
        /\ Over(r) => Over(r)'
        /\ SafeToKill(r) => SafeToKill(r)'
        /\ \A b \in Requests : (Gone(r, b) => Gone(r, b)') /\ (Seen(r, b) => Seen(r, b)')

Stable == LocksOK' /\ CyclesAreRecorded' /\ Monotone

\* LocksOK, in the short names.
Summary ==
    /\ HomesOK /\ SitesOK /\ detector.central \in BOOLEAN
    /\ \A t \in Txns, x \in Sites : Believed(t, x) <= EpochOf(x)
    /\ \A x \in Sites, r \in Requests : QueuedAt(x, r) => Begun(r) /\ SiteOf(r) = x
    /\ \A m \in msgs : /\ WellFormed(m)
                       /\ m.type = "acquire" => Begun(m.request) /\ m.epoch <= EpochOf(SiteOf(m.request))
                       /\ m.type = "restarted" => m.epoch <= EpochOf(m.site)

\* What follows about the short names in any state of LocksOK.
Meanings ==
    /\ \A x \in Sites : EpochOf(x) \in Nat /\ \A t \in Txns : Believed(t, x) \in Nat
    /\ \A r \in Requests : /\ SiteOf(r) \in Sites /\ Named(r) \in Nat /\ Named(r) <= EpochOf(SiteOf(r))
                           /\ ~(Waits(r) /\ Over(r))
                           /\ Expired(r) <=> /\ ~QueuedAt(SiteOf(r), r)
                                             /\ Waits(r) => Past(SiteOf(r), Named(r))
                                             /\ \A epoch \in Nat : Asks(r, epoch) => Past(SiteOf(r), epoch)

\* Both hold before a step and after it.
LEMMA Summing == (LocksOK <=> Summary) /\ (LocksOK' <=> Summary') /\ (LocksOK => Meanings) /\ (LocksOK' => Meanings')
<1>1. LocksOK <=> Summary
  <2>1. SitesOK => \A x \in Sites : Range(site[x].queue) \subseteq Requests BY SiteFields, Members, Zenon DEF SitesOK
  <2> USE DEF LocksOK, Summary, TypeOK, AdmittedOnce, RequestsAreBegun, EpochsAreKnown,
              HomesOK, SitesOK, Believed, EpochOf, QueuedAt, Queued
  <2>2. LocksOK => Summary BY Zenon
  <2>3. Summary => LocksOK BY <2>1, Zenon
  <2> QED BY ONLY <2>2, <2>3, Zenon
<1>2. LocksOK => Meanings
  <2> HAVE LocksOK
  <2>1. \A x \in Sites : EpochOf(x) \in Nat BY SiteFields, Zenon DEF LocksOK, TypeOK, EpochOf
  <2>2. \A x \in Sites, t \in Txns : Believed(t, x) \in Nat BY HomeFields, Zenon DEF LocksOK, TypeOK, Believed
  <2>3. \A r \in Requests : SiteOf(r) \in Sites /\ Named(r) \in Nat /\ Named(r) <= EpochOf(SiteOf(r))
    BY <1>1, <2>2, RequestFields, Zenon DEF Summary, Named
  <2>4. \A m \in msgs : m.type = "acquire" => m.epoch \in Nat BY Zenon DEF LocksOK, TypeOK, WellFormed
  <2>5. \A r : Expired(r) <=> /\ ~QueuedAt(SiteOf(r), r)
                              /\ Waits(r) => Past(SiteOf(r), Named(r))
                              /\ \A m \in msgs : m.type = "acquire" /\ m.request = r => Past(SiteOf(r), m.epoch)
    BY Zenon DEF Expired, QueuedAt, Queued, Past, Named, Believed
  <2>6. \A r \in Requests : ~(Waits(r) /\ Over(r)) BY Waiting, Zenon
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, <2>6 DEF Meanings, Asks
<1> QED BY <1>1, <1>2, PTL

\* The conclusion, for any step in which the homes and the sites move forward.
LEMMA Moving ==
    ASSUME LocksOK, HomesMove, SitesMove, detector'.central \in BOOLEAN, \A m \in msgs' \ msgs : Sendable(m),
           NEW killed, Observe(killed)
    PROVE  Stable
<1>1. Summary /\ Meanings BY Summing, Zenon
<1>2. \A r \in Requests : Begun(r) => Begun(r)' BY DEF HomesMove, Begun
<1>3. \A r \in Requests, epoch \in Nat : Asks(r, epoch) => Begun(r) /\ epoch <= EpochOf(SiteOf(r))
  BY <1>1, Zenon DEF Summary, Asks
<1>4. \A r \in Requests, epoch \in Nat : Asks(r, epoch)' => Asks(r, epoch) \/ (Waits(r)' /\ epoch = Named(r)')
  BY DEF Asks, Sendable
<1>5. Summary'
  <2>1. \A x \in Sites : EpochOf(x) \in Nat /\ EpochOf(x)' \in Nat /\ EpochOf(x) <= EpochOf(x)'
    BY <1>1, SiteFields, Zenon DEF Meanings, SitesMove, SiteMoves, SitesOK, EpochOf
  <2>2. \A t \in Txns, x \in Sites : Believed(t, x)' \in Nat BY HomeFields, Zenon DEF HomesMove, HomesOK, Believed
  <2>3. \A t \in Txns, x \in Sites : Believed(t, x)' <= EpochOf(x)' BY <2>1, <2>2 DEF HomesMove
  <2>4. \A x \in Sites, r \in Requests : QueuedAt(x, r)' => Begun(r)' /\ SiteOf(r) = x
    BY <1>1, <1>2, <1>3, <2>1 DEF Summary, SitesMove, SiteMoves
  <2>5. \A r \in Requests : SiteOf(r) \in Sites /\ Named(r)' <= EpochOf(SiteOf(r))'
    BY <2>3, RequestFields, Zenon DEF Named
  <2>6. ASSUME NEW m \in msgs'
        PROVE  /\ WellFormed(m)
               /\ m.type = "acquire" => Begun(m.request)' /\ m.epoch <= EpochOf(SiteOf(m.request))'
               /\ m.type = "restarted" => m.epoch <= EpochOf(m.site)'
    <3>1. \/ Sendable(m)
          \/ /\ WellFormed(m) /\ (m.type = "restarted" => m.epoch <= EpochOf(m.site))
             /\ m.type = "acquire" => Begun(m.request) /\ m.epoch <= EpochOf(SiteOf(m.request))
      BY <1>1, Zenon DEF Summary
    <3> QED BY <3>1, <1>2, <2>1, <2>5 DEF Sendable, WellFormed, Begun
  <2> QED BY <2>3, <2>4, <2>6, Zenon DEF Summary, HomesMove, SitesMove
<1>6. LocksOK' /\ Meanings' BY <1>5, Summing, Zenon
<1>7. CyclesAreRecorded' BY Zenon DEF Observe, CyclesAreRecorded
<1>8. ASSUME NEW r \in Requests, SafeToKill(r) PROVE SafeToKill(r)'
  <2>1. Waits(r) /\ Waits(r)' /\ r.txn.t \in cycled => r.txn.t \in cycled' BY Zenon DEF Observe, Waits
  <2> QED BY <2>1, <1>8 DEF SafeToKill, HomesMove
<1>9. ASSUME NEW r \in Requests, NEW b \in Requests PROVE (Gone(r, b) => Gone(r, b)') /\ (Seen(r, b) => Seen(r, b)')
  <2> DEFINE Cut == Removed(site[SiteOf(r)], r, b)
  <2>1. SiteMoves(SiteOf(r)) BY RequestFields, Zenon DEF SitesMove
  <2>2. Begun(r) /\ (Expired(r) \/ ~SiteKeeps(SiteOf(r))) => Expired(r)'
    BY <2>1, <1>1, <1>3, <1>4, <1>6 DEF SiteMoves, HomesMove, Meanings, Begun
  <2>3. SiteKeeps(SiteOf(r)) => (Cut => Cut') /\ (Present(r, b) => Present(r, b)' \/ Cut')
    BY Zenon DEF SiteKeeps, KeepsEdges, Present
  <2>4. (Seen(r, b) => Begun(r)) /\ (Begun(r) => Begun(r)') BY <1>2, Seeing, Zenon
  <2> QED BY <2>2, <2>3, <2>4, Zenon DEF Seen, Gone
<1> QED BY <1>6, <1>7, <1>8, <1>9, Zenon DEF Stable, Monotone, HomesMove

\* Nodes that do not change move forward too.
LEMMA Standing == ASSUME LocksOK PROVE (UNCHANGED home => HomesMove) /\ (UNCHANGED site => SitesMove)
<1>1. Summary /\ Meanings BY Summing, Zenon
<1>2. ASSUME UNCHANGED home PROVE HomesMove
  <2>1. HomesOK' /\ \A t, x : Believed(t, x)' = Believed(t, x) BY <1>1, <1>2 DEF Summary, HomesOK, Believed
  <2>2. \A r : (Over(r) => Over(r)') /\ (Waits(r) => Waits(r)') BY <1>2, Zenon DEF Over, Waits
  <2> QED BY <2>1, <2>2, <1>1 DEF HomesMove, Summary, Named
<1>3. ASSUME UNCHANGED site PROVE SitesMove
  <2>1. SitesOK' BY <1>1, <1>3 DEF Summary, SitesOK
  <2>2. \A x \in Sites : EpochOf(x) <= EpochOf(x) BY <1>1 DEF Meanings
  <2> QED BY <2>1, <2>2, <1>3 DEF SitesMove, SiteMoves, SiteKeeps, KeepsEdges, EpochOf, Past, QueuedAt
<1> QED BY <1>2, <1>3

\* A step that changes nothing is stable.
LEMMA Stuttering == ASSUME LocksOK, CyclesAreRecorded, UNCHANGED vars PROVE Stable
<1>1. home' = home /\ site' = site /\ detector' = detector /\ msgs' = msgs /\ cycled' = cycled BY DEF vars, nodes
<1>2. \A r : (Over(r)' <=> Over(r)) /\ (Waits(r)' <=> Waits(r)) BY <1>1, Zenon DEF Over, Waits
<1>3. LocksOK' BY <1>1, <1>2 DEF LocksOK, TypeOK, AdmittedOnce, RequestsAreBegun, EpochsAreKnown, Begun
<1>4. WaitsFor' = WaitsFor
  <2>1. \A txn : Live(txn)' <=> Live(txn) BY <1>1, Zenon DEF Live
  <2>2. \A x, i : EdgesAt(x, i)' = EdgesAt(x, i) BY <2>1, <1>1 DEF EdgesAt
  <2>3. /\ WaitsFor = UNION {UNION {EdgesAt(x, i) : i \in DOMAIN site[x].queue} : x \in Sites}
        /\ WaitsFor' = UNION {UNION {EdgesAt(x, i)' : i \in DOMAIN site'[x].queue} : x \in Sites}
    BY Zenon DEF WaitsFor, EdgesAt
  <2> QED BY <2>2, <2>3, <1>1
<1>5. OnCycle' = OnCycle BY <1>4, Zenon DEF OnCycle
<1>6. CyclesAreRecorded' BY <1>1, <1>5, Zenon DEF CyclesAreRecorded
<1>7. \A r : Expired(r)' <=> Expired(r) BY <1>1, <1>2 DEF Expired
<1>8. Monotone BY <1>1, <1>2, <1>7 DEF Monotone, SafeToKill, Seen, Gone, Present, Begun
<1> QED BY <1>3, <1>6, <1>8, Zenon DEF Stable

-----------------------------------------------------------------------------
(* The shapes of a step.                                                   *)

LockTypes == {"acquire", "cancel", "granted", "cancelled", "release", "purge", "restarted"}

\* A message of Locking's that may be sent, and a message of a detector's.
Routine(m) == m.type \in LockTypes /\ Sendable(m)
Foreign(m) == m.type \notin LockTypes

\* These may be sent at any time.
LEMMA Sending ==
    /\ \A m : Foreign(m) \/ Routine(m) => Sendable(m)
    /\ \A m \in Answers \cup Releases : Routine(m)
    /\ \A t \in Txns, h \in HomeStates : \A m \in Purges(t, h) : Routine(m)
<1> USE DEF Foreign, Routine, Sendable, WellFormed, LockTypes
<1>1. \A m : Foreign(m) \/ Routine(m) => Sendable(m) OBVIOUS
<1>2. \A m \in Answers \cup Releases : Routine(m) BY DEF Answers, Releases
<1>3. ASSUME NEW t \in Txns, NEW h \in HomeStates, NEW m \in Purges(t, h) PROVE Routine(m)
  <2>1. h.epoch \in Nat BY HomeFields, Zenon
  <2> QED BY <2>1 DEF Purges
<1> HIDE DEF Foreign, Routine, Sendable
<1> QED BY <1>1, <1>2, <1>3, Zenon

\* Home t may become g.  If it stays in a wait, it learns no new epoch of that wait's site.
MayBecome(t, g) ==
    /\ HomeOK(g) /\ \A x \in Sites : g.epochs[x] <= EpochOf(x)
    /\ \/ Advances(home[t], g)
       \/ SamePlace(home[t], g) /\ \A x \in Used(t, home[t]) : g.epochs[x] = home[t].epochs[x]

\* What LocksOK says of one home.
LEMMA AboutHome ==
    ASSUME LocksOK, NEW t \in Txns
    PROVE  /\ HomeOK(home[t]) /\ home[t] \in HomeStates /\ MayBecome(t, home[t])
           /\ \A g : MovesOn(home[t], g) => MayBecome(t, g)
           /\ \A g \in HomeStates : SamePlace(home[t], g) /\ g.epochs = home[t].epochs => MayBecome(t, g)
<1> DEFINE h == home[t]
<1>1. HomeOK(h) /\ \A x \in Sites : h.epochs[x] <= EpochOf(x) BY Zenon DEF LocksOK, TypeOK, EpochsAreKnown, EpochOf
<1>2. \A g : MovesOn(h, g) => MayBecome(t, g) BY <1>1, Zenon DEF MovesOn, MayBecome
<1>3. \A g \in HomeStates : SamePlace(h, g) => HomeOK(g) BY <1>1, Zenon DEF SamePlace, HomeOK, Active
<1>4. \A g \in HomeStates : SamePlace(h, g) /\ g.epochs = h.epochs => MayBecome(t, g) BY <1>1, <1>3, Zenon DEF MayBecome
<1> QED BY <1>1, <1>2, <1>4, Zenon DEF SamePlace, HomeOK

\* A step of one home, which may also ask for its new wait.
LEMMA SettingHome ==
    ASSUME LocksOK, NEW t \in Txns, NEW g, MayBecome(t, g), NEW out, SetHome(t, g, out), NEW killed, Observe(killed),
           \A m \in out : m \in Asking(t, g) \/ Sendable(m)
    PROVE  Stable /\ \A m \in Asking(t, g) : Routine(m)
<1> DEFINE h == home[t]
<1>1. Summary /\ HomeOK(h) /\ h \in HomeStates /\ HomeOK(g) /\ g \in HomeStates
  BY Summing, AboutHome, Zenon DEF MayBecome, HomeOK
<1>2. home' = [home EXCEPT ![t] = g] /\ home \in [Txns -> HomeStates] /\ \A u \in Txns : HomeOK(home[u])
  BY Zenon DEF SetHome, LocksOK, TypeOK
<1>3. HomesOK' /\ home'[t] = g /\ \A u \in Txns \ {t} : home'[u] = home[u] BY <1>1, <1>2 DEF HomesOK
<1>4. \A u \in Txns, x \in Sites : Believed(u, x)' <= EpochOf(x)
  <2> TAKE u \in Txns, x \in Sites
  <2>1. CASE u = t BY <2>1, <1>3, Zenon DEF MayBecome, Believed
  <2>2. CASE u # t BY <2>2, <1>1, <1>3, Zenon DEF Summary, Believed
  <2> QED BY <2>1, <2>2, Zenon
<1>5. ASSUME NEW r \in Requests
      PROVE  (Over(r) => Over(r)') /\ (Waits(r) => Over(r)' \/ (Waits(r)' /\ Named(r)' = Named(r)))
  <2>1. CASE r.txn.t # t
    <3>1. home'[r.txn.t] = home[r.txn.t] BY <2>1, <1>3, RequestFields, Zenon
    <3> QED BY <3>1, Zenon DEF Over, Waits, Named, Believed
  <2>2. CASE r.txn.t = t
    <3>1. (Over(r) <=> Passed(h, r)) /\ (Over(r)' <=> Passed(g, r)) BY <2>2, <1>3, Zenon DEF Over
    <3>2. Waits(r) => h.phase = "waiting" /\ h.epoch = r.txn.epoch /\ h.try = r.txn.try /\ h.n = r.n
      BY <2>2, Waiting, Zenon
    <3>3. /\ h.epoch \in Nat /\ h.try \in Nat /\ h.n \in Nat /\ g.epoch \in Nat /\ g.try \in Nat /\ g.n \in Nat
          /\ r.txn.epoch \in Nat /\ r.txn.try \in Nat /\ r.n \in Nat
      BY <1>1, HomeFields, RequestFields, Zenon DEF Attempts
    <3>4. CASE Advances(h, g)
      <4> HIDE DEF h
      <4> QED BY ONLY <3>1, <3>2, <3>3, <3>4 DEF Advances, Passed
    <3>5. CASE SamePlace(h, g) /\ \A x \in Used(t, h) : g.epochs[x] = h.epochs[x]
      <4>1. (Passed(h, r) => Passed(g, r)) /\ WaitOf(t, g) = WaitOf(t, h) /\ g.phase = h.phase
        <5> HIDE DEF h
        <5> QED BY ONLY <3>5 DEF SamePlace, Passed, WaitOf, TxnOf
      <4>2. Waits(r) => Waits(r)' /\ WaitOf(t, h) = r /\ Active(h) BY <4>1, <2>2, <1>3, Zenon DEF Waits, Active
      <4>3. Waits(r) => SiteOf(r) \in Used(t, h) BY <4>2, <1>1, WaitOfHome, Zenon
      <4>4. Waits(r) => Named(r)' = Named(r) BY <4>3, <3>5, <2>2, <1>3, Zenon DEF Named, Believed
      <4> QED BY <4>1, <4>2, <4>4, <3>1, Zenon
    <3> QED BY <3>4, <3>5, Zenon DEF MayBecome
  <2> QED BY <2>1, <2>2, Zenon
<1>6. HomesMove BY <1>3, <1>4, <1>5, Zenon DEF HomesMove
<1>7. ASSUME NEW m \in Asking(t, g) PROVE Routine(m)
  <2> DEFINE r == WaitOf(t, g)
  <2>1. /\ Active(g) /\ m.request = r /\ m.epoch = g.epochs[SiteOf(r)]
        /\ m.type = IF g.phase = "waiting" THEN "acquire" ELSE "cancel"
    BY DEF Asking
  <2>2. r \in Requests /\ r.txn.t = t
    <3>1. HomeOK(g) /\ Active(g) BY <2>1, <1>1, Zenon
    <3> QED BY <3>1, WaitOfHome
  <2>3. g.epochs[SiteOf(r)] \in Nat BY <2>2, <1>1, HomeFields, RequestFields, Zenon
  <2>4. g.phase = "waiting" => Waits(r)' /\ Named(r)' = g.epochs[SiteOf(r)]
    BY <2>2, <1>3, Zenon DEF Waits, Named, Believed
  <2> HIDE DEF r
  <2> QED BY <2>1, <2>2, <2>3, <2>4 DEF Routine, Sendable, WellFormed, LockTypes
<1>8. SitesMove /\ detector'.central \in BOOLEAN /\ msgs' = msgs \cup out BY <1>1, Standing DEF SetHome, Summary
<1>9. \A m \in msgs' \ msgs : Sendable(m) BY <1>7, <1>8, Zenon DEF Routine
<1> QED BY <1>6, <1>7, <1>8, <1>9, Moving, Zenon

\* What LocksOK says of one site.
LEMMA AboutSite ==
    ASSUME LocksOK, NEW x \in Sites
    PROVE  /\ SiteOK(site[x]) /\ site[x] \in SiteStates /\ site[x].epoch \in Nat /\ Drains(site[x], site[x])
           /\ detector.central \in BOOLEAN
  BY Resting, SiteFields, Zenon DEF LocksOK, TypeOK, AdmittedOnce

\* If one site moves forward, and the others do not change, all do.
LEMMA SettingSite ==
    ASSUME LocksOK, NEW x \in Sites, NEW s, SiteOK(s), site' = [site EXCEPT ![x] = s]
    PROVE  site'[x] = s /\ (SiteMoves(x) => SitesMove)
<1>1. SitesOK /\ s \in SiteStates /\ \A y \in Sites : EpochOf(y) <= EpochOf(y) BY Summing DEF Summary, Meanings, SiteOK
<1>2. SitesOK' /\ site'[x] = s /\ \A y \in Sites \ {x} : site'[y] = site[y] BY <1>1 DEF SitesOK
<1>3. ASSUME NEW y \in Sites \ {x} PROVE SiteMoves(y)
  <2>1. site'[y] = site[y] /\ EpochOf(y) <= EpochOf(y) BY <1>1, <1>2, Zenon
  <2> QED BY ONLY <2>1, Zenon DEF SiteMoves, SiteKeeps, KeepsEdges, EpochOf, Past, QueuedAt
<1> QED BY <1>2, <1>3, Zenon DEF SitesMove

\* What a step adds to the network, if it kills nobody.
Adds(out) == Stable /\ msgs' = msgs \cup out /\ UNCHANGED victims

\* A step of one running site.
LEMMA SiteStepping ==
    ASSUME LocksOK, NEW x \in Sites, NEW result, SiteStep(x, result), Evolves(site[x], result.site),
           \A r \in Requests : Queued(result.site, r) => QueuedAt(x, r) \/ (SiteOf(r) = x /\ Asks(r, EpochOf(x))),
           \A m \in result.out : Sendable(m)
    PROVE  Adds(result.out) /\ UNCHANGED detector
<1> DEFINE s == result.site
<1>1. /\ site' = [site EXCEPT ![x] = s] /\ msgs' = msgs \cup result.out /\ home' = home /\ detector' = detector
      /\ site[x].up /\ Observe({})
  BY Zenon DEF SiteStep
<1>2. site'[x] = s /\ (SiteMoves(x) => SitesMove) BY <1>1, SettingSite, Zenon DEF Evolves
<1>3. EpochOf(x) \in Nat /\ detector'.central \in BOOLEAN BY <1>1, AboutSite, Zenon DEF EpochOf
<1>4. EpochOf(x) <= EpochOf(x) /\ ~(EpochOf(x) < EpochOf(x)) BY ONLY <1>3
<1>5. EpochOf(x)' = EpochOf(x) /\ site'[x].up = site[x].up /\ SiteKeeps(x)
  BY <1>2, Zenon DEF Evolves, Alike, EpochOf, SiteKeeps
<1>6. ~Past(x, EpochOf(x)) /\ \A epoch : Past(x, epoch) => Past(x, epoch)'
  BY <1>1, <1>4, <1>5, Zenon DEF Past, Ended, EpochOf
<1>7. \A r : QueuedAt(x, r)' <=> Queued(s, r) BY <1>2, Zenon DEF QueuedAt
<1>8. SiteMoves(x) BY <1>4, <1>5, <1>6, <1>7, Zenon DEF SiteMoves
<1>9. HomesMove /\ \A m \in msgs' \ msgs : Sendable(m) BY <1>1, Standing, Zenon
<1>10. Stable BY <1>1, <1>2, <1>3, <1>8, <1>9, Moving, Zenon
<1> QED BY <1>1, <1>10, Zenon DEF Adds, Observe

\* A step that changes no home and no site.
LEMMA Elsewhere ==
    ASSUME LocksOK, UNCHANGED <<home, site>>, detector'.central \in BOOLEAN, \A m \in msgs' \ msgs : Foreign(m), Observe({})
    PROVE  Stable /\ UNCHANGED victims
<1>1. HomesMove /\ SitesMove /\ \A m \in msgs' \ msgs : Sendable(m) BY Standing, Sending
<1> QED BY <1>1, Moving, Zenon DEF Observe

\* A detector's step at a site leaves the locks alone.
LEMMA DetectingAtSite ==
    ASSUME LocksOK, NEW x \in Sites, NEW result, SiteStep(x, result), NEW out, result.out = out,
           result.site = site[x] \/ SameLocks(site[x], result.site), \A m \in out : Foreign(m)
    PROVE  Adds(out) /\ UNCHANGED detector
<1>1. Drains(site[x], result.site) BY AboutSite, Resting, Zenon
<1>2. \A m \in result.out : Sendable(m) BY Sending, Zenon
<1> QED BY <1>1, <1>2, SiteStepping, Zenon DEF Drains, NoneJoins, QueuedAt

\* And one at a home leaves the wait alone.
LEMMA DetectingAtHome ==
    ASSUME LocksOK, NEW t \in Txns, NEW g \in HomeStates, SamePlace(home[t], g), g.epochs = home[t].epochs,
           NEW out, HomeStep(t, g, out), \A m \in out : Foreign(m)
    PROVE  Adds(out) /\ UNCHANGED detector
<1>1. MayBecome(t, g) /\ \A m \in out : Sendable(m) BY AboutHome, Sending, Zenon
<1>2. Stable BY <1>1, SettingHome, Zenon DEF HomeStep
<1> QED BY <1>2, Zenon DEF Adds, HomeStep, SetHome, Observe

\* The step is stable, and sends none of a detector's messages.
Quiet == Stable /\ \A m \in msgs' \ msgs : ~Foreign(m)

\* A home's step that sends only Locking's messages.
LEMMA HomeStepping ==
    ASSUME LocksOK, NEW t \in Txns, NEW g, MayBecome(t, g), NEW out, SetHome(t, g, out), NEW killed, Observe(killed),
           out \subseteq Asking(t, g) \cup g.releasing \cup Purges(t, g)
    PROVE  Quiet /\ UNCHANGED detector
<1>1. g \in HomeStates /\ g.releasing \subseteq Releases BY HomeFields, Zenon DEF MayBecome, HomeOK
<1>2. \A m \in out : m \in Asking(t, g) \/ Routine(m) BY <1>1, Sending, Zenon
<1>3. \A m \in out : m \in Asking(t, g) \/ Sendable(m) BY <1>2, Zenon DEF Routine
<1>4. Stable /\ \A m \in Asking(t, g) : Routine(m) BY <1>3, SettingHome, Zenon
<1> QED BY <1>2, <1>4, Zenon DEF Quiet, SetHome, Routine, Foreign

\* MoveHome is one.
LEMMA MovingHome ==
    ASSUME LocksOK, NEW t \in Txns, NEW g, MayBecome(t, g), MoveHome(t, g), NEW killed, Observe(killed)
    PROVE  Quiet /\ UNCHANGED detector
<1> DEFINE out == Asking(t, g) \cup (g.releasing \ home[t].releasing)
<1>1. SetHome(t, g, out) /\ out \subseteq Asking(t, g) \cup g.releasing \cup Purges(t, g) BY Zenon DEF MoveHome
<1> HIDE DEF out
<1> QED BY <1>1, HomeStepping, Zenon

\* To kill a present wait that is safe to kill makes no phantom.
LEMMA Killing ==
    ASSUME LocksOK, NoPhantom, NEW r \in Requests, Waits(r), SafeToKill(r), KillVictim(r.txn.t)
    PROVE  Quiet /\ UNCHANGED detector /\ NoPhantom'
<1> DEFINE t == r.txn.t
<1>1. t \in Txns /\ t \in cycled /\ home[t].phase = "waiting" BY RequestFields, Waiting, Zenon DEF SafeToKill
<1>2. MoveHome(t, Abort(t, home[t])) /\ Observe({t}) BY Zenon DEF KillVictim
<1> HIDE DEF t
<1>3. MayBecome(t, Abort(t, home[t])) BY <1>1, AboutHome, Aborting, Zenon
<1>4. NoPhantom' BY <1>1, <1>2, Zenon DEF Observe, NoPhantom
<1> QED BY <1>1, <1>2, <1>3, <1>4, MovingHome, Zenon

-----------------------------------------------------------------------------
(* The actions.                                                            *)

\* The types of the messages under way.
LEMMA Receiving == ASSUME LocksOK, NEW type, NEW m \in Of(type) PROVE m \in msgs /\ m.type = type /\ WellFormed(m)
  BY Zenon DEF LocksOK, TypeOK, Of

\* The sites' actions.
LEMMA SitesAct ==
    ASSUME Mathematics, LocksOK, Acquire \/ Cancel \/ Release \/ Purge
    PROVE  Quiet /\ UNCHANGED detector /\ UNCHANGED victims
<1> DEFINE Goal == Quiet /\ UNCHANGED detector /\ UNCHANGED victims
<1>1. \A out : Adds(out) /\ UNCHANGED detector /\ (\A m \in out : Routine(m)) => Goal
  BY Zenon DEF Adds, Quiet, Routine, Foreign
<1> SUFFICES Goal OBVIOUS
<1> HIDE DEF Goal
<1>2. ASSUME NEW x \in Sites, NEW result, SiteStep(x, result), Drains(site[x], result.site), \A m \in result.out : Routine(m)
      PROVE  Goal
  <2>1. Adds(result.out) /\ UNCHANGED detector BY <1>2, SiteStepping, Zenon DEF Drains, NoneJoins, QueuedAt, Routine
  <2> QED BY <2>1, <1>1, <1>2, Zenon
<1>3. ASSUME NEW x \in Sites, NEW result \in Later(site[x]), SiteStep(x, result) PROVE Goal
  <2>1. Drains(site[x], result.site) /\ result.out \subseteq Answers BY Results, Zenon
  <2> QED BY <2>1, <1>2, <1>3, Sending, Zenon
<1> DEFINE Refusal(r) == Result(site[SiteOf(r)],
                {[type |-> "restarted", site |-> SiteOf(r), home |-> r.txn.t, epoch |-> site[SiteOf(r)].epoch]})
<1>4. ASSUME NEW r \in Requests, SiteStep(SiteOf(r), Refusal(r)) PROVE Goal
  <2> DEFINE x == SiteOf(r)
             m == [type |-> "restarted", site |-> x, home |-> r.txn.t, epoch |-> EpochOf(x)]
  <2>1. x \in Sites /\ r.txn.t \in Txns /\ EpochOf(x) \in Nat /\ Drains(site[x], site[x])
    BY RequestFields, AboutSite, Zenon DEF EpochOf
  <2>2. Refusal(r).site = site[x] /\ Refusal(r).out = {m} BY Zenon DEF Result, EpochOf
  <2>3. Routine(m) BY ONLY <2>1 DEF Routine, Sendable, WellFormed, LockTypes
  <2> HIDE DEF Refusal, m
  <2> QED BY <2>1, <2>2, <2>3, <1>2, <1>4, Zenon
<1>5. CASE Acquire
  <2>1. PICK m \in Of("acquire") : Admit(m, Acquired) BY <1>5, Zenon DEF Acquire
  <2> DEFINE r == m.request
             x == SiteOf(r)
             s == site[x]
  <2>2. r \in Requests /\ Asks(r, m.epoch) BY Receiving, Zenon DEF WellFormed, Asks
  <2>3. SUFFICES ASSUME m.epoch = EpochOf(x), r.txn \notin s.ended, ~Purged(s, r.txn), Current(s, r),
                        SiteStep(x, Acquired(s, r))
                 PROVE  Goal
    BY <2>1, <2>2, <1>4, Zenon DEF Admit, Current, EpochOf
  <2> HIDE DEF r
  <2>4. x \in Sites /\ SiteOK(s) /\ detector.central \in BOOLEAN BY <2>2, RequestFields, AboutSite, Zenon
  <2>5. Admits(s, r, Acquired(s, r)) BY <2>2, <2>3, <2>4, Acquiring, Zenon
  <2>6. \A a \in Acquired(s, r).out : Routine(a) /\ Sendable(a) BY <2>5, Sending, Zenon DEF Admits
  <2>7. \A q \in Requests : Queued(Acquired(s, r).site, q) => QueuedAt(x, q) \/ (SiteOf(q) = x /\ Asks(q, EpochOf(x)))
    BY <2>2, <2>3, <2>5, Zenon DEF Admits, QueuedAt
  <2>8. Adds(Acquired(s, r).out) /\ UNCHANGED detector BY <2>3, <2>4, <2>5, <2>6, <2>7, SiteStepping, Zenon DEF Admits
  <2> QED BY <2>6, <2>8, <1>1, Zenon
<1>6. CASE Cancel
  <2>1. PICK m \in Of("cancel") : Admit(m, Withdrawn) BY <1>6, Zenon DEF Cancel
  <2> DEFINE r == m.request
             s == site[SiteOf(r)]
  <2>2. r \in Requests BY Receiving, Zenon DEF WellFormed
  <2>3. SUFFICES ASSUME Current(s, r), SiteStep(SiteOf(r), Withdrawn(s, r)) PROVE Goal
    BY <2>1, <2>2, <1>4, Zenon DEF Admit, Current
  <2> HIDE DEF r
  <2>4. SiteOf(r) \in Sites /\ Withdrawn(s, r) \in Later(s) BY <2>2, <2>3, RequestFields, AboutSite, Withdrawing, Zenon
  <2> QED BY <2>3, <2>4, <1>3, Zenon
<1>7. CASE Release
  <2>1. PICK m \in Of("release") : SiteStep(m.site, Finish(site[m.site], m.txn, {})) BY <1>7, Zenon DEF Release
  <2>2. m.site \in Sites /\ m.txn \in Attempts /\ {} \subseteq Answers BY Receiving, Zenon DEF WellFormed
  <2>3. Finish(site[m.site], m.txn, {}) \in Later(site[m.site]) BY <2>2, AboutSite, Finishing, Zenon
  <2> QED BY <2>1, <2>2, <2>3, <1>3, Zenon
<1>8. CASE Purge
  <2>1. PICK m \in Of("purge") : SiteStep(m.site, FinishOrphans(AfterPurge(site[m.site], m.home, m.epoch)))
    BY <1>8, Zenon DEF Purge, AfterPurge
  <2>2. m.site \in Sites /\ m.home \in Txns /\ m.epoch \in Nat BY Receiving, Zenon DEF WellFormed
  <2>3. Drains(site[m.site], AfterPurge(site[m.site], m.home, m.epoch)) BY <2>2, AboutSite, Purging, Zenon
  <2> QED BY <2>1, <2>2, <2>3, <1>3, FinishingOrphans, Zenon
<1> QED BY <1>5, <1>6, <1>7, <1>8, Zenon

\* The homes' actions.
LEMMA HomesAct ==
    ASSUME LocksOK, Answered \/ Restarted \/ SendRequest \/ SendRelease \/ SendPurge \/ TimeOut \/ GiveUp
    PROVE  Quiet /\ UNCHANGED detector /\ UNCHANGED victims
<1>1. Observe({}) BY Zenon DEF Answered, Restarted, SendRequest, SendRelease, SendPurge, TimeOut, GiveUp, HomeStep
<1> DEFINE Goal == Quiet /\ UNCHANGED detector
<1> SUFFICES Goal BY <1>1, Zenon DEF Observe
<1>2. \A t \in Txns : \A g : MoveHome(t, g) /\ MayBecome(t, g) => Goal BY <1>1, MovingHome, Zenon
<1>3. \A t \in Txns : \A g, out :
        SetHome(t, g, out) /\ MayBecome(t, g) /\ out \subseteq Asking(t, g) \cup g.releasing \cup Purges(t, g) => Goal
  BY <1>1, HomeStepping
<1> HIDE DEF Goal
<1>4. CASE Answered
  <2> DEFINE Noted(m, h) == IF m.type = "granted" THEN [h EXCEPT !.held = @ \cup {h.n}] ELSE h
  <2>1. PICK m \in Of("granted") \cup Of("cancelled") :
          LET t == m.request.txn.t IN Active(home[t]) /\ MoveHome(t, Proceed(t, Noted(m, home[t])))
    BY <1>4, Zenon DEF Answered
  <2> DEFINE t == m.request.txn.t
             h == home[t]
             g == Noted(m, h)
  <2>2. m.request \in Requests BY Receiving, Zenon DEF WellFormed
  <2>3. t \in Txns /\ HomeOK(h) /\ Active(h) /\ h.n \in Nat BY <2>1, <2>2, RequestFields, AboutHome, HomeFields, Zenon
  <2> HIDE DEF t, h
  <2>4. g \in HomeStates /\ SamePlace(h, g) /\ g.epochs = h.epochs BY ONLY <2>3, Zenon DEF HomeOK, HomeStates, SamePlace
  <2> HIDE DEF g
  <2>5. HomeOK(g) /\ Active(g) BY <2>3, <2>4, Zenon DEF HomeOK, Active, SamePlace
  <2>6. MovesOn(g, Proceed(t, g)) BY <2>3, <2>5, Proceeding, Zenon
  <2>7. \A next : MovesOn(g, next) => MovesOn(h, next) BY ONLY <2>4 DEF MovesOn, Advances, SamePlace
  <2>8. MayBecome(t, Proceed(t, g)) BY <2>3, <2>6, <2>7, AboutHome, Zenon DEF h
  <2> HIDE DEF Noted
  <2> QED BY <2>1, <2>3, <2>8, <1>2, Zenon DEF t, h, g
<1>5. CASE Restarted
  <2>1. PICK m \in Of("restarted") :
          LET g == [home[m.home] EXCEPT !.epochs[m.site] = m.epoch]
          IN /\ g.phase # "down"
             /\ IF m.site \in Used(m.home, g) THEN MoveHome(m.home, Abort(m.home, g)) ELSE SetHome(m.home, g, {})
    BY <1>5, Zenon DEF Restarted
  <2> DEFINE t == m.home
             x == m.site
             e == m.epoch
             h == home[t]
             old == h.epochs
             new == [old EXCEPT ![x] = e]
             g == [h EXCEPT !.epochs[x] = e]
  <2>2. t \in Txns /\ x \in Sites /\ e \in Nat /\ m \in msgs /\ m.type = "restarted" BY Receiving, Zenon DEF WellFormed
  <2>3. e <= EpochOf(x) /\ \A y \in Sites : old[y] <= EpochOf(y) BY <2>2, Zenon DEF LocksOK, EpochsAreKnown, EpochOf
  <2>4. HomeOK(h) /\ h \in HomeStates /\ old \in [Sites -> Nat] BY <2>2, AboutHome, HomeFields, Zenon
  <2>5. /\ g = [h EXCEPT !.epochs = new] /\ g.phase # "down"
        /\ IF x \in Used(t, g) THEN MoveHome(t, Abort(t, g)) ELSE SetHome(t, g, {})
    BY <2>1, Zenon
  <2> HIDE DEF t, x, e, h, old, g
  <2>6. new \in [Sites -> Nat] /\ \A y \in Sites : new[y] <= EpochOf(y) /\ (y # x => new[y] = old[y])
    BY <2>2, <2>3, <2>4
  <2> HIDE DEF new
  <2>7. g \in HomeStates /\ SamePlace(h, g) /\ g.epochs = new
    BY ONLY <2>4, <2>5, <2>6, Zenon DEF HomeStates, SamePlace
  <2>8. HomeOK(g) /\ Used(t, g) = Used(t, h) BY <2>4, <2>7, Zenon DEF HomeOK, Active, SamePlace, Used, TxnOf
  <2>9. CASE x \in Used(t, g)
    <3>1. MovesOn(g, Abort(t, g)) BY <2>2, <2>5, <2>8, Aborting, Zenon
    <3>2. \A next : Advances(g, next) => Advances(h, next) BY ONLY <2>7 DEF Advances, SamePlace
    <3>3. MayBecome(t, Abort(t, g)) BY <3>1, <3>2, <2>6, <2>7, Zenon DEF MayBecome, MovesOn, h
    <3> QED BY <3>3, <2>2, <2>5, <2>9, <1>2, Zenon
  <2>10. CASE x \notin Used(t, g)
    <3>1. Used(t, h) \subseteq Sites \ {x} BY <2>2, <2>4, <2>8, <2>10, WaitOfHome, Zenon
    <3>2. MayBecome(t, g) BY <3>1, <2>6, <2>7, <2>8, Zenon DEF MayBecome, h, old
    <3> QED BY <3>2, <2>2, <2>5, <2>10, <1>3, Zenon
  <2> QED BY <2>9, <2>10, Zenon
<1>6. CASE SendRequest \/ SendRelease \/ SendPurge
  <2> DEFINE Due(t) == Asking(t, home[t]) \cup home[t].releasing \cup Purges(t, home[t])
  <2>1. \A t \in Txns : \A out : HomeStep(t, home[t], out) /\ out \subseteq Due(t) => Goal
    BY <1>3, AboutHome, Zenon DEF HomeStep
  <2>2. \A t, txn : /\ Asking(t, home[t]) \subseteq Due(t) /\ Purges(t, home[t]) \subseteq Due(t)
                    /\ {m \in home[t].releasing : m.txn = txn} \subseteq Due(t)
    BY Zenon
  <2> HIDE DEF Due
  <2>3. SendRequest \/ SendPurge => Goal BY <2>1, <2>2 DEF SendRequest, SendPurge
  <2>4. SendRelease => Goal
    <3> DEFINE Owed(t, txn) == {m \in home[t].releasing : m.txn = txn}
    <3>1. SendRelease => \E t \in Txns : \E txn : HomeStep(t, home[t], Owed(t, txn)) BY Zenon DEF SendRelease
    <3>2. \A t, txn : Owed(t, txn) \subseteq Due(t) BY <2>2, Zenon
    <3> HIDE DEF Owed
    <3> QED BY <3>1, <3>2, <2>1
  <2> QED BY <2>3, <2>4, <1>6, Zenon
<1>7. CASE TimeOut
  <2>1. PICK t \in Txns : home[t].phase = "waiting" /\ home[t].n = 2 /\ MoveHome(t, Enter(home[t], "cancelling", 2))
    BY <1>7, Zenon DEF TimeOut
  <2> DEFINE h == home[t]
             g == Enter(h, "cancelling", 2)
  <2>2. 2 \in 0..Steps /\ "cancelling" \in {"waiting", "cancelling", "done"} BY DEF Steps
  <2>3. Continues(h, g) /\ g.phase = "cancelling" /\ g.n = 2 /\ g.try = h.try /\ h.phase = "waiting" /\ h.n = 2
    BY <2>1, <2>2, AboutHome, Entering
  <2> HIDE DEF h, g
  <2>4. MovesOn(h, g) BY <2>3 DEF MovesOn, HomeOK, Advances, Continues
  <2> QED BY <2>1, <2>4, <1>2, AboutHome, Zenon DEF h, g
<1>8. CASE GiveUp
  <2>1. PICK t \in Txns : home[t].phase # "down" /\ MoveHome(t, Abort(t, home[t])) BY <1>8, Zenon DEF GiveUp, Active
  <2> QED BY <2>1, <1>2, AboutHome, Aborting, Zenon
<1> QED BY <1>4, <1>5, <1>6, <1>7, <1>8, Zenon

\* All that Locking does to the central detector.
DetectorStaysOrRestarts ==
    \/ detector' = detector
    \/ detector' = NewDetector(TRUE, detector.epoch, FALSE)
    \/ detector' = NewDetector(TRUE, detector.epoch + 1, TRUE)

\* Crashes, recoveries and losses.
LEMMA NodesFail ==
    ASSUME Mathematics, LocksOK, Crash \/ Recover \/ Lose
    PROVE  Quiet /\ DetectorStaysOrRestarts /\ UNCHANGED victims
<1>1. Observe({}) BY Zenon DEF Crash, Recover, Lose
<1> DEFINE Goal == Quiet /\ DetectorStaysOrRestarts
<1> SUFFICES Goal BY <1>1, Zenon DEF Observe
<1>2. ASSUME NEW t \in Txns, NEW g, HomeOK(g), \A x \in Sites : g.epochs[x] = 0, Advances(home[t], g),
             NEW out, out \subseteq Asking(t, g) \cup Purges(t, g), SetHome(t, g, out)
      PROVE  Goal
  <2>1. \A x \in Sites : 0 <= EpochOf(x) BY Summing DEF Meanings
  <2>2. MayBecome(t, g) /\ out \subseteq Asking(t, g) \cup g.releasing \cup Purges(t, g)
    BY <2>1, <1>2, Zenon DEF MayBecome
  <2> QED BY <2>2, <1>1, <1>2, HomeStepping, Zenon DEF DetectorStaysOrRestarts
<1>3. ASSUME NEW t \in Txns, SetHome(t, NewHome(home[t].epoch, "down"), {}) PROVE Goal
  <2> DEFINE g == NewHome(home[t].epoch, "down")
  <2>1. home[t].epoch \in Nat /\ "down" \in {"done", "down"} BY AboutHome, HomeFields, Zenon
  <2>2. HomeOK(g) /\ Advances(home[t], g) /\ \A x \in Sites : g.epochs[x] = 0 BY <2>1, Renewing, Zenon DEF Advances
  <2> HIDE DEF Goal
  <2> QED BY <2>2, <1>2, <1>3, Zenon
<1> DEFINE Revived(t) == Begin(NewHome(home[t].epoch + 1, "done"))
<1>4. ASSUME NEW t \in Txns, SetHome(t, Revived(t), Asking(t, Revived(t)) \cup Purges(t, Revived(t))) PROVE Goal
  <2> DEFINE e == home[t].epoch
             h == NewHome(e + 1, "done")
             g == Revived(t)
  <2>1. e \in Nat BY AboutHome, HomeFields, Zenon
  <2>2. e + 1 \in Nat /\ e + 1 > e /\ 1 >= 1 /\ "done" \in {"done", "down"} BY ONLY <2>1
  <2>3. h \in HomeStates /\ h.epoch = e + 1 /\ \A x \in Sites : h.epochs[x] = 0 BY <2>2, Renewing, Zenon DEF HomeOK
  <2>4. Continues(h, g) /\ g.n = 1 BY <2>3, Beginning, Zenon
  <2> HIDE DEF Goal, h, Revived
  <2>5. HomeOK(g) /\ Advances(home[t], g) /\ \A x \in Sites : g.epochs[x] = 0
    BY <2>2, <2>3, <2>4, Zenon DEF Continues, HomeOK, Advances
  <2> QED BY <2>5, <1>2, <1>4, Zenon
<1>5. ASSUME NEW x \in Sites, UNCHANGED <<home, detector, msgs>>,
             \/ site' = [site EXCEPT ![x] = NewSite(site[x].epoch, FALSE)]
             \/ site' = [site EXCEPT ![x] = NewSite(site[x].epoch + 1, TRUE)]
      PROVE  Goal
  <2>1. EpochOf(x) \in Nat /\ detector.central \in BOOLEAN BY AboutSite, Zenon DEF EpochOf
  <2>2. PICK e \in Nat, up \in BOOLEAN : /\ site' = [site EXCEPT ![x] = NewSite(e, up)]
                                         /\ (e = EpochOf(x) /\ ~up) \/ e = EpochOf(x) + 1
    BY <2>1, EpochOf(x) + 1 \in Nat, <1>5, Zenon DEF EpochOf
  <2> DEFINE s == NewSite(e, up)
  <2>3. SiteOK(s) /\ s.epoch = e /\ s.up = up /\ s.queue = <<>> BY Clearing, Zenon
  <2>4. site'[x] = s /\ (SiteMoves(x) => SitesMove) BY <2>2, <2>3, SettingSite, Zenon
  <2> HIDE DEF s
  <2>5. \A r : ~QueuedAt(x, r)' BY <2>3, <2>4, Range(<<>>) = {}, Zenon DEF QueuedAt, Queued, Range
  <2>6. /\ EpochOf(x)' = e /\ \A epoch : Past(x, epoch)' <=> epoch < e \/ (epoch = e /\ ~up)
        /\ \A epoch : Past(x, epoch) => epoch < EpochOf(x) \/ epoch = EpochOf(x)
        /\ (e = EpochOf(x) /\ ~up) \/ e = EpochOf(x) + 1
    BY <2>2, <2>3, <2>4, Zenon DEF Past, Ended, EpochOf
  <2>7. SiteMoves(x) BY <2>1, <2>5, <2>6 DEF SiteMoves
  <2>8. HomesMove /\ detector'.central \in BOOLEAN /\ detector' = detector /\ msgs' = msgs
    BY <2>1, <1>5, Standing, Zenon
  <2> QED BY <2>4, <2>7, <2>8, <1>1, Moving, Zenon DEF Quiet, DetectorStaysOrRestarts
<1>6. ASSUME UNCHANGED <<home, site>>, msgs' \subseteq msgs, DetectorStaysOrRestarts PROVE Goal
  <2>1. detector'.central \in BOOLEAN
    <3>1. detector.central \in BOOLEAN BY Zenon DEF LocksOK, TypeOK
    <3>2. \A epoch, up : NewDetector(TRUE, epoch, up).central \in BOOLEAN BY Zenon DEF NewDetector
    <3> QED BY <3>1, <3>2, <1>6, Zenon DEF DetectorStaysOrRestarts
  <2> QED BY <2>1, <1>1, <1>6, Elsewhere, Zenon DEF Quiet
<1> HIDE DEF Goal
<1>7. CASE Crash BY <1>7, <1>3, <1>5, <1>6, Zenon DEF Crash, DetectorStaysOrRestarts
<1>8. CASE Recover BY <1>8, <1>4, <1>5, <1>6, Zenon DEF Recover, DetectorStaysOrRestarts
<1>9. CASE Lose BY <1>9, <1>6, Zenon DEF Lose, DetectorStaysOrRestarts
<1> QED BY <1>7, <1>8, <1>9, Zenon

\* What the detectors' proofs need of every step that is not their own.
LEMMA LockingIsQuiet ==
    ASSUME Mathematics, LocksOK, CyclesAreRecorded, Locks \/ Faults \/ UNCHANGED vars
    PROVE  Quiet /\ DetectorStaysOrRestarts /\ UNCHANGED victims
<1>1. UNCHANGED vars => msgs' = msgs /\ detector' = detector /\ victims' = victims BY DEF vars, nodes
<1>2. UNCHANGED vars => Quiet BY <1>1, Stuttering, Zenon DEF Quiet
<1> QED BY <1>1, <1>2, SitesAct, HomesAct, NodesFail, Zenon DEF Locks, Faults, DetectorStaysOrRestarts

-----------------------------------------------------------------------------
(* The first state.                                                        *)

First(t) == Request(Attempt(t, 0, 1), 1)

\* Each transaction's first request has been granted, and nobody is queued yet.
LEMMA FirstSites ==
    ASSUME Mathematics, NEW central, LockingInit(central)
    PROVE  SitesOK /\ \A x \in Sites : EpochOf(x) = 0 /\ site[x].queue = <<>>
<1> DEFINE At(x) == {t \in Txns : SiteOf(First(t)) = x}
           Holder(t) == [request |-> First(t), mode |-> ModeOf(First(t))]
           Branch(t) == [request |-> First(t), cancelled |-> FALSE]
           Site(x) == [NewSite(0, TRUE) EXCEPT !.holders = {Holder(t) : t \in At(x)}, !.branches = {Branch(t) : t \in At(x)}]
<1>1. site = [x \in Sites |-> Site(x)] BY Zenon DEF LockingInit, First
<1>2. \A t \in Txns : First(t) \in Requests BY DEF First, Request, Attempt, Requests, Attempts, Steps
<1>3. \A t \in Txns : /\ Holder(t) \in Holders /\ Branch(t) \in Branches /\ First(t).n \in Nat
                      /\ Holder(t).request = First(t) /\ Branch(t).request = First(t)
  BY <1>2, RequestFields, Zenon DEF Holders, Branches
<1> HIDE DEF Holder, Branch
<1>4. ASSUME NEW x \in Sites PROVE SiteOK(Site(x)) /\ Site(x).epoch = 0 /\ Site(x).queue = <<>>
  <2> DEFINE new == NewSite(0, TRUE)
             holders  == {Holder(t) : t \in At(x)}
             branches == {Branch(t) : t \in At(x)}
             f == [t \in At(x) |-> Branch(t)]
             s == Site(x)
  <2>1. new \in SiteStates /\ new.epoch = 0 /\ new.queue = <<>>
    BY 0 \in Nat, TRUE \in BOOLEAN, Clearing, Zenon DEF SiteOK
  <2>2. At(x) \in SUBSET Txns /\ s = [new EXCEPT !.holders = holders, !.branches = branches] BY Zenon
  <2> HIDE DEF At, new, s, Site
  <2>3. IsFiniteSet(branches)
    <3>1. IsFiniteSet(Txns) BY SizeAssumption, Zenon DEF Mathematics, FiniteBasics, Txns
    <3>2. IsFiniteSet(At(x)) BY <3>1, <2>2, Zenon DEF Mathematics, FiniteParts
    <3>3. Onto(f, At(x), branches) BY Zenon DEF Onto
    <3> HIDE DEF f, branches
    <3> QED BY <3>2, <3>3, Zenon DEF Mathematics, FiniteImage
  <2>4. /\ holders \subseteq Holders /\ branches \subseteq Branches
        /\ \A h \in holders : h.request.n \in Nat /\ \E b \in branches : b.request = h.request
    BY <2>2, <1>3, Zenon
  <2> HIDE DEF holders, branches
  <2>5. s \in SiteStates /\ s.epoch = new.epoch /\ s.queue = new.queue /\ s.holders = holders /\ s.branches = branches
    BY ONLY <2>1, <2>2, <2>4, Zenon DEF SiteStates
  <2>6. Distinct(<<>>) /\ Range(<<>>) = {} /\ \A n \in Nat : n >= n BY DEF Distinct, Range
  <2>7. \A h \in holders : Handled(s, h.request) BY <2>4, <2>5, <2>6, Zenon DEF Handled
  <2> QED BY <2>1, <2>3, <2>5, <2>6, <2>7, Zenon DEF SiteOK, Left, s
<1> HIDE DEF Site
<1> QED BY <1>1, <1>4, Zenon DEF SitesOK, SiteOK, EpochOf

\* The first state is in order, with no cycle and none of a detector's messages.
LEMMA Starting ==
    ASSUME Mathematics, NEW central \in BOOLEAN, LockingInit(central)
    PROVE  LocksOK /\ CyclesAreRecorded /\ NoPhantom /\ \A m \in msgs : ~Foreign(m)
<1> DEFINE new   == NewHome(0, "done")
           began == Begin(new)
           held  == [began EXCEPT !.held = {1}]
<1>1. /\ home = [t \in Txns |-> Proceed(t, held)]
      /\ msgs = UNION {Asking(t, began) \cup {Granted(First(t))} \cup Asking(t, home[t]) : t \in Txns}
  BY Zenon DEF LockingInit, First
<1>2. NoPhantom /\ detector.central \in BOOLEAN BY Zenon DEF LockingInit, NoPhantom, NewDetector
<1>3. SitesOK /\ \A x \in Sites : EpochOf(x) = 0 /\ site[x].queue = <<>> BY FirstSites, Zenon
<1>4. new \in HomeStates /\ \A x \in Sites : new.epochs[x] = 0
  BY 0 \in Nat, "done" \in {"done", "down"}, Renewing, Zenon DEF HomeOK
<1>5. Continues(new, began) /\ began.phase = "waiting" /\ began.n = 1 BY <1>4, Beginning, Zenon
<1> HIDE DEF new, began
<1>6. /\ HomeOK(began) /\ HomeOK(held) /\ Active(held) /\ SamePlace(began, held) /\ held.epochs = began.epochs
  <2>1. began \in HomeStates /\ {1} \in SUBSET Nat /\ 1 >= 1 BY <1>5 DEF Continues
  <2>2. held \in HomeStates /\ SamePlace(began, held) /\ held.epochs = began.epochs
    BY <2>1, Zenon DEF HomeStates, SamePlace
  <2> HIDE DEF held
  <2> QED BY <2>1, <2>2, <1>5 DEF HomeOK, Active, SamePlace
<1> HIDE DEF held
<1>7. \A t \in Txns : MovesOn(held, home[t]) BY <1>1, <1>6, Proceeding, Zenon
<1>8. HomesOK BY <1>1, <1>7, Zenon DEF HomesOK, MovesOn, HomeOK
<1>9. \A x \in Sites : began.epochs[x] = 0 /\ \A t \in Txns : home[t].epochs[x] = 0
  BY <1>4, <1>5, <1>6, <1>7, Zenon DEF MovesOn, Continues
<1> DEFINE Fine(m) == /\ ~Foreign(m) /\ WellFormed(m) /\ m.type # "restarted"
                      /\ m.type = "acquire" => Begun(m.request) /\ m.epoch = 0
<1>10. ASSUME NEW t \in Txns, NEW h \in {began, home[t]}, NEW m \in Asking(t, h) PROVE Fine(m)
  <2> DEFINE r == WaitOf(t, h)
  <2>1. /\ Active(h) /\ m.request = r /\ m.epoch = h.epochs[SiteOf(r)]
        /\ m.type = IF h.phase = "waiting" THEN "acquire" ELSE "cancel"
    BY DEF Asking
  <2>2. r \in Requests /\ r.txn.t = t
    <3>1. HomeOK(h) /\ Active(h) BY <2>1, <1>6, <1>8, Zenon DEF HomesOK
    <3> QED BY <3>1, WaitOfHome
  <2>3. m.epoch = 0
    <3>1. SiteOf(r) \in Sites /\ m.epoch = h.epochs[SiteOf(r)] BY <2>1, <2>2, RequestFields, Zenon
    <3> HIDE DEF r
    <3> QED BY <3>1, <1>9
  <2>4. h = home[t] /\ h.phase = "waiting" => Waits(r) BY <2>2, Zenon DEF Waits
  <2>5. h = began => Over(r)
    <3> DEFINE g == home[t]
    <3>1. r.txn.epoch = h.epoch /\ r.txn.try = h.try /\ r.n = h.n BY DEF WaitOf, TxnOf, Request, Attempt
    <3>2. Advances(held, g) /\ SamePlace(began, held) /\ (Over(r) <=> Passed(g, r))
      BY <1>6, <1>7, <2>2, Zenon DEF MovesOn, Over
    <3> HIDE DEF g, r
    <3> QED BY ONLY <3>1, <3>2 DEF Advances, SamePlace, Passed
  <2> HIDE DEF r
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5 DEF Foreign, LockTypes, WellFormed, Begun
<1>11. \A t \in Txns : Fine(Granted(First(t)))
  <2>1. \A t \in Txns : First(t) \in Requests BY DEF First, Request, Attempt, Requests, Attempts, Steps
  <2> QED BY <2>1 DEF Granted, Foreign, LockTypes, WellFormed
<1> HIDE DEF Fine
<1>12. \A m \in msgs : Fine(m) BY <1>1, <1>10, <1>11
<1>13. Range(<<>>) = {} /\ DOMAIN <<>> = {} /\ 0 <= 0 BY DEF Range
<1>14. Summary
  <2>1. \A t \in Txns, x \in Sites : Believed(t, x) <= EpochOf(x) BY <1>3, <1>9, <1>13, Zenon DEF Believed
  <2>2. \A x \in Sites : \A r : ~QueuedAt(x, r) BY <1>3, <1>13, Zenon DEF QueuedAt, Queued
  <2>3. \A r \in Requests : EpochOf(SiteOf(r)) = 0 BY <1>3, RequestFields, Zenon
  <2> QED BY <2>1, <2>2, <2>3, <1>2, <1>3, <1>8, <1>12 DEF Summary, Fine, WellFormed
<1>15. WaitsFor = {} BY <1>3, <1>13, WaitsForByPlace, Zenon
<1>16. Reach({}, {}) = {} BY {} \in SUBSET Txns, ReachIsClosed, Zenon
<1>17. \A t : {e[2] : e \in {e \in {} : e[1] = t}} = {} BY Zenon
<1>18. CyclesAreRecorded BY <1>15, <1>16, <1>17, Zenon DEF CyclesAreRecorded, OnCycle
<1> QED BY <1>2, <1>12, <1>14, <1>18, Summing, Zenon DEF Fine
=============================================================================
