-------------------------- MODULE MathematicsProof --------------------------
(***************************************************************************)
(* Mathematics follows from TLAPS's library.                               *)
(***************************************************************************)
EXTENDS Mathematics, FiniteSetTheorems, TLAPS

\* The order of the natural numbers is well founded.
LEMMA LeastExists ==
    ASSUME NEW T \in SUBSET Nat, NEW some \in T PROVE \E x \in T : \A y \in T : x <= y
<1> DEFINE R == OpToRel(<, Nat)
<1>1. IsWellFoundedOn(R, Nat) BY NatLessThanWellFounded, Zenon
<1>2. \A x, y \in Nat : y < x => <<y, x>> \in R BY DEF OpToRel
<1> HIDE DEF R
<1>3. T \subseteq Nat /\ T # {} OBVIOUS
<1>4. PICK x \in T : \A y \in T : ~(<<y, x>> \in R) BY <1>1, <1>3, WFMin, Zenon
<1>5. \A y \in T : ~(y < x) BY <1>2, <1>4, Zenon
<1> QED BY <1>5

\* There can be no least counterexample.
LEMMA Inducing ==
    ASSUME NEW S, NEW a \in Nat, NEW b \in Nat, a \in S, \A k \in a..b : k \in S /\ k < b => k + 1 \in S
    PROVE  \A k \in a..b : k \in S
<1> DEFINE T == {k \in a..b : k \notin S}
<1> SUFFICES ASSUME NEW some \in T PROVE FALSE OBVIOUS
<1>1. T \in SUBSET Nat OBVIOUS
<1>2. PICK x \in T : \A y \in T : x <= y BY <1>1, LeastExists, Zenon
<1>3. x - 1 \in a..b /\ x - 1 < b /\ (x - 1) + 1 = x /\ ~(x <= x - 1) OBVIOUS
<1> QED BY <1>2, <1>3, Zenon

\* A trace of m steps can be extended by one.
LEMMA BuildingTrace ==
    ASSUME NEW S, NEW F \in [S -> S], NEW x \in S, NEW n \in Nat
    PROVE  \E f \in [0..n -> S] : Traces(f, S, F, x, n)
<1> DEFINE Good == {m \in Nat : \E f \in [0..m -> S] : Traces(f, S, F, x, m)}
<1>1. 0 \in Good
  <2> DEFINE f == [k \in 0..0 |-> x]
  <2>1. f \in [0..0 -> S] /\ Traces(f, S, F, x, 0) /\ 0 \in Nat BY DEF Traces
  <2> QED BY <2>1, Zenon
<1>2. ASSUME NEW m \in Good PROVE m + 1 \in Good
  <2>1. PICK f \in [0..m -> S] : m \in Nat /\ Traces(f, S, F, x, m) BY Zenon
  <2> HIDE DEF Good
  <2> DEFINE g == [k \in 0..(m + 1) |-> IF k <= m THEN f[k] ELSE F[f[m]]]
  <2>2. g \in [0..(m + 1) -> S] /\ g[m + 1] = F[f[m]] /\ \A k \in 0..m : g[k] = f[k] BY <2>1
  <2> HIDE DEF g
  <2>3. Traces(g, S, F, x, m + 1) /\ m + 1 \in Nat BY <2>1, <2>2 DEF Traces
  <2> QED BY <2>2, <2>3, Zenon DEF Good
<1> HIDE DEF Good
<1>3. n \in Good BY <1>1, <1>2, 0 \in Nat, n \in 0..n, Inducing, Zenon
<1> QED BY <1>3, Zenon DEF Good

\* Each step of a trace stays in S.
LEMMA FollowingTrace ==
    ASSUME NEW S, NEW F \in [S -> S], NEW x \in S, NEW n \in Nat, NEW f, Traces(f, S, F, x, n)
    PROVE  \A k \in 0..n : f[k] \in S
<1> DEFINE Good == {k \in 0..n : f[k] \in S}
<1>1. 0 \in Good BY DEF Traces
<1>2. ASSUME NEW k \in 0..n, k \in Good, k < n PROVE k + 1 \in Good
  <2>1. k + 1 \in 1..n /\ k + 1 \in 0..n /\ (k + 1) - 1 = k BY <1>2
  <2> QED BY <1>2, <2>1, Zenon DEF Traces
<1> HIDE DEF Good
<1>3. \A k \in 0..n : k \in Good BY <1>1, <1>2, 0 \in Nat, Inducing, Zenon
<1> QED BY <1>3, Zenon DEF Good

\* The subsets of 1..n are finite.
LEMMA CountingSubsets ==
    ASSUME NEW n \in Nat, NEW T \in SUBSET (1..n), NEW S \in SUBSET T
    PROVE  /\ Cardinality(S) \in Nat /\ Cardinality(T) \in Nat /\ Cardinality(1..n) = n
           /\ S = T \/ Cardinality(S) < Cardinality(T)
<1>1. IsFiniteSet(1..n) /\ Cardinality(1..n) = n
  <2>1. 1 \in Int /\ n \in Int /\ n = IF 1 > n THEN 0 ELSE n - 1 + 1 OBVIOUS
  <2> QED BY <2>1, FS_Interval, Zenon
<1>2. IsFiniteSet(T) BY <1>1, FS_Subset, Zenon
<1>3. IsFiniteSet(S) /\ Cardinality(S) <= Cardinality(T) /\ (Cardinality(T) = Cardinality(S) => T = S)
  BY <1>2, FS_Subset, Zenon
<1>4. Cardinality(S) \in Nat /\ Cardinality(T) \in Nat BY <1>2, <1>3, FS_CardinalityType, Zenon
<1> QED BY <1>1, <1>3, <1>4

\* The rest is in the library as it stands.
LEMMA MathematicsHolds == Mathematics
<1>1. Least BY LeastExists, Zenon DEF Least
<1>2. Induction BY Inducing, Zenon DEF Induction
<1>3. TraceExists BY BuildingTrace, Zenon DEF TraceExists
<1>4. TraceStays BY FollowingTrace, Zenon DEF TraceStays
<1>5. Counting BY CountingSubsets, Zenon DEF Counting
<1>6. FiniteBasics
  <2>1. 1 \in Int /\ \A n \in Nat : n \in Int OBVIOUS
  <2> QED BY <2>1, FS_EmptySet, FS_Interval, Zenon DEF FiniteBasics
<1>7. FiniteParts BY FS_Subset, FS_CardinalityType, Zenon DEF FiniteParts
<1>8. FiniteGrowth BY FS_AddElement, Zenon DEF FiniteGrowth
<1>9. FiniteImage
  <2>1. \A S, T, f : Onto(f, S, T) => f \in Surjection(S, T) BY Zenon DEF Onto, Surjection
  <2> QED BY <2>1, FS_Surjection, Zenon DEF FiniteImage
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6, <1>7, <1>8, <1>9, Zenon DEF Mathematics
=============================================================================
