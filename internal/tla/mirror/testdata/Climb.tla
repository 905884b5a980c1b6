---- MODULE Climb ----
(* Climbers go up and slip back.  The note has values that TLC spells oddly. *)
EXTENDS Steps, TLC
CONSTANT Climbers
VARIABLES height, note
vars == <<height, note>>

Note(text, n) == [text |-> text, rungs |-> 1..n, empty |-> <<>>]

Init == height = [c \in Climbers |-> 0] /\ note \in {Note("a \"b\" \\n", 0), Note("x -> y", 0)}
Up(c) == /\ height[c] < Top
         /\ height' = [height EXCEPT ![c] = @ + 1]
         /\ note' = Note("up", height[c] + 1)
Slip(c) == height[c] = 1 /\ height' = [height EXCEPT ![c] = 0] /\ UNCHANGED note
Rest == UNCHANGED vars
Next == Rest \/ \E c \in Climbers : Up(c) \/ Slip(c)
Spec == Init /\ [][Next]_vars /\ WF_vars(\E c \in Climbers : Up(c))

Bounded == \A c \in Climbers : height[c] <= Top
NobodyOnTop == \A c \in Climbers : height[c] < Top
NeverDown == Init /\ [][\A c \in Climbers : height'[c] >= height[c]]_vars
AllArrive == []<>(\A c \in Climbers : height[c] = Top)
Symmetry == Permutations(Climbers)
====
