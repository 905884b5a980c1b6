package merge

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

var reuseRuns = flag.Int("reuse-runs", 2, "how many runs with reused names to merge, for each variant and skew")

// interleave mixes the runs of several clients on the same nodes. Each has its own
// names and locks, and only the first keeps its crashes, which would hit them all.
func interleave(r *rand.Rand, runs [][]spec.Event) (events []spec.Event) {
	for client, run := range runs {
		for i := range run {
			e := &run[i]
			if e.Txn != "" {
				e.Txn += spec.Txn(fmt.Sprint("-", client))
			}
			if e.Lock != "" {
				e.Lock += spec.Lock(fmt.Sprint(client))
			}
		}
		runs[client] = run[:len(run)-1]
	}
	for len(runs) > 0 {
		i := r.IntN(len(runs))
		events, runs[i] = append(events, runs[i][0]), runs[i][1:]
		runs = slices.DeleteFunc(runs, func(run []spec.Event) bool { return len(run) == 0 })
	}
	return append(events, spec.Event{Kind: spec.EventEnd})
}

func TestMergeDecidesRunsThatReuseNames(t *testing.T) {
	r := rand.New(rand.NewPCG(10, 0))
	for _, variant := range eventtest.Variants() {
		if !variant.Reuse {
			continue
		}
		calm := variant
		calm.NoCrashes = true
		for _, skew := range []int64{50, 3000, 100_000} {
			for run := range *reuseRuns {
				for name, events := range map[string][]spec.Event{
					"one client":    variant.Run(r, 40, eventtest.NoFault),
					"three clients": interleave(r, [][]spec.Event{calm.Run(r, 15, ""), calm.Run(r, 15, ""), calm.Run(r, 15, "")}),
				} {
					clocks := skewedClocks(rand.New(rand.NewPCG(uint64(run), 0)), skew)
					got := newMerger(logsOf(split(events, clocks)), Options{Skew: time.Duration(skew)}).judge(t.Context(), 1<<14)
					if got.Verdict != spec.Valid {
						t.Errorf("%s, %s, skew %d, run %d: %s %v", variant.Name, name, skew, run, rulesOf(got), got.Doubts[:min(1, len(got.Doubts))])
					}
				}
			}
		}
	}
}
