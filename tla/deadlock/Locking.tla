------------------------------ MODULE Locking ------------------------------
(***************************************************************************)
(* Two-phase locking across nodes: the protocol under the deadlock         *)
(* detectors of CMH, CMHPlain, Central and CentralPlain.  Each action is   *)
(* the handler of the same name in ref/locking.                            *)
(*                                                                         *)
(* Transaction t has a home of its own and the age t, so 1 is the oldest.  *)
(* Each site has one lock.  At first every transaction holds the first     *)
(* lock of its program and has asked for the second.                       *)
(*                                                                         *)
(* A message stays in msgs when it is received, so it can arrive again, in *)
(* any order, or never.  Lose takes one out, which matters for liveness.   *)
(*                                                                         *)
(* Left out: prepared branches, and the acknowledgements of RELEASE and    *)
(* PURGE, which only stop a home from repeating them.                      *)
(***************************************************************************)
EXTENDS Naturals, Sequences, FiniteSets

CONSTANTS
    N,              \* transactions
    Shape,          \* "ring", "upgrade" or "queue"
    Retries,        \* of each transaction
    MaxAborts,      \* this and the rest: in a whole behaviour
    MaxTimeouts,
    MaxCrashes,
    MaxLosses,
    Crashing        \* which may crash, of "home", "site" and "detector"

VARIABLES
    home, site,
    detector,       \* the central node, where there is one
    msgs,
    faults,         \* how many of each there have been
    cycled,         \* history: who has been on a real cycle in its present wait
    victims         \* history: "none", all "real", or some "phantom"

nodes == <<home, site, detector, msgs, faults>>
vars  == <<nodes, cycled, victims>>

Txns == 1..N
Sites == IF Shape = "upgrade" THEN {1} ELSE 1..N

Range(s) == {s[i] : i \in DOMAIN s}

RemoveAt(s, i) == [j \in 1..(Len(s) - 1) |-> IF j < i THEN s[j] ELSE s[j + 1]]

\* Step, applied n times to x.  TLAPS can't reason about RECURSIVE operators.
Repeat(Step(_), x, n) ==
    LET after[k \in 0..n] == IF k = 0 THEN x ELSE Step(after[k - 1]) IN after[n]

-----------------------------------------------------------------------------
(* Programs.  Request 1 of a transaction is for its first lock, and the    *)
(* rest are for its second.  With timeouts, that is asked for twice: the   *)
(* first of those waits can be cancelled.                                  *)

Steps == IF MaxTimeouts > 0 THEN 3 ELSE 2

\* An attempt, and a request of one.  No id is ever used again.
Attempt(t, epoch, try) == [t |-> t, epoch |-> epoch, try |-> try]
Request(txn, n)        == [txn |-> txn, n |-> n]

\* These two use no other definition: TLAPS 1.5 takes twice as long to read a
\* theorem for each level of definitions under it.
SiteOf(r) ==
    CASE Shape = "ring"    -> IF r.n = 1 THEN r.txn.t ELSE (r.txn.t % N) + 1
      [] Shape = "upgrade" -> 1
      [] Shape = "queue"   -> IF r.n = 1 THEN r.txn.t ELSE IF r.txn.t = 1 THEN N ELSE 1

ModeOf(r) ==
    CASE Shape = "ring"    -> "X"
      [] Shape = "upgrade" -> IF r.n = 1 THEN "S" ELSE "X"
      \* The first and the last only read at site 1, so the last can get stuck behind a writer.
      [] Shape = "queue"   -> IF r.txn.t = (IF r.n = 1 THEN 1 ELSE N) THEN "S" ELSE "X"

Before(a, b) == \/ a.t < b.t
                \/ a.t = b.t /\ (a.epoch < b.epoch \/ (a.epoch = b.epoch /\ a.try < b.try))
Oldest(txns) == CHOOSE a \in txns : \A b \in txns : ~Before(b, a)

Of(type) == {m \in msgs : m.type = type}

