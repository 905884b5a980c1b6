// Package targets has the `go test -fuzz` targets of lockstep's own protocols, and
// their corpora. It has nothing to import.
//
//	go test ./fuzz/targets -run '^$' -fuzz '^Fuzz2PC$'
package targets
