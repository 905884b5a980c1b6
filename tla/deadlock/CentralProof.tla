---------------------------- MODULE CentralProof ----------------------------
(***************************************************************************)
(* Central kills no transaction that was not deadlocked, for any number of *)
(* transactions and faults.  CentralInvariant says why.                    *)
(***************************************************************************)
EXTENDS CentralStepProof, MathematicsProof

THEOREM NoPhantomHolds == Spec => []NoPhantom
<1>1. (Init => Invariant) /\ (Invariant => NoPhantom) BY MathematicsHolds, InitGivesInvariant, Zenon DEF Invariant
<1>2. Invariant /\ [Next]_vars => Invariant'
  <2> HAVE Invariant /\ [Next]_vars
  <2>1. CASE Locks \/ Faults \/ UNCHANGED vars
    <3>1. Quiet /\ NoPhantom' /\ DetectorStaysOrRestarts
      BY <2>1, MathematicsHolds, LockingIsQuiet DEF Invariant, NoPhantom
    <3> QED BY <3>1, MathematicsHolds, QuietKeeps, Zenon
  <2> QED BY <2>1, MathematicsHolds, SitesKeep, MergeReportKeeps, ConfirmWaitKeeps, CountConfirmedKeeps, KillKeeps
          DEF Next, Progress
<1> QED BY <1>1, <1>2, PTL DEF Spec
=============================================================================
