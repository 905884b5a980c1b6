package commit

import (
	"fmt"
	"os"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

type node = ref.Node[Message, Record, Timer]

var system = fuzz.System[Message, Record, Timer]{
	Name: "my-commit",
	Setup: func(c *fuzz.Cluster[Message, Record, Timer]) {
		txns := make([]spec.Txn, (1+c.Draw(2))*c.Length())
		for i := range txns {
			txns[i] = spec.Txn(fmt.Sprint("t", i+1))
		}
		shards := []spec.Node{"A", "B", "C"}[:1+c.Draw(3)]
		c.Add("leader", func() node { return &Leader{Txns: txns, Shards: shards} })
		for _, name := range shards {
			full := c.Draw(5) == 4
			c.Add(name, func() node { return &Shard{Full: full, Bug: os.Getenv("BUG") == "1"} })
		}
	},
}

func FuzzCommit(f *testing.F) { fuzz.Native(f, system) }

func TestCampaign(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: 10_000}.Run(t.Context(), system)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("%v, error %v\n%v", result.Verdict, err, result.Failure)
	}
}
