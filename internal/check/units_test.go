package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// In each run the vote comes well after the commit.
func TestMergeRefusesTimesInAnotherUnit(t *testing.T) {
	for name, test := range map[string]struct {
		commit, vote int64
		skew         time.Duration
		refusal      string
	}{
		"nanoseconds":            {1_700_000_001e9, 1_700_000_009e9, time.Second, ""},
		"microseconds":           {1_700_000_001e6, 1_700_000_009e6, time.Second, "tc: line 2: time 1700000001000000 looks like microseconds"},
		"milliseconds":           {1_700_000_001e3, 1_700_000_009e3, time.Second, "looks like milliseconds"},
		"seconds":                {1_700_000_001, 1_700_000_009, time.Second, "looks like seconds"},
		"one unit and no skew":   {1_700_000_001e3, 1_700_000_009e3, 0, ""},
		"two units":              {1_700_000_001e9, 1_700_000_009e3, 0, "K: line 1: time 1700000009000 looks like milliseconds"},
		"counted from the start": {1e8, 17e8, time.Second, ""},
	} {
		paths := []string{filepath.Join(t.TempDir(), "tc"), filepath.Join(t.TempDir(), "K")}
		for i, text := range []string{
			`{"node":"tc","event":"begin","txn":"t","participants":["K"]}` + "\n" +
				fmt.Sprintf(`{"node":"tc","event":"decide","txn":"t","outcome":"commit","time":%d}`, test.commit),
			fmt.Sprintf(`{"node":"K","event":"vote","txn":"t","vote":"yes","time":%d}`, test.vote),
		} {
			if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		run := Run{Skew: test.skew}
		want := spec.Invalid
		if test.refusal != "" {
			want = spec.Undecided
		}
		if result := run.Merge(t.Context(), paths); result.Verdict != want || !strings.Contains(result.Error, test.refusal) {
			t.Errorf("%s: %v, error %q", name, result.Verdict, result.Error)
		}
	}
}

func TestOneTimeThatIsNoDateDoesNotHideTheUnit(t *testing.T) {
	units := newTimeUnits()
	for _, at := range []int64{0, 1_700_000_001e3, 1_700_000_009e3} {
		units.add(&eventlog.Record{Timed: true, Time: at})
	}
	if err := units.check(time.Second); err == nil || !strings.Contains(err.Error(), "milliseconds") {
		t.Errorf("error %v", err)
	}
}
