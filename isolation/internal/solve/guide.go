package solve

import "github.com/lockstep/lockstep/isolation/internal/depend"

// A level without real time allows so many orders that a wrong choice may show only
// much later. Yet nearly every database commits a write between its call and its
// return, however stale its reads are. So the search first assumes that of each
// writer, by an edge from the instant before its call. A refutation that uses such
// edges proves nothing. Their writers are then allowed to commit earlier, by twice
// as much each time, and the search goes on from the order that it has.

// leastSlack is how many instants a writer is first allowed to go back.
const leastSlack = 8

func (s *Solver) startGuide() {
	if !s.view.Clocked() {
		return
	}
	s.slack = map[int32]int32{}
	for _, chain := range s.all {
		s.setFloor(chain.First.Txn)
		s.setFloor(chain.Last.Txn)
	}
}

// setFloor adds slack until the current order respects the writer's floor. That
// order commits each writer as late as it can, so it is the dependencies that demand the slack.
func (s *Solver) setFloor(txn int32) {
	commit := s.view.Commit(txn)
	for {
		s.floor[commit] = s.view.InstantBefore(txn, s.slack[txn])
		if s.floor[commit] < 0 || s.position[s.floor[commit]] < s.position[commit] {
			return
		}
		s.addSlack(txn)
	}
}

func (s *Solver) addSlack(txn int32) { s.slack[txn] = 2*s.slack[txn] + leastSlack }

// relax loosens the guide where a refutation rests on it, and forgets what was
// learned. It returns false if the refutation holds without the guide.
func (s *Solver) relax(refutation *proof) bool {
	if !s.view.Clocked() {
		return false
	}
	blamed := map[int32]bool{}
	for _, walk := range refutation.walks() {
		for _, a := range walk {
			if txn, isTxn := s.view.Txn(a.to); isTxn && a.kind == depend.Realtime && !blamed[txn] {
				blamed[txn] = true
				s.addSlack(txn)
				s.setFloor(txn)
			}
		}
	}
	if len(blamed) == 0 {
		return false
	}
	s.forget()
	return true
}
