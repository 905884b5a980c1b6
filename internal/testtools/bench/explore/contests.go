package main

import "strings"

// contest is one row of the table: lockstep and a rival search the same states.
type contest struct {
	// explore is the arguments of `lockstep explore`.
	explore string
	rival   rival
	// goal is how many times faster lockstep should be.
	goal float64
}

var contests = []contest{
	{"twophase -n 9", spin{participants: 9}, 5},
	{"twophase -n 8", tlcTwoPhase{participants: 8}, 30},
	{"2pc -n 3 --set crashes=2 --safety-only", tlcConfig("2pc-million"), 20},
	{"cmh -n 3 --set aborts=2,crashes=1,crashing=2", tlcConfig("cmh-million"), 20},
}

// smallContests try the program out in a few seconds. The rivals' start-up
// decides their ratios, so they have no goals.
var smallContests = []contest{
	{"twophase -n 6", spin{participants: 6}, 0},
	{"twophase -n 4", tlcTwoPhase{participants: 4}, 0},
	{"twophase -n 3 --symmetry", tlcConfig("twophase-symmetry"), 0},
}

func (c contest) arguments() []string {
	return append([]string{"explore", "--json"}, strings.Fields(c.explore)...)
}
