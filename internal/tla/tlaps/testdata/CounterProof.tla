---- MODULE CounterProof ----
EXTENDS StepProof
\* Nothing here is OMITTED.
THEOREM StaysBounded == Bounded /\ [Step]_count => Bounded'
<1>1. CASE Step BY <1>1, StepKeepsBounded, Z3
<1>2. CASE UNCHANGED count BY <1>2, Z3 DEF Bounded
<1> QED BY <1>1, <1>2, Z3
====
