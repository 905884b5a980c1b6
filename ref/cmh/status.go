package cmh

import "github.com/lockstep/lockstep/ref/locking"

// Status gives a model read access to what a home's agent remembers of one wait. It shares the
// agent's memory.
type Status struct {
	// Round and Passed are those of Validated: how many rounds the wait has
	// started, and the latest of each initiator that has come through.
	Round  int
	Passed map[locking.Request]int
	// Dependent is that of Plain: the initiators that have come through.
	Dependent map[locking.Txn]bool
}

// StatusOf is zero for a wait that is over, and for another detector's agent.
func StatusOf(agent locking.Agent[locking.Home], request locking.Request) Status {
	switch a := agent.(type) {
	case *homeAgent:
		if w := a.waits[request]; w != nil {
			return Status{Round: w.round, Passed: w.passed}
		}
	case *plainHome:
		return Status{Dependent: a.dependent[request.Txn]}
	}
	return Status{}
}
