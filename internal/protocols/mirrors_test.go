package protocols

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

var large = flag.Bool("large", false, "explore the mirrors that are marked Large too")

func configurations(t *testing.T) []string {
	t.Helper()
	names, err := tlc.Names(specs.Embedded())
	if err != nil || len(names) == 0 {
		t.Fatalf("configurations: %v, %v", names, err)
	}
	return names
}

func TestMirrorsMatchWhatTLCRecorded(t *testing.T) {
	for _, name := range configurations(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := mirror.Of(All).Check(t.Context(), specs.Embedded(), name, *large)
			if err != nil {
				t.Fatal(err)
			}
			if report.Verdict != spec.Valid {
				t.Fatalf("%s\n%s", report.Problem, report.Detail)
			}
			if report.Compared != report.Config.Compare {
				t.Skip("the record is fresh; -large explores the model too")
			}
		})
	}
}

func TestEveryMirrorAndRecordHasItsConfiguration(t *testing.T) {
	names := configurations(t)
	for name := range mirror.Of(All) {
		if !slices.Contains(names, name) {
			t.Errorf("a mirror is registered for %s, but there is no %[1]s.cfg under tla", name)
		}
	}
	records, err := filepath.Glob("../../tla/*/results/*.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range records {
		if !slices.Contains(slices.Concat(names, proofs(t)), strings.TrimSuffix(filepath.Base(path), ".json")) {
			t.Errorf("%s is the record of no configuration or proof", path)
		}
	}
}
