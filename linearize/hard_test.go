package linearize

import (
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/histories"
	"github.com/lockstep/lockstep/spec"
)

func checkPartitioned(t *testing.T, p histories.Partitioned) Result {
	t.Helper()
	var text strings.Builder
	if err := p.Write(&text); err != nil {
		t.Fatal(err)
	}
	return mustRead(t, text.String(), ReadOptions{}).Check(t.Context(), Options{Memory: 300 << 20})
}

func TestHistoriesWithBurstsOfTimeoutsAreValid(t *testing.T) {
	for _, row := range histories.Hard {
		if row.Stale == 0 {
			row.Seed, row.Ops = 1, min(row.Ops, 10_000)
			if result := checkPartitioned(t, row.Partitioned); result.Verdict != spec.Valid {
				t.Errorf("%s: %s", row.Name, summary(result))
			}
		}
	}
}

func TestManyClientsOnARegisterWithUniqueValues(t *testing.T) {
	for stale, want := range map[float64]spec.Verdict{0: spec.Valid, 0.9: spec.Invalid} {
		p := histories.Partitioned{Workload: "cas-register", Seed: 1, Ops: 3_000, Clients: 40, Size: 1, Unique: true, Think: 20 * time.Millisecond, Stale: stale}
		if result := checkPartitioned(t, p); result.Verdict != want {
			t.Errorf("stale %v: %s", stale, summary(result))
		}
	}
}

func TestAStaleReadIsFoundAmongBurstsOfTimeouts(t *testing.T) {
	for _, row := range histories.Hard[4:] {
		row.Seed, row.Ops, row.Stale = 2, 5_000, 0.7
		if result := checkPartitioned(t, row.Partitioned); result.Verdict != spec.Invalid || result.ConfirmedBy == "" {
			t.Errorf("%s: %s, confirmed by %q", row.Name, summary(result), result.ConfirmedBy)
		}
	}
}
