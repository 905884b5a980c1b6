package isolation_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

func checkout(t *testing.T, variable, project string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to a checkout of %s", variable, project)
	}
	return os.Getenv(variable)
}

// The labels are those that Elle's own tests give its files.
func TestElleHistoriesGetTheirLabels(t *testing.T) {
	folder := filepath.Join(checkout(t, "LOCKSTEP_ELLE", "jepsen-io/elle"), "histories")
	for _, c := range []struct {
		file  string
		level isolation.Level
		rule  spec.Rule // none if it is valid
	}{
		{"paper-example.edn", serial, "G-single"},
		{"si-without-g-single.edn", snapshot, ""},
		{"si-without-g-single.edn", isolation.RepeatableRead, "G2-item"},
		{"huge-scc.edn", strongSI, "G-single-realtime"},
		{"huge-scc.edn", sessionSerial, ""},
	} {
		result := checkFile(t, filepath.Join(folder, c.file), c.level)
		if c.rule == "" && result.Verdict != spec.Valid || c.rule != "" && named(result, c.rule) == nil {
			t.Errorf("%s is %v at %v: %+v", c.file, result.Verdict, c.level, result.Anomalies)
		}
	}
}

// elleCLILevels are the levels at which elle-cli's tests check the cases that are labelled valid, if not the default.
var elleCLILevels = map[string]isolation.Level{
	"list-append-model-read-uncommitted":   uncommitted,
	"list-append-model-read-committed":     committed,
	"rw-register-model-snapshot-isolation": snapshot,
}

// elleCLIExceptions are the cases that Elle calls valid and lockstep does not, with words of the reason.
var elleCLIExceptions = map[string]string{
	"list-append-valid-append-only": "no ok transaction read anything",
	"list-append-valid-info-read":   "no ok transaction read anything",
	"rw-register-valid-write-only":  "no ok transaction read anything",
	"rw-register-partial-info":      "no ok transaction read anything",
	"rw-register":                   "no transaction wrote that value",
	"rw-register-keys-wfr-valid":    "no transaction wrote that value",
}

// elle-cli keeps Elle's result beside each history. An invalid one lists the weakest levels that are ruled out.
func TestElleCLIHistoriesGetTheirLabels(t *testing.T) {
	folder := filepath.Join(checkout(t, "LOCKSTEP_ELLE_CLI", "ligurio/elle-cli"), "test", "test-data")
	files, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	judged := 0
	for _, file := range files {
		name, path := strings.TrimSuffix(file.Name(), filepath.Ext(file.Name())), filepath.Join(folder, file.Name())
		isNamed := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if strings.HasSuffix(name, "-result") || !slices.ContainsFunc([]string{"list-append", "rw-register", "paper-example"}, isNamed) {
			continue
		}
		label := readElleResult(t, filepath.Join(folder, name+"-result.json"))
		switch string(label.Valid) {
		case "true":
			expectValid(t, name, checkFile(t, path, elleCLILevels[name]))
		case "false":
			for _, ruledOut := range append(label.Not, strict.String()) {
				// Elle has more levels than lockstep.
				if level, err := isolation.ParseLevel(ruledOut); err == nil && checkFile(t, path, level).Verdict != spec.Invalid {
					t.Errorf("%s is not invalid at %v", name, level)
				}
			}
		default:
			continue
		}
		judged++
	}
	if t.Logf("%d labelled histories", judged); judged == 0 {
		t.Errorf("%s has no labelled history", folder)
	}
}

type elleResult struct {
	Valid json.RawMessage `json:"valid?"` // true, false or "unknown"
	Not   []string        `json:"not"`
}

func readElleResult(t *testing.T, path string) (result elleResult) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expectValid(t *testing.T, name string, result isolation.Result) {
	t.Helper()
	reason := result.Reason
	for _, anomaly := range result.Anomalies {
		reason += anomaly.Message
	}
	words, excepted := elleCLIExceptions[name]
	if excepted && !strings.Contains(reason, words) || !excepted && result.Verdict != spec.Valid {
		t.Errorf("%s is %v at %v: %s", name, result.Verdict, result.Level, reason)
	}
}
