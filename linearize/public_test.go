package linearize

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPublicHistoriesGetTheirVerdictsWithNoOptions(t *testing.T) {
	folder := os.Getenv("LOCKSTEP_PUBLIC")
	if folder == "" {
		t.Skip("LOCKSTEP_PUBLIC is not set")
	}
	expected, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(expected)) {
		name, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if want != "valid" && want != "invalid" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			result := mustRead(t, string(text), ReadOptions{}).Check(t.Context(), Options{})
			if result.Verdict.String() != want {
				t.Fatalf("%v %s, want %s", result.Verdict, result.Reason, want)
			}
			for _, v := range result.Violations {
				t.Log(v.Lines, v.Message)
				if len(v.Lines) == 0 || len(v.Witnesses) > mostWitnesses {
					t.Errorf("explained by %d operations on lines %v", len(v.Witnesses), v.Lines)
				}
			}
			if err := result.WriteHTML(io.Discard, name); err != nil {
				t.Error(err)
			}
		})
	}
}
