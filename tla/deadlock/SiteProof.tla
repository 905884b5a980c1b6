----------------------------- MODULE SiteProof -----------------------------
(***************************************************************************)
(* No operation on a site's locks brings an edge back.  These lemmas are   *)
(* about records alone; LockingProof applies them to the actions.          *)
(***************************************************************************)
EXTENDS LockingInvariant, Mathematics, TLAPS

-----------------------------------------------------------------------------
(* Requests.                                                               *)

\* The types of a request's parts.  No other proof looks inside SiteOf or ModeOf.
LEMMA RequestFields ==
    ASSUME NEW r \in Requests
    PROVE  /\ r.txn \in Attempts /\ r.txn.t \in Txns /\ r.n \in 1..Steps /\ r.n \in Nat
           /\ SiteOf(r) \in Sites /\ ModeOf(r) \in {"S", "X"}
<1>1. r.txn \in Attempts /\ r.n \in 1..Steps /\ r.n \in Nat BY DEF Requests, Steps
<1>2. r.txn.t \in Txns BY <1>1, Zenon DEF Attempts
<1>3. 1 \in Sites /\ (Shape # "upgrade" => r.txn.t \in Sites /\ N \in Sites /\ (r.txn.t % N) + 1 \in Sites)
  BY <1>2, SizeAssumption DEF Sites, Txns
<1>4. SiteOf(r) \in Sites /\ ModeOf(r) \in {"S", "X"}
  <2>1. CASE Shape = "ring" BY <2>1, <1>3, Zenon DEF SiteOf, ModeOf
  <2>2. CASE Shape = "upgrade" BY <2>2, <1>3, Zenon DEF SiteOf, ModeOf
  <2>3. CASE Shape = "queue" BY <2>3, <1>3, Zenon DEF SiteOf, ModeOf
  <2> QED BY <2>1, <2>2, <2>3, SizeAssumption, Zenon
<1> QED BY <1>1, <1>2, <1>4, Zenon

\* A request is its attempt and its number.
LEMMA SameRequest == ASSUME NEW a \in Requests, NEW b \in Requests, a.txn = b.txn, a.n = b.n PROVE a = b
  BY DEF Requests

\* Any attempts have an oldest: the least transaction, then epoch, then try.
LEMMA OldestExists == ASSUME Mathematics, NEW A \in SUBSET Attempts, NEW some \in A PROVE Oldest(A) \in A
<1>1. \A a \in A : a.t \in Nat /\ a.epoch \in Nat /\ a.try \in Nat BY SizeAssumption DEF Attempts, Txns
<1> DEFINE Ts == {a.t : a \in A}
<1>2. PICK t \in Ts : \A y \in Ts : t <= y BY <1>1, Ts \in SUBSET Nat, some.t \in Ts, Zenon DEF Mathematics, Least
<1> DEFINE Es == {a.epoch : a \in {a \in A : a.t = t}}
<1>3. Es \in SUBSET Nat /\ \E e \in Es : TRUE BY <1>1, Zenon
<1>4. PICK e \in Es : \A y \in Es : e <= y BY ONLY Mathematics, <1>3, Zenon DEF Mathematics, Least
<1> DEFINE Ys == {a.try : a \in {a \in A : a.t = t /\ a.epoch = e}}
<1>5. Ys \in SUBSET Nat /\ \E y \in Ys : TRUE BY <1>1, Zenon
<1>6. PICK try \in Ys : \A y \in Ys : try <= y BY ONLY Mathematics, <1>5, Zenon DEF Mathematics, Least
<1>7. PICK a \in A : a.t = t /\ a.epoch = e /\ a.try = try BY Zenon
<1>8. ASSUME NEW b \in A PROVE ~Before(b, a)
  <2>1. t <= b.t /\ (b.t = t => e <= b.epoch) /\ (b.t = t /\ b.epoch = e => try <= b.try) BY <1>2, <1>4, <1>6, Zenon
  <2> HIDE DEF Ts, Es, Ys
  <2> QED BY <2>1, <1>1, <1>7 DEF Before
<1> QED BY ONLY <1>8, a \in A, Zenon DEF Oldest

-----------------------------------------------------------------------------
(* Queues and holders.                                                     *)

\* Queue p has no request twice, and keeps the order of queue q.
KeepsOrder(q, p) ==
    /\ p \in Seq(Requests) /\ Distinct(p)
    /\ \A b, r \in Requests : Ahead(q, b, r) /\ b \in Range(p) /\ r \in Range(p) => Ahead(p, b, r)

\* A queue's members, by their places.
LEMMA Members ==
    ASSUME NEW q \in Seq(Requests)
    PROVE  /\ Range(q) \subseteq Requests /\ DOMAIN q = 1..Len(q)
           /\ \A r : r \in Range(q) <=> \E i \in 1..Len(q) : q[i] = r
           /\ \A b, r : Ahead(q, b, r) => b \in Range(q)
  BY DEF Range, Ahead

\* Taking out the request at place i keeps the order.
LEMMA Removing ==
    ASSUME NEW q \in Seq(Requests), Distinct(q), NEW i \in 1..Len(q), NEW p, p = RemoveAt(q, i) \/ (i = 1 /\ p = Tail(q))
    PROVE  KeepsOrder(q, p) /\ Range(p) \subseteq Range(q) /\ q[i] \notin Range(p)
<1> DEFINE Shifted == /\ p \in Seq(Requests) /\ Len(p) = Len(q) - 1
                      /\ \A j \in 1..Len(p) : p[j] = IF j < i THEN q[j] ELSE q[j + 1]
<1>1. Shifted
  <2>1. CASE p = RemoveAt(q, i) BY ONLY <2>1, q \in Seq(Requests), i \in 1..Len(q) DEF RemoveAt
  <2>2. CASE i = 1 /\ p = Tail(q) BY ONLY <2>2, q \in Seq(Requests), i \in 1..Len(q)
  <2> QED BY <2>1, <2>2, Zenon
<1>2. Distinct(p) /\ Range(p) \subseteq Range(q) /\ q[i] \notin Range(p)
  <2> DEFINE From(j) == IF j < i THEN j ELSE j + 1
  <2>1. /\ \A j \in 1..Len(p) : From(j) \in 1..Len(q) /\ From(j) # i /\ p[j] = q[From(j)]
        /\ \A j, k \in 1..Len(p) : From(j) = From(k) => j = k
    BY ONLY <1>1, q \in Seq(Requests), i \in 1..Len(q)
  <2>2. DOMAIN p = 1..Len(p) /\ DOMAIN q = 1..Len(q) BY <1>1, Members, Zenon
  <2> HIDE DEF From
  <2>3. Distinct(p) BY ONLY <2>1, Distinct(q) DEF Distinct
  <2>4. ASSUME NEW r \in Range(p) PROVE r \in Range(q) /\ r # q[i]
    <3>1. PICK j \in 1..Len(p) : r = p[j] BY ONLY <2>2, r \in Range(p), Zenon DEF Range
    <3>2. From(j) \in 1..Len(q) /\ From(j) # i /\ r = q[From(j)] BY ONLY <3>1, <2>1, Zenon
    <3> QED BY ONLY <3>2, <2>2, Distinct(q), Zenon DEF Distinct, Range
  <2> QED BY <2>3, <2>4, Zenon
<1>3. ASSUME NEW b, NEW r, Ahead(q, b, r), b \in Range(p), r \in Range(p) PROVE Ahead(p, b, r)
  <2>1. PICK x, y \in 1..Len(q) : y < x /\ q[y] = b /\ q[x] = r BY <1>3, Zenon DEF Ahead
  <2>2. x # i /\ y # i BY <1>2, <1>3, <2>1, Zenon
  <2> DEFINE At(j) == IF j < i THEN j ELSE j - 1
  <2>3. At(x) \in 1..Len(p) /\ At(y) \in 1..Len(p) /\ At(y) < At(x) /\ p[At(y)] = b /\ p[At(x)] = r
    BY ONLY <1>1, <2>1, <2>2, q \in Seq(Requests), i \in 1..Len(q), x \in 1..Len(q), y \in 1..Len(q)
  <2> HIDE DEF At
  <2> QED BY <2>3, Zenon DEF Ahead
<1> QED BY <1>1, <1>2, <1>3, Zenon DEF KeepsOrder

\* So does adding a new one at the end.
LEMMA Joining ==
    ASSUME NEW q \in Seq(Requests), Distinct(q), NEW r \in Requests, r \notin Range(q)
    PROVE  KeepsOrder(q, Append(q, r)) /\ \A x \in Range(Append(q, r)) : x \in Range(q) \/ x = r
<1> DEFINE p == Append(q, r)
<1>1. p \in Seq(Requests) /\ Len(p) = Len(q) + 1 /\ p[Len(q) + 1] = r /\ \A j \in 1..Len(q) : p[j] = q[j] OBVIOUS
<1> HIDE DEF p
<1>2. Distinct(p) /\ \A x \in Range(p) : x \in Range(q) \/ x = r BY <1>1 DEF Distinct, Range
<1>3. \A b, x : Ahead(q, b, x) => Ahead(p, b, x) BY <1>1 DEF Ahead
<1> QED BY <1>1, <1>2, <1>3, Zenon DEF KeepsOrder, p

\* No holder that stays on has a weaker lock.
KeepsModes(old, new) == \A b, r \in Requests : Opposes(old, b, r) /\ Holds(new, b) => Opposes(new, b, r)

\* Request b holds the lock in the mode that it asked for.
HoldsInMode(holders, b) == \A r \in Requests : Conflict(ModeOf(b), ModeOf(r)) => Opposes(holders, b, r)

\* The only new holder, if there is one, is r.
Gains(old, new, r) ==
    KeepsModes(old, new) /\ \A b \in Requests : Holds(new, b) => Holds(old, b) \/ (b = r /\ HoldsInMode(new, b))

-----------------------------------------------------------------------------
(* From one record s of a site to the next, t.                             *)

Queued(s, r) == r \in Range(s.queue)

Alike(s, t)     == t \in SiteStates /\ t.epoch = s.epoch /\ t.up = s.up
SameNotes(s, t) == t.branches = s.branches /\ t.ended = s.ended /\ t.epochs = s.epochs

\* The three conditions that each operation meets.
Remembers(s, t) == IsFiniteSet(t.branches) /\ \A r \in Requests : Handled(s, r) => Handled(t, r)

Queues(s, t) ==
    /\ KeepsOrder(s.queue, t.queue)
    /\ \A r \in Requests : Queued(t, r) => Queued(s, r) \/ (~Handled(s, r) /\ Handled(t, r))

Grants(s, t) ==
    /\ KeepsModes(s.holders, t.holders)
    /\ \A b \in Requests : Holds(t.holders, b) =>
        Holds(s.holders, b) \/ (~Left(s, b) /\ Left(t, b) /\ HoldsInMode(t.holders, b))

\* What follows from them: an edge stays or is removed, and then stays removed.
KeepsEdges(s, t) ==
    \A r, b \in Requests : /\ Blocks(s, r, b) => Blocks(t, r, b) \/ Removed(t, r, b)
                           /\ Removed(s, r, b) => Removed(t, r, b)

Evolves(s, t) == SiteOK(t) /\ Alike(s, t) /\ KeepsEdges(s, t)

NoneJoins(s, t) == \A r \in Requests : Queued(t, r) => Queued(s, r)
Drains(s, t)    == Evolves(s, t) /\ NoneJoins(s, t)

\* The types of a site's parts.
LEMMA SiteFields ==
    ASSUME NEW s \in SiteStates
    PROVE  /\ s.epoch \in Nat /\ s.up \in BOOLEAN /\ s.holders \subseteq Holders /\ s.queue \in Seq(Requests)
           /\ s.branches \subseteq Branches /\ s.ended \subseteq Attempts /\ s.epochs \in [Txns -> Nat]
           /\ s.number \in Nat
  BY DEF SiteStates

\* SiteOK, said of every request.
LEMMA SiteOKByRequest ==
    ASSUME NEW s \in SiteStates
    PROVE  SiteOK(s) <=> /\ IsFiniteSet(s.branches) /\ Distinct(s.queue)
                         /\ \A r \in Requests : (Queued(s, r) => Handled(s, r)) /\ (Holds(s.holders, r) => Left(s, r))
<1>1. Range(s.queue) \subseteq Requests BY SiteFields, Members, Zenon
<1>2. \A h \in s.holders : h.request \in Requests BY SiteFields, Zenon DEF Holders
<1> QED BY <1>1, <1>2, Zenon DEF SiteOK, Queued, Holds

\* The heart of the matter.  A request that has left is handled, so it is not queued or granted again.
LEMMA Changing ==
    ASSUME NEW s, NEW t, SiteOK(s), Alike(s, t), Remembers(s, t), Queues(s, t), Grants(s, t)
    PROVE  Evolves(s, t)
<1>1. s \in SiteStates /\ t \in SiteStates BY DEF SiteOK, Alike
<1>2. \A r \in Requests : (Queued(s, r) => Handled(s, r)) /\ (Holds(s.holders, r) => Left(s, r))
  BY <1>1, SiteOKByRequest, Zenon
<1>3. \A r \in Requests : (Queued(t, r) => Handled(t, r)) /\ (Holds(t.holders, r) => Left(t, r))
  BY <1>2 DEF Remembers, Queues, Grants, Left, Queued
<1>4. SiteOK(t) BY <1>1, <1>3, SiteOKByRequest, Zenon DEF Remembers, Queues, KeepsOrder
<1>5. ASSUME NEW r \in Requests, NEW b \in Requests
      PROVE  (Blocks(s, r, b) => Blocks(t, r, b) \/ Removed(t, r, b)) /\ (Removed(s, r, b) => Removed(t, r, b))
  <2>1. Ahead(s.queue, b, r) => Queued(s, b) BY <1>1, SiteFields, Members, Zenon DEF Queued
  <2>2. Opposes(s.holders, b, r) => Holds(s.holders, b) BY Zenon DEF Opposes, Holds
  <2> QED BY <2>1, <2>2, <1>2
          DEF Remembers, Queues, Grants, KeepsOrder, KeepsModes, HoldsInMode, Blocks, Removed, Left, Queued
<1> QED BY <1>4, <1>5, Zenon DEF Evolves, KeepsEdges

\* A part that does not change meets its condition.
LEMMA Leaving ==
    ASSUME NEW s, NEW t, SiteOK(s)
    PROVE  /\ SameNotes(s, t) => Remembers(s, t)
           /\ t.queue = s.queue => Queues(s, t) /\ NoneJoins(s, t)
           /\ t.holders = s.holders => Grants(s, t)
<1>1. s.queue \in Seq(Requests) /\ Distinct(s.queue) /\ IsFiniteSet(s.branches) BY SiteFields, Zenon DEF SiteOK
<1>2. SameNotes(s, t) => Remembers(s, t) BY <1>1 DEF SameNotes, Remembers, Handled, Purged
<1>3. t.queue = s.queue => Queues(s, t) /\ NoneJoins(s, t) BY <1>1 DEF Queues, NoneJoins, KeepsOrder, Queued
<1>4. t.holders = s.holders => Grants(s, t) BY DEF Grants, KeepsModes
<1> QED BY <1>2, <1>3, <1>4, Zenon

SameLocks(s, t) == Alike(s, t) /\ SameNotes(s, t) /\ t.queue = s.queue /\ t.holders = s.holders

\* In particular, a site may leave its locks alone.
LEMMA Resting == ASSUME NEW s, SiteOK(s) PROVE Drains(s, s) /\ \A t : SameLocks(s, t) => Drains(s, t)
<1>1. \A t : SameLocks(s, t) => Drains(s, t) BY Leaving, Changing DEF SameLocks, Drains
<1>2. SameLocks(s, s) BY DEF SameLocks, Alike, SameNotes, SiteOK
<1> QED BY <1>1, <1>2, Zenon

\* Operations can be chained.
LEMMA Chaining == ASSUME NEW s, NEW t, NEW u, Drains(s, t), Drains(t, u) PROVE Drains(s, u)
  BY DEF Drains, Evolves, Alike, KeepsEdges, NoneJoins

-----------------------------------------------------------------------------
(* The operations.                                                         *)

Answers == [type : {"granted", "cancelled"}, request : Requests]

\* The results that operations on s may have, if they queue nothing.
Later(s) == {result \in [site : SiteStates, out : SUBSET Answers] : Drains(s, result.site)}

\* How to get into that set, and out of it.
LEMMA Results ==
    /\ \A s, t, out : Drains(s, t) /\ out \subseteq Answers => Result(t, out) \in Later(s)
    /\ \A s : \A result \in Later(s) : Drains(s, result.site) /\ SiteOK(result.site) /\ result.out \subseteq Answers
    /\ \A s, t : Drains(s, t) => SiteOK(t) /\ Later(t) \subseteq Later(s)
    /\ \A r \in Requests : Granted(r) \in Answers /\ Cancelled(r) \in Answers
<1>1. \A s, t : Drains(s, t) => SiteOK(t) /\ t \in SiteStates BY DEF Drains, Evolves, Alike
<1>2. \A s, t, out : Drains(s, t) /\ out \subseteq Answers => Result(t, out) \in Later(s) BY <1>1 DEF Result, Later
<1>3. \A s : \A result \in Later(s) : Drains(s, result.site) /\ result.out \subseteq Answers BY Zenon DEF Later
<1>4. \A s, t : Drains(s, t) => Later(t) \subseteq Later(s) BY Chaining, Zenon DEF Later
<1>5. \A r \in Requests : Granted(r) \in Answers /\ Cancelled(r) \in Answers BY DEF Granted, Cancelled, Answers
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, Zenon

Requeued(s, q) == [s EXCEPT !.queue = q]

\* Setting the queue changes nothing else.
LEMMA SettingQueue ==
    ASSUME NEW s \in SiteStates, NEW q \in Seq(Requests)
    PROVE  LET t == Requeued(s, q) IN Alike(s, t) /\ SameNotes(s, t) /\ t.holders = s.holders /\ t.queue = q
  BY Zenon DEF Requeued, SiteStates, Alike, SameNotes

\* A grant adds r to the holders, or upgrades the lock that r's transaction has.
LEMMA Granting ==
    ASSUME NEW s \in SiteStates, NEW r \in Requests
    PROVE  LET t == Grant(s, r) IN Alike(s, t) /\ SameNotes(s, t) /\ t.queue = s.queue /\ Gains(s.holders, t.holders, r)
<1> DEFINE old == s.holders
           own == Own(s, r.txn)
           Up(h) == [h EXCEPT !.mode = "X"]
           fresh == [request |-> r, mode |-> ModeOf(r)]
           new == (old \ own) \cup IF own = {} THEN {fresh} ELSE {Up(h) : h \in own}
<1>1. old \subseteq Holders /\ own \subseteq old BY SiteFields, Zenon DEF Own
<1>2. Grant(s, r) = [s EXCEPT !.holders = new] BY Zenon DEF Grant
<1>3. \A h \in Holders : Up(h) \in Holders /\ Up(h).request = h.request /\ Up(h).mode = "X" BY DEF Holders
<1>4. fresh \in Holders /\ fresh.request = r /\ fresh.mode = ModeOf(r) BY RequestFields DEF Holders
<1> HIDE DEF old, own, Up, fresh
<1>5. /\ \A k \in new : k \in old \/ k = fresh \/ \E h \in old : k = Up(h)
      /\ \A h \in old : h \in new \/ Up(h) \in new
  BY <1>1, Zenon
<1> HIDE DEF new
<1>6. new \subseteq Holders BY <1>1, <1>3, <1>4, <1>5, Zenon
<1>7. KeepsModes(old, new) BY <1>1, <1>3, <1>5 DEF KeepsModes, Opposes, Conflict
<1>8. \A b \in Requests : Holds(new, b) => Holds(old, b) \/ (b = r /\ HoldsInMode(new, b))
  BY <1>1, <1>3, <1>4, <1>5 DEF Holds, HoldsInMode, Opposes
<1>9. LET t == [s EXCEPT !.holders = new] IN Alike(s, t) /\ SameNotes(s, t) /\ t.queue = s.queue /\ t.holders = new
  BY <1>6, Zenon DEF SiteStates, Alike, SameNotes
<1> QED BY <1>2, <1>7, <1>8, <1>9, Zenon DEF Gains, old

\* The first in the queue leaves it to become a holder, so those behind it still wait for it.
LEMMA WakingFirst == ASSUME NEW base, NEW result \in Later(base) PROVE WakeFirst(result) \in Later(base)
<1> DEFINE s == result.site
           q == s.queue
           r == Head(q)
           g == Grant(s, r)
           t == [g EXCEPT !.queue = Tail(g.queue)]
<1>1. Drains(base, s) /\ SiteOK(s) /\ result.out \subseteq Answers BY Results, Zenon
<1>2. SUFFICES ASSUME q # <<>> PROVE Result(t, result.out \cup {Granted(r)}) \in Later(base) BY Zenon DEF WakeFirst
<1> HIDE DEF s
<1>3. s \in SiteStates /\ q \in Seq(Requests) /\ Distinct(q) BY <1>1, SiteFields, Zenon DEF SiteOK
<1> HIDE DEF q
<1>4. 1 \in 1..Len(q) /\ r = q[1] /\ r \in Requests /\ r \in Range(q) BY <1>2, <1>3 DEF Range
<1> HIDE DEF r
<1>5. Alike(s, g) /\ SameNotes(s, g) /\ g.queue = q /\ Gains(s.holders, g.holders, r)
  BY <1>3, <1>4, Granting, Zenon DEF q
<1>6. KeepsOrder(q, Tail(q)) /\ Range(Tail(q)) \subseteq Range(q) /\ r \notin Range(Tail(q))
  BY <1>3, <1>4, Removing, Zenon
<1> HIDE DEF g
<1>7. Alike(g, t) /\ SameNotes(g, t) /\ t.holders = g.holders /\ t.queue = Tail(q)
  <2>1. g \in SiteStates /\ Tail(q) \in Seq(Requests) /\ t = Requeued(g, Tail(q))
    BY <1>5, <1>6, Zenon DEF Alike, KeepsOrder, Requeued
  <2> HIDE DEF t
  <2> QED BY <2>1, SettingQueue, Zenon
<1> HIDE DEF t
<1>8. Queues(s, t) /\ NoneJoins(s, t) /\ Queued(s, r) /\ ~Queued(t, r)
  BY <1>4, <1>6, <1>7, Zenon DEF Queues, NoneJoins, Queued, q
<1>9. Alike(s, t) /\ SameNotes(s, t) /\ Gains(s.holders, t.holders, r) BY <1>5, <1>7, Zenon DEF Alike, SameNotes
<1>10. Remembers(s, t) /\ Handled(s, r) BY <1>1, <1>8, <1>9, Leaving, Zenon DEF SiteOK, Queued
<1>11. Grants(s, t) BY <1>8, <1>9, <1>10 DEF Grants, Gains, Left, Queued, Remembers
<1>12. Drains(base, t) BY <1>1, <1>8, <1>9, <1>10, <1>11, Changing, Chaining DEF Drains
<1>13. result.out \cup {Granted(r)} \subseteq Answers BY <1>1, <1>4, Results, Zenon
<1> QED BY <1>12, <1>13, Results, Zenon

\* Waking does that any number of times.
LEMMA Waking ==
    ASSUME Mathematics, NEW base, NEW s, Drains(base, s), NEW out, out \subseteq Answers
    PROVE  Wake(s, out) \in Later(base)
<1> DEFINE S == Later(base)
           x == Result(s, out)
           n == Len(s.queue)
           F == [y \in S |-> WakeFirst(y)]
           Next(f) == [k \in 0..n |-> IF k = 0 THEN x ELSE WakeFirst(f[k - 1])]
           after == CHOOSE f : f = Next(f)
<1>1. Wake(s, out) = after[n] BY Zenon DEF Wake, Repeat
<1>2. x \in S /\ s.queue \in Seq(Requests) BY Results, SiteFields, Zenon DEF SiteOK
<1>3. n \in Nat /\ n \in 0..n BY <1>2
<1>4. F \in [S -> S] /\ \A y \in S : F[y] = WakeFirst(y) BY WakingFirst, Zenon
<1> HIDE DEF S, x, n, F, after
<1>5. PICK f \in [0..n -> S] : Traces(f, S, F, x, n) BY <1>2, <1>3, <1>4, Zenon DEF Mathematics, TraceExists
<1>6. f = Next(f) BY <1>3, <1>4, <1>5 DEF Traces
<1>7. \A g : g = Next(g) => Traces(g, S, F, x, n) BY <1>3, <1>4 DEF Traces
<1> HIDE DEF Next
<1>8. Traces(after, S, F, x, n) BY <1>6, <1>7, Zenon DEF after
<1>9. after[n] \in S BY <1>2, <1>3, <1>4, <1>8, Zenon DEF Mathematics, TraceStays
<1> QED BY <1>1, <1>9, Zenon DEF S

\* A request that is taken out of the queue stays handled.
LEMMA Dequeuing ==
    ASSUME NEW s, SiteOK(s), NEW txn
    PROVE  LET t == Dequeue(s, txn) IN Drains(s, t) /\ SameNotes(s, t) /\ t.holders = s.holders
<1> DEFINE q == s.queue
           places == {i \in DOMAIN q : q[i].txn = txn}
           i == CHOOSE i \in places : TRUE
           t == Dequeue(s, txn)
<1>1. s \in SiteStates /\ q \in Seq(Requests) /\ Distinct(q) BY SiteFields, Zenon DEF SiteOK
<1>2. CASE places = {} BY <1>2, Resting, Zenon DEF Dequeue, SameNotes
<1>3. CASE places # {}
  <2>1. t = Requeued(s, RemoveAt(q, i)) BY <1>3, Zenon DEF Dequeue, Requeued
  <2>2. i \in 1..Len(q) BY <1>1, <1>3, Members, Zenon
  <2> HIDE DEF places, i, t
  <2>3. KeepsOrder(q, RemoveAt(q, i)) /\ Range(RemoveAt(q, i)) \subseteq Range(q) BY <1>1, <2>2, Removing, Zenon
  <2>4. Alike(s, t) /\ SameNotes(s, t) /\ t.holders = s.holders /\ t.queue = RemoveAt(q, i)
    BY <1>1, <2>1, <2>3, SettingQueue, Zenon DEF KeepsOrder
  <2>5. Queues(s, t) /\ NoneJoins(s, t) BY <2>3, <2>4, Zenon DEF Queues, NoneJoins, Queued
  <2>6. Drains(s, t) BY <2>4, <2>5, Leaving, Changing DEF Drains
  <2> QED BY <2>4, <2>6, Zenon DEF t
<1> QED BY <1>2, <1>3, Zenon

\* The site has noted no later request of r's attempt.
Current(s, r) == \A b \in BranchOf(s, r.txn) : r.n >= b.request.n

\* A note replaces only earlier ones.
LEMMA Noting ==
    ASSUME Mathematics, NEW s, SiteOK(s), NEW r \in Requests, Current(s, r), NEW cancelled \in BOOLEAN
    PROVE  LET t == Note(s, r, cancelled)
           IN Drains(s, t) /\ Remembers(s, t) /\ Handled(t, r) /\ t.queue = s.queue /\ t.holders = s.holders
<1> DEFINE note == [request |-> r, cancelled |-> cancelled]
           kept == s.branches \ BranchOf(s, r.txn)
           new  == kept \cup {note}
           t    == Note(s, r, cancelled)
<1>1. s \in SiteStates /\ s.branches \subseteq Branches /\ IsFiniteSet(s.branches) BY SiteFields, Zenon DEF SiteOK
<1>2. note \in Branches /\ note.request = r BY DEF Branches
<1>3. t = [s EXCEPT !.branches = new] BY Zenon DEF Note
<1> HIDE DEF note, t
<1>4. IsFiniteSet(new) /\ new \subseteq Branches
  <2>1. IsFiniteSet(kept) BY <1>1, kept \subseteq s.branches, Zenon DEF Mathematics, FiniteParts
  <2> QED BY <2>1, <1>1, <1>2, Zenon DEF Mathematics, FiniteGrowth
<1>5. note \in new /\ \A b \in s.branches : b \in new \/ (b.request.txn = r.txn /\ r.n >= b.request.n)
  BY Zenon DEF Current, BranchOf
<1> HIDE DEF new
<1>6. /\ Alike(s, t) /\ t.branches = new /\ t.ended = s.ended /\ t.epochs = s.epochs
      /\ t.queue = s.queue /\ t.holders = s.holders
  BY <1>1, <1>3, <1>4, Zenon DEF SiteStates, Alike
<1>7. \A x \in Requests : x.n \in Nat BY RequestFields, Zenon
<1>8. \A x \in Requests : x.txn = r.txn /\ r.n >= x.n => Handled(t, x) BY <1>2, <1>5, <1>6, Zenon DEF Handled
<1>9. ASSUME NEW x \in Requests, Handled(s, x) PROVE Handled(t, x)
  <2> SUFFICES ASSUME NEW b \in s.branches, b.request.txn = x.txn, b.request.n >= x.n, b \notin new PROVE Handled(t, x)
    BY <1>6, <1>9, Zenon DEF Handled, Purged
  <2>1. b.request \in Requests /\ x.txn = r.txn /\ r.n >= b.request.n BY <1>1, <1>5, Zenon DEF Branches
  <2> QED BY <2>1, <1>7, <1>8
<1>10. Remembers(s, t) /\ Handled(t, r) BY <1>4, <1>6, <1>7, <1>8, <1>9 DEF Remembers
<1>11. Drains(s, t) BY <1>6, <1>10, Leaving, Changing DEF Drains
<1> QED BY <1>6, <1>10, <1>11, Zenon DEF t

\* An attempt's notes are dropped only when a tombstone takes their place.
LEMMA Finishing ==
    ASSUME Mathematics, NEW base, NEW s, Drains(base, s), NEW txn \in Attempts, NEW out, out \subseteq Answers
    PROVE  Finish(s, txn, out) \in Later(base)
<1> DEFINE d == Dequeue(s, txn)
           holders  == d.holders \ Own(s, txn)
           branches == d.branches \ BranchOf(s, txn)
           ended    == IF Purged(s, txn) THEN d.ended ELSE d.ended \cup {txn}
           t == [d EXCEPT !.holders = holders, !.branches = branches, !.ended = ended]
<1>1. Drains(s, d) /\ SameNotes(s, d) /\ d.holders = s.holders BY Results, Dequeuing, Zenon
<1>2. SiteOK(d) /\ d \in SiteStates /\ IsFiniteSet(d.branches) BY <1>1, Results, Zenon DEF SiteOK
<1>3. Finish(s, txn, out) = Wake(t, out)
  <2> HIDE DEF d
  <2>1. t = [d EXCEPT !.holders = @ \ Own(s, txn), !.branches = @ \ BranchOf(s, txn),
                      !.ended = IF Purged(s, txn) THEN @ ELSE @ \cup {txn}]
    BY <1>2, Zenon DEF SiteStates
  <2> HIDE DEF t
  <2> QED BY <2>1, Zenon DEF Finish, d
<1> HIDE DEF d
<1>4. holders \subseteq Holders /\ branches \subseteq Branches /\ ended \subseteq Attempts BY <1>2, SiteFields, Zenon
<1>5. IsFiniteSet(branches) BY <1>2, branches \subseteq d.branches, Zenon DEF Mathematics, FiniteParts
<1>6. \A h : h \in holders <=> h \in d.holders /\ h.request.txn # txn BY <1>1, Zenon DEF Own
<1>7. /\ \A b \in d.branches : b \in branches \/ b.request.txn = txn
      /\ d.ended \subseteq ended /\ (txn \in ended \/ Purged(d, txn))
  BY <1>1, Zenon DEF BranchOf, SameNotes, Purged
<1> HIDE DEF holders, branches, ended
<1>8. /\ Alike(d, t) /\ t.holders = holders /\ t.branches = branches /\ t.ended = ended
      /\ t.epochs = d.epochs /\ t.queue = d.queue
  BY <1>2, <1>4, Zenon DEF SiteStates, Alike
<1> HIDE DEF t
<1>9. \A x : Purged(t, x) <=> Purged(d, x) BY <1>8, Zenon DEF Purged
<1>10. Remembers(d, t) BY <1>5, <1>7, <1>8, <1>9 DEF Remembers, Handled
<1>11. Grants(d, t) BY <1>6, <1>8 DEF Grants, KeepsModes, Holds, Opposes
<1>12. Drains(d, t) BY <1>2, <1>8, <1>10, <1>11, Leaving, Changing DEF Drains
<1>13. Drains(base, t) BY <1>1, <1>12, Chaining
<1> QED BY <1>3, <1>13, Waking, Zenon

\* The orphans are attempts, and finitely many.
LEMMA OrphansAreFinite ==
    ASSUME Mathematics, NEW s, SiteOK(s)
    PROVE  Orphans(s) \in SUBSET Attempts /\ Cardinality(Orphans(s)) \in Nat
<1> DEFINE T == {b.request.txn : b \in s.branches}
           f == [b \in s.branches |-> b.request.txn]
<1>1. IsFiniteSet(s.branches) /\ \A b \in s.branches : b.request \in Requests BY SiteFields, Zenon DEF SiteOK, Branches
<1>2. Onto(f, s.branches, T) BY Zenon DEF Onto
<1>3. Orphans(s) \in SUBSET T /\ T \subseteq Attempts BY <1>1, RequestFields, Zenon DEF Orphans
<1> HIDE DEF T, f
<1>4. IsFiniteSet(T) BY <1>1, <1>2, Zenon DEF Mathematics, FiniteImage
<1> QED BY <1>3, <1>4, Zenon DEF Mathematics, FiniteParts

\* So finishing them all is a chain of such operations.
LEMMA FinishingOrphans == ASSUME Mathematics, NEW base, NEW s, Drains(base, s) PROVE FinishOrphans(s) \in Later(base)
<1> DEFINE S == Later(base)
           x == Result(s, {})
           n == Cardinality(Orphans(s))
           F == [y \in S |-> FinishOldestOrphan(y)]
           Next(f) == [k \in 0..n |-> IF k = 0 THEN x ELSE FinishOldestOrphan(f[k - 1])]
           after == CHOOSE f : f = Next(f)
<1>1. FinishOrphans(s) = after[n] BY Zenon DEF FinishOrphans, Repeat
<1>2. x \in S /\ n \in Nat BY Results, OrphansAreFinite, Zenon
<1>3. ASSUME NEW y \in S PROVE FinishOldestOrphan(y) \in S
  <2>1. Drains(base, y.site) /\ SiteOK(y.site) /\ y.out \subseteq Answers BY Results, Zenon
  <2>2. Orphans(y.site) # {} => Oldest(Orphans(y.site)) \in Attempts BY <2>1, OrphansAreFinite, OldestExists, Zenon
  <2> QED BY <2>1, <2>2, Finishing, Zenon DEF FinishOldestOrphan
<1>4. F \in [S -> S] /\ \A y \in S : F[y] = FinishOldestOrphan(y) BY <1>3, Zenon
<1> HIDE DEF S, x, n, F, after
<1>5. PICK f \in [0..n -> S] : Traces(f, S, F, x, n) BY <1>2, <1>4, Zenon DEF Mathematics, TraceExists
<1>6. f = Next(f) /\ n \in 0..n BY <1>2, <1>4, <1>5 DEF Traces
<1>7. \A g : g = Next(g) => Traces(g, S, F, x, n) BY <1>2, <1>4 DEF Traces
<1> HIDE DEF Next
<1>8. Traces(after, S, F, x, n) BY <1>6, <1>7, Zenon DEF after
<1>9. after[n] \in S BY <1>2, <1>4, <1>6, <1>8, Zenon DEF Mathematics, TraceStays
<1> QED BY <1>1, <1>9, Zenon DEF S

\* Site s when it has learned that home t is in this epoch.
AfterPurge(s, t, epoch) ==
    LET raised == [s EXCEPT !.epochs[t] = IF epoch > @ THEN epoch ELSE @]
    IN [raised EXCEPT !.ended = {txn \in @ : ~Purged(raised, txn)}]

\* A purge drops only the tombstones that it stands for itself.
LEMMA Purging == ASSUME NEW s, SiteOK(s), NEW t \in Txns, NEW epoch \in Nat PROVE Drains(s, AfterPurge(s, t, epoch))
<1> DEFINE old == s.epochs
           new == [old EXCEPT ![t] = IF epoch > @ THEN epoch ELSE @]
           raised == [s EXCEPT !.epochs[t] = IF epoch > @ THEN epoch ELSE @]
           ended == {txn \in raised.ended : ~Purged(raised, txn)}
           u == [raised EXCEPT !.ended = ended]
<1> SUFFICES Drains(s, u) BY Zenon DEF AfterPurge
<1>1. s \in SiteStates /\ old \in [Txns -> Nat] /\ s.ended \subseteq Attempts /\ IsFiniteSet(s.branches)
  BY SiteFields, Zenon DEF SiteOK
<1>2. raised = [s EXCEPT !.epochs = new] BY Zenon
<1> HIDE DEF old, raised
<1>3. new \in [Txns -> Nat] /\ \A x \in Attempts : x.epoch < old[x.t] => x.epoch < new[x.t] BY <1>1 DEF Attempts
<1> HIDE DEF new
<1>4. /\ Alike(s, raised) /\ raised.epochs = new /\ raised.ended = s.ended /\ raised.branches = s.branches
      /\ raised.queue = s.queue /\ raised.holders = s.holders
  BY <1>1, <1>2, <1>3, Zenon DEF SiteStates, Alike
<1>5. raised \in SiteStates /\ ended \subseteq Attempts /\ \A x \in s.ended : x \in ended \/ Purged(raised, x)
  BY <1>1, <1>4, Zenon DEF Alike
<1> HIDE DEF ended
<1>6. /\ Alike(raised, u) /\ u.epochs = raised.epochs /\ u.ended = ended /\ u.branches = raised.branches
      /\ u.queue = raised.queue /\ u.holders = raised.holders
  BY <1>5, Zenon DEF SiteStates, Alike
<1> HIDE DEF u
<1>7. \A x \in Attempts : Purged(s, x) \/ Purged(raised, x) => Purged(u, x) BY <1>3, <1>4, <1>6, Zenon DEF Purged, old
<1>8. Alike(s, u) /\ u.queue = s.queue /\ u.holders = s.holders /\ u.branches = s.branches /\ u.ended = ended
  BY <1>4, <1>6, Zenon DEF Alike
<1>9. \A r \in Requests : r.txn \in Attempts BY DEF Requests
<1>10. Remembers(s, u) BY <1>1, <1>5, <1>7, <1>8, <1>9 DEF Remembers, Handled
<1> QED BY <1>8, <1>10, Leaving, Changing DEF Drains

\* An answer is about the request.
LEMMA Answering == ASSUME NEW s, NEW r \in Requests PROVE Answer(s, r) \subseteq Answers BY Results, Zenon DEF Answer

\* A cancellation is a note, a removal from the queue, and a waking.
LEMMA Withdrawing ==
    ASSUME Mathematics, NEW s, SiteOK(s), NEW r \in Requests, Current(s, r)
    PROVE  Withdrawn(s, r) \in Later(s)
<1> DEFINE t == Note(s, r, TRUE)
<1>1. Result(s, Answer(s, r)) \in Later(s) BY Resting, Answering, Results, Zenon
<1>2. Drains(s, t) BY TRUE \in BOOLEAN, Noting, Zenon
<1>3. Drains(t, Dequeue(t, r.txn)) /\ {Cancelled(r)} \subseteq Answers BY <1>2, Results, Dequeuing, Zenon
<1>4. Wake(Dequeue(t, r.txn), {Cancelled(r)}) \in Later(s) BY <1>2, <1>3, Chaining, Waking, Zenon
<1> QED BY <1>1, <1>4, Zenon DEF Withdrawn

\* The result of taking in request r: it alone may join the queue.
Admits(s, r, result) ==
    /\ Evolves(s, result.site) /\ result.out \subseteq Answers
    /\ \A x \in Requests : Queued(result.site, x) => Queued(s, x) \/ x = r

\* A request that gets past Admit, and is not known, has never been handled.  So it has no removed edge.
LEMMA Acquiring ==
    ASSUME Mathematics, NEW s, SiteOK(s), NEW r \in Requests, Current(s, r), r.txn \notin s.ended, ~Purged(s, r.txn),
           detector.central \in BOOLEAN
    PROVE  Admits(s, r, Acquired(s, r))
<1> DEFINE noted == Note(s, r, FALSE)
           g == Grant(noted, r)
           q == Append(noted.queue, r)
           t == [noted EXCEPT !.queue = q, !.ticking = detector.central]
           Fine(u) == Evolves(s, u) /\ \A x \in Requests : Queued(u, x) => Queued(s, x) \/ x = r
<1>1. \A u, out : Fine(u) /\ out \subseteq Answers => Admits(s, r, Result(u, out)) BY DEF Admits, Result
<1>2. \A u : Drains(s, u) => Fine(u) BY DEF Drains, NoneJoins
<1>3. Drains(s, noted) /\ Remembers(s, noted) /\ Handled(noted, r) /\ noted.queue = s.queue /\ noted.holders = s.holders
  BY FALSE \in BOOLEAN, Noting, Zenon
<1>4. SUFFICES ASSUME ~Known(s, r) PROVE Fine(g) /\ Fine(t)
  <2> HIDE DEF Fine
  <2>1. Fine(s) /\ Fine(noted) /\ Answer(s, r) \subseteq Answers /\ {Granted(r)} \subseteq Answers /\ {} \subseteq Answers
    BY <1>2, <1>3, Resting, Answering, Results, Zenon
  <2> QED BY <2>1, <1>1, <1>4, Zenon DEF Acquired
<1> HIDE DEF noted
<1>5. s \in SiteStates /\ s.queue \in Seq(Requests) /\ Distinct(s.queue) BY SiteFields, Zenon DEF SiteOK
<1>6. ~Handled(s, r)
  <2> SUFFICES ASSUME NEW b \in s.branches, b.request.txn = r.txn, b.request.n >= r.n PROVE b.request = r
    BY <1>4, Zenon DEF Handled, Known
  <2>1. b.request \in Requests /\ r.n >= b.request.n BY <1>5, SiteFields, Zenon DEF Branches, Current, BranchOf
  <2>2. b.request.n \in Nat /\ r.n \in Nat BY <2>1, RequestFields, Zenon
  <2>3. b.request.n = r.n BY <2>1, <2>2
  <2> QED BY <2>1, <2>3, SameRequest, Zenon
<1>7. r \notin Range(s.queue) /\ SiteOK(noted) /\ Alike(s, noted) /\ noted \in SiteStates
  BY <1>3, <1>6, Zenon DEF SiteOK, Drains, Evolves
<1>8. \A u : Alike(noted, u) /\ SameNotes(noted, u) => Alike(s, u) /\ Remembers(s, u) /\ Handled(u, r)
  BY <1>3, <1>7, Leaving DEF Alike, Remembers
<1>9. Fine(g)
  <2>1. Alike(noted, g) /\ SameNotes(noted, g) /\ g.queue = noted.queue /\ Gains(noted.holders, g.holders, r)
    BY <1>7, Granting, Zenon
  <2> HIDE DEF g, Fine
  <2>2. Grants(s, g) BY <2>1, <1>3, <1>6, <1>7, <1>8 DEF Grants, Gains, Left
  <2>3. Drains(s, g) BY <2>1, <2>2, <1>3, <1>8, Leaving, Changing DEF Drains
  <2> QED BY <2>3, <1>2, Zenon
<1>10. Fine(t)
  <2>1. KeepsOrder(s.queue, q) /\ \A x \in Range(q) : x \in Range(s.queue) \/ x = r BY <1>3, <1>5, <1>7, Joining, Zenon
  <2> HIDE DEF q
  <2>2. q \in Seq(Requests) /\ noted \in SiteStates BY <2>1, <1>7, Zenon DEF KeepsOrder
  <2>3. Alike(noted, t) /\ SameNotes(noted, t) /\ t.queue = q /\ t.holders = noted.holders
    BY <2>2, Zenon DEF SiteStates, Alike, SameNotes
  <2> HIDE DEF t
  <2>4. \A x \in Requests : Queued(t, x) => Queued(s, x) \/ x = r BY <2>1, <2>3, Zenon DEF Queued
  <2>5. Queues(s, t) BY <2>1, <2>3, <2>4, <1>6, <1>8 DEF Queues
  <2> QED BY <2>3, <2>4, <2>5, <1>3, <1>8, Leaving, Changing
<1> QED BY <1>9, <1>10, Zenon

-----------------------------------------------------------------------------
(* Edges.                                                                  *)

\* The holders and waiters that the spec counts against place i are those that block its request.
LEMMA Blockers ==
    ASSUME NEW s \in SiteStates, NEW i \in DOMAIN s.queue
    PROVE  LET r == s.queue[i]
           IN /\ r \in Requests
              /\ \A b \in BlockingHolders(s, r) \cup BlockingWaiters(s, i) : b \in Requests /\ Blocks(s, r, b)
              /\ \A b : Distinct(s.queue) /\ Blocks(s, r, b) => b \in BlockingHolders(s, r) \cup BlockingWaiters(s, i)
<1> DEFINE q == s.queue
           r == q[i]
           front == SubSeq(q, 1, i - 1)
<1>1. q \in Seq(Requests) /\ i \in DOMAIN q /\ \A h \in s.holders : h.request \in Requests
  BY SiteFields, Zenon DEF Holders
<1>2. \A b : b \in BlockingHolders(s, r) <=> b.txn # r.txn /\ Opposes(s.holders, b, r)
  BY Zenon DEF BlockingHolders, Own, Opposes
<1>3. \A b : b \in BlockingWaiters(s, i) <=> b \in Range(front) /\ Conflict(ModeOf(b), ModeOf(r))
  BY Zenon DEF BlockingWaiters
<1>4. \A b : Opposes(s.holders, b, r) => b \in Requests BY <1>1, Zenon DEF Opposes
<1> HIDE DEF q
<1>5. DOMAIN front = 1..(i - 1) /\ \A j \in 1..(i - 1) : front[j] = q[j] BY <1>1
<1> HIDE DEF front
<1>6. \A b : b \in Range(front) <=> \E j \in 1..(i - 1) : q[j] = b BY <1>5, Zenon DEF Range
<1>7. r \in Requests /\ r \in Range(q) BY <1>1 DEF Range
<1>8. \A b \in Range(front) : b \in Requests /\ Ahead(q, b, r) BY <1>1, <1>6 DEF Ahead
<1>9. \A b : Distinct(q) /\ Ahead(q, b, r) => b \in Range(front) BY <1>1, <1>6 DEF Ahead, Distinct
<1> QED BY <1>2, <1>3, <1>4, <1>7, <1>8, <1>9, Zenon DEF Blocks, q

\* A detector follows only edges that are there.
LEMMA EdgesBlock ==
    ASSUME NEW s \in SiteStates, NEW e \in Edges(s)
    PROVE  e \in AllEdges /\ Blocks(s, e.waiter, e.blocker)
<1>1. PICK i \in DOMAIN s.queue : \E b \in BlockingHolders(s, s.queue[i]) \cup BlockingWaiters(s, i) : e = Edge(s.queue[i], b)
  BY Zenon DEF Edges
<1>2. PICK r \in Requests, b \in Requests : Blocks(s, r, b) /\ e = Edge(r, b) BY <1>1, Blockers, Zenon
<1> QED BY <1>2 DEF Edge, AllEdges
=============================================================================
