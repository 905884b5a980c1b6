------------------------- MODULE TwoPhaseInvariant -------------------------
(***************************************************************************)
(* Why TwoPhase is safe.  TLC checks this invariant at a small size, and   *)
(* TwoPhaseProof proves it for any set of participants.                    *)
(***************************************************************************)
EXTENDS TwoPhase

\* A participant prepares as it votes, and after that only obeys the decision.
VotersAwaitDecision ==
    \A p \in votes : state[p] # "working" /\ (state[p] = "aborted" => decision = "abort")

\* The coordinator counts only votes that were sent.
CountedHaveVoted == counted \subseteq votes

\* It decides to commit only when it has counted everyone, and decides once.
CommitIsUnanimous == decision = "commit" => counted = Participants

\* A participant commits only on the coordinator's decision.
CommittedObeyed == \A p \in Participants : state[p] = "committed" => decision = "commit"

Invariant == TypeOK /\ VotersAwaitDecision /\ CountedHaveVoted /\ CommitIsUnanimous /\ CommittedObeyed
=============================================================================
