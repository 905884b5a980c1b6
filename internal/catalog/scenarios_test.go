package catalog

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var rewriteStories = flag.Bool("rewrite", false, "replace the stories in testdata/stories")

func TestEveryScenarioTellsItsRecordedStory(t *testing.T) {
	for _, scenario := range Scenarios() {
		name := scenario.About().Name
		t.Run(name, func(t *testing.T) {
			report, err := scenario.Play()
			if err != nil {
				t.Fatalf("%v\n%s", err, report)
			}
			path := filepath.Join("testdata", "stories", name+".txt")
			if *rewriteStories {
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
		})
	}
}
