------------------------------- MODULE CMHOr -------------------------------
(***************************************************************************)
(* Deadlock detection in the OR model, after Chandy, Misra and Haas,       *)
(* "Distributed Deadlock Detection" (1983).  A process waits for a letter  *)
(* from any one of a set.  A behaviour starts from any wait-for graph;     *)
(* running processes then post letters and begin waits, while queries and  *)
(* replies share the channels with the letters.                            *)
(*                                                                         *)
(* Left out: loss, repeats, crashes, and sites (sharing a channel among    *)
(* processes only removes delivery orders).  ref/cmh/or is the same        *)
(* machine in Go.                                                          *)
(***************************************************************************)
EXTENDS WaitFor, Bags, FiniteSets, Sequences

CONSTANTS Initiators,  \* the processes that may initiate
          MaxInitiations, MaxPosts, MaxWaits,  \* bounds on one behaviour
          Ordered      \* TRUE, unless to show what overtaking does

VARIABLES waits,     \* the wait-for graph
          unread,    \* for each process, the bag of senders of letters not yet waited for
          due,       \* the processes that have not initiated in their present wait
          latest,    \* latest[p][i]: the latest round of initiator i that p has joined
          engaged,   \* engaged[p][i]: p's part in it, if p has not run since
          declared,  \* the processes that have declared themselves deadlocked
          channel,   \* channel[p][q]: what is on its way from p to q
          sent,      \* the bag of all queries and replies that were ever sent
          doomed,    \* the processes that were deadlocked when they initiated
          used       \* how much of each bound is used up

vars == <<waits, unread, due, latest, engaged, declared, channel, sent, doomed, used>>

Letter(p, q) == <<"letter", 0, 0, p, q>>
Query(i, round, p, q) == <<"query", i, round, p, q>>
Reply(i, round, p, q) == <<"reply", i, round, p, q>>

Kind(m) == m[1]
From(m) == m[4]
To(m) == m[5]

Idle == [engager |-> 0, awaited |-> 0]

TypeOK == /\ waits \in [Procs -> SUBSET Procs]
          /\ due \subseteq {p \in Procs : waits[p] # {}}
          /\ latest \in [Procs -> [Procs -> 0..MaxInitiations]]
          /\ \A p, i \in Procs : engaged[p][i] \in [engager : 0..N, awaited : 0..N]
          /\ declared \cup doomed \subseteq Initiators

Init == /\ waits \in Graphs
        /\ unread = [p \in Procs |-> EmptyBag]
        /\ due = {p \in Procs : waits[p] # {}}
        /\ latest = [p \in Procs |-> [i \in Procs |-> 0]]
        /\ engaged = [p \in Procs |-> [i \in Procs |-> Idle]]
        /\ declared = {}
        /\ channel = [p \in Procs |-> [q \in Procs |-> IF Ordered THEN <<>> ELSE EmptyBag]]
        /\ sent = EmptyBag
        /\ doomed = {}
        /\ used = [initiations |-> 0, posts |-> 0, waits |-> 0]

-----------------------------------------------------------------------------
\* A channel is a sequence, or a bag if it keeps no order.
Contents(c) == IF Ordered THEN {c[n] : n \in DOMAIN c} ELSE BagToSet(c)
Deliverable(c) == IF Ordered /\ c # <<>> THEN {Head(c)} ELSE Contents(c)
Put(c, m) == IF Ordered THEN Append(c, m) ELSE c (+) SetToBag({m})
Take(c, m) == IF Ordered THEN Tail(c) ELSE c (-) SetToBag({m})

Arriving(kind) == {m \in UNION {Deliverable(channel[p][q]) : p, q \in Procs} : Kind(m) = kind}

Without(m) == [channel EXCEPT ![From(m)][To(m)] = Take(@, m)]

\* No step sends two messages on one channel.
Send(messages, channels) ==
    /\ channel' = [p \in Procs |-> [q \in Procs |->
                      LET here == {m \in messages : From(m) = p /\ To(m) = q}
                      IN  IF here = {} THEN channels[p][q]
                                       ELSE Put(channels[p][q], CHOOSE m \in here : TRUE)]]
    /\ sent' = sent (+) SetToBag({m \in messages : Kind(m) # "letter"})

Running(p) == waits[p] = {}

Deadlocked(p) == \A q \in Reachable(waits, {p}) :
                     ~Running(q) /\ \A r \in waits[q] : Letter(r, q) \notin Contents(channel[r][q])

-----------------------------------------------------------------------------
\* The processes' own computation.

