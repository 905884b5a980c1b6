---- MODULE Steps ----
EXTENDS Naturals
Top == 2
====
