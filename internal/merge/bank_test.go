package merge

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/bank"
	"github.com/lockstep/lockstep/spec"
)

func TestFuzzedBankSplitByNodeUnderALargeSkew(t *testing.T) {
	const skew = 3000 // It is the time of 300 events.
	var mutex sync.Mutex
	victims := 0
	campaign := fuzz.Campaign{Runs: 100, Seed: 1, OnRun: func(run int64, events []spec.Event) error {
		logs := split(events, skewedClocks(rand.New(rand.NewPCG(uint64(run), 0)), skew))
		got, whole := judge(t.Context(), logs, Options{Skew: time.Duration(skew)}), spec.Check(events)
		if got.Verdict != whole.Verdict() || got.Counts.Stale > whole.Counts().Stale {
			t.Errorf("run %d: %v with %d stale victims (%s), but %v with %d in its real order",
				run, got.Verdict, got.Counts.Stale, got.Reason, whole.Verdict(), whole.Counts().Stale)
		}
		mutex.Lock()
		defer mutex.Unlock()
		victims += got.Counts.Victims
		return nil
	}}
	if _, err := campaign.Run(t.Context(), bank.System); err != nil || victims < 10 {
		t.Errorf("%d victims, error %v", victims, err)
	}
}