Post(p, q) == /\ Running(p) /\ q # p
              /\ used.posts < MaxPosts /\ used' = [used EXCEPT !.posts = @ + 1]
              /\ Send({Letter(p, q)}, channel)
              /\ UNCHANGED <<waits, unread, due, latest, engaged, declared, doomed>>

Wait(p, senders) ==
    /\ Running(p) /\ senders # {} /\ p \notin senders
    /\ used.waits < MaxWaits /\ used' = [used EXCEPT !.waits = @ + 1]
    /\ LET there == senders \cap BagToSet(unread[p])
           first == CHOOSE q \in there : \A r \in there : q <= r
       IN  IF there = {}
             THEN waits' = [waits EXCEPT ![p] = senders] /\ due' = due \cup {p} /\ UNCHANGED unread
             ELSE unread' = [unread EXCEPT ![p] = @ (-) SetToBag({first})] /\ UNCHANGED <<waits, due>>
    /\ UNCHANGED <<latest, engaged, declared, channel, sent, doomed>>

ReceiveLetter == \E m \in Arriving("letter") :
    LET p == To(m)
    IN  /\ Send({}, Without(m))
        /\ IF From(m) \in waits[p]
             THEN /\ waits' = [waits EXCEPT ![p] = {}]
                  /\ engaged' = [engaged EXCEPT ![p] = [i \in Procs |-> Idle]]
                  /\ due' = due \ {p}
                  /\ UNCHANGED unread
             ELSE /\ unread' = [unread EXCEPT ![p] = @ (+) SetToBag({From(m)})]
                  /\ UNCHANGED <<waits, engaged, due>>
        /\ UNCHANGED <<latest, declared, doomed, used>>

\* The detector.

Join(p, i, round, engager, channels) ==
    /\ latest' = [latest EXCEPT ![p][i] = round]
    /\ engaged' = [engaged EXCEPT ![p][i] = [engager |-> engager, awaited |-> Cardinality(waits[p])]]
    /\ Send({Query(i, round, p, q) : q \in waits[p]}, channels)

TakesPart(p, i, round) == engaged[p][i] # Idle /\ latest[p][i] = round

Initiate(p) == /\ p \in due /\ due' = due \ {p}
               /\ used.initiations < MaxInitiations /\ used' = [used EXCEPT !.initiations = @ + 1]
               /\ Join(p, p, latest[p][p] + 1, p, channel)
               /\ doomed' = IF Deadlocked(p) THEN doomed \cup {p} ELSE doomed
               /\ UNCHANGED <<waits, unread, declared>>

ReceiveQuery == \E m \in Arriving("query") :
    LET i == m[2]  round == m[3]  p == To(m)
    IN  /\ IF ~Running(p) /\ round > latest[p][i]
             THEN Join(p, i, round, From(m), Without(m))
             ELSE /\ Send(IF TakesPart(p, i, round) THEN {Reply(i, round, p, From(m))} ELSE {}, Without(m))
                  /\ UNCHANGED <<latest, engaged>>
        /\ UNCHANGED <<waits, unread, due, declared, doomed, used>>

ReceiveReply == \E m \in Arriving("reply") :
    LET i == m[2]  round == m[3]  p == To(m)
        last == TakesPart(p, i, round) /\ engaged[p][i].awaited = 1
    IN  /\ engaged' = IF TakesPart(p, i, round) THEN [engaged EXCEPT ![p][i].awaited = @ - 1] ELSE engaged
        /\ declared' = IF last /\ p = i THEN declared \cup {p} ELSE declared
        /\ Send(IF last /\ p # i THEN {Reply(i, round, p, engaged[p][i].engager)} ELSE {}, Without(m))
        /\ UNCHANGED <<waits, unread, due, latest, doomed, used>>

Receive == ReceiveLetter \/ ReceiveQuery \/ ReceiveReply

Next == \/ Receive
        \/ \E p \in Initiators : Initiate(p)
        \/ \E p, q \in Procs : Post(p, q)
        \/ \E p \in Procs, senders \in SUBSET Procs : Wait(p, senders)

Spec == Init /\ [][Next]_vars /\ WF_vars(Receive)

-----------------------------------------------------------------------------
Quiet == \A p, q \in Procs : Contents(channel[p][q]) = {}

NoFalseDeadlock == \A p \in declared : Deadlocked(p)

NoMissedDeadlock == Quiet => doomed \subseteq declared

\* In each round an edge carries at most one query, and one reply to it.
TwoMessagesAnEdge == \A m \in BagToSet(sent) :
                         /\ sent[m] = 1
                         /\ Kind(m) = "reply" => BagIn(Query(m[2], m[3], To(m), From(m)), sent)

Termination == []<>Quiet
=============================================================================
