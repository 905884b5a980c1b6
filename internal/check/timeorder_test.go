package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/spec"
)

// The histories are longer than the sorting window, so that both ways of sorting are used.
func TestLongHistoryIsJudgedByItsTimesToo(t *testing.T) {
	const commits = sortWindow
	for name, test := range map[string]struct {
		// lastDecide is the time of the last decision, whose vote is at 10*commits.
		lastDecide int
		order      Order
		want       spec.Verdict
	}{
		"harmless jitter":     {10*commits + 1, ByBoth, spec.Valid},
		"a little too early":  {10*commits - 1, ByBoth, spec.Undecided},
		"far too early":       {1, ByBoth, spec.Undecided},
		"the lines are right": {1, ByLines, spec.Valid},
		"the times are right": {1, ByTimes, spec.Invalid},
	} {
		var text strings.Builder
		for i := 1; i <= commits; i++ {
			decide := 10*i + 1
			if i == commits {
				decide = test.lastDecide
			}
			fmt.Fprintf(&text, `{"time":%d,"node":"tc","event":"begin","txn":%d,"participants":["K"]}`+"\n", 10*i+2, i)
			fmt.Fprintf(&text, `{"time":%d,"node":"K","event":"vote","txn":%d,"vote":"yes"}`+"\n", 10*i, i)
			fmt.Fprintf(&text, `{"time":%d,"node":"tc","event":"decide","txn":%d,"outcome":"commit"}`+"\n", decide, i)
		}
		path := filepath.Join(t.TempDir(), "run.jsonl")
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		run := Run{Order: test.order}
		for result := range run.Each(t.Context(), []string{path}) {
			if result.Verdict != test.want {
				t.Errorf("%s: %v (%s%s), want %v", name, result.Verdict, result.Reason, result.Error, test.want)
			}
		}
	}
}