-----------------------------------------------------------------------------
(* Homes.  Operators take a home's record and return the next.  round and  *)
(* marks belong to the detector, and last as long as one wait.             *)

NewHome(epoch, phase) ==
    [epoch |-> epoch, phase |-> phase, try |-> 0, n |-> 0, held |-> {}, round |-> 0, marks |-> {},
     releasing |-> {}, epochs |-> [s \in Sites |-> 0]]

TxnOf(t, h)  == Attempt(t, h.epoch, h.try)
WaitOf(t, h) == Request(TxnOf(t, h), h.n)
Active(h)    == h.phase \in {"waiting", "cancelling"}
Used(t, h)   == {SiteOf(Request(TxnOf(t, h), n)) : n \in 1..h.n}

Waits(r) == LET h == home[r.txn.t] IN h.phase = "waiting" /\ WaitOf(r.txn.t, h) = r
Wants(r) == LET h == home[r.txn.t] IN Waits(r) \/ (TxnOf(r.txn.t, h) = r.txn /\ r.n \in h.held)

Enter(h, phase, n) == [h EXCEPT !.phase = phase, !.n = n, !.round = 0, !.marks = {}]

Begin(h) == [Enter(h, "waiting", 1) EXCEPT !.try = @ + 1]

End(t, h) ==
    [Enter(h, "done", 0) EXCEPT !.held = {},
        !.releasing = @ \cup {[type |-> "release", txn |-> TxnOf(t, h), site |-> s] : s \in Used(t, h)}]

Proceed(t, h) == IF h.n < Steps THEN Enter(h, "waiting", h.n + 1) ELSE End(t, h)
Abort(t, h)   == IF h.try <= Retries THEN Begin(End(t, h)) ELSE End(t, h)

Asking(t, h) ==
    IF Active(h)
    THEN {[type |-> IF h.phase = "waiting" THEN "acquire" ELSE "cancel",
           request |-> WaitOf(t, h), epoch |-> h.epochs[SiteOf(WaitOf(t, h))]]}
    ELSE {}

Purges(t, h) == {[type |-> "purge", home |-> t, site |-> s, epoch |-> h.epoch] : s \in Sites}

-----------------------------------------------------------------------------
(* Sites.  Operators that may answer return the next record and the        *)
(* messages.  ticking, number and edges belong to the central detector.    *)

NewSite(epoch, up) ==
    [epoch |-> epoch, up |-> up, holders |-> {}, queue |-> <<>>, branches |-> {}, ended |-> {},
     epochs |-> [t \in Txns |-> 0], ticking |-> FALSE, number |-> 0, edges |-> {}]

Result(s, out) == [site |-> s, out |-> out]
Granted(r)     == [type |-> "granted", request |-> r]
Cancelled(r)   == [type |-> "cancelled", request |-> r]

Conflict(a, b) == a = "X" \/ b = "X"
Own(s, txn)    == {h \in s.holders : h.request.txn = txn}

BlockingHolders(s, r) ==
    {h.request : h \in {h \in s.holders \ Own(s, r.txn) : Conflict(h.mode, ModeOf(r))}}

BlockingWaiters(s, i) == {q \in Range(SubSeq(s.queue, 1, i - 1)) : Conflict(ModeOf(q), ModeOf(s.queue[i]))}

\* An upgrade keeps the id of the request that first got the lock.
Grant(s, r) ==
    LET own == Own(s, r.txn)
    IN [s EXCEPT !.holders = (@ \ own) \cup
            IF own = {} THEN {[request |-> r, mode |-> ModeOf(r)]} ELSE {[h EXCEPT !.mode = "X"] : h \in own}]

\* Grants the first request in the queue, unless a holder blocks it.
WakeFirst(result) ==
    LET s == result.site
    IN IF s.queue # <<>> /\ BlockingHolders(s, Head(s.queue)) = {}
       THEN Result([Grant(s, Head(s.queue)) EXCEPT !.queue = Tail(@)], result.out \cup {Granted(Head(s.queue))})
       ELSE result

Wake(s, out) == Repeat(WakeFirst, Result(s, out), Len(s.queue))

\* A transaction has at most one request in a queue.
Dequeue(s, txn) ==
    LET places == {i \in DOMAIN s.queue : s.queue[i].txn = txn}
    IN IF places = {} THEN s ELSE [s EXCEPT !.queue = RemoveAt(@, CHOOSE i \in places : TRUE)]

BranchOf(s, txn) == {b \in s.branches : b.request.txn = txn}

Note(s, r, cancelled) ==
    [s EXCEPT !.branches = (@ \ BranchOf(s, r.txn)) \cup {[request |-> r, cancelled |-> cancelled]}]

\* A purge is a tombstone for all that its home began before it.
Purged(s, txn) == txn.epoch < s.epochs[txn.t]

Finish(s, txn, out) ==
    Wake([Dequeue(s, txn) EXCEPT !.holders = @ \ Own(s, txn), !.branches = @ \ BranchOf(s, txn),
                                 !.ended = IF Purged(s, txn) THEN @ ELSE @ \cup {txn}], out)

Orphans(s) == {txn \in {b.request.txn : b \in s.branches} : Purged(s, txn)}

FinishOldestOrphan(result) ==
    IF Orphans(result.site) = {} THEN result
    ELSE Finish(result.site, Oldest(Orphans(result.site)), result.out)

FinishOrphans(s) == Repeat(FinishOldestOrphan, Result(s, {}), Cardinality(Orphans(s)))

Answer(s, r) ==
    IF [request |-> r, cancelled |-> TRUE] \in s.branches THEN {Cancelled(r)}
    ELSE IF r \in Range(s.queue) THEN {} ELSE {Granted(r)}

Edge(waiter, blocker) == [waiter |-> waiter, blocker |-> blocker]

\* What a detector follows: the waiters ahead count only if no holder conflicts,
\* or the request is an upgrade.
Edges(s) ==
    UNION {LET r == s.queue[i]
               holders == BlockingHolders(s, r)
               ahead == IF holders = {} \/ Own(s, r.txn) # {} THEN BlockingWaiters(s, i) ELSE {}
           IN {Edge(r, b) : b \in holders \cup ahead} : i \in DOMAIN s.queue}

-----------------------------------------------------------------------------
(* The truth, which no node can see: every edge between attempts that have *)
(* not ended.                                                              *)

Live(txn) == Active(home[txn.t]) /\ TxnOf(txn.t, home[txn.t]) = txn

WaitsFor ==
    UNION {UNION {LET r == site[s].queue[i]
                  IN {<<r.txn.t, b.txn.t>> :
                        b \in {b \in BlockingHolders(site[s], r) \cup BlockingWaiters(site[s], i) :
                                 Live(r.txn) /\ Live(b.txn)}}
                  : i \in DOMAIN site[s].queue} : s \in Sites}

Widen(edges, from) == from \cup {e[2] : e \in {e \in edges : e[1] \in from}}
Reach(edges, from) == Repeat(LAMBDA reached : Widen(edges, reached), from, N - 1)

OnCycle == LET edges == WaitsFor
           IN {t \in Txns : t \in Reach(edges, {e[2] : e \in {e \in edges : e[1] = t}})}

\* Ends every action.  A message that changes nothing is not worth a step.
Observe(killed) ==
    /\ nodes' # nodes
    /\ cycled' = {t \in {t \in cycled : WaitOf(t, home'[t]) = WaitOf(t, home[t])} \cup OnCycle' :
                    home'[t].phase = "waiting"}
    /\ victims' = IF killed = {} \/ victims = "phantom" THEN victims
                  ELSE IF killed \subseteq cycled THEN "real" ELSE "phantom"

