package twophase

// set has a bit for each node.
type set interface{ uint16 | uint32 | uint64 }

// state encodes each node's phase in two bits. The coordinator's phase is its decision.
type state[Set set] struct {
	// willing is prepared or committed; finished is committed or aborted.
	willing, finished Set
	counted, votes    Set
}

func (s state[Set]) working() Set   { return ^(s.willing | s.finished) }
func (s state[Set]) prepared() Set  { return s.willing &^ s.finished }
func (s state[Set]) committed() Set { return s.willing & s.finished }
func (s state[Set]) aborted() Set   { return s.finished &^ s.willing }

func (s state[Set]) prepare(node Set) state[Set] {
	s.willing |= node
	s.votes |= node
	return s
}

func (s state[Set]) count(node Set) state[Set] {
	s.counted |= node
	return s
}

func (s state[Set]) commit(node Set) state[Set] {
	s.willing |= node
	s.finished |= node
	return s
}

func (s state[Set]) abort(node Set) state[Set] {
	s.willing &^= node
	s.finished |= node
	return s
}
