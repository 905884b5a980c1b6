package spec

import (
	"iter"
	"slices"
)

// Request is the life of one wait or one held lock.
type Request struct {
	Txn     Txn
	Node    Node
	Lock    Lock
	Mode    Mode
	Waiting bool
	// From and To are the lines that began and ended it. To is 0 while it lasts.
	From, To int
}

func (r *request) describe(end int) Request {
	return Request{r.txn.name, r.lock.node.name, r.lock.name, r.mode, r.waiting, r.line, end}
}

// Requests yields the waits and held locks that have not ended.
func (c *Checker) Requests() iter.Seq[Request] {
	return func(yield func(Request) bool) {
		for _, t := range c.txns.live {
			for _, r := range slices.Concat(t.holds, t.waits) {
				if !yield(r.describe(0)) {
					return
				}
			}
		}
	}
}
