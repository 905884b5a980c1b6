---------------------------- MODULE CentralProof ----------------------------
(***************************************************************************)
(* Central kills no transaction that was not deadlocked, for any number of *)
(* transactions and faults.  CentralInvariant says why.                    *)
(***************************************************************************)
EXTENDS CentralStepProof, MathematicsProof

THEOREM NoPhantomHolds == Spec => []NoPhantom
<1>1. (Init => Invariant) /\ (Invariant => NoPhantom) BY MathematicsHolds, InitGivesInvariant, Zenon DEF Invariant
<1>2. Invariant /\ [Next]_vars => Invariant' BY MathematicsHolds, StepKeepsInvariant, Zenon
<1> QED BY <1>1, <1>2, PTL DEF Spec
=============================================================================
