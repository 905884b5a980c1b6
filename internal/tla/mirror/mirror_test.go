package mirror

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

func copySuite(t *testing.T) specs.Suite {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	return specs.Open(dir)
}

func edit(t *testing.T, suite specs.Suite, file, old, replacement string) {
	t.Helper()
	path := filepath.Join(suite.Dir(), file)
	data, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(data), old) {
		t.Fatalf("%s has no %q: %v", file, old, err)
	}
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(string(data), old, replacement)), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantReport(t *testing.T, report Report, err error, verdict spec.Verdict, text string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Problem + "\n" + report.Detail; report.Verdict != verdict || !strings.Contains(got, text) {
		t.Errorf("%s is %v: %s\nwant %v with %q", report.Config.Name, report.Verdict, got, verdict, text)
	}
}

func TestTheSameMachinePassesWithoutJava(t *testing.T) {
	for _, name := range climbConfigs {
		report, err := climbMirrors(unchanged).Check(t.Context(), specs.Open("testdata"), name, false)
		wantReport(t, report, err, spec.Valid, "")
	}
}

func TestStateThatTheSpecCannotSeeIsNoDifference(t *testing.T) {
	remembers := editSteps(func(_ climb, step *model.Step, to *climb) bool {
		to.hidden = uint32(step.Actor)
		return true
	})
	report, err := climbMirrors(remembers).Check(t.Context(), specs.Open("testdata"), "holds", false)
	wantReport(t, report, err, spec.Valid, "")
}

func TestAChangedModelFails(t *testing.T) {
	always := func(climb) bool { return true }
	neverSlips := editSteps(func(_ climb, step *model.Step, _ *climb) bool { return step.Action != slip })
	for name, test := range map[string]struct {
		config string
		change func(*model.Model[climb])
		want   string
	}{
		"a missing action":                 {"holds", neverSlips, "Slip steps: "},
		"a missing action, past a failure": {"invariant", neverSlips, "Slip steps: "},
		"one edge with another label":      {"holds", lateSlipIsUp, "Up steps: "},
		"a missing first state":            {"holds", func(m *model.Model[climb]) { m.Init = m.Init[:1] }, "first states: 2 in the spec, 1 in"},
		"a reachable state made first": {"holds", func(m *model.Model[climb]) {
			m.Init = append(m.Init, climb{text: 2, rungs: 1})
		}, "first states: 2 in the spec, 3 in"},
		"one edge to another state": {"holds", editSteps(func(from climb, step *model.Step, to *climb) bool {
			if from.height == [2]uint8{1, 1} && step.Action == slip && step.Actor == 0 {
				to.height = [2]uint8{}
			}
			return true
		}), "the counts are the same"},
		"other counts":         {"symmetry", neverSlips, "but the explorer"},
		"a weakened invariant": {"invariant", func(m *model.Model[climb]) { m.Invariants[1].Holds = always }, "but the explorer no violation"},
		"another one fails": {"invariant", func(m *model.Model[climb]) {
			m.Invariants[0].Holds = m.Invariants[1].Holds
			m.Invariants[1].Holds = always
		}, "the explorer a violation of Bounded"},
		"a false alarm":         {"holds", func(m *model.Model[climb]) { m.Invariants[0].Holds = m.Invariants[1].Holds }, "TLC found no violation, but"},
		"weakened liveness":     {"liveness", func(m *model.Model[climb]) { m.Liveness[0].Eventually = always }, "but the explorer no violation"},
		"a property is missing": {"holds", func(m *model.Model[climb]) { m.Invariants = nil }, "lacks the property Bounded"},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := climbMirrors(test.change).Check(t.Context(), specs.Open("testdata"), test.config, false)
			wantReport(t, report, err, spec.Invalid, test.want)
		})
	}
}

func TestARecordThatIsNotFreshIsUndecided(t *testing.T) {
	for name, test := range map[string]struct{ file, old, replacement, want string }{
		"changed module":        {"Climb.tla", "@ + 1", "@ + 2", "has changed"},
		"changed dependency":    {"Steps.tla", "Top == 2", "Top == 3", "has changed"},
		"changed configuration": {"holds.cfg", "{a, b}", "{a, b, c}", "has changed"},
		"another version":       {"results/holds.json", `"version": 1`, `"version": 2`, "version 2"},
		"a merge conflict":      {"results/holds.json", `"depth"`, `<<<<<<< "depth"`, "damaged"},
		"no graph":              {"results/holds.json", `"graph"`, `"other"`, "no graph"},
	} {
		t.Run(name, func(t *testing.T) {
			suite := copySuite(t)
			edit(t, suite, test.file, test.old, test.replacement)
			report, err := climbMirrors(unchanged).Check(t.Context(), suite, "holds", false)
			wantReport(t, report, err, spec.Undecided, test.want)
		})
	}
}

func TestAMissingRecordIsUndecided(t *testing.T) {
	suite := copySuite(t)
	if err := os.Remove(filepath.Join(suite.Dir(), "results", "holds.json")); err != nil {
		t.Fatal(err)
	}
	report, err := climbMirrors(unchanged).Check(t.Context(), suite, "holds", false)
	wantReport(t, report, err, spec.Undecided, "no record")
}

func TestAConfigurationWithNoModelIsUndecided(t *testing.T) {
	report, err := Registry{}.Check(t.Context(), specs.Open("testdata"), "holds", false)
	wantReport(t, report, err, spec.Undecided, "no Go model")
}

func TestTLCMustFindWhatTheConfigurationExpects(t *testing.T) {
	suite := copySuite(t)
	edit(t, suite, "results/invariant.json", "NobodyOnTop", "Bounded")
	report, err := climbMirrors(unchanged).Check(t.Context(), suite, "invariant", false)
	wantReport(t, report, err, spec.Invalid, "expects a violation of NobodyOnTop")
}

func TestASearchOfNoStatesShowsNothing(t *testing.T) {
	suite := copySuite(t)
	config, err := tlc.ReadConfig(suite, "symmetry")
	if err != nil {
		t.Fatal(err)
	}
	// This is what TLC finds if no state meets Init.
	if err := config.Save(tlc.Record{Stamp: config.Stamp(1), Verdict: "valid"}); err != nil {
		t.Fatal(err)
	}
	report, err := climbMirrors(unchanged).Check(t.Context(), suite, "symmetry", false)
	wantReport(t, report, err, spec.Invalid, "TLC found no state")
}

func TestALargeMirrorIsExploredOnlyOnRequest(t *testing.T) {
	registry := Registry{"holds": {New: climbMirrors(lateSlipIsUp)["holds"].New, Large: true}}
	report, err := registry.Check(t.Context(), specs.Open("testdata"), "holds", false)
	wantReport(t, report, err, spec.Valid, "")
	if report.Compared != tlc.None {
		t.Errorf("the report claims to have compared the %s", report.Compared)
	}
	report, err = registry.Check(t.Context(), specs.Open("testdata"), "holds", true)
	wantReport(t, report, err, spec.Invalid, "Up steps")
}

func TestWrongCodeWithAnEndlessGraphFailsAllTheSame(t *testing.T) {
	endless := editSteps(func(_ climb, _ *model.Step, to *climb) bool {
		to.hidden++
		if to.height[0] == top {
			to.height[0]++
		}
		return true
	})
	report, err := climbMirrors(endless).Check(t.Context(), specs.Open("testdata"), "holds", false)
	wantReport(t, report, err, spec.Invalid, "the explorer a violation of Bounded")
}
