------------------------ MODULE TwoPhaseCommitProof ------------------------
(***************************************************************************)
(* TwoPhaseCommit is safe and refines AtomicCommit, for any participants   *)
(* and any number of crashes and losses.  TwoPhaseCommitInvariant says why.*)
(*                                                                         *)
(* The first lemmas reduce logs to sets of records.  The steps of the      *)
(* protocol are then checked against those sets.                           *)
(***************************************************************************)
EXTENDS TwoPhaseCommitInvariant, TLAPS

-----------------------------------------------------------------------------
(* Logs.                                                                   *)

Logs == [records : Seq(Records), unforced : Nat]

First(s, n) == {s[i] : i \in 1..n}

\* PhaseAfter and InOrder, for the sequence of records alone.
After(s, n) == IF n = 0 THEN "not-voted" ELSE s[n]
Ordered(s)  == \A n \in 1..Len(s) : Follows(After(s, n - 1), After(s, n))

\* What is written and what is durable are both prefixes.
LEMMA Prefixes ==
    ASSUME NEW l, IsLog(l)
    PROVE  /\ l.records \in Seq(Records) /\ l.unforced \in 0..Len(l.records)
           /\ Written(l) = First(l.records, Len(l.records))
           /\ Durable(l) = First(l.records, Len(l.records) - l.unforced)
           /\ Durable(l) \subseteq Written(l)
           /\ LastPhase(l) = After(l.records, Len(l.records))
           /\ InOrder(l) <=> Ordered(l.records)
<1> DEFINE s == l.records
           u == l.unforced
           t == SubSeq(s, 1, Len(s) - u)
<1>1. s \in Seq(Records) /\ u \in 0..Len(s) BY DEF IsLog
<1>2. Written(l) = Range(s) /\ Durable(l) = Range(t) /\ \A n : PhaseAfter(l, n) = After(s, n)
  BY Zenon DEF Written, Durable, WithoutLast, PhaseAfter, After
<1>3. InOrder(l) <=> \A n \in 1..Len(s) : Follows(After(s, n - 1), s[n]) BY <1>2, Zenon DEF InOrder
<1> HIDE DEF s, u
<1>4. Range(s) = First(s, Len(s)) /\ First(s, Len(s) - u) \subseteq First(s, Len(s)) BY <1>1 DEF Range, First
<1>5. DOMAIN t = 1..(Len(s) - u) /\ \A i \in 1..(Len(s) - u) : t[i] = s[i] BY <1>1
<1>6. Range(t) = First(s, Len(s) - u) BY <1>5, Zenon DEF Range, First
<1>7. \A n \in 1..Len(s) : After(s, n) = s[n] BY <1>1 DEF After
<1>8. InOrder(l) <=> Ordered(s) BY <1>3, <1>7, Zenon DEF Ordered
<1> QED BY <1>1, <1>2, <1>4, <1>6, <1>8, Zenon DEF s, u, LastPhase

\* Sequence s is a prefix of t.
LEMMA SharedPrefix ==
    ASSUME NEW s \in Seq(Records), NEW t \in Seq(Records), Len(s) <= Len(t), \A i \in 1..Len(s) : s[i] = t[i]
    PROVE  \A n \in 0..Len(s) : First(s, n) = First(t, n) /\ After(s, n) = After(t, n)
<1> TAKE n \in 0..Len(s)
<1>1. \A i \in 1..n : s[i] = t[i] OBVIOUS
<1>2. First(s, n) = First(t, n) BY <1>1, Zenon DEF First
<1> QED BY <1>2 DEF After

\* Log k is log l with one more record.
LEMMA Appending ==
    ASSUME NEW l, IsLog(l), NEW r \in Records, NEW k, k = Forced(l, r) \/ k = Unforced(l, r)
    PROVE  /\ IsLog(k) /\ LastPhase(k) = r /\ Written(k) = Written(l) \cup {r}
           /\ k = Forced(l, r) => Durable(k) = Written(k)
           /\ k = Unforced(l, r) => Durable(k) = Durable(l)
           /\ InOrder(l) /\ Follows(LastPhase(l), r) => InOrder(k)
           /\ Written(l) # {} => k.records # <<"started">>
<1> DEFINE s == l.records
           t == k.records
           u == l.unforced
           v == k.unforced
<1>1. /\ s \in Seq(Records) /\ u \in 0..Len(s) /\ Written(l) = First(s, Len(s)) /\ Durable(l) = First(s, Len(s) - u)
      /\ LastPhase(l) = After(s, Len(s)) /\ (InOrder(l) <=> Ordered(s))
  BY Prefixes, Zenon
<1>2. k = Forced(l, r) => t = Append(s, r) /\ v = 0 BY DEF Forced
<1>3. k = Unforced(l, r) => t = Append(s, r) /\ v = u + 1 BY DEF Unforced
<1>4. t \in Seq(Records) /\ v \in Nat /\ v <= Len(t) => IsLog(k) BY DEF IsLog, Forced, Unforced
<1> HIDE DEF s, t, u, v
<1>5. t \in Seq(Records) /\ Len(t) = Len(s) + 1 /\ t[Len(s) + 1] = r /\ \A i \in 1..Len(s) : s[i] = t[i]
  <2>1. t = Append(s, r) /\ s \in Seq(Records) BY <1>1, <1>2, <1>3, Zenon
  <2> QED BY <2>1
<1>6. (k = Forced(l, r) => v = 0) /\ (k = Unforced(l, r) => v = u + 1) BY <1>2, <1>3, Zenon
<1>7. IsLog(k) /\ Len(s) <= Len(t) BY <1>1, <1>4, <1>5, <1>6
<1>8. /\ Written(k) = First(t, Len(t)) /\ Durable(k) = First(t, Len(t) - v)
      /\ LastPhase(k) = After(t, Len(t)) /\ (InOrder(k) <=> Ordered(t))
  BY <1>7, Prefixes, Zenon DEF t, v
<1>9. \A n \in 0..Len(s) : First(s, n) = First(t, n) /\ After(s, n) = After(t, n)
  BY <1>1, <1>5, <1>7, SharedPrefix, Zenon
<1>10. First(t, Len(t)) = First(t, Len(s)) \cup {r} /\ After(t, Len(t)) = r BY <1>1, <1>5 DEF First, After
<1>11. Ordered(s) /\ Follows(After(s, Len(s)), r) => Ordered(t) BY <1>1, <1>5, <1>9, <1>10 DEF Ordered
<1>12. First(s, Len(s)) # {} => t # <<"started">> BY <1>1, <1>5 DEF First
<1>13. Len(s) \in 0..Len(s) /\ Len(s) - u \in 0..Len(s) /\ Len(t) - 0 = Len(t) /\ Len(t) - (u + 1) = Len(s) - u
  BY <1>1, <1>5
<1>14. Written(k) = Written(l) \cup {r} /\ (k = Unforced(l, r) => Durable(k) = Durable(l))
  BY <1>1, <1>6, <1>8, <1>9, <1>10, <1>13
