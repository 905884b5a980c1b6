---- MODULE Counter ----
EXTENDS Naturals
CONSTANT Limit
ASSUME LimitIsNatural == Limit \in Nat
VARIABLE count
Step == count < Limit /\ count' = count + 1
Bounded == count \in 0..Limit
====
