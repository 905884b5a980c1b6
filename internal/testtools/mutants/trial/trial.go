// Package trial is the part of the mutant benchmark that is built with each
// mutant: it runs a campaign on one system, and says how it ended.
package trial

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// Request asks for one campaign.
type Request struct {
	Seed     uint64
	Runs     int64
	Without  fuzz.Techniques
	Unshrunk bool
}

// Outcome is how one campaign ended.
type Outcome struct {
	Killed bool
	// Runs includes the one that failed.
	Runs int64
	// Broken, Steps and Story are those of the failure.
	Broken []spec.Rule
	Steps  int
	Story  string
	// CPU is the time of the whole process, shrinking included. The benchmark fills it in.
	CPU time.Duration
}

// Main answers the Request on standard input with an Outcome, in JSON.
func Main(system fuzz.Target) {
	log.SetFlags(0)
	var request Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		log.Fatal(err)
	}
	campaign := fuzz.Campaign{Seed: request.Seed, Runs: request.Runs, Without: request.Without, Unshrunk: request.Unshrunk, Shards: 1, Workers: 1}
	result, err := campaign.Run(context.Background(), system)
	if err != nil {
		log.Fatal(err)
	}
	if result.Verdict == spec.Undecided {
		log.Fatal("no run had anything to judge")
	}
	if err := json.NewEncoder(os.Stdout).Encode(outcomeOf(result)); err != nil {
		log.Fatal(err)
	}
}

func outcomeOf(result fuzz.Result) Outcome {
	outcome := Outcome{Killed: result.Failure != nil, Runs: result.Runs}
	if failure := result.Failure; failure != nil {
		outcome.Steps, outcome.Story = len(failure.Schedule.Steps), failure.String()
		for _, violation := range failure.Violations {
			outcome.Broken = append(outcome.Broken, violation.Rule)
		}
	}
	return outcome
}
