-------------------------- MODULE CentralInvariant --------------------------
(***************************************************************************)
(* Why Central kills no transaction that was not deadlocked.  When a check *)
(* begins, each wait and edge of its cycle either still stands or has      *)
(* ended for good.  If all stand, the cycle is real at that instant.  If   *)
(* one has ended, that part of the check is never confirmed.               *)
(*                                                                         *)
(* TLC checks this invariant at small sizes, and CentralProof proves it    *)
(* for any number of transactions and faults.                              *)
(***************************************************************************)
EXTENDS Central, LockingInvariant

Stamps      == Nat \X Nat
Reports     == [type : {"report"}, site : Sites, stamp : Stamps, edges : SUBSET AllEdges]
CheckStates == [stamp : Stamps, cycle : Seq(AllEdges), confirmed : SUBSET Nat]

DetectorStates ==
    [central : BOOLEAN, epoch : Nat, up : BOOLEAN, reports : SUBSET Reports, number : Nat, checks : Seq(CheckStates)]

\* These have names because TLAPS can't pass a string with a space to Z3.
EdgeQuestion == "confirm edge"
WaitQuestion == "confirm wait"

IsQuestion(m) == m.type \in {EdgeQuestion, WaitQuestion}
OfCheck(m)    == IsQuestion(m) \/ m.type = "confirmed"

Typed(m) == /\ m.type = EdgeQuestion => m.edge \in AllEdges
            /\ m.type \in {WaitQuestion, "kill"} => m.wait \in Requests
            /\ OfCheck(m) => m.part \in Nat /\ m.check \in Stamps

DetectorTypeOK == detector \in DetectorStates /\ \A m \in msgs : Typed(m)

Truthful(report) == report \in Reports /\ \A e \in report.edges : Seen(e.waiter, e.blocker)

\* A site reports only edges that it has.
ReportsWereSeen == /\ \A m \in msgs : m.type = "report" => Truthful(m)
                   /\ \A report \in detector.reports : Truthful(report)

\* Detector d will not give this stamp to a new check.
Spent(d, stamp) == stamp[1] < d.epoch \/ (stamp[1] = d.epoch /\ (stamp[2] <= d.number \/ ~d.up))

\* Stamps rise within an epoch, and the epoch survives a crash.  So a new check
\* shares its stamp with no other check, and with no old question or answer.
StampsAreNotReused ==
    /\ \A m \in msgs : OfCheck(m) => Spent(detector, m.check)
    /\ \A c \in Range(detector.checks) : Spent(detector, c.stamp)
    /\ \A c, d \in Range(detector.checks) : c.stamp = d.stamp => c.cycle = d.cycle

EdgeAt(cycle, part) == cycle[part \div 2 + 1]

Matches(m, cycle) ==
    IF m.part % 2 = 0 THEN m.type = EdgeQuestion /\ m.edge = EdgeAt(cycle, m.part)
    ELSE m.type = WaitQuestion /\ m.wait = EdgeAt(cycle, m.part).waiter

Asked(c) == \A m \in msgs : IsQuestion(m) /\ m.check = c.stamp => Matches(m, c.cycle)

\* A check keeps its cycle, so a question with its stamp is about that cycle.
QuestionsMatchChecks == \A c \in Range(detector.checks) : Asked(c)

\* The answer to this part of a check can never again be yes.
Fails(cycle, part) ==
    LET e == EdgeAt(cycle, part) IN IF part % 2 = 0 THEN Gone(e.waiter, e.blocker) ELSE Over(e.waiter)

Withheld(c, part) ==
    /\ Fails(c.cycle, part) /\ part \notin c.confirmed
    /\ \A m \in msgs : m.type = "confirmed" /\ m.check = c.stamp => m.part # part

RealOrDoomed(c) == Len(c.cycle) > 0 /\ (SafeToKill(c.cycle[1].waiter) \/ \E part \in Parts(c) : Withheld(c, part))

\* The cycle was real when its check began, or some part had ended before anyone was asked.
ChecksAreRealOrDoomed == \A c \in Range(detector.checks) : RealOrDoomed(c)

\* A kill is sent only when every part is confirmed, and it names the wait.
KillsAreSafe == \A m \in msgs : m.type = "kill" => SafeToKill(m.wait)

DetectorOK == /\ DetectorTypeOK /\ ReportsWereSeen /\ StampsAreNotReused
              /\ QuestionsMatchChecks /\ ChecksAreRealOrDoomed /\ KillsAreSafe

Invariant == LocksOK /\ CyclesAreRecorded /\ DetectorOK /\ NoPhantom
=============================================================================