<1> QED BY <1>1, <1>6, <1>7, <1>8, <1>10, <1>11, <1>12, <1>13, <1>14, Zenon DEF t

\* A crash takes nothing from log l but "aborted" and "forgotten".
Shortened(l, k) == /\ Written(k) \subseteq Written(l) /\ Durable(l) \subseteq Durable(k)
                   /\ \A r \in Written(l) : r \in Written(k) \/ r = "aborted" \/ r = "forgotten"

\* A crash leaves a prefix that has all the durable records.
LEMMA Crashing ==
    ASSUME NEW l, IsLog(l), KeepsPromises(l), NEW k \in AfterCrash(l)
    PROVE  IsLog(k) /\ KeepsPromises(k) /\ Shortened(l, k) /\ (InOrder(l) => InOrder(k))
<1> DEFINE s == l.records
           t == k.records
           u == l.unforced
<1>1. /\ s \in Seq(Records) /\ u \in 0..Len(s) /\ (InOrder(l) <=> Ordered(s))
      /\ Written(l) = First(s, Len(s)) /\ Durable(l) = First(s, Len(s) - u)
  BY Prefixes, Zenon
<1>2. PICK lost \in 0..u : k = [records |-> SubSeq(s, 1, Len(s) - lost), unforced |-> 0]
  BY Zenon DEF AfterCrash, WithoutLast
<1>3. t = SubSeq(s, 1, Len(s) - lost) /\ k.unforced = 0 BY <1>2, Zenon
<1> HIDE DEF s, t, u
<1>4. t \in Seq(Records) /\ Len(t) \in (Len(s) - u)..Len(s) /\ \A i \in 1..Len(t) : t[i] = s[i] BY <1>1, <1>3
<1>5. 0 \in Nat /\ 0 <= Len(t) /\ Len(t) <= Len(s) /\ Len(t) - 0 = Len(t) /\ Len(t) \in 0..Len(t) BY <1>1, <1>4
<1>6. IsLog(k) BY <1>2, <1>3, <1>4, <1>5, Zenon DEF IsLog, t
<1>7. Written(k) = First(t, Len(t)) /\ Durable(k) = First(t, Len(t) - k.unforced) /\ (InOrder(k) <=> Ordered(t))
  BY <1>6, Prefixes, Zenon DEF t
<1>8. \A n \in 0..Len(t) : First(t, n) = First(s, n) /\ After(t, n) = After(s, n)
  BY <1>1, <1>4, <1>5, SharedPrefix, Zenon
<1>9. Written(k) = First(s, Len(t)) /\ Durable(k) = Written(k) BY <1>3, <1>5, <1>7, <1>8, Zenon
<1>10. First(s, Len(s) - u) \subseteq First(s, Len(t)) /\ First(s, Len(t)) \subseteq First(s, Len(s))
  BY <1>1, <1>4 DEF First
<1>11. Ordered(s) => Ordered(t) BY <1>1, <1>4, <1>8 DEF Ordered
<1> QED BY <1>1, <1>6, <1>7, <1>9, <1>10, <1>11 DEF KeepsPromises, Shortened

Last(p) == LastPhase(log[p])

\* What the order of p's log says about the set of its records.
Consistent(p) ==
    /\ Last(p) \in Records \cup {"not-voted"}
    /\ IF Last(p) = "not-voted" THEN \A r : ~Logged(p, r)
       ELSE Logged(p, Last(p)) /\ (Logged(p, "prepared") \/ Logged(p, "refused") \/ Logged(p, "left"))
    /\ Last(p) = "prepared" <=> Logged(p, "prepared") /\ ~Logged(p, "committed") /\ ~Logged(p, "aborted")
    /\ Logged(p, "committed") \/ Logged(p, "aborted") => Logged(p, "prepared")
    /\ Logged(p, "committed") => ~Logged(p, "aborted")
    /\ Logged(p, "prepared") => ~Logged(p, "refused") /\ ~Logged(p, "left")
    /\ Logged(p, "refused") => ~Logged(p, "left")

\* A log in order has at most three records: a vote, an outcome and "forgotten".
LEMMA Ordering == ASSUME NEW p, IsLog(log[p]), InOrder(log[p]) PROVE Consistent(p)
<1> DEFINE s == log[p].records
<1>1. s \in Seq(Records) /\ Ordered(s) /\ Last(p) = After(s, Len(s)) /\ \A r : Logged(p, r) <=> r \in First(s, Len(s))
  BY Prefixes, Zenon DEF Last, Logged
<1> HIDE DEF s
<1>2. /\ Len(s) >= 1 => Follows(After(s, 0), After(s, 1))
      /\ Len(s) >= 2 => Follows(After(s, 1), After(s, 2))
      /\ Len(s) >= 3 => Follows(After(s, 2), After(s, 3))
      /\ Len(s) >= 4 => Follows(After(s, 3), After(s, 4))
  BY <1>1 DEF Ordered
<1>3. Len(s) <= 3
  <2>1. Len(s) \in Nat /\ After(s, 0) = "not-voted" BY <1>1 DEF After
  <2> QED BY <2>1, <1>2 DEF Follows, Finished
<1>4. \A r : Logged(p, r) <=> \/ Len(s) >= 1 /\ r = After(s, 1)
                              \/ Len(s) >= 2 /\ r = After(s, 2)
                              \/ Len(s) >= 3 /\ r = After(s, 3)
  BY <1>1, <1>3 DEF First, After
<1>5. After(s, 0) = "not-voted" /\ Last(p) = After(s, Len(s)) BY <1>1 DEF After
<1>6. \/ Len(s) < 1 /\ Last(p) = After(s, 0)
      \/ Len(s) >= 1 /\ Len(s) < 2 /\ Last(p) = After(s, 1)
      \/ Len(s) >= 2 /\ Len(s) < 3 /\ Last(p) = After(s, 2)
      \/ Len(s) >= 3 /\ Last(p) = After(s, 3)
  BY <1>3, <1>5
<1> QED BY <1>2, <1>3, <1>4, <1>5, <1>6 DEF Consistent, Follows, Finished, Records

-----------------------------------------------------------------------------
(* Storage.                                                                *)

Coordinators == [phase : {"forgotten", "collecting", "committed", "down"}, begun : BOOLEAN,
                 yes : SUBSET Participants, awaited : SUBSET Participants]

CoordinatorStorage ==
    /\ coordinator \in Coordinators /\ voters \subseteq Participants
    /\ IsLog(coordinatorLog) /\ KeepsPromises(coordinatorLog) /\ "started" \in Written(coordinatorLog)

ParticipantStorage ==
    /\ phase \in [Participants -> Records \cup {"not-voted", "down"}] /\ log \in [Participants -> Logs]
    /\ \A p \in Participants : /\ IsLog(log[p]) /\ InOrder(log[p]) /\ KeepsPromises(log[p])
                               /\ phase[p] = "down" \/ phase[p] = LastPhase(log[p])