-----------------------------------------------------------------------------
(* The shapes of a step.                                                   *)

Spend(kind, max) == faults[kind] < max /\ faults' = [faults EXCEPT ![kind] = @ + 1]

SetHome(t, h, out) ==
    /\ home' = [home EXCEPT ![t] = h]
    /\ msgs' = msgs \cup out
    /\ UNCHANGED <<site, detector>>

\* The home moves on, and sends its new request and its new releases.
MoveHome(t, h) == SetHome(t, h, Asking(t, h) \cup (h.releasing \ home[t].releasing))

HomeStep(t, h, out) == SetHome(t, h, out) /\ UNCHANGED faults /\ Observe({})

SiteStep(s, result) ==
    /\ site[s].up
    /\ site' = [site EXCEPT ![s] = result.site]
    /\ msgs' = msgs \cup result.out
    /\ UNCHANGED <<home, detector, faults>>
    /\ Observe({})

KillVictim(t) == MoveHome(t, Abort(t, home[t])) /\ UNCHANGED faults /\ Observe({t})

-----------------------------------------------------------------------------
(* Sites' actions.                                                         *)

\* A request must be for this epoch of the site, and not out of date.
Admit(m, handle(_, _)) ==
    LET r == m.request
        s == site[SiteOf(r)]
    IN IF m.epoch # s.epoch
       THEN SiteStep(SiteOf(r), Result(s, {[type |-> "restarted", site |-> SiteOf(r), home |-> r.txn.t, epoch |-> s.epoch]}))
       ELSE /\ r.txn \notin s.ended
            /\ ~Purged(s, r.txn)
            /\ \A b \in BranchOf(s, r.txn) : r.n >= b.request.n
            /\ SiteStep(SiteOf(r), handle(s, r))

Known(s, r) == \E b \in s.branches : b.request = r

Acquired(s, r) ==
    LET noted == Note(s, r, FALSE)
    IN IF Known(s, r) THEN Result(s, Answer(s, r))
       ELSE IF \E h \in Own(s, r.txn) : h.mode \in {"X", ModeOf(r)} THEN Result(noted, {Granted(r)})
       ELSE IF BlockingHolders(s, r) = {} /\ \A q \in Range(s.queue) : ~Conflict(ModeOf(q), ModeOf(r))
       THEN Result(Grant(noted, r), {Granted(r)})
       ELSE Result([noted EXCEPT !.queue = Append(@, r), !.ticking = detector.central], {})

Withdrawn(s, r) ==
    IF Known(s, r) /\ r \notin Range(s.queue) THEN Result(s, Answer(s, r))
    ELSE Wake(Dequeue(Note(s, r, TRUE), r.txn), {Cancelled(r)})

Acquire == \E m \in Of("acquire") : Admit(m, Acquired)
Cancel  == \E m \in Of("cancel") : Admit(m, Withdrawn)
Release == \E m \in Of("release") : SiteStep(m.site, Finish(site[m.site], m.txn, {}))

Purge ==
    \E m \in Of("purge") :
        LET s == [site[m.site] EXCEPT !.epochs[m.home] = IF m.epoch > @ THEN m.epoch ELSE @]
        IN SiteStep(m.site, FinishOrphans([s EXCEPT !.ended = {txn \in @ : ~Purged(s, txn)}]))

-----------------------------------------------------------------------------
(* Homes' actions.                                                         *)

Answered ==
    \E m \in Of("granted") \cup Of("cancelled") :
        LET t == m.request.txn.t
            h == home[t]
        IN /\ Active(h) /\ WaitOf(t, h) = m.request
           /\ MoveHome(t, Proceed(t, IF m.type = "granted" THEN [h EXCEPT !.held = @ \cup {h.n}] ELSE h))
           /\ UNCHANGED faults /\ Observe({})

Restarted ==
    \E m \in Of("restarted") :
        LET h == [home[m.home] EXCEPT !.epochs[m.site] = m.epoch]
        IN /\ h.phase # "down" /\ m.epoch > home[m.home].epochs[m.site]
           /\ IF m.site \in Used(m.home, h)
              THEN MoveHome(m.home, Abort(m.home, h))
              ELSE SetHome(m.home, h, {})
           /\ UNCHANGED faults /\ Observe({})

SendRequest ==
    \E t \in Txns : Asking(t, home[t]) # {} /\ HomeStep(t, home[t], Asking(t, home[t]))

SendRelease ==
    \E t \in Txns : \E txn \in {m.txn : m \in home[t].releasing} :
        HomeStep(t, home[t], {m \in home[t].releasing : m.txn = txn})

SendPurge ==
    \E t \in Txns : home[t].phase # "down" /\ home[t].epoch > 0 /\ HomeStep(t, home[t], Purges(t, home[t]))

TimeOut ==
    \E t \in Txns :
        /\ home[t].phase = "waiting" /\ home[t].n = 2
        /\ Spend("timeouts", MaxTimeouts)
        /\ MoveHome(t, Enter(home[t], "cancelling", 2))
        /\ Observe({})

GiveUp ==
    \E t \in Txns :
        /\ Active(home[t]) /\ home[t].try = 1
        /\ Spend("aborts", MaxAborts)
        /\ MoveHome(t, Abort(t, home[t]))
        /\ Observe({})

-----------------------------------------------------------------------------
(* Faults.  A crash leaves a node nothing but its epoch.                   *)

NewDetector(central, epoch, up) ==
    [central |-> central, epoch |-> epoch, up |-> up, reports |-> {}, number |-> 0, checks |-> <<>>]

Crash ==
    /\ Spend("crashes", MaxCrashes)
    /\ \/ \E t \in Txns : /\ "home" \in Crashing /\ home[t].phase # "down"
                          /\ SetHome(t, NewHome(home[t].epoch, "down"), {})
       \/ \E s \in Sites : /\ "site" \in Crashing /\ site[s].up
                           /\ site' = [site EXCEPT ![s] = NewSite(@.epoch, FALSE)]
                           /\ UNCHANGED <<home, detector, msgs>>
       \/ /\ "detector" \in Crashing /\ detector.up
          /\ detector' = NewDetector(TRUE, detector.epoch, FALSE)
          /\ UNCHANGED <<home, site, msgs>>
    /\ Observe({})

Recover ==
    /\ UNCHANGED faults
    /\ \/ \E t \in Txns :
            LET h == Begin(NewHome(home[t].epoch + 1, "done"))
            IN home[t].phase = "down" /\ SetHome(t, h, Asking(t, h) \cup Purges(t, h))
       \/ \E s \in Sites : /\ ~site[s].up
                           /\ site' = [site EXCEPT ![s] = NewSite(@.epoch + 1, TRUE)]
                           /\ UNCHANGED <<home, detector, msgs>>
       \/ /\ detector.central /\ ~detector.up
          /\ detector' = NewDetector(TRUE, detector.epoch + 1, TRUE)
          /\ UNCHANGED <<home, site, msgs>>
    /\ Observe({})

Lose ==
    /\ Spend("losses", MaxLosses)
    /\ \E m \in msgs : msgs' = msgs \ {m}
    /\ UNCHANGED <<home, site, detector>>
    /\ Observe({})

-----------------------------------------------------------------------------

LockingInit(central) ==
    LET First(t) == Request(Attempt(t, 0, 1), 1)
        At(s)    == {t \in Txns : SiteOf(First(t)) = s}
        began    == Begin(NewHome(0, "done"))
    IN /\ home = [t \in Txns |-> Proceed(t, [began EXCEPT !.held = {1}])]
       /\ site = [s \in Sites |-> [NewSite(0, TRUE) EXCEPT
                    !.holders = {[request |-> First(t), mode |-> ModeOf(First(t))] : t \in At(s)},
                    !.branches = {[request |-> First(t), cancelled |-> FALSE] : t \in At(s)}]]
       /\ detector = NewDetector(central, 0, central)
       /\ msgs = UNION {Asking(t, began) \cup {Granted(First(t))} \cup Asking(t, home[t]) : t \in Txns}
       /\ faults = [aborts |-> 0, timeouts |-> 0, crashes |-> 0, losses |-> 0]
       /\ cycled = {}
       /\ victims = "none"

\* What must happen if it can, and what need never happen.
Locks  == \/ Acquire \/ Cancel \/ Release \/ Purge \/ Answered \/ Restarted
          \/ SendRequest \/ SendRelease \/ SendPurge \/ Recover
Faults == TimeOut \/ GiveUp \/ Crash \/ Lose

MutualExclusion ==
    \A s \in Sites : \A a, b \in site[s].holders : a = b \/ ~Conflict(a.mode, b.mode)

\* Every victim was on a cycle of live edges at some instant of its wait.
NoPhantom == victims # "phantom"

\* No deadlock is missed, and no lock is left behind.
Termination == []<>((\A t \in Txns : home[t].phase = "done") /\ \A s \in Sites : site[s].holders = {})
=============================================================================
