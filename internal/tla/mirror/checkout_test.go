package mirror

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/spec"
)

func TestAChangeToTheMirroredCodeIsSeen(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	built := fstest.MapFS{"ref/a/a.go": file("a\n"), "ref/a/a_test.go": file("test")}
	for name, test := range map[string]struct {
		checkout fstest.MapFS
		want     string
	}{
		"other line endings and tests": {fstest.MapFS{"ref/a/a.go": file("a\r\n"), "ref/a/b_test.go": file("")}, ""},
		"an edit":                      {fstest.MapFS{"ref/a/a.go": file("b\n")}, "ref/a/a.go"},
		"a file gone":                  {fstest.MapFS{}, "ref/a/a.go"},
		"a new file":                   {fstest.MapFS{"ref/a/a.go": file("a\n"), "ref/b/b.go": file("")}, "ref/b/b.go"},
	} {
		if got := FirstChange(built, test.checkout); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheBuildKnowsAllOfItsOwnCheckout(t *testing.T) {
	if file := FirstChange(lockstep.MirroredSources, os.DirFS("../../..")); file != "" {
		t.Errorf("lockstep.MirroredSources lacks %s", file)
	}
}

func TestTheBuildKnowsWhatItsModelsRunOn(t *testing.T) {
	for _, folder := range []string{"spec", "model/value", "internal/protocols", "internal/catalog", "internal/cluster", "internal/base/bitgraph"} {
		if got, want := goFiles(lockstep.MirroredSources, folder), goFiles(os.DirFS("../../.."), folder); !slices.Equal(got, want) {
			t.Errorf("lockstep.MirroredSources has %q, want %q", got, want)
		}
	}
}

func TestAnOutdatedBuildComparesNothing(t *testing.T) {
	report, err := climbMirrors(unchanged).OutdatedBy("ref/a.go").Check(t.Context(), specs.Open("testdata"), "holds", false)
	wantReport(t, report, err, spec.Undecided, "ref/a.go differs")
}
