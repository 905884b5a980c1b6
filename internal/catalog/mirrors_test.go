package catalog

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/spec"
	"github.com/lockstep/lockstep/tla"
)

var large = flag.Bool("large", false, "explore the mirrors that are marked Large too")

func configurations(t *testing.T) []string {
	t.Helper()
	names, err := tla.Embedded().Names()
	if err != nil || len(names) == 0 {
		t.Fatalf("configurations: %v, %v", names, err)
	}
	return names
}

func TestMirrorsMatchWhatTLCRecorded(t *testing.T) {
	for _, name := range configurations(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := mirrors.Check(t.Context(), tla.Embedded(), name, *large)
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
	for name := range mirrors {
		if !slices.Contains(names, name) {
			t.Errorf("a mirror is registered for %s, but there is no tla/%[1]s.cfg", name)
		}
	}
	records, err := filepath.Glob("../../tla/results/*.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range records {
		if !slices.Contains(names, strings.TrimSuffix(filepath.Base(path), ".json")) {
			t.Errorf("%s is the record of no configuration", path)
		}
	}
}
