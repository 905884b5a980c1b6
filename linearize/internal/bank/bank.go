// Package bank is the model of transfers that never overdraw and reads of all
// balances, with a planner that works out which transfers lead to the next read.
package bank

import (
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Balances are packed, eight bytes each, so that they compare with ==.
type Balances string

// Pack returns the packed form of amounts.
func Pack(amounts []int64) Balances {
	packed := make([]byte, 0, 8*len(amounts))
	for _, amount := range amounts {
		packed = binary.LittleEndian.AppendUint64(packed, uint64(amount))
	}
	return seal(packed)
}

// seal takes over packed, which nothing may change afterwards, and so saves a copy on every step.
func seal(packed []byte) Balances {
	return Balances(unsafe.String(unsafe.SliceData(packed), len(packed)))
}

// Len returns the number of accounts.
func (b Balances) Len() int { return len(b) / 8 }

// At returns the balance of an account.
func (b Balances) At(account int) int64 {
	return int64(binary.LittleEndian.Uint64([]byte(b[8*account:][:8])))
}

// Total returns the sum of the balances.
func (b Balances) Total() (sum int64) {
	for account := range b.Len() {
		sum += b.At(account)
	}
	return sum
}

// Op is a transfer or a read. A read that lacks an account has no Seen, and
// that account in From.
type Op struct {
	Seen     Balances
	Amount   int64
	From, To int16
	Read     bool
}

// Certainty says how much a State tells.
type Certainty uint8

// The certainties.
const (
	Exact Certainty = iota
	// AtLeast holds the least that each account can have, given the transfers so far
	// and opening balances that are not negative. Any greater amounts are possible.
	AtLeast
	// Anything allows all balances, and stays so until a read.
	Anything
)

// State is what is known of the balances.
type State struct {
	Balances  Balances
	Certainty Certainty
}

// Rules are what a bank promises.
type Rules struct {
	Accounts int
	// Opening is empty if any opening balances that explain the history will do.
	Opening Balances
	// Total, if set, is the sum of every read.
	Total *int64
	// AllowNegative lets transfers overdraw.
	AllowNegative bool
}

// Model returns the bank that keeps the rules.
func (r Rules) Model() search.Model[State, Op] {
	zeros := Balances(strings.Repeat("\x00", 8*r.Accounts))
	m := search.Model[State, Op]{Init: State{r.Opening, Exact}, Step: r.step, Wildcard: &State{zeros, Anything}, Planner: newPlanner, Heuristic: r.heuristic}
	switch {
	case r.Opening != "":
	case r.AllowNegative:
		m.Init = *m.Wildcard
	default:
		m.Init = State{zeros, AtLeast}
	}
	return m
}

func (r Rules) step(s State, op Op) (State, bool) {
	switch {
	case op.Read && s.Certainty == Exact:
		return s, s.Balances == op.Seen
	case op.Read:
		return State{op.Seen, Exact}, r.couldSee(op.Seen, s.Balances)
	case s.Certainty == Anything:
		return s, true
	}
	left := s.Balances.At(int(op.From)) - op.Amount
	if left < 0 && !r.AllowNegative {
		if s.Certainty == Exact {
			return s, false
		}
		left = 0 // the account must have opened with more
	}
	packed := []byte(s.Balances)
	binary.LittleEndian.PutUint64(packed[8*int(op.From):], uint64(left))
	to := packed[8*int(op.To):]
	binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)+uint64(op.Amount))
	return State{seal(packed), s.Certainty}, true
}

// couldSee reports whether a read can have seen the given balances, when only lower bounds are known.
func (r Rules) couldSee(seen, least Balances) bool {
	if len(seen) != len(least) || r.Total != nil && seen.Total() != *r.Total {
		return false
	}
	for account := range seen.Len() {
		if seen.At(account) < least.At(account) && !r.AllowNegative {
			return false
		}
	}
	return true
}

func (r Rules) readsAreWhole(ops []search.Op[Op]) bool {
	return !slices.ContainsFunc(ops, func(op search.Op[Op]) bool { return op.Value.Read && op.Value.Seen.Len() != r.Accounts })
}
