--------------------------- MODULE TwoPhaseProof ---------------------------
(***************************************************************************)
(* TwoPhase keeps agreement and refines AtomicCommit, for any set of       *)
(* participants.  TwoPhaseInvariant says why.                              *)
(***************************************************************************)
EXTENDS TwoPhaseInvariant, TLAPS

USE DEF TypeOK, Abstract!TypeOK, Abstract!Phases,
        VotersAwaitDecision, CountedHaveVoted, CommitIsUnanimous, CommittedObeyed

\* The inductive step.
LEMMA StepKeepsInvariant == Invariant /\ [Next]_vars => Invariant'
  BY DEF Invariant, Next, vars, Enter, Announce, CountVote, DecideCommit, DecideAbort,
         Prepare, Refuse, ObeyCommit, ObeyAbort

\* The invariant holds in every state of every behaviour.
LEMMA Invariance == Spec => []Invariant
<1>1. Init => Invariant BY DEF Invariant, Init, Abstract!Init
<1> QED BY <1>1, StepKeepsInvariant, PTL DEF Spec

THEOREM AgreementHolds == Spec => []Agreement
<1>1. Invariant => Agreement BY DEF Invariant, Agreement, Abstract!Agreement, Abstract!Those
<1> QED BY <1>1, Invariance, PTL

\* A participant's step is a step of AtomicCommit, or repeats an outcome that it has.
LEMMA StepRefines == Invariant /\ [Next]_vars => [Abstract!Next]_state
<1> SUFFICES ASSUME Invariant, NEW p \in Participants, state' # state,
                    Prepare(p) \/ Refuse(p) \/ ObeyCommit(p) \/ ObeyAbort(p)
             PROVE  Abstract!Prepare(p) \/ Abstract!Commit(p) \/ Abstract!Abort(p)
  BY DEF Next, vars, Announce, CountVote, DecideCommit, DecideAbort, Abstract!Next
<1> USE DEF Invariant, Enter, Abstract!Move, Abstract!Those
<1>1. Prepare(p) => Abstract!Prepare(p) BY DEF Prepare, Abstract!Prepare
<1>2. Refuse(p) => Abstract!Abort(p) BY DEF Refuse, Abstract!Abort
<1>3. ObeyCommit(p) => Abstract!Commit(p) BY DEF ObeyCommit, Abstract!Commit
<1>4. ObeyAbort(p) => Abstract!Abort(p) BY DEF ObeyAbort, Abstract!Abort
<1> QED BY <1>1, <1>2, <1>3, <1>4

THEOREM RefinementHolds == Spec => RefinesAtomicCommit
<1>1. Init => Abstract!Init BY DEF Init
<1> QED BY <1>1, StepRefines, Invariance, PTL DEF Spec, RefinesAtomicCommit, Abstract!Spec
=============================================================================
