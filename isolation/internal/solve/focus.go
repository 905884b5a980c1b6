package solve

import "slices"

// firstPatience is about a millisecond's work.
const firstPatience = 100_000

// focus keeps one hard part of the history from hiding an easy refutation in another.
// The search sweeps through the suspects, and postpones those on which it stalls. The
// next sweep takes them up with more patience, so in the end it never gives up.
type focus struct {
	// postponed chains keep their marks as suspects, so they do not get back on the stack.
	postponed []int32
	patience  int
	// The sweep last advanced when the stack shrank to fewestSuspects, at this amount of work.
	fewestSuspects, advancedAt int
}

// changeFocus reports whether it has changed the suspects. It takes whether any are left.
func (s *Solver) changeFocus(anyLeft bool) bool {
	changed := true
	switch {
	case !anyLeft:
		slices.Reverse(s.postponed)
		s.suspects, s.postponed, s.patience = s.postponed, nil, 4*s.patience
	case len(s.suspects) < s.fewestSuspects:
		changed = false
	case s.work-s.advancedAt > s.patience:
		rest := s.fewestSuspects - 1
		s.suspects, s.postponed = s.suspects[:rest], append(s.postponed, s.suspects[rest:]...)
		s.forget()
	default:
		return false
	}
	s.fewestSuspects, s.advancedAt = len(s.suspects), s.work
	return changed
}
