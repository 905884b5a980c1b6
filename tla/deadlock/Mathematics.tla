---------------------------- MODULE Mathematics ----------------------------
(***************************************************************************)
(* The mathematics that the detectors' proofs need.  MathematicsProof      *)
(* derives it from TLAPS's library.  The other lemmas take it as a         *)
(* hypothesis, and the theorems discharge that at the end, since TLAPS is  *)
(* several times slower in a module that extends the library.              *)
(*                                                                         *)
(* The library's own theorems on induction take an operator, and only      *)
(* Isabelle can apply those.  These take a set or a function.              *)
(***************************************************************************)
EXTENDS Naturals, FiniteSets

\* A set of natural numbers that has a member has a least one.
Least == \A T \in SUBSET Nat : \A some \in T : \E x \in T : \A y \in T : x <= y

\* Induction from a to b.
Induction ==
    \A S : \A a, b \in Nat : a \in S /\ (\A k \in a..b : k \in S /\ k < b => k + 1 \in S) => \A k \in a..b : k \in S

\* The values f[0], ..., f[n] are x, F[x], F[F[x]] and so on, for as long as they are in S.
Traces(f, S, F, x, n) == f[0] = x /\ \A k \in 1..n : f[k - 1] \in S => f[k] = F[f[k - 1]]

\* If F keeps within S, there is such an f, so a recursive definition of it has a meaning.
TraceExists == \A S : \A F \in [S -> S], x \in S, n \in Nat : \E f \in [0..n -> S] : Traces(f, S, F, x, n)

\* And any such f stays in S.
TraceStays == \A S, f : \A F \in [S -> S], x \in S, n \in Nat : Traces(f, S, F, x, n) => \A k \in 0..n : f[k] \in S

\* Among the subsets of 1..n, a proper subset is smaller.
Counting ==
    \A n \in Nat : \A T \in SUBSET (1..n) : \A S \in SUBSET T :
        /\ Cardinality(S) \in Nat /\ Cardinality(T) \in Nat /\ Cardinality(1..n) = n
        /\ S = T \/ Cardinality(S) < Cardinality(T)

\* The ways in which the specs build finite sets.
FiniteBasics == IsFiniteSet({}) /\ \A n \in Nat : IsFiniteSet(1..n)
FiniteParts  == \A S, T : IsFiniteSet(S) /\ T \subseteq S => IsFiniteSet(T) /\ Cardinality(T) \in Nat
FiniteGrowth == \A S, x : IsFiniteSet(S) => IsFiniteSet(S \cup {x})

Onto(f, S, T) == f \in [S -> T] /\ \A t \in T : \E s \in S : f[s] = t
FiniteImage   == \A S, T, f : IsFiniteSet(S) /\ Onto(f, S, T) => IsFiniteSet(T)

Mathematics == /\ Least /\ Induction /\ TraceExists /\ TraceStays /\ Counting
               /\ FiniteBasics /\ FiniteParts /\ FiniteGrowth /\ FiniteImage
=============================================================================
