---- MODULE StepProof ----
EXTENDS Counter, TLAPS
LEMMA StepKeepsBounded == ASSUME Bounded, Step PROVE Bounded'
  BY LimitIsNatural, Z3 DEF Bounded, Step
====
