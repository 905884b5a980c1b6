package lock

import (
	"iter"
	"math/bits"

	"github.com/lockstep/lockstep/spec"
)

// modeCount is how many modes there are. They are numbered from 1.
const modeCount = 8

// modes is a set of lock modes.
type modes uint8

func only(mode spec.Mode) modes { return 1 << (mode - 1) }

func (s modes) has(mode spec.Mode) bool { return s&only(mode) != 0 }

func (s modes) all() iter.Seq[spec.Mode] {
	return func(yield func(spec.Mode) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(spec.Mode(bits.TrailingZeros8(uint8(rest)) + 1)) {
				return
			}
		}
	}
}

// block reports whether a request must wait for any of the modes.
func (s modes) block(wanted spec.Mode) bool {
	for mode := range s.all() {
		if wanted.Conflicts(mode) {
			return true
		}
	}
	return false
}

// implied is the modes that the holder of a mode need not ask for. An insert
// implies nothing, since somebody may have locked the gap after it was granted.
var implied = [modeCount + 1]modes{
	spec.IS: only(spec.IS),
	spec.IX: only(spec.IS) | only(spec.IX),
	spec.S:  only(spec.IS) | only(spec.S),
	spec.X:  only(spec.IS) | only(spec.IX) | only(spec.S) | only(spec.X),

	spec.Gap:  only(spec.Gap),
	spec.SGap: only(spec.Gap) | only(spec.S) | only(spec.SGap),
	spec.XGap: only(spec.Gap) | only(spec.S) | only(spec.SGap) | only(spec.X) | only(spec.XGap),
}

func (s modes) imply(wanted spec.Mode) bool {
	for mode := range s.all() {
		if implied[mode].has(wanted) {
			return true
		}
	}
	return false
}

// adding returns the set with mode in place of those that it implies.
func (s modes) adding(mode spec.Mode) modes { return s&^implied[mode] | only(mode) }

// tally counts requests by mode, so that no decision has to walk a long queue.
type tally [modeCount]int32

func (t *tally) add(set modes, n int32) {
	for mode := range set.all() {
		t[mode-1] += n
	}
}

func (t *tally) modes() modes {
	var set modes
	for i, n := range t {
		if n > 0 {
			set |= 1 << i
		}
	}
	return set
}
