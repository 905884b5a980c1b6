---------------------------- MODULE CarelessPeer ----------------------------
(***************************************************************************)
(* Cooperative termination as it is usually told: a peer that has not      *)
(* voted says so, and the asker aborts.  The peer itself does nothing, so  *)
(* a late PREPARE still gets its yes.  Agreement fails.                    *)
(***************************************************************************)
EXTENDS TwoPhaseCommit

AnswerWithoutAborting(p, asker) == Send({Abort(asker)}) /\ UNCHANGED participantVars
=============================================================================
