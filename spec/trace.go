package spec

// trace records when each request and each transaction could take part in a
// cycle, so that Merge can ask what other orders would have allowed.
type trace struct {
	spans []span
}

// span is the life of one wait or one held lock: from a line, to a line or 0.
type span struct {
	txn      Txn
	node     Node
	lock     Lock
	mode     Mode
	waiting  bool
	from, to int
}

func (tr *trace) ended(r *request, line int) {
	if tr != nil {
		tr.spans = append(tr.spans, span{r.txn.name, r.lock.node.name, r.lock.name, r.mode, r.waiting, r.line, line})
	}
}
