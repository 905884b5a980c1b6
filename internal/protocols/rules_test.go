package protocols

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualHasARowForEachSimulatedRule(t *testing.T) {
	page, err := os.ReadFile("../../docs/fuzzing.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range All.SimulatedRules() {
		if !strings.Contains(string(page), "\n| `"+string(r.Rule)+"` |") {
			t.Errorf("no row for %s", r.Rule)
		}
	}
}
