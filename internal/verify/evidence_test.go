package verify

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// canned is a story that has already been played.
type canned struct{ report fuzz.Report }

func (canned) About() fuzz.About            { return fuzz.About{Name: "canned"} }
func (c canned) Play() (fuzz.Report, error) { return c.report, nil }

func TestRecheckFailsIfTheFileIsJudgedOtherwise(t *testing.T) {
	orphan := []spec.Event{{Kind: spec.EventVote, Node: "K", Txn: "t", Vote: spec.Yes}, {Kind: spec.EventEnd}}
	broken := []spec.Violation{{Rule: spec.Termination}}
	for name, test := range map[string]struct {
		report fuzz.Report
		want   spec.Verdict
	}{
		"both break it":           {fuzz.Report{History: orphan, Violations: broken}, spec.Invalid},
		"only the file breaks it": {fuzz.Report{History: orphan}, spec.Undecided},
		"only the run broke it":   {fuzz.Report{History: orphan[:1], Violations: broken}, spec.Undecided},
	} {
		if got, err := recheck(canned{test.report}); got != test.want || (err != nil) != (test.want == spec.Undecided) {
			t.Errorf("%s: %v, error %v", name, got, err)
		}
	}
}
