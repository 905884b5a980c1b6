package deadlock

import (
	"os"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

var system = fuzz.System[Message, ref.None, ref.None]{
	Name:      "my-detector",
	Tolerates: fuzz.NoFaults,
	Setup: func(c *fuzz.Cluster[Message, ref.None, ref.None]) {
		locks := []spec.Node{"A", "B", "C"}
		c.AddSteady("monitor", NewMonitor())
		for _, name := range locks {
			c.AddSteady(name, &Lock{Monitor: "monitor", Bug: os.Getenv("BUG") == "1"})
		}
		for _, name := range []spec.Node{"t1", "t2", "t3", "t4"}[:2+c.Draw(3)] {
			order := slices.Clone(locks)
			for i := range order {
				j := i + c.Draw(len(order)-i)
				order[i], order[j] = order[j], order[i]
			}
			c.AddSteady(name, &Txn{Locks: order[:2+c.Draw(2)]})
		}
	},
}

func FuzzDeadlock(f *testing.F) { fuzz.Native(f, system) }

func TestCampaign(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: 10_000}.Run(t.Context(), system)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("%v, error %v\n%v", result.Verdict, err, result.Failure)
	}
}
