package check

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

func TestADisagreementWithPorcupineIsAnError(t *testing.T) {
	// The search believes the Effect, and so accepts a second operation that Step never allows.
	broken := linearize.Model[int, int]{
		Step:   func(_, op int, _ linearize.Status) (int, bool) { return op, op == 1 },
		Effect: func(int) linearize.Effect { return linearize.Overwrites },
	}
	history := []linearize.Op[int]{{Return: 1, Status: linearize.OK, Value: 1}, {Return: 2, Status: linearize.OK, Value: 2}}
	var result Result
	result.record(t.Context(), linearize.Check(t.Context(), broken, history, linearize.Options{}))
	if result.Verdict != spec.Undecided || result.ConfirmedBy != "" || !strings.Contains(result.Error, "report this as a bug") {
		t.Errorf("got %+v", result)
	}
}

func TestLogsAsClientsReallyWriteThem(t *testing.T) {
	for file, want := range map[string]string{
		"completion-logged-late.jsonl": "unknown: it is valid in the order of its lines, but invalid in the order of its times",
		"coloured.log":                 "invalid: the read on line 4 saw 7",
		"failed-run.log":               "invalid: the read on line 5 saw 4",
		"logging-json.log":             "valid: ",
		"cut-in-a-number.txt":          "unknown: it is invalid if line 4 ends in 1, but valid if that was 12",
		"bank-without-reads.edn":       "unknown: nothing to judge: no read",
		"namespaced-values.edn":        "invalid: the read on line 4 saw {:b/x 1}",
		"nemesis-regex.edn":            "valid: ",
	} {
		for result := range new(Run).Each(t.Context(), []string{filepath.Join("testdata", "client", file)}) {
			got := result.Verdict.String() + ": " + result.Reason + result.Error
			for _, v := range result.Violations {
				got += v.Message
			}
			if !strings.HasPrefix(got, want) {
				t.Errorf("%s: %s; want %s", file, got, want)
			}
		}
	}
}
