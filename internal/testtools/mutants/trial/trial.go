// Package trial is the part of the mutant benchmark that is built with each
// mutant: it runs campaigns on one system, and says how each ended.
package trial

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// Request asks for one campaign on each of the seeds 1 to Seeds.
type Request struct {
	Seeds    int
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
}

// Main answers the Request on standard input with a list of outcomes, in JSON.
func Main(system fuzz.Target) {
	log.SetFlags(0)
	var request Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		log.Fatal(err)
	}
	outcomes := make([]Outcome, request.Seeds)
	for i := range outcomes {
		campaign := fuzz.Campaign{Seed: uint64(i + 1), Runs: request.Runs, Without: request.Without, Unshrunk: request.Unshrunk, Shards: 1, Workers: 1}
		result, err := campaign.Run(context.Background(), system)
		if err != nil {
			log.Fatal(err)
		}
		if result.Verdict == spec.Undecided {
			log.Fatal("no run had anything to judge")
		}
		outcomes[i] = outcomeOf(result)
	}
	if err := json.NewEncoder(os.Stdout).Encode(outcomes); err != nil {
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
