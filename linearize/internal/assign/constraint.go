package assign

import "math/bits"

// constraint says that the terms whose transfers are in a segment add up to an account's need.
type constraint struct {
	segment domain
	need    int64
	terms   []term
	// lacks is the part of the need that the decided terms leave, as of the latest split.
	lacks    int64
	failures int
	pending  bool
}

// term is what a transfer adds to an account.
type term struct {
	transfer int
	amount   int64
}

// residues is a set of sums modulo 64. It may take a sum for possible that is not, but never the reverse.
type residues uint64

const onlyZero residues = 1

func (r residues) plus(amount int64) residues {
	return residues(bits.RotateLeft64(uint64(r), int(amount&63)))
}

func (s *Solver) schedule(c *constraint) {
	if !c.pending {
		c.pending, s.pending = true, append(s.pending, c)
	}
}

// narrow gives a transfer a smaller domain, and schedules the constraints that this affects.
func (s *Solver) narrow(domains []domain, transfer int, to domain) {
	changed := domains[transfer] &^ to
	if to.isDecided() {
		changed |= to
	}
	domains[transfer] = to
	for changed &^= nowhere; changed != 0; changed &= changed - 1 {
		n, t := bits.TrailingZeros64(uint64(changed)), &s.Transfers[transfer]
		s.schedule(s.constraint(n, t.From))
		s.schedule(s.constraint(n, t.To))
	}
}

// propagate revises the pending constraints until none is left, and reports whether all can still hold.
func (s *Solver) propagate(domains []domain) bool {
	consistent := true
	for len(s.pending) > 0 {
		c := s.pending[len(s.pending)-1]
		c.pending, s.pending = false, s.pending[:len(s.pending)-1]
		if consistent && !s.revise(c, domains) {
			c.failures++
			consistent = false
		}
	}
	return consistent
}

// split returns what a constraint still lacks, and the terms that may yet go either way. The next call overwrites them.
func (s *Solver) split(c *constraint, domains []domain) (lacks int64, undecided []term) {
	lacks, undecided = c.need, s.undecided[:0]
	for _, t := range c.terms {
		if d := domains[t.transfer]; d == c.segment {
			lacks -= t.amount
		} else if d&c.segment != 0 {
			undecided = append(undecided, t)
		}
	}
	c.lacks, s.undecided = lacks, undecided
	s.work += len(c.terms) + 1
	return lacks, undecided
}

// revise decides each term that a constraint can't do with, or can't do without.
// It reports whether the constraint can still hold.
func (s *Solver) revise(c *constraint, domains []domain) bool {
	lacks, undecided := s.split(c, domains)
	// lacking[k] holds what may be left for the first k terms to add, once the others have been chosen.
	lacking := s.lacking[:len(undecided)+1]
	lacking[len(undecided)] = onlyZero.plus(lacks)
	var least, most int64
	for k := len(undecided) - 1; k >= 0; k-- {
		amount := undecided[k].amount
		lacking[k] = lacking[k+1] | lacking[k+1].plus(-amount)
		least, most = least+min(amount, 0), most+max(amount, 0)
	}
	if lacks < least || lacks > most || lacking[0]&onlyZero == 0 {
		return false
	}
	earlierSums := onlyZero
	for k, t := range undecided {
		othersCanAdd := func(sum int64) bool { return least-min(t.amount, 0) <= sum && sum <= most-max(t.amount, 0) }
		mayJoin := earlierSums.plus(t.amount)&lacking[k+1] != 0 && othersCanAdd(lacks-t.amount)
		mayStayOut := earlierSums&lacking[k+1] != 0 && othersCanAdd(lacks)
		switch {
		case !mayJoin && !mayStayOut:
			return false
		case !mayJoin:
			s.narrow(domains, t.transfer, domains[t.transfer]&^c.segment)
		case !mayStayOut:
			s.narrow(domains, t.transfer, c.segment)
		}
		earlierSums |= earlierSums.plus(t.amount)
	}
	return true
}
