package mirror

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

var rewrite = flag.Bool("rewrite", false, "let TLC replace the records in testdata")

// realTLC never downloads.
func realTLC(t *testing.T) tlc.Runner {
	t.Helper()
	if os.Getenv("TLA2TOOLS_JAR") == "" {
		t.Skip("needs Java and $TLA2TOOLS_JAR")
	}
	runner, err := tlc.Locate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

func TestTLCFindsWhatIsRecorded(t *testing.T) {
	runner, recorded, suite := realTLC(t), specs.Open("testdata"), copySuite(t)
	if *rewrite {
		suite = recorded
	}
	for _, name := range climbConfigs {
		report, err := climbMirrors(unchanged).Run(t.Context(), runner, suite, name)
		wantReport(t, report, err, spec.Valid, "")
		config, err := tlc.ReadConfig(recorded, name)
		if err != nil {
			t.Fatal(err)
		}
		want, err := config.Record()
		if err != nil {
			t.Fatal(err)
		}
		want.TLC = report.Record.TLC
		if diff := cmp.Diff(want, report.Record); diff != "" {
			t.Errorf("%s (-recorded +found):\n%s", name, diff)
		}
		if (report.Trace != "") != (report.Config.Violates != "") {
			t.Errorf("%s has the trace %q", name, report.Trace)
		}
	}
}

func TestTLCShowsWhereAChangedSpecDiffers(t *testing.T) {
	runner, suite := realTLC(t), copySuite(t)
	edit(t, suite, "Climb.tla", "height[c] = 1 /\\", "height[c] > 0 /\\")
	report, err := climbMirrors(unchanged).Run(t.Context(), runner, suite, "holds")
	wantReport(t, report, err, spec.Invalid, "differ in step 3")
	wantReport(t, report, err, spec.Invalid, "only the spec: Slip")

	// The new record is fresh, and the old code still fails against it.
	report, err = climbMirrors(unchanged).Check(t.Context(), suite, "holds", false)
	wantReport(t, report, err, spec.Invalid, "Slip steps")
}

func TestTLCRecordsNothingForASpecThatDoesNotParse(t *testing.T) {
	runner, suite := realTLC(t), copySuite(t)
	edit(t, suite, "Steps.tla", "Top == 2", "Top == Summit")
	_, err := climbMirrors(unchanged).Run(t.Context(), runner, suite, "holds")
	if err == nil || !strings.Contains(err.Error(), "Summit") {
		t.Errorf("got %v, want the parser's complaint", err)
	}
	config, err := tlc.ReadConfig(suite, "holds")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := config.Record(); !errors.Is(err, tlc.ErrStale) {
		t.Errorf("got %v, want a stale record", err)
	}
}
