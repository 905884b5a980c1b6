package isolation_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// The labels are those that each project's own tests give its files.
func TestElleHistoriesGetTheirLabels(t *testing.T) {
	for _, c := range []struct {
		variable, file string
		level          isolation.Level
		rule           spec.Rule // none if it is valid
	}{
		{"LOCKSTEP_ELLE", "paper-example.edn", serial, "G-single"},
		{"LOCKSTEP_ELLE", "si-without-g-single.edn", snapshot, ""},
		{"LOCKSTEP_ELLE", "si-without-g-single.edn", isolation.RepeatableRead, "G2-item"},
		{"LOCKSTEP_ELLE", "huge-scc.edn", strongSI, "G-single-realtime"},
		{"LOCKSTEP_ELLE", "huge-scc.edn", sessionSerial, ""},
		{"LOCKSTEP_ELLE_CLI", "elle/paper-example.edn", strict, "G-single"},
		{"LOCKSTEP_ELLE_CLI", "elle/paper-example.json", strict, "G-single"},
		{"LOCKSTEP_ELLE_CLI", "elle/list-append-gh-30.edn", serial, "G2-item"},
	} {
		t.Run(c.file, func(t *testing.T) {
			if os.Getenv(c.variable) == "" {
				t.Skipf("set %s to a checkout of the project", c.variable)
			}
			result := checkFile(t, filepath.Join(os.Getenv(c.variable), "histories", c.file), c.level)
			if c.rule == "" && result.Verdict != spec.Valid || c.rule != "" && named(result, c.rule) == nil {
				t.Errorf("%v at %v: %+v", result.Verdict, c.level, result.Anomalies)
			}
		})
	}
}

func FuzzReadAndCheck(f *testing.F) {
	for _, c := range anomalies {
		var file strings.Builder
		if err := isolation.WriteEDN(&file, sketch(c.history, 0)); err != nil {
			f.Fatal(err)
		}
		f.Add(strings.ReplaceAll(file.String(), "1000", ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		history, err := isolation.Read(ctx, strings.NewReader(text), isolation.ReadOptions{})
		if err != nil {
			return
		}
		for _, level := range isolation.Levels() {
			result := history.Check(ctx, isolation.Options{Level: level})
			if (result.Verdict == spec.Invalid) != (len(result.Anomalies) > 0) {
				t.Errorf("%+v", result)
			}
			// Above read uncommitted, an order that was found must always survive its replay.
			if level != uncommitted && strings.Contains(result.Reason, "neither was an order") {
				t.Errorf("%v: %s", level, result.Reason)
			}
			if result.Verdict == spec.Valid && !slices.ContainsFunc(result.Strongest, func(l isolation.Level) bool { return l.Implies(level) }) {
				t.Errorf("%v holds, but: %s", level, result.Holds())
			}
		}
	})
}

// The histories were recorded on PostgreSQL 15. A row has a level, a file and an exit status.
func TestPostgresRecordingsGetTheirLabels(t *testing.T) {
	table, err := os.ReadFile("testdata/postgres/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(table)) {
		words := strings.Fields(row)
		level, err := isolation.ParseLevel(words[1])
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]spec.Verdict{"0": spec.Valid, "1": spec.Invalid}[words[3]]
		if result := checkFile(t, filepath.Join("testdata/postgres", words[2]), level); result.Verdict != want {
			t.Errorf("%s: %v", row, result.Verdict)
		}
	}
}

func checkFile(t *testing.T, path string, level isolation.Level) isolation.Result {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	history, err := isolation.Read(t.Context(), file, isolation.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return history.Check(t.Context(), isolation.Options{Level: level})
}
