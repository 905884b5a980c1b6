// Package assign decides whether whole transfers can be shared out among segments of time so
// that each segment's transfers add up to what it needs. It ignores their order within a segment.
//
// This is a constraint solver. Each account in each segment is a subset-sum constraint. The
// search branches on the constraint that has failed most often for its size, and restarts.
package assign

import "slices"

// Transfer moves money between two different accounts, in one segment from First to Last.
type Transfer struct {
	From, To    int
	Amount      int64
	First, Last int
	// Optional says that it may also be in no segment.
	Optional bool
}

// Problem is segments in order of time, and the transfers to share out among them.
type Problem struct {
	// Needs holds, by segment and account, the net amount that must come in.
	Needs     [][]int64
	Transfers []Transfer
}

// Unused is the segment of a transfer that is in none.
const Unused = -1

// canWait reports whether a transfer may be in any later segment, or in none.
func (p Problem) canWait(t Transfer) bool { return t.Optional && t.Last == len(p.Needs)-1 }

// presolve settles the segments that need no search, and returns the others. It also returns the
// segment of each transfer that it has placed. If the problem has a solution, it has one that agrees.
//
// Take a segment all of whose candidates can wait. If it needs nothing, it can do without them. If it needs
// just one transfer that no earlier segment competes for, it can have that one: a later segment that
// wanted the transfer takes whatever this segment would have used in its place.
func (p Problem) presolve() (open []int, placed []int) {
	placed = slices.Repeat([]int{Unused}, len(p.Transfers))
	startsAt, hasUrgent := make([][]int, len(p.Needs)), make([]bool, len(p.Needs))
	for i, t := range p.Transfers {
		startsAt[t.First] = append(startsAt[t.First], i)
		for segment := t.First; segment <= t.Last && !p.canWait(t); segment++ {
			hasUrgent[segment] = true
		}
	}
	var uncontested []int // the transfers that start after the latest open segment
	for segment, need := range p.Needs {
		uncontested = append(uncontested, startsAt[segment]...)
		accounts := countNonzero(need)
		if !hasUrgent[segment] && accounts == 0 {
			continue
		}
		k := -1
		if !hasUrgent[segment] && accounts == 2 {
			k = slices.IndexFunc(uncontested, func(i int) bool {
				t := p.Transfers[i]
				return need[t.To] == t.Amount && need[t.From] == -t.Amount
			})
		}
		if k >= 0 {
			placed[uncontested[k]] = segment
			uncontested = slices.Delete(uncontested, k, k+1)
		} else {
			open, uncontested = append(open, segment), nil
		}
	}
	return open, placed
}

func countNonzero(amounts []int64) (count int) {
	for _, amount := range amounts {
		if amount != 0 {
			count++
		}
	}
	return count
}
