package assign

import "math/bits"

// mostPressing returns the constraint that has failed most often for its undecided terms, or nil if all is decided.
func (s *Solver) mostPressing(domains []domain) (pressing *constraint) {
	// A constraint that already adds up is less pressing, since it can do without its other transfers.
	const satisfiedDiscount = 4
	var highest float64
	for i := range s.constraints {
		c := &s.constraints[i]
		lacks, undecided := s.split(c, domains)
		if len(undecided) == 0 {
			continue
		}
		priority := float64(1+c.failures) / float64(len(undecided)*len(undecided))
		if lacks == 0 {
			priority /= satisfiedDiscount
		}
		if priority > highest {
			highest, pressing = priority, c
		}
	}
	return pressing
}

// chooseBranch picks a transfer of the constraint that mostPressing has just returned. It prefers one that
// is large, and whose two constraints fail often. It also returns the part of its domain to try first.
func (s *Solver) chooseBranch(c *constraint, domains []domain) (transfer int, likelier domain) {
	n := bits.TrailingZeros64(uint64(c.segment))
	_, undecided := s.split(c, domains)
	highest := -1.0
	for _, candidate := range undecided {
		t := &s.Transfers[candidate.transfer]
		from, to := s.constraint(n, t.From), s.constraint(n, t.To)
		if priority := float64(t.Amount) * float64(2+from.failures+to.failures); priority > highest {
			highest, transfer = priority, candidate.transfer
		}
	}
	t := &s.Transfers[transfer]
	from, to := s.constraint(n, t.From).lacks, s.constraint(n, t.To).lacks
	if helps := abs(from+t.Amount)+abs(to-t.Amount) < abs(from)+abs(to); helps {
		return transfer, c.segment
	}
	return transfer, domains[transfer] &^ c.segment
}

func abs(n int64) int64 { return max(n, -n) }
