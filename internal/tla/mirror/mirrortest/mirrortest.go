// Package mirrortest helps a protocol's tests show that its mirror can fail.
package mirrortest

import (
	"os"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

// WantRunsRejected fails unless a mutant's runs differ from those that TLC has accepted
// for a configuration. If $TLA2TOOLS_JAR is set, TLC must reject them too.
func WantRunsRejected(t *testing.T, config string, mutant catalog.Simulator) {
	t.Helper()
	mirrors := mirror.Registry{config: {Runs: mutant}}
	report, err := mirrors.Check(t.Context(), specs.Embedded(), config, false)
	if err != nil || report.Verdict != spec.Invalid {
		t.Errorf("against the record the mutant is %v: %s %v", report.Verdict, report.Problem, err)
	}
	if os.Getenv("TLA2TOOLS_JAR") == "" {
		t.Skip("TLC did not run, since $TLA2TOOLS_JAR is not set")
	}
	runner, err := tlc.Locate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	report, err = mirrors.Run(t.Context(), runner, specs.Embedded(), config)
	if err != nil || report.Verdict != spec.Invalid || !strings.Contains(report.Problem, "breaks FollowsSpec") {
		t.Errorf("TLC finds the mutant %v: %s %v", report.Verdict, report.Problem, err)
	}
	t.Log(report.Problem)
}