\* Storage, sorted by node.
LEMMA StorageByNode == /\ Storage <=> CoordinatorStorage /\ ParticipantStorage
                       /\ Storage' <=> CoordinatorStorage' /\ ParticipantStorage'
<1>1. Storage <=> CoordinatorStorage /\ ParticipantStorage
  BY Zenon DEF Storage, TypeOK, LogsAreInOrder, MemoryMatchesLog, PromisesAreForced,
               CoordinatorStorage, ParticipantStorage, Coordinators, Logs
<1> QED BY <1>1, PTL

\* All that the protocol needs to know about the logs.
LogFacts ==
    /\ \A p \in Participants : Consistent(p) /\ (phase[p] = "down" \/ phase[p] = Last(p))
    /\ Unstarted => ~CommitLogged

\* Those facts follow from the order of each log.
LEMMA StorageGivesLogFacts == Storage => LogFacts
<1> HAVE Storage
<1>1. \A s : s = <<"started">> => "committed" \notin Range(s) BY DEF Range
<1>2. Unstarted => ~CommitLogged BY <1>1, Zenon DEF Unstarted, CommitLogged, Written
<1> QED BY <1>2, Ordering, StorageByNode, Zenon DEF ParticipantStorage, LogFacts, Last

SameRecords == \A q, x : Logged(q, x)' <=> Logged(q, x)

\* Participant p adds record r to its log, and no other log changes.
Writes(p, r) == \A q \in Participants : \A x : Logged(q, x)' <=> Logged(q, x) \/ (q = p /\ x = r)

