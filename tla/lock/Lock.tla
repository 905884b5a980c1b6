-------------------------------- MODULE Lock --------------------------------
(***************************************************************************)
(* One node's lock table: shared and exclusive locks, first-come queues,   *)
(* upgrades, and a search for a deadlock whenever a wait begins.  ref/lock *)
(* is the same machine in Go.                                              *)
(*                                                                         *)
(* Transactions ask for any locks in any order, and a name is used again   *)
(* after its Release.  A wait may time out at any moment, but never has to.*)
(*                                                                         *)
(* Left out: intention, gap and insert-intention locks, undo records (a    *)
(* transaction weighs the number of its locks) and limits on the search.   *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets

CONSTANTS N,       \* the number of transactions
          Locks,
          Detect   \* FALSE switches the search off

Txns == 1..N
Modes == {"S", "X"}

VARIABLES held,    \* held[l][t] is "S", "X" or "none"
          queue,   \* for each lock, the waiting requests in order of arrival
          victims  \* chosen, and not yet rolled back

vars == <<held, queue, victims>>

TypeOK == /\ held \in [Locks -> [Txns -> Modes \cup {"none"}]]
          /\ queue \in [Locks -> Seq([txn : Txns, mode : Modes])]
          /\ victims \subseteq Txns

Init == /\ held = [l \in Locks |-> [t \in Txns |-> "none"]]
        /\ queue = [l \in Locks |-> <<>>]
        /\ victims = {}

\* One input can grant, kill and grant again, so its parts are written as
\* functions from a table s to a table.
Now == [held |-> held, queue |-> queue, victims |-> victims]
Become(s) == held' = s.held /\ queue' = s.queue /\ victims' = s.victims

Range(seq) == {seq[i] : i \in DOMAIN seq}
Conflicts(wanted, other) == other # "none" /\ "X" \in {wanted, other}

Places(s, t) == UNION {{<<l, i>> : i \in {j \in DOMAIN s.queue[l] : s.queue[l][j].txn = t}} : l \in Locks}
Waiting(s, t) == Places(s, t) # {}

\* Whom request r must wait for: holders by name, then those ahead in turn.
InTheWay(s, l, r, ahead) ==
    LET inQueue == SelectSeq(ahead, LAMBDA a : Conflicts(r.mode, a.mode))
    IN  SelectSeq([u \in Txns |-> u], LAMBDA u : u # r.txn /\ Conflicts(r.mode, s.held[l][u]))
          \o [i \in DOMAIN inQueue |-> inQueue[i].txn]

Blockers(s, t) ==
    IF ~Waiting(s, t) THEN <<>>
    ELSE LET p == CHOOSE place \in Places(s, t) : TRUE
             q == s.queue[p[1]]
         IN  InTheWay(s, p[1], q[p[2]], SubSeq(q, 1, p[2] - 1))

Enqueue(s, l, r) == [s EXCEPT !.queue[l] = Append(@, r)]

\* A request is granted or goes to the end of the queue.
Offer(s, l, r) == IF InTheWay(s, l, r, s.queue[l]) = <<>>
                  THEN [s EXCEPT !.held[l][r.txn] = r.mode]
                  ELSE Enqueue(s, l, r)

RECURSIVE OfferAll(_, _, _)
OfferAll(s, l, rs) == IF rs = <<>> THEN s ELSE OfferAll(Offer(s, l, Head(rs)), l, Tail(rs))

\* Takes t out of the queues, and grants whatever need wait no longer.
Wake(s, t) ==
    LET after(l) == OfferAll([s EXCEPT !.queue[l] = <<>>], l, SelectSeq(s.queue[l], LAMBDA r : r.txn # t))
    IN  [s EXCEPT !.held = [l \in Locks |-> after(l).held[l]],
                  !.queue = [l \in Locks |-> after(l).queue[l]]]

\* Breadth first: the first of the shortest paths that lead back to their start.
RECURSIVE Search(_, _)
Search(s, paths) ==
    IF paths = <<>> THEN <<>>
    ELSE LET path == Head(paths)
             next == Blockers(s, path[Len(path)])
             new == SelectSeq(next, LAMBDA u : u \notin Range(path))
         IN  IF path[1] \in Range(next) THEN path
             ELSE Search(s, Tail(paths) \o [i \in DOMAIN new |-> Append(path, new[i])])

Weight(s, t) == Cardinality({l \in Locks : s.held[l][t] # "none"})

\* A tie goes to the first, which closed the cycle.
Lightest(s, cycle) ==
    LET w(i) == Weight(s, cycle[i])
    IN  cycle[CHOOSE i \in DOMAIN cycle : \A j \in DOMAIN cycle : w(i) < w(j) \/ (w(i) = w(j) /\ i <= j)]

RECURSIVE BreakCycles(_, _)
BreakCycles(s, t) ==
    LET cycle == Search(s, <<<<t>>>>)
        victim == Lightest(s, cycle)
    IN  IF ~Detect \/ cycle = <<>> THEN s
        ELSE BreakCycles(Wake([s EXCEPT !.victims = @ \cup {victim}], victim), t)

\* The three inputs.

Acquire(t, l, m) == /\ ~Waiting(Now, t) /\ t \notin victims
                    /\ held[l][t] \notin {m, "X"}
                    /\ Become(BreakCycles(Offer(Now, l, [txn |-> t, mode |-> m]), t))

Cancel(t) == Waiting(Now, t) /\ Become(Wake(Now, t))

Release(t) == /\ Waiting(Now, t) \/ Weight(Now, t) > 0 \/ t \in victims
              /\ Become(Wake([Now EXCEPT !.held = [l \in Locks |-> [held[l] EXCEPT ![t] = "none"]],
                                         !.victims = @ \ {t}], t))

Next == \E t \in Txns : \/ \E l \in Locks, m \in Modes : Acquire(t, l, m)
                        \/ Cancel(t)
                        \/ Release(t)

Spec == Init /\ [][Next]_vars

\* A transaction that gets to run again and again comes to an end.
FairSpec == Spec /\ \A t \in Txns : SF_vars(~Waiting(Now, t) /\ Release(t))

\* What must hold.  None of it relies on Search or on Wake.

RECURSIVE Closure(_, _)
Closure(s, ts) == LET more == ts \cup UNION {Range(Blockers(s, t)) : t \in ts}
                  IN  IF more = ts THEN ts ELSE Closure(s, more)

OnCycle(s, t) == t \in Closure(s, Range(Blockers(s, t)))

MutualExclusion == \A l \in Locks, t, u \in Txns : t # u /\ held[l][t] = "X" => held[l][u] = "none"

NoMissedDeadlock == \A t \in Txns : ~OnCycle(Now, t)

NoNeedlessWait == \A t \in Txns : Waiting(Now, t) => Blockers(Now, t) # <<>>

\* Each victim was on a cycle once the step's request had joined its queue.
NoFalseDeadlock ==
    [][victims' \ victims # {} =>
         \E t \in Txns, l \in Locks, m \in Modes :
            /\ Acquire(t, l, m)
            /\ \A v \in victims' \ victims : OnCycle(Enqueue(Now, l, [txn |-> t, mode |-> m]), v)]_vars

\* Nobody is granted a lock while an earlier request in conflict still waits.
FirstComeFirstServed ==
    [][\A l \in Locks, t \in Txns : held'[l][t] \notin {held[l][t], "none"} =>
         \A i \in DOMAIN queue[l] :
            /\ \A j \in 1..i : queue[l][j].txn # t
            /\ Conflicts(held'[l][t], queue[l][i].mode)
            => queue[l][i] \notin Range(queue'[l])]_vars

EveryWaitEnds == \A t \in Txns : Waiting(Now, t) ~> ~Waiting(Now, t)
=============================================================================
