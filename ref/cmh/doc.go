// Package cmh finds deadlocks across nodes by chasing edges, after Chandy,
// Misra and Haas (1983). A blocked process sends a probe to those it waits for,
// a blocked receiver passes it on, and a probe that comes home has gone round a
// cycle.
//
// That is exact while no edge of the cycle can go away. Transactions abort and
// time out, so a probe may cross edges that never existed together. [Plain] is
// the textbook algorithm in that setting, and reports such phantoms.
// [Validated] does not, and is the one to use. Both plug into the homes and
// sites of package locking.
package cmh
