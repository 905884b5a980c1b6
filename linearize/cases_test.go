package linearize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestCases runs testdata/cases. "check" takes workload=, init=, total= and allow-negative,
// and has both engines judge a history.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata/cases", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var options ReadOptions
			d.MaybeScanArgs(t, "workload", &options.Workload)
			if init, given := d.Arg("init"); given {
				options.Init = strings.Join(init.Vals, ",")
			}
			if d.HasArg("total") {
				options.Total = new(int64)
				d.ScanArgs(t, "total", options.Total)
			}
			options.AllowNegative = d.HasArg("allow-negative")
			h, err := Read(t.Context(), strings.NewReader(d.Input+"\n"), options)
			if err != nil {
				return "error: " + err.Error()
			}
			result := h.Check(t.Context(), Options{})
			if oracle := h.Check(t.Context(), Options{Engine: Porcupine}); summary(oracle) != summary(result) {
				t.Errorf("%s: Porcupine says %s", d.Pos, summary(oracle))
			}
			return strings.TrimSpace(h.Workload + " " + summary(result))
		})
	})
}

func summary(r Result) string {
	text := strings.TrimSpace(r.Verdict.String() + " " + r.Reason)
	for _, v := range r.Violations {
		text += fmt.Sprintf(" %v: %s", v.Lines, v.Message)
	}
	return text
}
