------------------------------ MODULE CMHProof ------------------------------
(***************************************************************************)
(* CMH kills no transaction that was not deadlocked, for any number of     *)
(* transactions, rounds and faults.  CMHInvariant says why.                *)
(***************************************************************************)
EXTENDS CMHStepProof, MathematicsProof

THEOREM NoPhantomHolds == Spec => []NoPhantom
<1>1. (Init => Invariant) /\ (Invariant => NoPhantom) BY MathematicsHolds, InitGivesInvariant, Zenon DEF Invariant
<1>2. Invariant /\ [Next]_vars => Invariant'
  <2> HAVE Invariant /\ [Next]_vars
  <2>1. CASE Locks \/ Faults \/ UNCHANGED vars
    <3>1. Quiet /\ NoPhantom' BY <2>1, MathematicsHolds, LockingIsQuiet DEF Invariant, NoPhantom
    <3> QED BY <3>1, Messages, Keeping, Zenon DEF Quiet
  <2> QED BY <2>1, MathematicsHolds, StartRoundKeeps, SiteProbeKeeps, FirstLap, SiteValidateKeeps, HomeValidateKeeps
          DEF Next, Progress
<1> QED BY <1>1, <1>2, PTL DEF Spec
=============================================================================