\* What the refinement needs of a step: only p's log changes, no durable record
\* goes, and it does not get both "prepared" and "committed" at once.
Advances(p) ==
    /\ \A q \in Participants \ {p} : log'[q] = log[q]
    /\ Durable(log[p]) \subseteq Durable(log'[p])
    /\ Logged(p, "committed")' => Logged(p, "prepared")

\* Storage holds again if it holds of the one participant that changes.
LEMMA Updating ==
    ASSUME ParticipantStorage, NEW p \in Participants, NEW k, NEW ph \in Records \cup {"not-voted", "down"},
           log' = [log EXCEPT ![p] = k], phase' = [phase EXCEPT ![p] = ph],
           IsLog(k), InOrder(k), KeepsPromises(k), ph = "down" \/ ph = LastPhase(k)
    PROVE  ParticipantStorage' /\ log'[p] = k /\ \A q \in Participants \ {p} : log'[q] = log[q]
<1>1. k \in Logs BY Zenon DEF IsLog, Logs
<1> QED BY <1>1 DEF ParticipantStorage

\* A participant may enter any phase that follows its present one, if it forces each promise.
LEMMA Entering ==
    ASSUME ParticipantStorage, NEW p \in Participants, NEW r, Follows(phase[p], r),
           Enter(p, r, Forced) \/ (Enter(p, r, Unforced) /\ r \in {"aborted", "forgotten"})
    PROVE  ParticipantStorage' /\ Writes(p, r) /\ Advances(p)
<1> DEFINE l == log[p]
<1>1. IsLog(l) /\ InOrder(l) /\ KeepsPromises(l) /\ Follows(LastPhase(l), r) /\ r \in Records
  BY DEF ParticipantStorage, Follows, Finished, Records
<1>2. PICK k : /\ log' = [log EXCEPT ![p] = k] /\ phase' = [phase EXCEPT ![p] = r]
               /\ k = Forced(l, r) \/ (k = Unforced(l, r) /\ r \in {"aborted", "forgotten"})
  BY Zenon DEF Enter
<1>3. Consistent(p) /\ Follows(Last(p), r) BY <1>1, Ordering, Zenon DEF Last
<1> HIDE DEF l
<1>4. /\ IsLog(k) /\ InOrder(k) /\ LastPhase(k) = r /\ Written(k) = Written(l) \cup {r}
      /\ Durable(k) = Written(k) \/ (Durable(k) = Durable(l) /\ r \in {"aborted", "forgotten"})
  <2>1. IsLog(l) /\ r \in Records /\ (k = Forced(l, r) \/ k = Unforced(l, r)) BY <1>1, <1>2, Zenon
  <2>2. /\ IsLog(k) /\ LastPhase(k) = r /\ Written(k) = Written(l) \cup {r}
        /\ k = Forced(l, r) => Durable(k) = Written(k)
        /\ k = Unforced(l, r) => Durable(k) = Durable(l)
        /\ InOrder(l) /\ Follows(LastPhase(l), r) => InOrder(k)
    BY ONLY <2>1, Appending
  <2> QED BY <1>1, <1>2, <2>2, Zenon
<1>5. Durable(l) \subseteq Written(l) BY <1>1, Prefixes, Zenon
<1>6. KeepsPromises(k) /\ Durable(l) \subseteq Durable(k) BY <1>1, <1>4, <1>5 DEF KeepsPromises
<1>7. ParticipantStorage' /\ log'[p] = k /\ \A q \in Participants \ {p} : log'[q] = log[q]
  BY <1>1, <1>2, <1>4, <1>6, r \in Records \cup {"not-voted", "down"}, Updating, Zenon
<1>8. Writes(p, r) BY <1>4, <1>7 DEF Writes, Logged, l
<1>9. Logged(p, "committed")' => Logged(p, "prepared") BY <1>3, <1>8 DEF Writes, Consistent, Follows
<1> QED BY <1>6, <1>7, <1>8, <1>9, Zenon DEF Advances, l

-----------------------------------------------------------------------------
(* The inductive step.                                                     *)

\* Messages differ if their fields do.  With this, their definitions can stay hidden.
LEMMA Fields ==
    /\ Request.type = "request"
    /\ \A p : Prepare(p).type = "prepare"
    /\ \A p, v : Vote(p, v).type = "vote" /\ Vote(p, v).from = p /\ Vote(p, v).vote = v
    /\ \A p : Commit(p).type = "commit" /\ Commit(p).to = p
    /\ \A p : Abort(p).type = "abort" /\ Abort(p).to = p
    /\ \A p : Ack(p).type = "ack" /\ Ack(p).from = p
    /\ \A p, q : Query(p, q).type = "query" /\ Query(p, q).from = p
    /\ \A o : Reply(o).type = "reply" /\ Reply(o).outcome = o
  BY DEF Request, Prepare, Vote, Commit, Abort, Ack, Query, Reply

USE DEF NothingBeforeRequest, VotesAreLogged, CountedVotesAreLogged, CommitHasConsent, CommitsFollowRecord,
        CommitIsRemembered, AbortsAreSafe, RepliesAreFinal, CommitLogged, Undecided, CannotCommit, Told,
        Send, coordinatorVars, participantVars, faultVars

ParticipantAction(p) ==
    \/ ReceivePrepare(p) \/ ReceiveCommit(p) \/ ReceiveAbort(p) \/ Inquire(p) \/ Forget(p)
    \/ CrashParticipant(p) \/ RecoverParticipant(p)
    \/ \E asker \in Participants \ {p} : AnswerPeer(p, asker)

\* Each step of a participant keeps the invariant.
LEMMA ParticipantKeepsInvariant ==
    ASSUME Invariant, NEW p \in Participants, ParticipantAction(p)
    PROVE  Invariant' /\ (UNCHANGED log \/ Advances(p))
<1>1. UNCHANGED <<client, coordinator, coordinatorLog, voters>>
  BY DEF ParticipantAction, ReceivePrepare, ReceiveCommit, ReceiveAbort, Inquire, Forget,
         CrashParticipant, RecoverParticipant, AnswerPeer, ParticipantStep
<1>2. ParticipantStorage /\ CoordinatorStorage /\ CoordinatorStorage' /\ Protocol /\ LogFacts
  BY <1>1, StorageByNode, StorageGivesLogFacts DEF Invariant, CoordinatorStorage
<1>3. /\ Protocol /\ (Unstarted' <=> Unstarted) /\ UNCHANGED <<client, coordinator, coordinatorLog, voters>>
      /\ voters \subseteq Participants /\ coordinator.yes \subseteq Participants
      /\ Consistent(p) /\ (phase[p] = "down" \/ phase[p] = Last(p)) /\ (Unstarted => ~CommitLogged)
  BY <1>1, <1>2 DEF LogFacts, Unstarted, CoordinatorStorage, Coordinators
<1> DEFINE Stored == ParticipantStorage' /\ (UNCHANGED log \/ Advances(p))
<1>4. UNCHANGED <<phase, log>> => Stored /\ SameRecords BY <1>2 DEF ParticipantStorage, SameRecords, Logged
<1>5. \A r : Follows(phase[p], r) /\ (Enter(p, r, Forced) \/ (Enter(p, r, Unforced) /\ r \in {"aborted", "forgotten"}))
                => Stored /\ Writes(p, r)
  BY <1>2, Entering, Zenon
<1> SUFFICES Stored /\ Protocol' BY <1>2, StorageByNode, Zenon DEF Invariant
<1> HIDE DEF Stored
<1>6. CASE ReceivePrepare(p)
  <2>1. PICK vote \in Votes, r \in {"prepared", "refused", "left"} :
          /\ Enter(p, r, Forced) /\ Send({Vote(p, vote)}) /\ phase[p] = "not-voted" /\ Prepare(p) \in msgs
          /\ (vote = "yes" => r = "prepared") /\ (vote = "read-only" => r = "left")
    BY <1>6 DEF ReceivePrepare
  <2>2. Stored /\ Writes(p, r) BY <2>1, <1>5 DEF Follows
  <2> QED BY <2>1, <2>2, <1>3, Fields DEF Protocol, Consistent, Writes
<1>7. CASE ReceiveCommit(p)
  <2>1. Commit(p) \in msgs /\ Send({Ack(p)}) /\ phase[p] # "down" BY <1>7 DEF ReceiveCommit
  <2>2. CASE phase[p] = "prepared"
    <3>1. Stored /\ Writes(p, "committed") BY <1>7, <2>2, <1>5 DEF ReceiveCommit, Follows
    <3> QED BY <3>1, <2>1, <2>2, <1>3, Fields DEF Protocol, Consistent, Writes
  <2>3. CASE phase[p] # "prepared"
    <3>1. Stored /\ SameRecords BY <1>7, <2>3, <1>4 DEF ReceiveCommit
    <3>2. Logged(p, "prepared") /\ ~Logged(p, "aborted")
      <4>1. \A q \in Participants : Logged(q, "refused") => ~Logged(q, "prepared") /\ ~Logged(q, "left")
        BY <1>2 DEF LogFacts, Consistent
      <4> QED BY <4>1, <2>1, <1>3 DEF Protocol
    <3>3. Logged(p, "committed") BY <3>2, <2>1, <2>3, <1>3 DEF Consistent
    <3> QED BY <3>1, <3>3, <2>1, <1>3, Fields DEF Protocol, SameRecords
  <2> QED BY <2>2, <2>3
<1>8. CASE ReceiveAbort(p)
  <2>1. CASE phase[p] = "prepared"
    <3>1. Stored /\ Writes(p, "aborted") /\ Abort(p) \in msgs /\ UNCHANGED msgs
      BY <1>8, <2>1, <1>5 DEF ReceiveAbort, Follows
    <3> QED BY <3>1, <2>1, <1>3 DEF Protocol, Consistent, Writes
  <2>2. CASE phase[p] = "not-voted"
    <3>1. Stored /\ Writes(p, "refused") /\ Send({Vote(p, "no")}) BY <1>8, <2>2, <1>5 DEF ReceiveAbort, Follows
    <3> QED BY <3>1, <1>3, Fields DEF Protocol, Writes
  <2> QED BY <1>8, <2>1, <2>2 DEF ReceiveAbort
<1>9. CASE Inquire(p) BY <1>9, <1>3, <1>4, Fields DEF Inquire, Protocol, Consistent, SameRecords
<1>10. CASE Forget(p)
  <2>1. Stored /\ Writes(p, "forgotten") /\ UNCHANGED msgs BY <1>10, <1>5 DEF Forget, Follows
  <2> QED BY <2>1, <1>3 DEF Protocol, Writes
<1>11. CASE CrashParticipant(p)
  <2>1. PICK k \in AfterCrash(log[p]) : log' = [log EXCEPT ![p] = k] /\ phase' = [phase EXCEPT ![p] = "down"]
    BY <1>11, Zenon DEF CrashParticipant
  <2>2. IsLog(k) /\ KeepsPromises(k) /\ Shortened(log[p], k) /\ InOrder(k)
    BY <1>2, Crashing, Zenon DEF ParticipantStorage
  <2>3. ParticipantStorage' /\ log'[p] = k /\ \A q \in Participants \ {p} : log'[q] = log[q]
    BY <1>2, <2>1, <2>2, "down" \in Records \cup {"not-voted", "down"}, Updating, Zenon
  <2>4. \A q \in Participants : \A x : /\ Logged(q, x)' => Logged(q, x)
                                       /\ Logged(q, x) => Logged(q, x)' \/ x = "aborted" \/ x = "forgotten"
    <3> TAKE q \in Participants
    <3>1. CASE q = p BY <3>1, <2>2, <2>3, Zenon DEF Shortened, Logged
    <3>2. CASE q # p BY <3>2, <2>3, Zenon DEF Logged
    <3> QED BY <3>1, <3>2, Zenon
  <2>5. Logged(p, "committed")' => Logged(p, "prepared") BY <2>4, <1>3 DEF Consistent
  <2>6. Stored /\ UNCHANGED msgs BY <1>11, <2>2, <2>3, <2>5, Zenon DEF CrashParticipant, Stored, Advances, Shortened
  <2> QED BY <2>4, <2>6, <1>3 DEF Protocol
<1>12. CASE RecoverParticipant(p)
  <2>1. Last(p) = IF log[p].records = <<>> THEN "not-voted" ELSE log[p].records[Len(log[p].records)]
    <3>1. log[p].records \in Seq(Records) BY <1>2, Prefixes, Zenon DEF ParticipantStorage
    <3>2. \A s \in Seq(Records) : s = <<>> <=> Len(s) = 0 OBVIOUS
    <3> QED BY <3>1, <3>2, Zenon DEF Last, LastPhase, PhaseAfter
  <2>2. /\ phase' = [phase EXCEPT ![p] = Last(p)] /\ UNCHANGED log
        /\ Send(IF Last(p) = "prepared" THEN {Vote(p, "yes")} ELSE {})
    BY <1>12, <2>1, Zenon DEF RecoverParticipant
  <2>3. Stored /\ SameRecords BY <2>2, <1>2, <1>3 DEF Stored, ParticipantStorage, Consistent, Last, SameRecords, Logged
  <2> QED BY <2>2, <2>3, <1>3, Fields DEF Protocol, Consistent, SameRecords
<1>13. ASSUME NEW asker \in Participants, AnswerPeer(p, asker) PROVE Stored /\ Protocol'
  <2>1. CASE phase[p] = "not-voted"
    <3>1. Stored /\ Writes(p, "refused") /\ Send({Vote(p, "no"), Abort(asker)})
      BY <1>13, <2>1, <1>5 DEF AnswerPeer, AnswerUnvoted, Follows
    <3> QED BY <3>1, <1>3, Fields DEF Protocol, Writes
  <2>2. CASE phase[p] # "not-voted"
    <3>1. /\ Stored /\ SameRecords /\ Query(asker, p) \in msgs
          /\ \/ Logged(p, "committed") /\ Send({Commit(asker)})
             \/ (Logged(p, "aborted") \/ Logged(p, "refused")) /\ Send({Abort(asker)})
             \/ UNCHANGED msgs
      BY <1>13, <2>2, <1>3, <1>4 DEF AnswerPeer, Consistent
    <3>2. Logged(asker, "prepared") => ~Logged(asker, "left") BY <1>2 DEF LogFacts, Consistent
    <3> QED BY <3>1, <3>2, <1>3, Fields DEF Protocol, SameRecords
  <2> QED BY <2>1, <2>2
<1> QED BY <1>6, <1>7, <1>8, <1>9, <1>10, <1>11, <1>12, <1>13, Zenon DEF ParticipantAction

CoordinatorAction ==
    \/ ReceiveRequest \/ DecideAbort \/ ResendCommit \/ CrashCoordinator \/ RecoverCoordinator
    \/ \E p \in Participants : ReceiveVote(p) \/ AnswerInquiry(p) \/ ReceiveAck(p)

\* The coordinator's memory after a step, field by field.
Becomes(ph, begun, yes, awaited) ==
    /\ coordinator' \in Coordinators /\ coordinator'.phase = ph /\ coordinator'.begun = begun
    /\ coordinator'.yes = yes /\ coordinator'.awaited = awaited

\* The coordinator adds record r to its log.
LEMMA CoordinatorWrites ==
    ASSUME CoordinatorStorage, NEW r \in {"started", "committed", "forgotten"},
           coordinatorLog' = IF r = "forgotten" THEN Unforced(coordinatorLog, r) ELSE Forced(coordinatorLog, r)
    PROVE  /\ IsLog(coordinatorLog') /\ KeepsPromises(coordinatorLog') /\ ~Unstarted'
           /\ Written(coordinatorLog') = Written(coordinatorLog) \cup {r}
<1> DEFINE l == coordinatorLog
           k == coordinatorLog'
<1>1. IsLog(l) /\ KeepsPromises(l) /\ Written(l) # {} /\ r \in Records BY DEF CoordinatorStorage, Records
<1>2. k = Forced(l, r) \/ (k = Unforced(l, r) /\ r = "forgotten") BY Zenon
<1>3. /\ IsLog(k) /\ Written(k) = Written(l) \cup {r} /\ k.records # <<"started">>
      /\ k = Forced(l, r) => Durable(k) = Written(k)
      /\ k = Unforced(l, r) => Durable(k) = Durable(l)
  BY ONLY <1>1, <1>2, Appending
<1>4. KeepsPromises(k) BY <1>1, <1>2, <1>3 DEF KeepsPromises
<1> QED BY <1>3, <1>4, Zenon DEF Unstarted

\* Each step of the coordinator keeps the invariant.
LEMMA CoordinatorKeepsInvariant ==
    ASSUME Invariant, CoordinatorAction
    PROVE  Invariant' /\ UNCHANGED log
<1>1. UNCHANGED <<client, phase, log>>
  BY Zenon DEF CoordinatorAction, ReceiveRequest, DecideAbort, ResendCommit, CrashCoordinator, RecoverCoordinator,
               ReceiveVote, AnswerInquiry, ReceiveAck, CoordinatorStep
<1>2. CoordinatorStorage /\ ParticipantStorage' /\ Protocol /\ LogFacts
  BY <1>1, StorageByNode, StorageGivesLogFacts DEF Invariant, ParticipantStorage
<1>3. /\ Protocol /\ CoordinatorStorage /\ UNCHANGED client /\ SameRecords
      /\ coordinator.yes \subseteq Participants /\ coordinator.awaited \subseteq Participants
      /\ Unstarted => coordinator.phase = "forgotten" /\ ~CommitLogged
      /\ Unstarted' => coordinator'.phase = "forgotten" /\ ~coordinator'.begun
      /\ UNCHANGED <<coordinator, coordinatorLog>> => (Unstarted' <=> Unstarted)
  BY <1>1, <1>2 DEF LogFacts, Unstarted, CoordinatorStorage, Coordinators, SameRecords, Logged
<1>4. coordinator \in Coordinators /\ voters \subseteq Participants BY <1>2 DEF CoordinatorStorage
<1>5. coordinator' = Dropped => Becomes("forgotten", coordinator.begun, {}, {})
  BY <1>4 DEF Dropped, Blank, Becomes, Coordinators
<1> DEFINE Kept == CoordinatorStorage' /\ Protocol'
<1> SUFFICES Kept BY <1>1, <1>2, StorageByNode, Zenon DEF Invariant
<1> USE DEF Becomes, CommitMessages, SameRecords
<1>6. CASE ReceiveRequest
  <2>1. CASE Unstarted
    <3>1. /\ coordinator' = [phase |-> "collecting", begun |-> TRUE, yes |-> {}, awaited |-> Participants]
          /\ Send({Prepare(p) : p \in Participants}) /\ UNCHANGED <<coordinatorLog, voters>>
      BY <1>6, <2>1, Zenon DEF ReceiveRequest, Unstarted
    <3>2. Becomes("collecting", TRUE, {}, Participants) BY <3>1 DEF Coordinators
    <3>3. UNCHANGED <<coordinatorLog, voters>> /\ \A m \in msgs' : m \in msgs \/ m.type = "prepare" BY <3>1, Fields
    <3>4. Protocol' BY <3>2, <3>3, <2>1, <1>3, Fields DEF Protocol
    <3> QED BY <3>2, <3>3, <3>4, <1>2 DEF CoordinatorStorage
  <2>2. CASE ~Unstarted
    <3>1. Send({Reply("unknown")}) /\ UNCHANGED coordinatorVars BY <1>6, <2>2, Zenon DEF ReceiveRequest, Unstarted
    <3>2. CoordinatorStorage' BY <3>1, <1>2 DEF CoordinatorStorage
    <3> QED BY <3>1, <3>2, <1>3, Fields DEF Protocol
  <2> QED BY <2>1, <2>2
<1>7. ASSUME NEW told, coordinator.phase = "collecting", Aborts(told) PROVE Kept
  <2>1. coordinator' = Dropped /\ UNCHANGED <<coordinatorLog, voters>> BY <1>7, Zenon DEF Aborts
  <2>2. \A m \in msgs' : m \in msgs \/ m = Reply("abort") \/ m.type = "abort" BY <1>7, Fields DEF Aborts
  <2>3. coordinator.phase = "collecting" /\ coordinator.begun BY <1>7, <1>2, Zenon DEF Protocol
  <2>4. coordinator'.phase = "forgotten" /\ ~Unstarted' /\ CoordinatorStorage' /\ UNCHANGED <<coordinatorLog, voters>>
    BY <2>1, <2>3, <1>2, <1>5, Zenon DEF CoordinatorStorage, Unstarted
  <2> QED BY <2>2, <2>3, <2>4, <1>3, Fields DEF Protocol
<1>8. CASE DecideAbort BY <1>7, <1>8, Zenon DEF DecideAbort
<1>9. CASE ResendCommit BY <1>9, <1>3, Fields DEF ResendCommit, Protocol, CoordinatorStorage
<1>10. CASE CrashCoordinator
  <2>1. Becomes("down", FALSE, {}, {}) /\ UNCHANGED <<voters, msgs>> BY <1>10 DEF CrashCoordinator, Blank, Coordinators
  <2>2. IsLog(coordinatorLog') /\ KeepsPromises(coordinatorLog') /\ Shortened(coordinatorLog, coordinatorLog')
    BY <1>10, <1>2, Crashing, Zenon DEF CrashCoordinator, CoordinatorStorage
  <2> QED BY <2>1, <2>2, <1>3 DEF Shortened, Protocol, CoordinatorStorage
<1>11. CASE RecoverCoordinator
  <2>1. /\ IsLog(coordinatorLog') /\ KeepsPromises(coordinatorLog') /\ ~Unstarted'
        /\ Written(coordinatorLog') = Written(coordinatorLog) \cup {"started"}
    BY <1>11, <1>2, CoordinatorWrites DEF RecoverCoordinator
  <2>2. /\ coordinator.phase = "down" /\ UNCHANGED voters
        /\ IF CommitLogged /\ "forgotten" \notin Written(coordinatorLog)
           THEN Becomes("committed", FALSE, voters, voters) /\ Send(CommitMessages(voters))
           ELSE Becomes("forgotten", FALSE, {}, {}) /\ UNCHANGED msgs
    <3>1. coordinator' = [Blank("committed") EXCEPT !.yes = voters, !.awaited = voters]
              => Becomes("committed", FALSE, voters, voters)
      BY <1>4, Zenon DEF Blank, Coordinators
    <3>2. coordinator' = Blank("forgotten") => Becomes("forgotten", FALSE, {}, {}) BY DEF Blank, Coordinators
    <3> HIDE DEF Becomes
    <3> QED BY <1>11, <3>1, <3>2, Zenon DEF RecoverCoordinator
  <2> QED BY <2>1, <2>2, <1>3, Fields DEF Protocol, CoordinatorStorage
<1>12. ASSUME NEW p \in Participants, ReceiveVote(p) PROVE Kept
  <2> DEFINE awaited == coordinator.awaited \ {p}
             Counted == /\ coordinator.phase = "collecting"
                        /\ coordinator.begun /\ ~CommitLogged
  <2>1. Counted BY <1>12, <1>2 DEF ReceiveVote, Protocol
  <2>2. SUFFICES ASSUME NEW yes,
                        \/ Vote(p, "yes") \in msgs /\ yes = coordinator.yes \cup {p}
                        \/ Vote(p, "read-only") \in msgs /\ yes = coordinator.yes,
                        IF awaited = {} THEN DecideCommit(yes)
                        ELSE /\ coordinator' = [coordinator EXCEPT !.yes = yes, !.awaited = awaited]
                             /\ UNCHANGED <<coordinatorLog, voters, msgs>>
                 PROVE  Kept
    <3> HIDE DEF Kept
    <3> QED BY <1>12, <1>7, Zenon DEF ReceiveVote
  <2>3. /\ yes \subseteq Participants /\ \A q \in yes : Logged(q, "prepared")
        /\ \A q \in Participants : q \in yes \/ q \in awaited \/ Logged(q, "left")
    BY <2>1, <2>2, <1>3 DEF Protocol
  <2>4. CASE awaited # {}
    <3>1. Becomes("collecting", coordinator.begun, yes, awaited) /\ UNCHANGED <<coordinatorLog, voters, msgs>>
      <4>1. /\ coordinator' = [coordinator EXCEPT !.yes = yes, !.awaited = awaited]
            /\ UNCHANGED <<coordinatorLog, voters, msgs>>
        BY <2>2, <2>4, Zenon
      <4>2. yes \subseteq Participants /\ awaited \subseteq Participants BY <2>3, <1>3, Zenon
      <4> HIDE DEF awaited
      <4> QED BY <4>1, <4>2, <2>1, <1>4, Zenon DEF Coordinators
    <3> QED BY <3>1, <2>1, <2>3, <1>3 DEF Protocol, CoordinatorStorage
  <2>5. CASE awaited = {} /\ yes = {}
    <3>1. coordinator' = Dropped /\ UNCHANGED coordinatorLog /\ voters' = {} /\ Send({Reply("commit")})
      BY <2>2, <2>5, Zenon DEF DecideCommit
    <3>2. \A q \in Participants : Logged(q, "left") BY <2>3, <2>5, Zenon
    <3>3. /\ coordinator'.phase = "forgotten" /\ ~Unstarted' /\ CoordinatorStorage' /\ UNCHANGED coordinatorLog
          /\ \A m \in msgs' : m \in msgs \/ m = Reply("commit")
      BY <3>1, <2>1, <1>2, <1>5, Zenon DEF CoordinatorStorage, Unstarted
    <3> QED BY <3>2, <3>3, <2>1, <1>3, Fields DEF Protocol
  <2>6. CASE awaited = {} /\ yes # {}
    <3>1. DecideCommit(yes) BY <2>2, <2>6, Zenon
    <3>2. /\ IsLog(coordinatorLog') /\ KeepsPromises(coordinatorLog') /\ ~Unstarted'
          /\ Written(coordinatorLog') = Written(coordinatorLog) \cup {"committed"}
      BY <3>1, <2>6, <1>2, CoordinatorWrites DEF DecideCommit
    <3>3. Becomes("committed", coordinator.begun, yes, yes) /\ voters' = yes /\ Send(CommitMessages(yes))
      BY <3>1, <2>3, <2>6, <1>4, Zenon DEF DecideCommit, Coordinators
    <3>4. CoordinatorStorage' BY <3>2, <3>3, <2>3, <1>2, Zenon DEF CoordinatorStorage
    <3>5. /\ coordinator'.phase = "committed" /\ coordinator'.awaited = yes /\ voters' = yes
          /\ \A m \in msgs' : m \in msgs \/ m = Reply("commit") \/ (m.type = "commit" /\ m.to \in yes)
      BY <3>3, Fields
    <3>6. \A q \in Participants : IF q \in yes THEN Logged(q, "prepared") ELSE Logged(q, "left") BY <2>3, <2>6, Zenon
    <3> QED BY <3>2, <3>4, <3>5, <3>6, <2>1, <1>3, Fields DEF Protocol
  <2> QED BY <2>4, <2>5, <2>6, Zenon
<1>13. ASSUME NEW p \in Participants, AnswerInquiry(p) PROVE Kept
  <2>1. Logged(p, "prepared") => ~Logged(p, "left") BY <1>2 DEF LogFacts, Consistent
  <2>2. /\ UNCHANGED <<coordinator, coordinatorLog, voters>> /\ Vote(p, "yes") \in msgs
        /\ \/ coordinator.phase = "committed" /\ Send({Commit(p)})
           \/ coordinator.phase = "forgotten" /\ Send({Abort(p)})
    BY <1>13 DEF AnswerInquiry
  <2>3. CoordinatorStorage' BY <2>2, <1>2 DEF CoordinatorStorage
  <2> QED BY <2>1, <2>2, <2>3, <1>3, Fields DEF Protocol
<1>14. ASSUME NEW p \in Participants, ReceiveAck(p) PROVE Kept
  <2>1. coordinator.phase = "committed" /\ Ack(p) \in msgs /\ UNCHANGED <<voters, msgs>> BY <1>14 DEF ReceiveAck
  <2>2. CASE coordinator.awaited = {p}
    <3>1. /\ IsLog(coordinatorLog') /\ KeepsPromises(coordinatorLog') /\ ~Unstarted' /\ coordinator' = Dropped
          /\ Written(coordinatorLog') = Written(coordinatorLog) \cup {"forgotten"}
      BY <1>14, <2>2, <1>2, CoordinatorWrites DEF ReceiveAck
    <3> QED BY <3>1, <2>1, <2>2, <1>3, <1>5 DEF Protocol, CoordinatorStorage
  <2>3. CASE coordinator.awaited # {p}
    <3>1. Becomes("committed", coordinator.begun, coordinator.yes, coordinator.awaited \ {p}) /\ UNCHANGED coordinatorLog
      BY <1>14, <2>3, <1>4 DEF ReceiveAck, Coordinators
    <3> QED BY <3>1, <2>1, <1>3 DEF Protocol, CoordinatorStorage
  <2> QED BY <2>2, <2>3, Zenon
<1> QED BY <1>6, <1>8, <1>9, <1>10, <1>11, <1>12, <1>13, <1>14, Zenon DEF CoordinatorAction

\* The client only takes an outcome from a reply, and no part of the invariant needs a message.
LEMMA OthersKeepInvariant ==
    ASSUME Invariant, ReceiveReply \/ GiveUp \/ Lose \/ UNCHANGED vars
    PROVE  Invariant' /\ UNCHANGED log
<1>1. /\ UNCHANGED <<coordinator, coordinatorLog, voters, phase, log>> /\ msgs' \subseteq msgs
      /\ client' = client \/ client' = "unknown" \/ Reply(client') \in msgs
  BY DEF ReceiveReply, GiveUp, Lose, vars
<1>2. Storage' BY <1>1, StorageByNode DEF Invariant, CoordinatorStorage, ParticipantStorage
<1>3. (Unstarted' <=> Unstarted) /\ SameRecords BY <1>1 DEF Unstarted, SameRecords, Logged
<1> QED BY <1>1, <1>2, <1>3 DEF Invariant, Protocol, SameRecords

\* The inductive step.
LEMMA StepKeepsInvariant ==
    Invariant /\ [Next]_vars => Invariant' /\ (UNCHANGED log \/ \E p \in Participants : Advances(p))
  BY ParticipantKeepsInvariant, CoordinatorKeepsInvariant, OthersKeepInvariant, Zenon
  DEF Next, ParticipantAction, CoordinatorAction

\* At first only the coordinator's log has a record.
LEMMA InitGivesInvariant == Init => Invariant /\ Atomic!Init
<1> HAVE Init
<1>1. IsLog(EmptyLog) /\ InOrder(EmptyLog) /\ LastPhase(EmptyLog) = "not-voted" /\ Written(EmptyLog) = {}
  BY DEF EmptyLog, IsLog, InOrder, LastPhase, PhaseAfter, Written, Range
<1>2. EmptyLog \in Logs /\ Durable(EmptyLog) = {} /\ KeepsPromises(EmptyLog)
  BY <1>1, Prefixes, Zenon DEF IsLog, Logs, KeepsPromises
<1>3. IsLog(coordinatorLog) /\ Written(coordinatorLog) = {"started"} /\ Durable(coordinatorLog) = {"started"}
  <2>1. "started" \in Records /\ coordinatorLog = Forced(EmptyLog, "started") BY Zenon DEF Init, Records
  <2> QED BY <2>1, <1>1, Appending
<1>4. CoordinatorStorage BY <1>3 DEF Init, CoordinatorStorage, Coordinators, Blank, KeepsPromises
<1>5. ParticipantStorage BY <1>1, <1>2 DEF Init, ParticipantStorage
<1>6. \A p \in Participants : \A r : ~Logged(p, r) BY <1>1 DEF Init, Logged
<1>7. Protocol BY <1>3, <1>6, Fields DEF Init, Protocol, Blank
<1>8. Stage(EmptyLog) = "working" BY <1>2, Zenon DEF Stage
<1>9. Atomic!Init BY <1>8 DEF Init, Atomic!Init, Stages
<1> QED BY <1>4, <1>5, <1>7, <1>9, StorageByNode DEF Invariant

\* The invariant holds in every state of every behaviour.
LEMMA Invariance == Spec => []Invariant BY InitGivesInvariant, StepKeepsInvariant, PTL DEF Spec

-----------------------------------------------------------------------------
(* The theorems.                                                           *)

OnDisk(p, record) == record \in Durable(log[p])

\* The invariant speaks of written records, and those that matter are durable.
Promised ==
    /\ CommitLogged => "committed" \in Durable(coordinatorLog)
    /\ \A p \in Participants : \A r : /\ OnDisk(p, r) => Logged(p, r)
                                      /\ Logged(p, r) => OnDisk(p, r) \/ r = "aborted" \/ r = "forgotten"

\* That follows from the records that are forced.
LEMMA LogsArePromised == Storage => Promised
<1> HAVE Storage
<1>1. CommitLogged => "committed" \in Durable(coordinatorLog) BY DEF Storage, PromisesAreForced, KeepsPromises
<1>2. \A p \in Participants : Durable(log[p]) \subseteq Written(log[p]) /\ KeepsPromises(log[p])
  BY StorageByNode, Prefixes, Zenon DEF ParticipantStorage
<1> QED BY <1>1, <1>2, Zenon DEF Promised, OnDisk, Logged, KeepsPromises

\* No participant has aborted if one has committed, and all have consented.
DisksAgree ==
    \A p, q \in Participants : OnDisk(p, "committed") =>
        ~OnDisk(q, "aborted") /\ ~OnDisk(q, "refused") /\ (OnDisk(q, "prepared") \/ OnDisk(q, "left"))

\* The invariant implies each property.
LEMMA InvariantIsSafe == Invariant => Agreement /\ Validity /\ Durability /\ Forgetting /\ Promised /\ DisksAgree
<1> HAVE Invariant
<1> DEFINE Committed == CommitLogged \/ Told("commit") \/ \E p \in Participants : Logged(p, "committed")
           Aborted   == Told("abort") \/ \E p \in Participants : Logged(p, "aborted") \/ Logged(p, "refused")
<1>1. Protocol /\ Promised /\ voters \subseteq Participants BY LogsArePromised DEF Invariant, Storage, TypeOK
<1>2. \A p \in Participants : Consistent(p) BY StorageGivesLogFacts, Zenon DEF Invariant, LogFacts
<1>3. Committed => ~Aborted /\ \A p \in Participants : OnDisk(p, "prepared") \/ OnDisk(p, "left")
  BY <1>1, <1>2 DEF Protocol, Consistent, Promised
<1>4. DisksAgree BY <1>1, <1>3 DEF DisksAgree, Promised
<1>5. Agreement /\ Validity BY <1>3, Zenon DEF Agreement, Validity, SomeoneCommitted, SomeoneAborted, Logged, OnDisk
<1>6. /\ \A p \in Participants : /\ Vote(p, "yes") \in msgs => OnDisk(p, "prepared")
                                 /\ Commit(p) \in msgs => "committed" \in Durable(coordinatorLog)
                                 /\ Ack(p) \in msgs => OnDisk(p, "committed")
      /\ "forgotten" \in Written(coordinatorLog) => \A p \in voters : OnDisk(p, "committed")
  BY <1>1 DEF Protocol, Promised
<1> QED BY <1>1, <1>4, <1>5, <1>6, Zenon DEF Durability, Forgetting, OnDisk

THEOREM AgreementHolds == Spec => []Agreement BY Invariance, InvariantIsSafe, PTL

THEOREM ValidityHolds == Spec => []Validity BY Invariance, InvariantIsSafe, PTL

THEOREM DurabilityHolds == Spec => []Durability BY Invariance, InvariantIsSafe, PTL

THEOREM ForgettingHolds == Spec => []Forgetting BY Invariance, InvariantIsSafe, PTL

\* A disk that advances between two states that agree makes a step of AtomicCommit, or none.
LEMMA StepRefines ==
    Promised /\ Promised' /\ DisksAgree' /\ (UNCHANGED log \/ \E p \in Participants : Advances(p))
        => [Atomic!Next]_Stages
<1>1. UNCHANGED log => UNCHANGED Stages BY Zenon DEF Stages
<1> SUFFICES ASSUME Promised, Promised', DisksAgree', NEW p \in Participants, Advances(p), Stages' # Stages
             PROVE  Atomic!Next
  BY <1>1, Zenon
<1> DEFINE At(q) == Stage(log[q])
<1>2. Stages = [q \in Participants |-> At(q)] /\ Stages' = [q \in Participants |-> At(q)'] BY Zenon DEF Stages
<1>3. /\ \A q \in Participants \ {p} : At(q)' = At(q) /\ \A r : OnDisk(q, r)' <=> OnDisk(q, r)
      /\ \A r : OnDisk(p, r) => OnDisk(p, r)'
      /\ Logged(p, "committed")' => Logged(p, "prepared")
  BY Zenon DEF Advances, OnDisk
<1> DEFINE Read(q) == At(q) = IF \A r : ~OnDisk(q, r) THEN "working"
                              ELSE IF OnDisk(q, "committed") THEN "committed"
                              ELSE IF OnDisk(q, "aborted") \/ OnDisk(q, "refused") THEN "aborted" ELSE "prepared"
<1>4. \A l : Stage(l) = IF \A r : r \notin Durable(l) THEN "working"
                        ELSE IF "committed" \in Durable(l) THEN "committed"
                        ELSE IF "aborted" \in Durable(l) \/ "refused" \in Durable(l) THEN "aborted" ELSE "prepared"
  BY DEF Stage
<1>5. \A q : Read(q) /\ Read(q)' BY <1>4, Zenon DEF OnDisk
<1> HIDE DEF At
<1>6. Stages' = [Stages EXCEPT ![p] = At(p)'] /\ At(p)' # At(p) BY <1>2, <1>3
<1>7. \/ At(p) = "working" /\ At(p)' = "prepared"
      \/ At(p) = "prepared" /\ At(p)' = "committed" /\ \A q \in Participants : At(q) \notin {"working", "aborted"}
      \/ At(p) \in {"working", "prepared"} /\ At(p)' = "aborted" /\ \A q \in Participants : At(q) # "committed"
  <2>1. At(p)' # At(p) BY <1>6, Zenon
  <2> QED BY ONLY <2>1, <1>3, <1>5, Promised, Promised', DisksAgree', p \in Participants DEF DisksAgree, Promised
<1>8. \A q \in Participants : Stages[q] = At(q) BY <1>2, Zenon
<1>9. \A from, to : At(p) \in from /\ At(p)' = to => Atomic!Move(p, from, to) BY <1>6, <1>8, Zenon DEF Atomic!Move
<1>10. \A ph : Atomic!Those(ph) = {q \in Participants : At(q) = ph} BY <1>8 DEF Atomic!Those
<1>11. /\ At(p) = "working" /\ At(p)' = "prepared" => Atomic!Prepare(p)
       /\ At(p) = "prepared" /\ At(p)' = "committed" => Atomic!Move(p, {"prepared"}, "committed")
       /\ At(p) \in {"working", "prepared"} /\ At(p)' = "aborted" => Atomic!Move(p, {"working", "prepared"}, "aborted")
  BY <1>9, Zenon DEF Atomic!Prepare
<1> QED BY <1>7, <1>10, <1>11 DEF Atomic!Next, Atomic!Commit, Atomic!Abort

THEOREM RefinementHolds == Spec => Refinement
  BY InitGivesInvariant, Invariance, InvariantIsSafe, StepKeepsInvariant, StepRefines, PTL
  DEF Spec, Refinement, Atomic!Spec
=============================================================================
