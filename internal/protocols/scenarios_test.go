package protocols

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/fuzz"
)

var rewriteStories = flag.Bool("rewrite", false, "replace the stories in testdata/stories")

func TestEveryScenarioTellsItsRecordedStory(t *testing.T) {
	for _, protocol := range All {
		for _, scenario := range protocol.Scenarios {
			name := scenario.About().Name
			t.Run(name, func(t *testing.T) {
				compareWithRecorded(t, scenario, filepath.Join(protocol.Name, "testdata", "stories", name+".txt"))
			})
		}
	}
}

func compareWithRecorded(t *testing.T, scenario fuzz.Playable, path string) {
	report, err := scenario.Play()
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	if *rewriteStories {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(report.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; record it with -rewrite", err)
	}
	if diff := cmp.Diff(string(want), report.String()); diff != "" {
		t.Errorf("the story has changed (-recorded +now); if it should, use -rewrite:\n%s", diff)
	}
}
