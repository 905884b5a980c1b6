-------------------------- MODULE LockingInvariant --------------------------
(***************************************************************************)
(* What the deadlock detectors need from Locking: a wait that is over      *)
(* never resumes, and an edge that has gone never comes back.  Over and    *)
(* Gone say so as predicates of one state.  LockingProof shows that each   *)
(* stays true, and becomes true when its wait or its edge ends.            *)
(***************************************************************************)
EXTENDS Locking

ASSUME SizeAssumption == N \in Nat \ {0} /\ Shape \in {"ring", "upgrade", "queue"}

Attempts == [t : Txns, epoch : Nat, try : Nat]
Requests == [txn : Attempts, n : 1..Steps]
Releases == [type : {"release"}, txn : Attempts, site : Sites]
Marks    == [initiator : Requests, round : Nat]
Holders  == [request : Requests, mode : {"S", "X"}]
Branches == [request : Requests, cancelled : BOOLEAN]
AllEdges == [waiter : Requests, blocker : Requests]

HomeStates ==
    [epoch : Nat, phase : {"waiting", "cancelling", "done", "down"}, try : Nat, n : 0..Steps, held : SUBSET Nat,
     round : Nat, marks : SUBSET Marks, releasing : SUBSET Releases, epochs : [Sites -> Nat]]

SiteStates ==
    [epoch : Nat, up : BOOLEAN, holders : SUBSET Holders, queue : Seq(Requests), branches : SUBSET Branches,
     ended : SUBSET Attempts, epochs : [Txns -> Nat], ticking : BOOLEAN, number : Nat, edges : SUBSET AllEdges]

WellFormed(m) ==
    /\ m.type \in {"acquire", "cancel"} => m.request \in Requests /\ m.epoch \in Nat
    /\ m.type \in {"granted", "cancelled"} => m.request \in Requests
    /\ m.type = "release" => m.txn \in Attempts /\ m.site \in Sites
    /\ m.type \in {"purge", "restarted"} => m.home \in Txns /\ m.site \in Sites /\ m.epoch \in Nat

HomeOK(h) == h \in HomeStates /\ (Active(h) => h.n >= 1)

TypeOK == /\ home \in [Txns -> HomeStates] /\ \A t \in Txns : HomeOK(home[t])
          /\ site \in [Sites -> SiteStates]
          /\ detector.central \in BOOLEAN
          /\ \A m \in msgs : WellFormed(m)

-----------------------------------------------------------------------------
(* Waits.  A home's epoch, try and request number only move forward.       *)

Passed(h, r) ==
    \/ h.epoch > r.txn.epoch
    \/ h.epoch = r.txn.epoch /\ (h.phase = "down" \/ h.try > r.txn.try)
    \/ /\ h.epoch = r.txn.epoch /\ h.try = r.txn.try
       /\ h.phase = "done" \/ h.n > r.n \/ (h.n = r.n /\ h.phase = "cancelling")

Over(r)  == Passed(home[r.txn.t], r)
Begun(r) == Waits(r) \/ Over(r)

-----------------------------------------------------------------------------
(* Edges, within one epoch of a site s.                                    *)

\* The site would not take r for a new request.
Handled(s, r) ==
    \/ r.txn \in s.ended \/ Purged(s, r.txn)
    \/ \E b \in s.branches : b.request.txn = r.txn /\ b.request.n >= r.n

Holds(holders, b)      == \E h \in holders : h.request = b
Opposes(holders, b, r) == \E h \in holders : h.request = b /\ Conflict(h.mode, ModeOf(r))

Ahead(queue, b, r) == \E i, j \in 1..Len(queue) : j < i /\ queue[j] = b /\ queue[i] = r
Distinct(queue)    == \A i, j \in 1..Len(queue) : queue[i] = queue[j] => i = j

\* Request r waits for request b: an edge of WaitsFor, if both are live.
Blocks(s, r, b) ==
    /\ r \in Range(s.queue)
    /\ \/ b.txn # r.txn /\ Opposes(s.holders, b, r)
       \/ Ahead(s.queue, b, r) /\ Conflict(ModeOf(b), ModeOf(r))

Left(s, r) == Handled(s, r) /\ r \notin Range(s.queue)

\* One end of the edge has left the queue, and can't join it again.
Removed(s, r, b) == Left(s, r) \/ (Left(s, b) /\ (b.txn = r.txn \/ ~Holds(s.holders, b)))

SiteOK(s) ==
    /\ s \in SiteStates /\ IsFiniteSet(s.branches) /\ Distinct(s.queue)
    /\ \A r \in Range(s.queue) : Handled(s, r)
    /\ \A h \in s.holders : Left(s, h.request)

\* A site notes each request that it queues or grants, and drops the note only
\* for a later request or a tombstone.  So it admits no request twice.
AdmittedOnce == \A s \in Sites : SiteOK(site[s])

-----------------------------------------------------------------------------
(* Edges, across crashes.                                                  *)

\* A request reaches a site only from the home that began it.
RequestsAreBegun ==
    /\ \A m \in msgs : m.type = "acquire" => Begun(m.request)
    /\ \A s \in Sites : \A r \in Range(site[s].queue) : Begun(r) /\ SiteOf(r) = s

\* Everyone learns a site's epoch from the site, so nobody is ahead of it.
EpochsAreKnown ==
    /\ \A t \in Txns, s \in Sites : home[t].epochs[s] <= site[s].epoch
    /\ \A m \in msgs : /\ m.type = "acquire" => m.epoch <= site[SiteOf(m.request)].epoch
                       /\ m.type = "restarted" => m.epoch <= site[m.site].epoch

Ended(s, epoch) == epoch < s.epoch \/ (epoch = s.epoch /\ ~s.up)

\* The site has crashed since r began.  Every copy of r names an epoch that has
\* ended, and a home that learns of the next one aborts.
Expired(r) ==
    LET s == site[SiteOf(r)]
    IN /\ r \notin Range(s.queue)
       /\ Waits(r) => Ended(s, home[r.txn.t].epochs[SiteOf(r)])
       /\ \A m \in msgs : m.type = "acquire" /\ m.request = r => Ended(s, m.epoch)

Present(r, b) == Blocks(site[SiteOf(r)], r, b)
Gone(r, b)    == Begun(r) /\ (Expired(r) \/ Removed(site[SiteOf(r)], r, b))

\* True of every edge that anyone has ever observed.
Seen(r, b) == Present(r, b) \/ Gone(r, b)

-----------------------------------------------------------------------------
(* Victims.                                                                *)

\* Every step ends with Observe, which records whoever is on a cycle.
CyclesAreRecorded == \A t \in OnCycle : home[t].phase = "waiting" => t \in cycled

\* An order to kill the wait r would be ignored, or would find a real victim.
SafeToKill(r) == Over(r) \/ (Waits(r) /\ r.txn.t \in cycled)

LocksOK == TypeOK /\ AdmittedOnce /\ RequestsAreBegun /\ EpochsAreKnown
=============================================================================
